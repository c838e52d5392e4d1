//! Follows one broker's process through its log: its starts, recoveries, errors and stops.

use std::collections::BTreeMap;

use super::causes::{group, number};
use super::config_dump::ConfigDump;
use super::errors::{Errors, Moment};
use super::events::Events;
use crate::base::pattern;
use crate::base::units::MINUTE;
use crate::format::names::{DirName, METADATA_TOPIC};
use crate::ingest::Options;
use crate::model::broker_log::{BrokerLog, Milestone, Progress, Step};
use crate::source::broker_log::{Hit, LogTime, Problem, latest_time, quotable, zone_between};

// The search stops wherever the first four bytes of an anchor occur, so some start within a word.
const REGISTERED: &str = "Log4jController";
const HANDLERS: &str = "l handlers for";
const LOADING: &str = "oading logs";
const UNCLEAN: &str = "no clean shutdown file";
const RECOVERING: &str = "unflushed segment ";
const LOG_LOADED: &str = "Completed load of ";
const ALL_LOADED: &str = "logs in ";
const ALL_LOADED_2_5: &str = "Logs loading complete";
const READY: &str = "Kafka Server started";
const READY_WITH_ZOOKEEPER: &str = "] started";
const SIGNAL: &str = "process due to signal";
const VERSION: &str = "Kafka version";
const START_TIME: &str = "Kafka startTimeMs";

/// The texts of the lines that [`Process::hit`] reads.
pub const ANCHORS: &[&str] = &[
    REGISTERED,
    HANDLERS,
    LOADING,
    UNCLEAN,
    RECOVERING,
    LOG_LOADED,
    ALL_LOADED,
    ALL_LOADED_2_5,
    READY,
    READY_WITH_ZOOKEEPER,
    SIGNAL,
    VERSION,
    START_TIME,
];
/// A crash loop can have any number of starts. The oldest milestones are dropped past this many.
const MAX_MILESTONES: usize = 20_000;
/// No more lines than this are searched for the node id.
const MAX_ID_SEARCHES: u32 = 5000;
/// The progress of further log directories is ignored.
const MAX_LOG_DIRS: usize = 256;

/// The part of a log that one node wrote.
pub struct Process<'a> {
    pub log: BrokerLog,
    /// The settings that it logged last.
    pub config: Option<ConfigDump>,
    options: &'a Options,
    node_id: Option<i32>,
    id_searches: u32,
    errors: Errors,
    events: Option<Events<'a>>,
    /// The zone of the latest line that shows one.
    utc_offset_ms: Option<i64>,
    /// The log shows a start, and the broker is not ready yet.
    is_starting: bool,
    /// This run has begun to load its logs.
    has_loaded: bool,
    /// The logs loaded and their total, in each log directory.
    loaded: BTreeMap<String, (u64, u64)>,
}

impl<'a> Process<'a> {
    /// The process whose lines have the prefix `stream`.
    pub fn new(stream: &str, options: &'a Options) -> Self {
        Self {
            log: BrokerLog { stream: stream.to_owned(), ..BrokerLog::default() },
            config: None,
            options,
            node_id: None,
            id_searches: 0,
            errors: Errors::default(),
            events: options.events.then(|| Events::new(options)),
            utc_offset_ms: None,
            is_starting: false,
            has_loaded: false,
            loaded: BTreeMap::new(),
        }
    }

