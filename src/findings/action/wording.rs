//! An action as a shell command, or as an edit to the file that manages the topic.

use serde_json::json;

use super::patch::{Patch, strimzi_merge_patch};
use super::{Action, Change, Inspection, MetadataTarget, Probe};
use crate::base::text::shell_word;
use crate::format::checkpoint::encode_topic_id;
use crate::format::names::{METADATA_TOPIC, OLD_METADATA_ENDING};
use crate::settings::{KafkaVersion, Release, Settings, Tool};

/// The first release with `kafka-transactions.sh`, and with brokers that find a transaction by its
/// start offset.
const TRANSACTIONS_TOOL: KafkaVersion = KafkaVersion::new(3, 0);

/// The cluster that an action is worded for.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Audience<'a> {
    /// The releases that the oldest broker may run. `None` if nothing shows them.
    pub release: Option<Release>,
    /// These name the tools that manage the topics and the brokers.
    pub settings: Option<&'a Settings>,
}

impl Audience<'_> {
    /// Whether the brokers may lack what came with the release `since`.
    fn may_predate(&self, since: KafkaVersion) -> bool {
        self.release.is_some_and(|release| release.oldest < since)
    }

    /// Whether the brokers can answer the requests of `action`.
    pub fn supports(&self, action: &Action) -> bool {
        let is_search = matches!(
            action,
            Action::Inspect { inspection: Inspection::HangingTransactions { .. } }
        );
        !(is_search && self.may_predate(TRANSACTIONS_TOOL))
    }
}

/// The forms in which an action is shown.
#[derive(Clone, Debug)]
pub(super) struct Wording {
    pub command: Option<String>,
    pub strimzi: Option<String>,
    pub patch: Option<Patch>,
}

impl Action {
    /// The shell command for the latest release, for text that is not a fix.
    pub fn command(&self) -> String {
        self.command_for(&Audience::default())
    }

    pub(super) fn wording(&self, audience: &Audience<'_>) -> Wording {
        let command = Some(self.command_for(audience));
        match self {
            Self::AlterTopic { topic, changes } => {
                let managed_by =
                    audience.settings.and_then(|it| it.topic(topic)?.managed_by.as_ref());
                Wording {
                    command: command.filter(|_| managed_by.is_none_or(|it| it.tool == Tool::Other)),
                    strimzi: Some(strimzi_merge_patch(topic, changes)),
                    patch: managed_by.map(|it| Patch::of_topic(it, changes)),
                }
            }
            Self::AlterBrokers { changes, .. } => {
                let pool = audience.settings.and_then(|it| it.broker_pools().first());
                let patch = pool.map(|pool| Patch::of_strimzi_brokers(&pool.place, changes));
                Wording { command: command.filter(|_| patch.is_none()), strimzi: None, patch }
            }
            _ => Wording { command, strimzi: None, patch: None },
        }
    }

    fn command_for(&self, audience: &Audience<'_>) -> String {
        match self {
            Self::AlterTopic { topic, changes } => alter(&topic_entity(topic), changes),
            Self::AlterBrokers { broker: Some(id), changes } => {
                alter(&format!("--entity-type brokers --entity-name {id}"), changes)
            }
            Self::AlterBrokers { broker: None, changes } => {
                alter("--entity-type brokers --entity-default", changes)
            }
            Self::DeleteRecords { topic, partition, before } => {
                let entry = json!({"topic": topic, "partition": partition, "offset": before});
                format!(
                    "echo {} > delete.json\n{} --offset-json-file delete.json",
                    shell_word(&json!({"version": 1, "partitions": [entry]}).to_string()),
                    tool("kafka-delete-records")
                )
            }
            Self::AbortTransaction { topic, partition, first_offset, .. }
                if !audience.may_predate(TRANSACTIONS_TOOL) =>
            {
                format!(
                    "{} --start-offset {first_offset}",
                    transactions("abort", topic, *partition)
                )
            }
            Self::AbortTransaction {
                topic,
                partition,
                producer_id,
                producer_epoch,
                coordinator_epoch,
                ..
            } => format!(
                "# Run this from a download of Kafka 3.x. Kafka 2.8 does not have the tool.\n{} \
                 --producer-id {producer_id} --producer-epoch {producer_epoch} \
                 --coordinator-epoch {}",
                transactions("abort", topic, *partition),
                coordinator_epoch.max(&0),
            ),
            Self::ResetToEarliest { group, topic, partition } => format!(
                "{} --reset-offsets --to-earliest {} {} --execute",
                tool("kafka-consumer-groups"),
                option("--group", group),
                option("--topic", &format!("{topic}:{partition}")),
            ),
            Self::MoveReplicas { broker, log_dir, replicas } => {
                move_replicas(*broker, log_dir, replicas)
            }
            Self::MoveDirectories { paths, log_dir } => {
                format!("mv {} {}/", path_words(paths), path_word(log_dir.trim_end_matches('/')))
            }
            Self::RemoveDirectories { paths } => format!("rm -r {}", path_words(paths)),
            Self::RemoveLeftovers { littered, deleted } => remove_leftovers(littered, deleted),
            Self::SetAside { path } => {
                format!("mv {} {}", path_word(path), path_word(&format!("{path}.bad")))
            }
            Self::RemoveIndex { path } => format!("rm {}", path_word(path)),
            Self::WriteTopicId { path, topic_id } => {
                let content = encode_topic_id(topic_id).replace('\n', "\\n");
                format!("printf {} > {}", shell_word(&content), path_word(path))
            }
            Self::ElectUnclean { topic, partition, .. } => format!(
                "{} --election-type unclean {} --partition {partition}",
                tool("kafka-leader-election"),
                option("--topic", topic),
            ),
            Self::TakeOwnership { paths, user, group } => {
                let paths = path_words(paths);
                format!("chown -R {user}:{group} {paths}\nchmod -R u+rwX {paths}")
            }
            Self::RestoreMetadataLog { source, targets, strays } => {
                let copies = targets.iter().map(|target| restore_metadata(source, target));
                copies.chain(restore_strays(strays)).collect::<Vec<_>>().join("\n")
            }
            Self::Inspect { inspection } => inspect(inspection),
        }
    }
}

