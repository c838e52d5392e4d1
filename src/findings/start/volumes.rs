//! Log directories that are missing or empty.

use super::{Obstacle, Outcome, StartEvidence, Starting, VOLUME_MISSING};
use crate::base::text::{count, list};
use crate::findings::{Code, Evidence, Finding, Fix, Severity, Unchecked};
use crate::model::metadata::DirectoryId;
use crate::state::cluster::{Presence, Redundancy, Replicated};

/// Why a volume is thought to be missing.
enum Absence<'c> {
    /// The config names this path, where there is no `meta.properties`.
    Unformatted(&'c str),
    /// The config names this path, and the input does not show it.
    NotGiven(&'c str),
    /// The broker registered these ids, and no given directory has them.
    Registered(&'c [DirectoryId]),
}

struct VolumeMissing<'c, 'a> {
    absence: Absence<'c>,
    is_kraft: bool,
    /// The replicas that the metadata assigns to the node, and that no given directory has.
    replicas: Vec<&'c Replicated<'a>>,
    /// The names of those that have no known good copy elsewhere.
    at_risk: Vec<&'c str>,
}

/// Reports the configured directories that are missing, or else the registered ones.
pub fn find<'a>(start: &Starting<'_, 'a>) -> Vec<Obstacle<'a>> {
    let Starting { cluster, node, .. } = *start;
    if !start.broker().dirs.iter().any(|dir| dir.whole) {
        return Vec::new();
    }
    let obstacle = |absence, file: Option<&str>| {
        let is_missing =
            |it: &&Replicated<'_>| node.id().is_some_and(|id| it.missing_on.contains(&id));
        let replicas: Vec<_> = cluster.partitions.iter().filter(is_missing).collect();
        let lacks_copy = |it: &&&Replicated<'_>| {
            let copies = cluster.redundancy_of_missing(node.id(), it.topic, it.partition);
            matches!(copies, Redundancy::OnlyCopy | Redundancy::Unknown)
        };
        let at_risk = replicas.iter().filter(lacks_copy).map(|it| &*it.name).collect();
        let evidence = VolumeMissing { absence, is_kraft: start.is_kraft(), replicas, at_risk };
        Obstacle::of(&evidence, |it| Finding { file: file.map(str::to_owned), ..it })
    };
    let configured = start.configured.iter().filter_map(|it| {
        let absence = match it.presence {
            Presence::Given(_) | Presence::Renamed => return None,
            Presence::Unformatted => Absence::Unformatted(&it.path),
            Presence::NotGiven => Absence::NotGiven(&it.path),
        };
        Some(obstacle(absence, Some(&it.path)))
    });
    let mut found: Vec<Obstacle<'a>> = configured.collect();
    let registered = cluster.missing_volumes(node);
    // If every configured directory is given, a volume was taken out of log.dirs on purpose.
    if start.configured.is_empty() && registered.len() > cluster.new_volumes(node).len() {
        found.push(obstacle(Absence::Registered(&registered), None));
    }
    found
}

impl Evidence for VolumeMissing<'_, '_> {
    fn code(&self) -> &'static Code {
        &VOLUME_MISSING
    }

    fn severity(&self) -> Severity {
        let is_certain = matches!(self.absence, Absence::Unformatted(_));
        if is_certain || !self.replicas.is_empty() { Severity::Error } else { Severity::Warning }
    }

    fn message(&self) -> String {
        const DOUBT: &str = "The volume may just not have been copied.";
        let fact = match self.absence {
            Absence::Unformatted(path) if self.is_kraft => {
                format!("The log directory {path} has no meta.properties: it is empty, or gone.")
            }
            Absence::Unformatted(path) => format!(
                "The log directory {path} is empty, or gone. The broker starts with empty logs in \
                 place of any replicas that were on it."
            ),
            Absence::NotGiven(path) => {
                format!("The config names the log directory {path}, which the input lacks. {DOUBT}")
            }
            Absence::Registered(ids) => format!(
                "No given directory has the id {}, which the broker registered. {DOUBT}",
                list(ids, 2)
            ),
        };
        let replicas = count(self.replicas.len(), "replica");
        let stake = match &self.at_risk[..] {
            _ if self.replicas.is_empty() => String::new(),
            [] => format!(" The broker lacks {replicas}, and other brokers have all of them."),
            names => format!(
                " The broker lacks {replicas}. No other good copy is known of {}.",
                list(names, 3)
            ),
        };
        fact + &stake
    }

    fn fixes(&self) -> Vec<Fix> {
        vec![Fix::advice(match self.absence {
            Absence::Unformatted(_) if self.is_kraft => {
                "Mount the volume. If it is lost or new, format it with kafka-storage format \
                 --ignore-formatted, and run klogscan check on all nodes before the start."
            }
            Absence::Unformatted(_) => {
                "Mount the volume. If it is lost, start this broker only after its partitions have \
                 leaders on other brokers."
            }
            _ => "Mount the volume or add it to the input, and run klogscan check again.",
        })]
    }

    fn gap(&self) -> Option<Unchecked> {
        let what = match self.absence {
            Absence::Unformatted(_) => return None,
            Absence::NotGiven(path) => path.to_owned(),
            Absence::Registered(ids) => format!("the volume {}", list(ids, 2)),
        };
        Some(Unchecked::gap(what, "it is not in the input"))
    }
}

impl StartEvidence for VolumeMissing<'_, '_> {
    fn outcome(&self) -> Outcome {
        match self.absence {
            Absence::Unformatted(_) if self.is_kraft => Outcome::Refuses,
            Absence::Unformatted(_) if !self.at_risk.is_empty() => Outcome::LosesRecords,
            _ => Outcome::Unknown,
        }
    }

    fn cause(&self) -> String {
        match self.absence {
            Absence::Unformatted(_) => "a log directory is empty or gone".to_owned(),
            _ => "a volume is not in the input".to_owned(),
        }
    }
}