    /// Takes in a line below WARN. `earlier` is the last time before the buffered text.
    pub fn hit(&mut self, hit: &Hit<'_>, earlier: Option<LogTime>) {
        let text = &*hit.line.text;
        if hit.anchor == START_TIME {
            let utc_ms = value_of(START_TIME, text).and_then(|it| it.parse().ok());
            let times = hit.line.time.zip(utc_ms);
            self.learn_zone(
                times.and_then(|(time, utc)| zone_between(time.written_ms, utc, MINUTE)),
            );
        }
        let at_ms = self.time(hit.line.time);
        if !matches!(hit.anchor, RECOVERING | LOG_LOADED) {
            self.learn_node_id(text);
        }
        let last_step = self.log.milestones.last().map(|it| &it.step);
        // "Attempting recovery for all logs in DIR since no clean shutdown file" has two anchors.
        let anchor =
            if hit.anchor == ALL_LOADED && text.contains(UNCLEAN) { UNCLEAN } else { hit.anchor };
        let step = match anchor {
            REGISTERED | HANDLERS if last_step == Some(&Step::ProcessStarted) => return,
            REGISTERED | HANDLERS if text.contains("Registered") => {
                return self.start(hit, earlier);
            }
            LOADING if pattern!(r"Loading logs(\.| from)").is_match(text) => {
                // A log that was filtered may lack the first lines of a run.
                if self.has_loaded {
                    self.start(hit, earlier);
                }
                (self.has_loaded, self.is_starting) = (true, true);
                let first = pattern!(r"from log dirs \w*[(\[]([^,)\]]+)");
                self.log.log_dir = group(first, text).map(str::to_owned);
                Step::LoadingStarted
            }
            UNCLEAN if matches!(last_step, Some(Step::RecoveryStarted | Step::Recovering(_))) => {
                return;
            }
            UNCLEAN => Step::RecoveryStarted,
            // The metadata log is recovered at every start, before the others.
            RECOVERING | LOG_LOADED if text.contains(METADATA_TOPIC) => return,
            RECOVERING | LOG_LOADED => return self.progress(hit, at_ms),
            ALL_LOADED if pattern!(r"Loaded \d+ logs in").is_match(text) => Step::LogsLoaded,
            ALL_LOADED_2_5 => Step::LogsLoaded,
            READY_WITH_ZOOKEEPER if !text.contains("[KafkaServer id") => return,
            READY | READY_WITH_ZOOKEEPER => Step::Ready,
            SIGNAL => Step::Signalled,
            VERSION => {
                let version = value_of(VERSION, text);
                self.log.version = version.map(str::to_owned).or(self.log.version.take());
                return;
            }
            _ => return self.add_events(text, at_ms, hit.number),
        };
        self.is_starting &= step != Step::Ready;
        self.errors.is_stopping |= step == Step::Signalled;
        let text = matches!(step, Step::RecoveryStarted | Step::Signalled).then(|| text.to_owned());
        self.reach(Milestone { at_ms, line: hit.number, step, text });
    }

    /// Takes in a warning or an error.
    pub fn problem(&mut self, problem: &Problem) {
        // A kill that ends a recovery has a finding of its own.
        let last = self.log.milestones.iter().rfind(|it| it.step != Step::Signalled);
        let recovers =
            last.is_some_and(|it| matches!(it.step, Step::RecoveryStarted | Step::Recovering(_)));
        if recovers && problem.is_death() && !problem.lines[0].contains("fatal error") {
            return;
        }
        let (at_ms, text) = (self.time(problem.time), problem.lines.join("\n"));
        self.learn_node_id(&problem.lines[0]);
        self.add_events(&problem.lines[0], at_ms, problem.line);
        let at_start = self.is_starting || text.contains("start");
        if self.errors.add(&mut self.log, problem, &text, Moment { at_ms, at_start }) {
            self.reach(Milestone { at_ms, line: problem.line, step: Step::Exited, text: None });
        }
    }

    /// The node id and the log, given the size and the period of the whole file.
    pub fn finish(
        mut self,
        lines: u64,
        period: Option<(LogTime, LogTime)>,
    ) -> (Option<i32>, BrokerLog) {
        if let Some((first, last)) = period {
            self.learn_zone(last.utc_offset_ms);
            let at_ms = |time: LogTime, zone: Option<i64>| {
                time.utc_ms().unwrap_or(time.written_ms - zone.unwrap_or(0))
            };
            let (first_zone, last_zone) = (self.log.utc_offset_ms, self.utc_offset_ms);
            self.log.period_ms = Some((at_ms(first, first_zone), at_ms(last, last_zone)));
        }
        for text in self.log.milestones.iter_mut().flat_map(|milestone| &mut milestone.text) {
            *text = quotable(text);
        }
        self.log.faults.retain(|fault| {
            let name = fault.partition.as_deref().and_then(DirName::parse);
            !fault.cause.is_of_partition()
                || name.is_none_or(|name| self.options.wants(&name.topic))
        });
        (self.node_id, BrokerLog { lines, ..self.log })
    }

    fn start(&mut self, hit: &Hit<'_>, earlier: Option<LogTime>) {
        let last = latest_time(hit.before, Some(&hit.line.stream)).or(earlier);
        for (step, time) in [(Step::LastLine, last), (Step::ProcessStarted, hit.line.time)] {
            let at_ms = self.time(time);
            self.reach(Milestone { at_ms, line: hit.number, step, text: None });
        }
        (self.is_starting, self.has_loaded) = (true, false);
        self.loaded.clear();
        self.errors.restart();
    }

    fn reach(&mut self, milestone: Milestone) {
        if self.log.milestones.len() == MAX_MILESTONES {
            self.log.milestones.drain(..MAX_MILESTONES / 2);
        }
        self.log.milestones.push(milestone);
    }