fn inspect(inspection: &Inspection) -> String {
    match inspection {
        Inspection::TopicConfigs { topic } => {
            let entity = topic.as_deref().map_or("--entity-type topics".into(), topic_entity);
            format!("{} --describe --all {entity}", tool("kafka-configs"))
        }
        Inspection::Replicas { topic } => {
            format!("{} --describe {}", tool("kafka-topics"), option("--topic", topic))
        }
        Inspection::HangingTransactions { topic, partition } => {
            transactions("find-hanging", topic, *partition)
        }
        Inspection::Host { probe, path } => {
            let inside = |name: &str| path_word(&format!("{path}/{name}"));
            let dir = path_word(path);
            match probe {
                Probe::Identity => format!("grep -H 'id=' {}", inside("meta.properties")),
                Probe::LockHolder => format!("fuser -v {}", inside(".lock")),
                Probe::MapLimit => {
                    format!("cat /proc/sys/vm/max_map_count\nfind {dir} -name '*index' | wc -l")
                }
                Probe::Mount => format!("findmnt --target {dir}"),
            }
        }
        Inspection::Klogscan(runs) => {
            let line = |arguments: &Vec<String>| {
                let words = arguments.iter().map(|word| format!(" {}", shell_word(word)));
                format!("klogscan{}", words.collect::<String>())
            };
            runs.iter().map(line).collect::<Vec<_>>().join("\n")
        }
    }
}

/// A flag and its quoted value. A value that starts with a hyphen is joined to the flag, or the
/// tool would read it as another flag.
pub fn option(flag: &str, value: &str) -> String {
    format!("{flag}{}{}", if value.starts_with('-') { '=' } else { ' ' }, shell_word(value))
}

/// The start of a command line for one of Kafka's tools, such as `kafka-configs`.
fn tool(name: &str) -> String {
    format!("{name}.sh --bootstrap-server \"$BOOTSTRAP\"")
}

/// A path as a word that no command can read as a flag.
fn path_word(path: &str) -> String {
    shell_word(&format!("{}{path}", if path.starts_with('-') { "./" } else { "" }))
}

fn path_words(paths: &[String]) -> String {
    paths.iter().map(|path| path_word(path)).collect::<Vec<_>>().join(" ")
}

fn topic_entity(topic: &str) -> String {
    format!("--entity-type topics {}", option("--entity-name", topic))
}

fn transactions(verb: &str, topic: &str, partition: i32) -> String {
    let (tool, topic) = (tool("kafka-transactions"), option("--topic", topic));
    format!("{tool} {verb} {topic} --partition {partition}")
}

fn alter(entity: &str, changes: &[Change]) -> String {
    let (mut added, mut deleted) = (Vec::new(), Vec::new());
    for (key, value) in changes {
        match value {
            Some(list) if list.contains(',') || list.is_empty() => {
                added.push(format!("{key}=[{list}]"))
            }
            Some(value) => added.push(format!("{key}={value}")),
            None => deleted.push(key.clone()),
        }
    }
    let mut command = format!("{} --alter {entity}", tool("kafka-configs"));
    for (flag, items) in [("--add-config", added), ("--delete-config", deleted)] {
        if !items.is_empty() {
            command += &format!(" {}", option(flag, &items.join(",")));
        }
    }
    command
}

