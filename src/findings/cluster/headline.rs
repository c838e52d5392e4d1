//! The one sentence that opens a report on a cluster in trouble.

use super::offline::{PARTITION_OFFLINE, UNDER_MIN_ISR};
use super::{brokers, lost_metadata, rejoin};
use crate::base::text::{count, list};
use crate::findings::{Code, Finding, Severity};

/// The worst news about a cluster.
#[derive(Clone, Debug)]
pub struct Headline<'f> {
    /// One sentence.
    pub text: String,
    /// The finding whose cause and fix come next.
    pub first: &'f Finding,
}

impl<'f> Headline<'f> {
    /// The worst outage among `findings`, which are sorted by rank. Loss of data comes before loss
    /// of service.
    pub fn of(findings: &'f [Finding]) -> Option<Self> {
        let kinds: [(&Code, Severity); 5] = [
            (&lost_metadata::CODE, Severity::Error),
            (&rejoin::CODE, Severity::Error),
            (&PARTITION_OFFLINE, Severity::Warning),
            (&rejoin::CODE, Severity::Warning),
            (&UNDER_MIN_ISR, Severity::Warning),
        ];
        kinds.into_iter().find_map(|(code, least)| {
            let same: Vec<&Finding> = findings.iter().filter(|it| it.code == code).collect();
            let first = *same.first().filter(|first| first.severity >= least)?;
            let plain = Self { text: sentence(code, &same), first };
            Some(if code == &PARTITION_OFFLINE { plain.with_loss(&same, findings) } else { plain })
        })
    }

    /// Puts first an `offline` partition that loses records if its brokers are simply started.
    fn with_loss(self, offline: &[&'f Finding], findings: &'f [Finding]) -> Self {
        let at_risk = |loss: &Finding| {
            let first = *offline.iter().find(|it| it.partition == loss.partition)?;
            let (records, name) = (count(loss.records?, "record"), loss.partition.as_ref()?);
            let text = format!("{} A plain start deletes {records} of {name}.", self.text);
            Some(Self { text, first })
        };
        findings.iter().filter(|it| it.code == &rejoin::CODE).find_map(at_risk).unwrap_or(self)
    }
}

fn sentence(code: &Code, findings: &[&Finding]) -> String {
    let mut names: Vec<&str> = findings.iter().filter_map(|it| it.partition.as_deref()).collect();
    let mut seen = std::collections::HashSet::new();
    names.retain(|name| seen.insert(*name));
    let partitions = |state: &str| match names[..] {
        [only] => format!("{only} is {state}."),
        _ => format!("{} are {state}: {}.", count(names.len(), "partition"), list(&names, 2)),
    };
    if code == &PARTITION_OFFLINE {
        partitions("offline")
    } else if code == &UNDER_MIN_ISR {
        partitions("under min ISR")
    } else if code == &rejoin::CODE {
        let mut ids: Vec<i32> = findings.iter().filter_map(|it| it.broker).collect();
        ids.sort_unstable();
        ids.dedup();
        let records = findings.iter().filter_map(|it| it.records).fold(0, u64::saturating_add);
        let (records, names) = (count(records, "record"), list(&names, 2));
        format!("Starting {} deletes {records} of {names}.", brokers(&ids))
    } else {
        "The controllers have lost the metadata: start no broker.".to_owned()
    }
}
