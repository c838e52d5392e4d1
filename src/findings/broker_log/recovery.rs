//! A recovery that is stopped before it ends. Kafka logs no error for it.

use super::fixes::SOME_LOG_DIR;
use crate::base::text::{count, grouped};
use crate::base::units::{MINUTE, SECOND, duration};
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::model::broker_log::{Progress, Step};
use crate::state::broker_logs::{NodeLog, Run};

pub const CODE: Code = Code {
    name: "recovery-interrupted",
    summary: "The broker was stopped before its recovery ended",
    meaning: "After an unclean stop, the broker verifies every segment past the recovery point \
              before it opens its port. If a probe or a timeout stops it first, the next start \
              begins the recovery again, and the broker never becomes ready.",
    action: "Allow more time with a startup probe or TimeoutStartSec, and raise \
             num.recovery.threads.per.data.dir.",
};

struct Interrupted<'a> {
    attempts: usize,
    /// The last attempt ended by a signal, ended without one, or is where the log ends.
    ending: Ending,
    elapsed_ms: Option<i64>,
    progress: Option<&'a Progress>,
    /// A later recovery finished, and took this long.
    finished: Option<Option<i64>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Signal,
    Kill,
    EndOfLog,
}

/// Reports the last recovery of a node that did not finish.
pub fn find(node: &NodeLog<'_>) -> Option<Finding> {
    let is_unfinished = |run: &Run<'_>| {
        // A fragment may not show whether the broker recovers or only loads.
        let may_recover = |(.., progress): (_, _, &Progress)| {
            progress.segments > 0 || !run.has(&Step::LoadingStarted)
        };
        let ends = [Step::LogsLoaded, Step::Ready, Step::Exited];
        (run.has(&Step::RecoveryStarted) || run.progress().is_some_and(may_recover))
            && !ends.iter().any(|it| run.has(it))
    };
    let index = node.runs.iter().rposition(is_unfinished)?;
    let (run, later) = (&node.runs[index], &node.runs[index + 1..]);
    let started =
        |run: &Run<'_>| run.time_of(&Step::RecoveryStarted).or(run.time_of(&Step::LoadingStarted));
    let ending = match () {
        () if run.has(&Step::Signalled) => Ending::Signal,
        () if later.is_empty() => Ending::EndOfLog,
        () => Ending::Kill,
    };
    // Before 2.6 a running broker logs "Completed load" for each replica that it creates.
    let shows_recovery = run.has(&Step::RecoveryStarted)
        || run.progress().is_some_and(|it| it.2.logs.is_some() || it.2.segments > 0);
    let last_ms = run.milestones.iter().filter_map(|(_, milestone)| milestone.at_ms).max();
    let took = |run: &Run<'_>| run.time_of(&Step::LogsLoaded)?.checked_sub(started(run)?);
    let evidence = Interrupted {
        attempts: node.runs[..=index].iter().filter(|run| is_unfinished(run)).count(),
        ending,
        elapsed_ms: last_ms
            .zip(started(run))
            .map(|(last, first)| last.saturating_sub(first))
            .filter(|ms| *ms > 0),
        progress: run.progress().map(|(.., progress)| progress),
        finished: later.iter().find(|run| run.has(&Step::LogsLoaded)).map(took),
    };
    let progress = run.progress().map(|(file, milestone, _)| (file, milestone));
    let (file, line) = progress.or(run.find(&Step::RecoveryStarted)).filter(|_| shows_recovery)?;
    let signal =
        run.find(&Step::Signalled).map(|(_, signal)| signal).filter(|it| it.line > line.line);
    let lines: Vec<String> =
        [Some(line), signal].into_iter().flatten().filter_map(|it| it.text.clone()).collect();
    let partition = evidence.progress.and_then(|progress| progress.partition.clone());
    Some(Finding { partition, quote: file.quote(line.line, &lines), ..Finding::of(&evidence) })
}

impl Interrupted<'_> {
    /// The time of a whole recovery at the pace so far, by the measure that is furthest behind.
    fn needed_ms(&self) -> Option<i64> {
        let (elapsed_ms, progress) = (self.elapsed_ms?, self.progress?);
        let at_pace = |(done, total): (u64, u64)| {
            (done > 0).then(|| (elapsed_ms as f64 * total as f64 / done as f64) as i64)
        };
        let estimate = [progress.logs, progress.partition_segments]
            .into_iter()
            .flatten()
            .filter_map(at_pace)
            .max()?;
        let step = if estimate > 5 * MINUTE { MINUTE } else { SECOND };
        Some((estimate / step).saturating_add(1).saturating_mul(step))
    }
}

impl Evidence for Interrupted<'_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        if self.finished.is_some() || (self.ending == Ending::EndOfLog && self.attempts == 1) {
            Severity::Warning
        } else {
            Severity::Error
        }
    }

    fn message(&self) -> String {
        let rounded = |ms: i64| {
            duration(if ms > 10 * SECOND {
                ms.saturating_add(SECOND / 2) / SECOND * SECOND
            } else {
                ms
            })
        };
        let into =
            self.elapsed_ms.map_or("during".to_owned(), |ms| format!("{} into", rounded(ms)));
        let mut sentences = vec![match self.ending {
            Ending::Signal => format!("The broker was stopped {into} its recovery."),
            Ending::Kill => format!("The broker was killed {into} its recovery."),
            Ending::EndOfLog => {
                format!("The log ends {into} a recovery, which was killed or is still running.")
            }
        }];
        sentences.extend(self.progress.and_then(|progress| {
            match progress.logs {
                Some((done, total)) => {
                    Some(format!("It had loaded {} of {}.", grouped(done), count(total, "log")))
                }
                None => (progress.segments > 0)
                    .then(|| format!("It had reached {}.", count(progress.segments, "segment"))),
            }
        }));
        sentences.push(match (self.finished, self.needed_ms()) {
            (Some(Some(ms)), _) => {
                format!("A later start finished the recovery in {}.", rounded(ms))
            }
            (Some(None), _) => "A later start finished the recovery.".to_owned(),
            (None, Some(ms)) => format!(
                "At that pace the recovery needs about {}, and each start begins it again.",
                duration(ms)
            ),
            (None, None) => {
                "The log does not show how much is left, and each start begins the recovery again."
                    .to_owned()
            }
        });
        sentences.extend(
            (self.attempts > 1)
                .then(|| format!("The log has {} unfinished recoveries.", grouped(self.attempts))),
        );
        sentences.join(" ")
    }

    fn fixes(&self) -> Vec<Fix> {
        let needed_ms = self.finished.flatten().or(self.needed_ms());
        let twice = |ms: i64| (ms / MINUTE).saturating_add(1).saturating_mul(2 * MINUTE);
        let time = needed_ms
            .map_or("more time".to_owned(), |ms| format!("at least {}", duration(twice(ms))));
        let summary = format!(
            "Allow {time} for the start, with a startup probe or TimeoutStartSec. Raise \
             num.recovery.threads.per.data.dir in server.properties. This counts what a start recovers:"
        );
        let dir = self.progress.and_then(|it| it.log_dir.as_deref()).unwrap_or(SOME_LOG_DIR);
        vec![Fix::new(summary, Action::klogscan(["check", "--startup", dir]))]
    }
}