/// A reassignment sets the whole replica list, and the list on a disk may be stale. So the script
/// asks the cluster for each list, and changes only this broker's directory. `--additional` leaves
/// other reassignments running.
fn move_replicas(broker: i32, log_dir: &str, replicas: &[(String, i32)]) -> String {
    let mut script = format!(
        r#"# LOG_DIR must be spelled as in the broker's log.dirs.
LOG_DIR={}
move_replica() {{
  ids=$({} --topic="$1" \
    --describe | grep "Partition: $2[[:space:]]" | grep -v 'Adding Replicas' |
    grep -o '[[:space:]]Replicas: [0-9,]*' | tr -dc '0-9,')
  [ -n "$ids" ] || {{ echo "$1-$2 is missing or is moving"; return 1; }}
  dirs=$(echo "$ids" | tr , '\n' | sed -e "s|^{broker}\$|\"$LOG_DIR\"|" |
    sed -e 's|^[0-9]*$|"any"|' | paste -sd, -)
  move='"topic":"'$1'","partition":'$2',"replicas":['$ids']'
  move=$move',"log_dirs":['$dirs']'
  echo '{{"version":1,"partitions":[{{'"$move"'}}]}}' > move.json
  {} --execute --additional --reassignment-json-file move.json
}}"#,
        shell_word(log_dir),
        tool("kafka-topics"),
        tool("kafka-reassign-partitions"),
    );
    for (topic, partition) in replicas {
        script += &format!("\nmove_replica {} {partition}", shell_word(topic));
    }
    script
}

fn restore_metadata(source: &str, target: &MetadataTarget) -> String {
    let dir = target.log_dir.trim_end_matches('/');
    let path = |ending: &str| path_word(&format!("{dir}{ending}"));
    let log = path(&format!("/{METADATA_TOPIC}-0"));
    let set_id =
        |id| format!("sed -i 's/^directory.id=.*/directory.id={id}/' {}", path("/meta.properties"));
    let commands = [
        target.has_log.then(|| format!("mv -T {log} {}", path(OLD_METADATA_ENDING))),
        Some(format!("cp -aT {} {log}", path_word(source))),
        target.directory_id.as_ref().map(set_id),
    ];
    commands.into_iter().flatten().collect::<Vec<_>>().join(" && ")
}

/// One loop for each log directory. A few digits of a stray's unique id are enough to match it.
///
/// A broker leaves the indexes of a stray padded. Without a recovery it would date the segment 1970,
/// and delete it. Removing the clean-shutdown marker forces that recovery.
fn restore_strays(paths: &[String]) -> Vec<String> {
    let mut patterns = std::collections::BTreeMap::<&str, String>::new();
    for path in paths {
        let (dir, name) = path.rsplit_once('/').unwrap_or((".", path));
        let start = name.rfind('.').and_then(|dot| name.get(..dot + 5)).unwrap_or(name);
        *patterns.entry(dir).or_default() += &format!(" {}*-stray", path_word(start));
    }
    let rename = |(dir, patterns): (&str, String)| {
        let rename = format!("for d in{patterns}; do mv -nT $d ${{d%.*}}; done");
        format!("(cd {} && rm -f .kafka_cleanshutdown && {rename})", path_word(dir))
    };
    patterns.into_iter().map(rename).collect()
}

fn remove_leftovers(littered: &[String], deleted: &[String]) -> String {
    let names = r"-maxdepth 1 -type f \( -name '*.deleted' -o -name '*.cleaned' \) -delete";
    let commands = [
        (!littered.is_empty()).then(|| format!("find {} {names}", path_words(littered))),
        (!deleted.is_empty()).then(|| format!("rm -r {}", path_words(deleted))),
    ];
    commands.into_iter().flatten().collect::<Vec<_>>().join(" && ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_bracketed_and_odd_names_survive() {
        let changes = [("cleanup.policy", Some("compact,delete".into())), ("segment.ms", None)];
        let wording = Action::alter_topic("-a", changes).wording(&Audience::default());
        assert!(wording.command.unwrap().ends_with(
            "--entity-name=-a --add-config 'cleanup.policy=[compact,delete]' --delete-config \
             segment.ms"
        ));
        let patch = wording.strimzi.unwrap();
        assert!(patch.ends_with("    cleanup.policy: \"compact,delete\"\n    segment.ms: null"));
    }
}
