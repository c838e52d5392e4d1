//! Errors in a broker's log that match no known cause.

use crate::base::text::count;
use crate::findings::{Code, Evidence, Finding, Fix, Severity, Unchecked};
use crate::model::broker_log::UnrecognizedError;
use crate::state::broker_logs::{LogFile, NodeLog};

pub const LOG_ERROR: Code = Code {
    name: "log-error-unrecognized",
    summary: "A broker's log has an error that klogscan does not recognize",
    meaning: "klogscan knows the faults of storage. Any other error is listed with its count, and \
              makes the verdict unknown. It is an error finding only if the broker exited.",
    action: "Read the quoted line and the lines before it in the log.",
};

struct Unrecognized<'a> {
    error: &'a UnrecognizedError,
    file: LogFile<'a>,
    /// The broker exited, and no later run was healthy.
    is_down: bool,
}

/// One finding for each wording in each file. An effect is left out if another file has its cause.
pub fn find(node: &NodeLog<'_>) -> Vec<Finding> {
    let is_explained = |file: &LogFile<'_>, error: &UnrecognizedError| {
        let others = node.files.iter().filter(|other| other.index != file.index);
        let mut failures =
            others.flat_map(|other| &other.log.faults).filter(|it| !it.cause.is_of_partition());
        error.is_effect && failures.any(|fault| fault.seen.first_ms <= error.seen.first_ms)
    };
    let errors =
        node.files.iter().flat_map(|file| file.log.unrecognized.iter().map(move |it| (*file, it)));
    let mut errors: Vec<_> = errors.filter(|(file, error)| !is_explained(file, error)).collect();
    errors.sort_by_key(|(_, error)| error.seen.first_ms);
    let finding = |(file, error): (LogFile<'_>, &UnrecognizedError)| {
        let seen = &error.seen;
        let is_down = seen.was_fatal && !node.runs_after(file, seen).any(|run| run.is_healthy());
        let found = Finding::of(&Unrecognized { error, file, is_down });
        Finding { quote: file.quote(seen.first_line, &seen.lines), ..found }
    };
    errors.into_iter().map(finding).collect()
}

impl Evidence for Unrecognized<'_> {
    fn code(&self) -> &'static Code {
        &LOG_ERROR
    }

    fn severity(&self) -> Severity {
        if self.is_down { Severity::Error } else { Severity::Warning }
    }

    fn message(&self) -> String {
        let UnrecognizedError { exception, is_effect, is_death, seen } = self.error;
        if *is_death {
            return "The broker's process crashed or was killed. Kafka's own log does not say why. \
                    A kill usually comes from a memory limit or a failed probe."
                .to_owned();
        }
        let class = exception.as_deref().and_then(|name| name.rsplit('.').next());
        let class = class.map_or(String::new(), |name| format!(" ({name})"));
        let first = seen
            .first_ms
            .map_or(String::new(), |at_ms| format!(", first at {}", self.file.time(at_ms)));
        let what = match (seen.was_fatal, is_effect) {
            (true, true) => {
                "The broker exited after a failure that is not in this part of the log".to_owned()
            }
            (false, true) => {
                format!("An error{class} follows a failure that is not in this part of the log")
            }
            (true, false) => format!("The broker exited with an unrecognized error{class}"),
            (false, false) => format!("The log has an unrecognized error{class}"),
        };
        format!("{what}. It was logged {}{first}.", count(seen.count, "time"))
    }

    fn fixes(&self) -> Vec<Fix> {
        let summary = "Look for the reason in dmesg, in kubectl describe pod, or in the JVM's \
                       hs_err_pid file.";
        Vec::from_iter(self.error.is_death.then(|| Fix::advice(summary)))
    }

    fn gap(&self) -> Option<Unchecked> {
        let why = "klogscan does not recognize their cause";
        (!self.is_down).then(|| Unchecked::gap(format!("errors in {}", self.file.path), why))
    }
}
