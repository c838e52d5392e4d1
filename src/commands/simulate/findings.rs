//! What in a simulation's outcome calls for attention.

use crate::base::text::count;
use crate::base::units::duration;
use crate::findings::groups::LOST_RECORDS;
use crate::findings::{Code, Finding, Fix, Severity};
use crate::sim::{ConsumerOutcome, Rejection, Report};

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[&BATCHES_REFUSED];

const BATCHES_REFUSED: Code = Code {
    name: "batches-refused",
    summary: "The broker would refuse some of a scenario's batches",
    meaning: "A broker refuses a batch that is larger than max.message.bytes or segment.bytes, a \
              record without a key on a compacted topic, and a timestamp outside the topic's \
              limits. The producer gets an error. The batch takes no offsets, rolls no segment \
              and is not written.",
    action: "If the scenario is meant to show this, nothing. Otherwise change the stream, or the \
             setting that the finding names. Since Kafka 4.0 a timestamp may be at most an hour \
             ahead unless message.timestamp.after.max.ms is raised.",
};

/// The findings of a simulation.
pub fn all(report: &Report) -> Vec<Finding> {
    report.consumers.iter().filter_map(loss).chain(refusals(report)).collect()
}

/// One finding for each reason why batches were refused.
pub fn refusals(report: &Report) -> impl Iterator<Item = Finding> {
    report.rejections.iter().map(refused)
}

fn loss(outcome: &ConsumerOutcome) -> Option<Finding> {
    let (records, time) =
        (count(outcome.lost_records, "record"), duration(outcome.first_loss_at_ms?));
    let message = format!("{} loses {records}, the first {time} into the run.", outcome.name);
    let fix =
        Fix::advice("Keep records for longer than its outage and its catching up take together.");
    Some(Finding::new(&LOST_RECORDS, Severity::Error, message).with_fix(fix))
}

fn refused(rejection: &Rejection) -> Finding {
    let (batches, why) = (count(rejection.batches, "batch"), rejection.reason.label());
    Finding::new(
        &BATCHES_REFUSED,
        Severity::Warning,
        format!("The broker refused {batches} {why}."),
    )
}