    /// Updates the last milestone. These lines can be most of a log, so no pattern is run on them.
    fn progress(&mut self, hit: &Hit<'_>, at_ms: Option<i64>) {
        let text = &*hit.line.text;
        // A running broker logs the same lines for a replica that it creates.
        let is_loaded = |it: &Milestone| matches!(it.step, Step::LogsLoaded | Step::Ready);
        if self.log.milestones.last().is_some_and(is_loaded) {
            return;
        }
        if !matches!(self.log.milestones.last(), Some(Milestone { step: Step::Recovering(_), .. }))
        {
            let earlier = self.log.milestones.iter().rev().nth(1).map(|it| it.step.clone());
            let is_signalled =
                self.log.milestones.last().is_some_and(|it| it.step == Step::Signalled);
            let step = earlier.filter(|it| is_signalled && matches!(it, Step::Recovering(_)));
            let step = step.unwrap_or(Step::Recovering(Progress::default()));
            if !self.has_loaded && self.log.milestones.is_empty() && hit.anchor == RECOVERING {
                self.reach(Milestone {
                    at_ms,
                    line: hit.number,
                    step: Step::RecoveryStarted,
                    text: None,
                });
            }
            self.reach(Milestone { at_ms, line: hit.number, step, text: None });
        }
        let Some(last) = self.log.milestones.last_mut() else { return };
        let Step::Recovering(progress) = &mut last.step else { return };
        (last.at_ms, last.line) = (at_ms, hit.number);
        text.clone_into(last.text.get_or_insert_default());
        let between = |start: &str, end: char| text.split_once(start)?.1.split(end).next();
        if hit.anchor == RECOVERING {
            progress.segments += 1;
            if let Some(name) = between("partition=", ',') {
                name.clone_into(progress.partition.get_or_insert_default());
            }
            progress.partition_segments =
                text.rsplit_once(" recovered for").and_then(|it| fraction(it.0, ' '));
            if progress.log_dir.is_none() {
                progress.log_dir = between(", dir=", ']').map(str::to_owned);
            }
            return;
        }
        progress.partition.take_if(|name| text.contains(&format!("{name},")));
        let counted =
            text.rsplit_once(" loaded in ").or_else(|| text.rsplit_once(" completed in "));
        let Some((before, after)) = counted.filter(|_| self.loaded.len() < MAX_LOG_DIRS) else {
            return;
        };
        let dir = after.split(')').next().unwrap_or_default();
        self.loaded.extend(fraction(before, '(').map(|logs| (dir.to_owned(), logs)));
        let share = |(done, total): &(u64, u64)| *done as f64 / *total as f64;
        let slowest = self.loaded.iter().min_by(|a, b| share(a.1).total_cmp(&share(b.1)));
        (progress.log_dir, progress.logs) = slowest.map(|(dir, logs)| (dir.clone(), *logs)).unzip();
    }

    fn add_events(&mut self, text: &str, at_ms: Option<i64>, line: u64) {
        if let Some((events, at_ms)) = self.events.as_mut().zip(at_ms) {
            events.read(&mut self.log, text, (at_ms, line), self.is_starting);
        }
    }

    /// A line's time in UTC, or as written while the zone is unknown.
    fn time(&mut self, time: Option<LogTime>) -> Option<i64> {
        self.learn_zone(time?.utc_offset_ms);
        Some(time?.written_ms - self.utc_offset_ms.unwrap_or(0))
    }

    fn learn_zone(&mut self, utc_offset_ms: Option<i64>) {
        if let (None, Some(offset)) = (self.utc_offset_ms, utc_offset_ms) {
            self.log.set_zone(offset);
        }
        self.utc_offset_ms = utc_offset_ms.or(self.utc_offset_ms);
    }

    fn learn_node_id(&mut self, text: &str) {
        if self.node_id.is_none() && self.id_searches < MAX_ID_SEARCHES {
            let own = pattern!(
                r"\[(?:(?:\w+Server|Broker|\w*Controller|RaftManager) (?:id|nodeId)|ReplicaManager broker|Partition \S+ broker|ReplicaFetcher replicaId|DynamicConfigPublisher \w+ id)=(\d+)"
            );
            (self.node_id, self.id_searches) = (number(own, text), self.id_searches + 1);
        }
    }
}

/// The number or version that follows `label` and a colon in `text`.
fn value_of<'t>(label: &str, text: &'t str) -> Option<&'t str> {
    const MAX_BYTES: usize = 31;
    let rest = text.split_once(label)?.1.trim_start().strip_prefix(": ")?;
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
    let length = rest.bytes().take(MAX_BYTES).take_while(is_part).count();
    rest.starts_with(|first: char| first.is_ascii_digit()).then(|| &rest[..length])
}

/// The two numbers of the `3/410` that ends `text` and follows `start`.
fn fraction(text: &str, start: char) -> Option<(u64, u64)> {
    let (done, total) = text.rsplit(start).next()?.split_once('/')?;
    Some((done.parse().ok()?, total.parse().ok().filter(|total| *total > 0)?))
}
