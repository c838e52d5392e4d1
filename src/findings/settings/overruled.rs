//! Values that are not the ones in force.

use super::for_topic;
use crate::base::text::{count, list};
use crate::findings::action::Risk;
use crate::findings::{Action, Code, Evidence, Fix, Severity};
use crate::settings::{Candidate, Level, Overruled};

pub const SHADOWED_SETTING: Code = Code {
    name: "shadowed-setting",
    summary: "A value has no effect, because a stronger source sets the same thing",
    meaning: "A topic override beats a broker's dynamic setting, which beats the dynamic cluster \
              default, which beats server.properties. Within one of these, milliseconds beat \
              minutes, which beat hours, and the last line wins. Dynamic settings survive \
              restarts and appear in no file, so an edit to server.properties can have no effect.",
    action: "Change the value that wins, or remove it so that the other value applies. `klogscan \
             config` shows every value, with the values that it beat.",
};

pub const CONFIG_NOT_RUNNING: Code = Code {
    name: "config-not-running",
    summary: "A file has one value, and the running broker has another",
    meaning: "The metadata log, or a broker's own report, differs from a file that was given. That \
              is expected for a proposed change. Otherwise the file is not in use: the container \
              was restarted but not recreated, an operator writes the real file, or the change \
              was never applied.",
    action: "If the file should be in force, apply it. To use the running values, leave the file out.",
};

/// `log.retention.hours=72 (3d)`.
fn stated(candidate: &Candidate) -> String {
    let (written, human) = (candidate.written(), candidate.human());
    let gloss = if human == written { String::new() } else { format!(" ({human})") };
    format!("{}={written}{gloss}", candidate.key.name)
}

impl Evidence for Overruled {
    fn code(&self) -> &'static Code {
        match self {
            Self::NotRunning { .. } => &CONFIG_NOT_RUNNING,
            _ => &SHADOWED_SETTING,
        }
    }

    fn severity(&self) -> Severity {
        let surprises = match self {
            Self::Shadowed { beaten, .. } => {
                beaten.is_proposed() && !beaten.key.key().is_a_default(&beaten.value)
            }
            Self::NotInherited { .. } => false,
            Self::NotRunning { written, .. } => written.level == Level::Static,
        };
        if surprises { Severity::Warning } else { Severity::Info }
    }

    fn message(&self) -> String {
        match self {
            Self::Shadowed { beaten, winner, .. } => format!(
                "{} has no effect. {} beats it, as the {}.",
                stated(beaten),
                stated(winner),
                winner.source.replace(&format!(" {}", winner.key.name), "")
            ),
            Self::NotInherited { beaten, topics } => format!(
                "{} does not reach {} with a {} override: {}.",
                stated(beaten),
                count(topics.len(), "topic"),
                beaten.key.key().name,
                list(topics, 4)
            ),
            Self::NotRunning { written, running, topic, is_used } => format!(
                "{}{} is not what the broker has, which is {}: {}.{}",
                stated(written),
                for_topic(topic.as_deref()),
                running.human(),
                running.source,
                if *is_used { " The file's value is used here." } else { "" }
            ),
        }
    }

    fn fixes(&self) -> Vec<Fix> {
        let (Self::Shadowed { winner, broker, .. }, Severity::Warning) = (self, self.severity())
        else {
            return Vec::new();
        };
        let name = winner.key.name;
        let summary = format!("If you want the other value, remove {name}.");
        vec![match (winner.level, broker) {
            (Level::Cluster, _) => Fix::new(summary, Action::alter_brokers(None, name, None)),
            (Level::Broker, Some(_)) => {
                Fix::new(summary, Action::alter_brokers(*broker, name, None))
            }
            _ if name.contains("retention") || name.ends_with("cleanup.policy") => {
                Fix::advice(summary + " If that keeps less, the next check deletes the rest.")
                    .with_risk(Risk::LosesData)
            }
            _ => Fix::advice(summary).with_risk(Risk::ChangesBehavior),
        }]
    }
}
