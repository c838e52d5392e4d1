//! From a broker's log to its faults, its starts and stops, and its events.

mod causes;
mod config_dump;
mod errors;
mod events;
mod process;

use std::io;

use self::config_dump::ConfigDump;
use self::process::Process;
use super::Options;
use crate::model::attachment::{Attachment, Content};
use crate::source::broker_log::{self, Hit, LogTime, Problem, Text, Visitor};

/// The lines of further containers are treated as one stream.
const MAX_STREAMS: usize = 64;

/// Reads the log at `path` to its end or to its first read error. Each container in it gives one log,
/// and the settings that it last logged.
pub fn read(path: &str, text: Text<'_>, options: &Options) -> Vec<Attachment> {
    let of_events = if options.events { events::ANCHORS } else { &[] };
    let anchors = [process::ANCHORS, &[config_dump::ANCHOR], of_events].concat();
    let mut file = LogFile { options, streams: Vec::new(), first: None, last: None };
    let (lines, failure) = broker_log::scan(text, &anchors, &mut file);
    if file.streams.is_empty() {
        file.stream("");
    }
    let mut attachments = Vec::new();
    for mut stream in file.streams {
        let settings = stream.config.take().map(|dump| (dump.text(&stream.log.stream), dump.line));
        let (node_id, log) = stream.finish(lines, file.first.zip(file.last));
        let settings =
            settings.map(|(text, line)| Content::Settings { text, logged_at: Some(line) });
        let contents = [Content::BrokerLog(Box::new(log))].into_iter().chain(settings);
        attachments.extend(
            contents.map(|content| Attachment { node_id, ..Attachment::new(path, content) }),
        );
    }
    attachments.extend(failure.map(|cause| cut_off(path, &cause)));
    attachments
}

/// Says that only the start of a log could be read.
pub fn cut_off(path: &str, cause: &io::Error) -> Attachment {
    let why = format!("its end is missing ({cause})");
    let is_of_system = cause.raw_os_error().is_some();
    Attachment::new(
        path,
        if is_of_system { Content::Unreadable { why } } else { Content::CutOff { why } },
    )
}

struct LogFile<'a> {
    options: &'a Options,
    streams: Vec<Process<'a>>,
    first: Option<LogTime>,
    last: Option<LogTime>,
}

impl<'a> LogFile<'a> {
    fn stream(&mut self, name: &str) -> &mut Process<'a> {
        let known = self.streams.iter().position(|stream| stream.log.stream == name);
        let index = known.unwrap_or(self.streams.len().min(MAX_STREAMS));
        if index == self.streams.len() {
            self.streams.push(Process::new(name, self.options));
        }
        &mut self.streams[index]
    }
}

impl Visitor for LogFile<'_> {
    fn block(&mut self, text: &[u8]) {
        self.first = self.first.or_else(|| broker_log::earliest_time(text));
        self.last = broker_log::latest_time(text, None).or(self.last);
        self.streams
            .iter_mut()
            .flat_map(|stream| &mut stream.config)
            .for_each(|dump| dump.add(text));
    }

    fn hit(&mut self, hit: &Hit<'_>) {
        let last = self.last;
        let stream = self.stream(&hit.line.stream);
        match hit.anchor {
            config_dump::ANCHOR => stream.config = Some(ConfigDump::at(hit)),
            _ => stream.hit(hit, last),
        }
    }

    fn problem(&mut self, problem: &Problem) {
        // A supervisor reports a kill under its own name, or with the container's name in the text.
        let names = || self.streams.iter().map(|it| &it.log.stream);
        let is_foreign = problem.is_death() && !names().any(|it| *it == problem.stream);
        let named = || names().find(|it| !it.is_empty() && problem.lines[0].contains(*it));
        let victim = is_foreign.then(|| named().or(names().next_back())).flatten();
        let name = victim.unwrap_or(&problem.stream).clone();
        self.stream(&name).problem(problem);
    }
}
