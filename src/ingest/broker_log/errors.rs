//! Sorts a log's errors into first causes, their consequences, and the unrecognized rest.

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};

use super::causes;
use crate::base::pattern;
use crate::base::units::MINUTE;
use crate::model::broker_log::{
    BrokerLog, FaultCause, LoggedFault, Occurrences, UnrecognizedError,
};
use crate::source::broker_log::{Level, Problem, quotable};

/// Past this many faults, a cause is no longer listed for each partition.
const MAX_FAULTS: usize = 1000;
/// Errors of further wordings are counted together.
const MAX_WORDINGS: usize = 200;
/// An error of a log directory that comes this soon after the directory failed follows from that.
const AFTERMATH_MS: i64 = MINUTE;

/// The state of one run of the process, and the places of the entries in a [`BrokerLog`].
#[derive(Default)]
pub struct Errors {
    faults: HashMap<(Discriminant<FaultCause>, Option<String>), usize>,
    wordings: HashMap<String, usize>,
    /// The last fault of this run that can take a log directory or the broker down.
    failure: Option<usize>,
    /// The last unrecognized error of this run.
    unexplained: Option<usize>,
    /// The process has been told to stop, or is exiting.
    pub is_stopping: bool,
}

/// When a message was logged.
#[derive(Clone, Copy)]
pub struct Moment {
    pub at_ms: Option<i64>,
    pub at_start: bool,
}

impl Errors {
    /// Starts a new run of the process.
    pub fn restart(&mut self) {
        (self.failure, self.unexplained, self.is_stopping) = (None, None, false);
    }

    /// Takes in a warning or an error. Returns whether the process now exits because of an error.
    pub fn add(
        &mut self,
        log: &mut BrokerLog,
        problem: &Problem,
        text: &str,
        when: Moment,
    ) -> bool {
        let cause = causes::of(problem, text);
        if cause.is_none() && (problem.level == Some(Level::Warn) || causes::is_routine(text)) {
            return false;
        }
        let exits = !self.is_stopping && (causes::is_exit(text) || problem.is_death());
        let is_effect = cause.is_none() && causes::is_effect(text);
        let has_own_cause = !is_effect && problem.exceptions().next().is_some();
        let seen = match (cause, self.failure, self.unexplained) {
            (Some(cause), ..) => self.add_fault(log, causes::locate(cause, text), problem, when),
            (None, Some(index), _)
                if is_effect
                    || (self.is_stopping && causes::is_of_shutdown(text))
                    || (exits && !has_own_cause) =>
            {
                log.faults[index].consequences += 1;
                &mut log.faults[index].seen
            }
            // Kafka 2.x cannot stop while it starts, and says so when it receives a signal.
            (None, None, _)
                if self.is_stopping
                    && pattern!(r"still starting up|Halting Kafka|Exiting Kafka\.")
                        .is_match(text) =>
            {
                return false;
            }
            (None, None, Some(index)) if is_effect && causes::is_exit(text) => {
                &mut log.unrecognized[index].seen
            }
            _ => self.add_unrecognized(log, problem, is_effect, when),
        };
        seen.was_fatal |= exits;
        self.is_stopping |= exits;
        exits
    }

    fn add_fault<'l>(
        &mut self,
        log: &'l mut BrokerLog,
        fault: LoggedFault,
        problem: &Problem,
        when: Moment,
    ) -> &'l mut Occurrences {
        let is_failure = !fault.cause.is_of_partition();
        let caused_by = |index: &usize| is_failure && follows(&fault, &log.faults[*index], when);
        if let Some(index) = self.failure.filter(caused_by) {
            let first = &mut log.faults[index];
            first.consequences += 1;
            first.log_dir = first.log_dir.take().or(fault.log_dir);
            return &mut first.seen;
        }
        let place = if is_failure { &fault.log_dir } else { &fault.partition };
        let key =
            (discriminant(&fault.cause), place.clone().filter(|_| log.faults.len() < MAX_FAULTS));
        let index = *self.faults.entry(key).or_insert_with(|| {
            log.faults.push(fault);
            log.faults.len() - 1
        });
        self.failure = is_failure.then_some(index).or(self.failure);
        count(&mut log.faults[index].seen, problem, when)
    }

    fn add_unrecognized<'l>(
        &mut self,
        log: &'l mut BrokerLog,
        problem: &Problem,
        is_effect: bool,
        when: Moment,
    ) -> &'l mut Occurrences {
        let class =
            pattern!(r"((?:[a-z][a-z0-9]*\.){1,12}[A-Z][A-Za-z0-9$]{0,80}(?:Exception|Error))");
        let exception = problem.exceptions().next_back().and_then(|it| causes::group(class, it));
        let key = format!("{} {exception:?}", wording(&problem.lines[0]));
        let is_listed = self.wordings.len() < MAX_WORDINGS || self.wordings.contains_key(&key);
        let index = *self
            .wordings
            .entry(if is_listed { key } else { String::new() })
            .or_insert_with(|| {
                let (exception, seen) = (exception.map(str::to_owned), Occurrences::default());
                log.unrecognized.push(UnrecognizedError {
                    exception,
                    is_effect,
                    is_death: problem.is_death(),
                    seen,
                });
                log.unrecognized.len() - 1
            });
        self.unexplained = if is_effect { self.unexplained.or(Some(index)) } else { Some(index) };
        count(&mut log.unrecognized[index].seen, problem, when)
    }
}

/// Whether `fault` is only another report of the failure `first`, or an effect of it.
fn follows(fault: &LoggedFault, first: &LoggedFault, when: Moment) -> bool {
    let is_elsewhere =
        fault.log_dir.as_ref().zip(first.log_dir.as_ref()).is_some_and(|(a, b)| a != b);
    let since_ms = when.at_ms.zip(first.seen.last_ms).map_or(0, |(now, then)| now - then);
    let is_same_cause = discriminant(&fault.cause) == discriminant(&first.cause);
    !is_elsewhere && (is_same_cause || since_ms < AFTERMATH_MS)
}

/// The first words of a message, without those that differ from one occurrence to the next.
fn wording(line: &str) -> String {
    let message = line.split_once("ERROR").map_or(line, |(_, message)| message);
    let is_plain = |word: &&str| word.bytes().all(|byte| byte.is_ascii_alphabetic());
    message.split(' ').filter(is_plain).take(12).collect()
}

fn count<'s>(seen: &'s mut Occurrences, problem: &Problem, when: Moment) -> &'s mut Occurrences {
    if seen.count == 0 {
        (seen.first_ms, seen.first_line) = (when.at_ms, problem.line);
        let cause = problem.exceptions().next_back().filter(|it| *it != problem.lines[0]);
        seen.lines = [problem.lines[0].as_str()].into_iter().chain(cause).map(quotable).collect();
    }
    seen.count += 1;
    (seen.last_ms, seen.last_line) = (when.at_ms, problem.line);
    (seen.at_start, seen.was_fatal) = (when.at_start, false);
    seen
}
