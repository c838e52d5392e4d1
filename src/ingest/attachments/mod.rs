//! Reads the logs, settings and tool output of a case, and matches each to its node.

pub mod output;
pub mod settings;
pub mod text;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Options;
use super::counted::counted;
use super::sniff::open_text;
use crate::base::error::{Error, Result};
use crate::base::pattern;
use crate::model::attachment::{Attachment, Content};
use crate::model::{Capture, FileProblem};
use crate::source::Disk;

/// No more files beside the data than this are read.
pub const MAX_FILES: usize = 5000;

/// Reads a file that was found in a folder or an archive. A failure concerns only this file.
pub fn of_found(path: &Path, reader: &mut dyn Read, options: &Options) -> Vec<Attachment> {
    let one = |content| vec![Attachment::new(&path.display().to_string(), content)];
    let unused = |why: &str| one(Content::Unused { why: why.to_owned() });
    let mut found = match open_text(reader) {
        Err(cause) => one(Content::Unreadable { why: cause.to_string() }),
        Ok(None) => unused("it is not text; an archive or a bundle is read only as a PATH"),
        Ok(Some(mut reader)) => match text::read(path, &mut reader, None, options) {
            Err(error) if error.io_kind().is_some() => {
                one(Content::Unreadable { why: error.to_string() })
            }
            Err(_) => unused("it could not be understood; give it as a PATH to see why"),
            Ok(parts) if parts.listing.is_some() => {
                unused("it is a listing or a dump, which is read only as a PATH")
            }
            Ok(mut parts) => {
                parts.attachments.retain(is_evidence);
                match parts.attachments.is_empty() {
                    true => unused("it is not in a form that klogscan reads"),
                    false => parts.attachments,
                }
            }
        },
    };
    found.iter_mut().for_each(|attachment| attachment.was_found = true);
    found
}

/// Whether a part of a file that nobody chose is sure to be what it seems to be.
fn is_evidence(attachment: &Attachment) -> bool {
    match &attachment.content {
        // The output of a tool can have an exception too.
        Content::BrokerLog(log) => log.period_ms.is_some() || attachment.path.contains(".log"),
        Content::Settings { text, logged_at } => {
            logged_at.is_some() || settings::is_description(text)
        }
        Content::DiskUse(_) => false,
        _ => true,
    }
}

/// Reads the files that were found beside the data in a folder.
pub fn of_files(paths: &[PathBuf], disk: &Disk, options: &Options) -> Vec<Attachment> {
    let read = |path: &PathBuf| match File::open(path) {
        Ok(file) => counted(file, disk, |reader| of_found(path, reader, options)),
        Err(cause) => {
            let content = Content::Unreadable { why: cause.to_string() };
            vec![Attachment {
                was_found: true,
                ..Attachment::new(&path.display().to_string(), content)
            }]
        }
    };
    let paths: Vec<&PathBuf> = BTreeSet::from_iter(paths).into_iter().take(MAX_FILES).collect();
    paths.into_par_iter().flat_map_iter(read).collect()
}

/// Whether any of these files starts like something that can be used.
pub fn any_is_usable(paths: &[PathBuf]) -> bool {
    let start = |path: &PathBuf| {
        Some(of_found(path, &mut File::open(path).ok()?.take(64 << 10), &Options::default()))
    };
    paths.iter().take(MAX_FILES).filter_map(start).flatten().any(|attachment| attachment.is_used())
}

/// Moves the attachments of captures without data to one capture, and matches all to their nodes.
/// Fails if there is no data, unless the command can do without.
pub fn gather(captures: &mut Vec<Capture>, options: &Options) -> Result<()> {
    let is_text =
        |capture: &mut Capture| capture.brokers.is_empty() && !capture.attachments.is_empty();
    for text in captures.extract_if(.., is_text).collect::<Vec<_>>() {
        let Some(main) = captures.first_mut() else {
            captures.push(text);
            continue;
        };
        main.attachments.extend(text.attachments);
        main.problems.extend(text.problems);
        main.bytes_read = main.bytes_read.saturating_add(text.bytes_read);
    }
    captures.iter_mut().for_each(report_unreadable);
    captures.iter_mut().for_each(match_nodes);
    let has_data = captures.iter().any(|capture| !capture.brokers.is_empty());
    let first = captures.iter().flat_map(|capture| &capture.attachments).find(|it| it.is_used());
    match first.filter(|_| !has_data && !options.accepts_no_data) {
        Some(Attachment { path, content, .. }) => {
            let what = match content {
                Content::BrokerLog(_) => "is a broker's log",
                Content::Settings { .. } => "holds settings",
                _ => "is the output of a tool",
            };
            Err(Error::new(format_args!("{path} {what}, and this command needs Kafka's data"))
                .with_help("Add a log directory. To see what the file alone shows, give it to klogscan scan."))
        }
        None => Ok(()),
    }
}

/// A log or a config file that cannot be read is a problem of the whole input. Any other file is
/// only listed.
fn report_unreadable(capture: &mut Capture) {
    for Attachment { path, content, was_found, .. } in &mut capture.attachments {
        let unreadable = matches!(content, Content::Unreadable { .. });
        let (Content::Unreadable { why } | Content::CutOff { why }) = content else { continue };
        let name = path.rsplit('/').next().unwrap_or(path);
        if !*was_found
            || pattern!(r"^(server|kafka|broker|controller).*\.(log|properties)").is_match(name)
        {
            let problem = FileProblem::unreadable(Path::new(path), None, &why);
            capture.problems.push(FileProblem { unreadable, ..problem });
        }
        *content = Content::Unused { why: std::mem::take(why) };
    }
}

/// Gives a node to each attachment that does not name its own: the node of the other files in its
/// folder, or the number in the name of its folder.
fn match_nodes(capture: &mut Capture) {
    let node_of = |attachment: &Attachment| {
        let stream = |it: &Attachment| it.log().map(|log| log.stream.clone()).unwrap_or_default();
        let is_sibling = |it: &&Attachment| {
            it.folder() == attachment.folder() && stream(it) == stream(attachment)
        };
        let mut ids = capture.attachments.iter().filter(is_sibling).filter_map(|it| it.node_id);
        let only = ids.next().filter(|first| ids.all(|id| id == *first));
        let numbered = pattern!(r"(?:broker|kafka|controller|node)s?[-_]?(\d{1,9})(?:[/._-]|$)");
        let named = format!("{}/{}", attachment.path, stream(attachment));
        let in_name = numbered.captures_iter(&named).last().and_then(|found| found[1].parse().ok());
        let is_known = |id: &i32| capture.brokers.iter().any(|broker| broker.node_id == Some(*id));
        only.or(in_name.filter(is_known))
    };
    let is_of_one_node = |it: &Attachment| {
        it.node_id.is_none() && matches!(it.content, Content::BrokerLog(_) | Content::Volumes(_))
    };
    let ids: Vec<_> = capture
        .attachments
        .iter()
        .map(|it| is_of_one_node(it).then(|| node_of(it)).flatten())
        .collect();
    for (attachment, id) in capture.attachments.iter_mut().zip(ids) {
        attachment.node_id = attachment.node_id.or(id);
    }
}
