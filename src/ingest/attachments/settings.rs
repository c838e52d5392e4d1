//! Chooses which of a case's settings apply, and adds them below those of `--config`.

use std::collections::HashMap;

use crate::base::error::Result;
use crate::base::pattern;
use crate::ingest::described;
use crate::model::attachment::{Attachment, Content};
use crate::model::{Broker, Capture};
use crate::settings::{NodeConfig, Remark, SavedRemark, Settings};

/// The settings in a text, or `None` if it names no storage key.
pub fn of_text(path: &str, text: String) -> Option<Result<Attachment>> {
    let names_key = pattern!(
        r"(?i)\blog[._](dirs?|retention|segment|roll|clean)|retention[._]?(ms|bytes|hours|minutes)|cleanup[._]policy|segment[._](ms|bytes)|(node|broker)[._]id\W*[=:]|PartitionCount|\sIsr:|kind: *Kafka|configs for "
    );
    names_key.is_match(&text).then(|| {
        let node_id = match &nodes_in(path, &text)?[..] {
            [node] => node.node_id,
            _ => None,
        };
        Ok(Attachment {
            node_id,
            ..Attachment::new(path, Content::Settings { text, logged_at: None })
        })
    })
}

/// Whether a file that was only found describes the cluster as it is. A script, or a transcript of
/// commands, may describe changes that were never made or were undone.
pub fn is_description(text: &str) -> bool {
    let describes = pattern!(
        r"(?mx) ^\s*(log\.dirs?|node\.id|broker\.id|process\.roles|log\.retention\.\w+)\s*=
          | KAFKA_\w*(NODE_ID|BROKER_ID|LOG_) | ^kind:\ *Kafka | ^(\w+\ c|C)onfigs\ for\  | ^\s*Topic:\ ?\S+\s+(TopicId|Partition)"
    );
    describes.is_match(text) && !pattern!(r"--(alter|create)\b").is_match(text)
}

fn nodes_in(path: &str, text: &str) -> Result<Vec<NodeConfig>> {
    let mut settings = Settings::default();
    settings.read_text(path, text)?;
    Ok(settings.node_configs().to_vec())
}

/// Applies the settings among the attachments. Those that were given as a PATH join `settings`, and
/// those that were found apply to their own capture. `word` turns a remark into text.
pub fn apply(
    captures: &mut [Capture],
    settings: &mut Settings,
    word: impl Fn(&Remark) -> Option<SavedRemark> + Copy,
) {
    for capture in captures.iter_mut() {
        set_aside_unfitting(capture);
        let has_data = !capture.brokers.is_empty();
        let given = read(&mut capture.attachments, |it| !it.was_found || !has_data);
        let found = read(&mut capture.attachments, |it| it.was_found && has_data);
        if let Some(given) = given {
            settings.add_below(&given, word);
        }
        let Some(found) = found else { continue };
        let mut saved = found.save(word);
        let has_log = |broker: &Broker| broker.metadata.as_ref().is_some_and(|it| it.is_complete());
        match capture.brokers.iter().any(has_log) {
            // Saved output can be older than the metadata log, which has the same settings.
            true => saved.drop_dynamic_values(),
            false => described::attach(std::slice::from_mut(capture), &found),
        }
        capture.settings.get_or_insert(saved);
    }
}

/// Reads the chosen attachments together. Logged settings come last, since the broker ran with them.
fn read(attachments: &mut [Attachment], chosen: impl Fn(&Attachment) -> bool) -> Option<Settings> {
    let mut files: Vec<_> =
        attachments.iter_mut().filter(|it| chosen(it) && it.settings_text().is_some()).collect();
    files.sort_by_key(|it| is_logged(it));
    let mut settings = (!files.is_empty()).then(Settings::default)?;
    for file in files {
        let read = match &file.content {
            Content::Settings { text, logged_at: Some(line) } => {
                settings.read_log(&file.path, text, *line as usize)
            }
            Content::Settings { text, .. } => settings.read_text(&file.path, text),
            _ => continue,
        };
        if let Err(error) = read {
            file.content = Content::Unused { why: error.to_string() };
        }
    }
    Some(settings)
}

fn is_logged(attachment: &Attachment) -> bool {
    matches!(attachment.content, Content::Settings { logged_at: Some(_), .. })
}

/// Marks the settings of other nodes, of earlier starts and of sample files as unused.
fn set_aside_unfitting(capture: &mut Capture) {
    let all = &capture.attachments;
    let nodes_of = |it: &Attachment| nodes_in(&it.path, it.settings_text()?).ok();
    let of_node = |(place, it): (usize, &Attachment)| {
        let nodes = (it.was_found && !is_logged(it)).then(|| nodes_of(it))??;
        <[NodeConfig; 1]>::try_from(nodes).ok().map(|[node]| (place, node))
    };
    let (samples, files): (Vec<_>, Vec<_>) = (all.iter().enumerate().filter_map(of_node))
        .partition(|(_, node)| is_sample(node, &capture.brokers));
    let mut unused: Vec<_> =
        samples.iter().map(|(at, _)| (*at, "it looks like Kafka's sample file")).collect();
    for (place, node) in &files {
        let is_main = |node: &NodeConfig| node.file.ends_with("server.properties");
        let mut rivals = files.iter().filter(|(at, it)| at != place && it.node_id == node.node_id);
        let is_held = capture.brokers.iter().any(|broker| broker.node_id == node.node_id);
        let is_alone = files.len() == 1 && capture.brokers.len() == 1;
        if !is_held && !is_alone && !capture.brokers.is_empty() {
            unused.push((*place, "it configures no node of the input"));
        } else if rivals.any(|(_, rival)| is_main(rival) || !is_main(node)) {
            unused.push((*place, "several files configure its node; choose one with --config"));
        }
    }
    let logs = all.iter().filter_map(|it| Some((&it.path, it.log()?.period_ms?.1)));
    let ends_ms: HashMap<&String, i64> = logs.collect();
    let logged = || all.iter().enumerate().filter(|(_, it)| is_logged(it));
    for (place, dump) in logged() {
        let age = |(place, it): (usize, &Attachment)| (ends_ms.get(&it.path).copied(), place);
        if logged().any(|it| it.1.node_id == dump.node_id && age(it) > age((place, dump))) {
            unused.push((place, "the settings in it are from an earlier start"));
        }
    }
    for (place, why) in unused {
        capture.attachments[place].content = Content::Unused { why: why.to_owned() };
    }
}

/// Kafka's distribution has config files whose `log.dirs` is below `/tmp`.
fn is_sample(node: &NodeConfig, brokers: &[Broker]) -> bool {
    let stock = pattern!(r"^/tmp/(kafka-logs|kraft-(combined|broker|controller)-logs)$");
    let name = node.log_dirs.first().and_then(|dir| stock.captures(dir)).map(|it| it[1].to_owned());
    let dirs = || brokers.iter().flat_map(|broker| &broker.dirs);
    let has_other_id = brokers.iter().all(|broker| broker.node_id != node.node_id);
    name.is_some_and(|name| {
        has_other_id && dirs().count() > 0 && !dirs().any(|it| it.path.ends_with(&name))
    })
}
