//! The latest state of the brokers' registrations and of the controller quorum.

use std::collections::BTreeMap;

use super::stamp::{Stamp, Stamped, keep_later};
use crate::format::record::Record;
use crate::format::schema::{self, InternalTopic, Struct};
use crate::model::metadata::{DirectoryId, Quorum, Registration};

/// What some records say about the cluster's nodes.
#[derive(Debug, Default)]
pub struct NodeChanges {
    brokers: BTreeMap<i32, BrokerChanges>,
    /// Whether each controller is registered. Controllers register since Kafka 3.7.
    controllers: BTreeMap<i32, Option<Stamped<bool>>>,
    voters: Option<Stamped<Vec<i32>>>,
    leader: Option<Stamped<i32>>,
    /// The voters of a dynamic quorum, with their directory ids.
    directories: Option<Stamped<BTreeMap<i32, DirectoryId>>>,
}

#[derive(Debug, Default)]
struct BrokerChanges {
    registered: Option<Stamped<bool>>,
    is_zookeeper_broker: Option<Stamped<bool>>,
    fenced: Option<Stamped<bool>>,
    in_controlled_shutdown: Option<Stamped<bool>>,
    directories: Option<Stamped<Vec<DirectoryId>>>,
    cordoned: Option<Stamped<Vec<DirectoryId>>>,
    max_metadata_version: Option<Stamped<i16>>,
}

impl NodeChanges {
    /// Takes in a metadata record of the type `name`, if it is about a node.
    pub fn read(&mut self, name: &str, value: &[u8], stamp: Stamp) {
        if (name.contains("Broker") || name.contains("Controller"))
            && let Ok(record) = InternalTopic::ClusterMetadata.framed(value)
        {
            self.apply(name, &record.data, stamp);
        }
    }

    fn apply(&mut self, name: &str, record: &Struct, stamp: Stamp) -> Option<()> {
        if let Some(id) = record.int32("controllerId") {
            self.controllers.insert(id, stamp.on(Some(name == "RegisterControllerRecord")));
            return Some(());
        }
        let id = record.int32("brokerId").or(record.int32("id"))?;
        let flag = |value| stamp.on(Some(value));
        let ids = |name| Some(record.uuids(name)?.into_iter().map(DirectoryId).collect::<Vec<_>>());
        let none = BrokerChanges::default();
        let change = match name {
            "RegisterBrokerRecord" => BrokerChanges {
                registered: flag(true),
                is_zookeeper_broker: flag(record.is_set("isMigratingZkBroker")),
                fenced: flag(record.is_set("fenced")),
                in_controlled_shutdown: flag(record.is_set("inControlledShutdown")),
                directories: stamp.on(Some(ids("logDirs").unwrap_or_default())),
                cordoned: stamp.on(Some(ids("cordonedLogDirs").unwrap_or_default())),
                max_metadata_version: stamp.on(max_metadata_version(record)),
            },
            "UnregisterBrokerRecord" => BrokerChanges { registered: flag(false), ..none },
            "FenceBrokerRecord" => BrokerChanges { fenced: flag(true), ..none },
            "UnfenceBrokerRecord" => BrokerChanges { fenced: flag(false), ..none },
            "BrokerRegistrationChangeRecord" => {
                // In these two fields, 1 sets the state, -1 clears it and 0 leaves it.
                let switch = |name| stamp.on(record.int(name).filter(|n| *n != 0).map(|n| n > 0));
                BrokerChanges {
                    fenced: switch("fenced"),
                    in_controlled_shutdown: switch("inControlledShutdown"),
                    directories: stamp.on(ids("logDirs").filter(|ids| !ids.is_empty())),
                    cordoned: stamp.on(ids("cordonedLogDirs")),
                    ..none
                }
            }
            _ => return None,
        };
        self.brokers.entry(id).or_default().merge(change);
        Some(())
    }

    /// Takes in one of Raft's control records, which name the voters and the leader.
    pub fn read_control(&mut self, record: &Record, stamp: Stamp) {
        let (key, value) = (record.key.unwrap_or_default(), record.value.unwrap_or_default());
        let Ok(message) = schema::control(key, value) else { return };
        let voters =
            || message.data.structs("voters").map(|voter| voter.int32("voterId")).collect();
        match message.name {
            "LeaderChange" => {
                self.leader = stamp.on(message.data.int32("leaderId"));
                self.voters = stamp.on(voters());
            }
            "KraftVoters" => {
                let voter = |voter: &Struct| {
                    let directory = voter.uuid("voterDirectoryId")?.try_into().ok()?;
                    Some((voter.int32("voterId")?, directory))
                };
                self.voters = stamp.on(voters());
                self.directories = stamp.on(message.data.structs("voters").map(voter).collect());
            }
            _ => {}
        }
    }

    /// Keeps the later of each fact.
    pub fn merge(&mut self, other: Self) {
        for (id, theirs) in other.brokers {
            self.brokers.entry(id).or_default().merge(theirs);
        }
        for (id, theirs) in other.controllers {
            keep_later(self.controllers.entry(id).or_default(), theirs);
        }
        keep_later(&mut self.voters, other.voters);
        keep_later(&mut self.leader, other.leader);
        keep_later(&mut self.directories, other.directories);
    }

    /// The registered brokers and the quorum. If the replayed records include no election, the
    /// registered controllers stand in for the voters.
    pub fn into_model(self) -> (BTreeMap<i32, Registration>, Quorum) {
        let registered = || {
            let controllers = self.controllers.into_iter();
            controllers.filter_map(|(id, state)| value(state).then_some(id)).collect()
        };
        let mut voters: Vec<i32> = self.voters.map_or_else(registered, |voters| voters.value);
        voters.sort_unstable();
        let leader = self.leader.map(|leader| leader.value);
        let brokers =
            self.brokers.into_iter().filter_map(|(id, broker)| Some((id, broker.into_model()?)));
        (brokers.collect(), Quorum { voters, leader, directories: value(self.directories) })
    }
}

impl BrokerChanges {
    fn merge(&mut self, other: Self) {
        keep_later(&mut self.registered, other.registered);
        keep_later(&mut self.is_zookeeper_broker, other.is_zookeeper_broker);
        keep_later(&mut self.fenced, other.fenced);
        keep_later(&mut self.in_controlled_shutdown, other.in_controlled_shutdown);
        keep_later(&mut self.directories, other.directories);
        keep_later(&mut self.cordoned, other.cordoned);
        keep_later(&mut self.max_metadata_version, other.max_metadata_version);
    }

    fn into_model(self) -> Option<Registration> {
        value(self.registered).then(|| Registration {
            fenced_changed_ms: self.fenced.as_ref().and_then(|fenced| fenced.stamp.time_ms),
            fenced: value(self.fenced),
            in_controlled_shutdown: value(self.in_controlled_shutdown),
            is_zookeeper_broker: value(self.is_zookeeper_broker),
            directories: value(self.directories),
            cordoned: value(self.cordoned),
            max_metadata_version: self.max_metadata_version.map(|level| level.value),
        })
    }
}

/// A migrating ZooKeeper broker registers its `inter.broker.protocol.version` here instead.
fn max_metadata_version(registration: &Struct) -> Option<i16> {
    let feature =
        registration.structs("features").find(|it| it.text("name") == Some("metadata.version"));
    let feature = feature.filter(|_| !registration.is_set("isMigratingZkBroker"))?;
    feature.int("maxSupportedVersion")?.try_into().ok()
}

fn value<T: Default>(fact: Option<Stamped<T>>) -> T {
    fact.map(|fact| fact.value).unwrap_or_default()
}
