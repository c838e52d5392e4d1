//! Strimzi's `KafkaTopic`, `Kafka` and `KafkaNodePool`.

use super::definition::{Definition, NAME};
use super::intake::{Intake, is_placeholder};
use super::{group, tree};
use crate::base::error::Result;
use crate::base::pattern;
use crate::base::units::parse_size;
use crate::base::yaml::Node;
use crate::settings::{BrokerPool, Ignored, Origin, Scope, Settings, Tool, UnknownCause, Unread};

/// With one of these, the Topic Operator does not apply the resource.
const HANDS_OFF: [(&str, &str); 2] =
    [("strimzi.io/managed", "false"), ("strimzi.io/pause-reconciliation", "true")];

fn metadata<'n>(resource: &'n Node, path: &[&str]) -> Option<&'n str> {
    resource.get("metadata")?.at(path)?.text()
}

fn cluster_of(resource: &Node) -> Option<&str> {
    metadata(resource, &["labels", "strimzi.io/cluster"]).filter(|name| !is_placeholder(name))
}

/// Reads a `KafkaTopic`. Confluent's operator and others have a resource of that name too.
pub fn topic(intake: &mut Intake<'_>, resource: &Node) -> Result<()> {
    let spec = resource.get("spec").unwrap_or(resource);
    let name = spec.field(NAME).or(metadata(resource, &["name"])).unwrap_or("");
    let is_set = |(key, value): &(&str, &str)| {
        metadata(resource, &["annotations", key]).is_some_and(|own| own.eq_ignore_ascii_case(value))
    };
    if let Some((annotation, _)) = HANDS_OFF.into_iter().find(is_set) {
        intake.topic(name, resource.line());
        intake.remark(resource.line(), Ignored::Unmanaged { topic: name.to_owned(), annotation });
        return Ok(());
    }
    let is_strimzi = resource.field(&["apiVersion"]).is_none_or(|api| api.contains("strimzi.io"));
    Definition {
        start: resource,
        resource: metadata(resource, &["name"]),
        namespace: metadata(resource, &["namespace"]),
        cluster: cluster_of(resource),
        ..Definition::new(if is_strimzi { Tool::Strimzi } else { Tool::Other }, name, spec)
    }
    .add(intake)
}

/// Reads a `Kafka` resource, whose `spec.kafka` is `kafka`.
pub fn cluster(intake: &mut Intake<'_>, resource: &Node, kafka: &Node) -> Result<()> {
    intake.whole(Scope::Static(None));
    intake.version(kafka.field(&["version"]).unwrap_or(""));
    add_pool(intake, kafka, None, metadata(resource, &["name"]));
    let Some(config) = kafka.get("config") else { return Ok(()) };
    if tree::value(config).is_some_and(|text| is_placeholder(&text)) {
        intake.unknown(
            Scope::Static(None),
            None,
            intake.origin_of(config),
            UnknownCause::Placeholder(None),
        );
    }
    // The operator sets the node's identity and directories itself, whatever the resource says.
    let mut pairs = tree::pairs(config);
    pairs.retain(|pair| !group::IDENTITY.contains(&&*pair.key) && pair.key != "log.dir");
    group::broker(intake, &pairs, None)
}

/// Reads a `KafkaNodePool`. A pool of dedicated controllers holds no topic's data.
pub fn node_pool(intake: &mut Intake<'_>, resource: &Node) {
    intake.recognised = true;
    let Some(spec) = resource.get("spec") else { return };
    if spec
        .get("roles")
        .is_none_or(|roles| roles.items().iter().any(|role| role.text() == Some("broker")))
    {
        add_pool(intake, spec, metadata(resource, &["name"]).or(Some("")), cluster_of(resource));
    }
}

fn add_pool(intake: &mut Intake<'_>, spec: &Node, name: Option<&str>, cluster: Option<&str>) {
    let (name, cluster) = (name.map(str::to_owned), cluster.map(str::to_owned));
    let pools = &mut intake.settings.pools;
    // A later resource of the same name is a patch.
    let earlier = pools
        .iter()
        .position(|old| old.name == name && (old.cluster == cluster || cluster.is_none()));
    let earlier = earlier.map(|place| pools.remove(place));
    let origin = intake.origin_of(spec.get("replicas").unwrap_or(spec));
    let brokers = match (spec.get("replicas"), &earlier) {
        (Some(count), _) => count.text().and_then(|text| text.parse().ok()),
        (None, Some(earlier)) => Some(earlier.brokers),
        (None, None) => return,
    };
    let Some(brokers) = brokers else {
        return intake.settings.remarks.push(origin.remark(Unread::BrokerCount));
    };
    let disk_bytes =
        spec.get("storage").map_or(earlier.as_ref().and_then(|it| it.disk_bytes), disk_bytes);
    let cluster = cluster.or(earlier.and_then(|it| it.cluster));
    intake.settings.pools.push(BrokerPool {
        brokers,
        disk_bytes,
        place: origin.place(),
        name,
        cluster,
    });
}

/// The size of a volume, or the sum of a JBOD's volumes.
fn disk_bytes(storage: &Node) -> Option<u64> {
    match storage.get("volumes") {
        Some(volumes) => volumes
            .items()
            .iter()
            .try_fold(0u64, |sum, it| sum.checked_add(disk_bytes(it)?))
            .filter(|sum| *sum > 0),
        None => quantity(storage.field(&["size", "sizeLimit"])?),
    }
}

/// A Kubernetes quantity: `6Ti` is binary and `6T` is decimal.
fn quantity(text: &str) -> Option<u64> {
    pattern!(r"^[\d.]+([KMGTP]i|[kMGTP])?$")
        .is_match(text)
        .then(|| parse_size(&format!("{text}B")).ok())?
}

/// Keeps the pools that are in force, once every file has been read.
pub fn settle_pools(settings: &mut Settings) {
    // With node pools, the operator ignores the replicas and the storage of the `Kafka` resource.
    if settings.pools.iter().any(|pool| pool.name.is_some()) {
        settings.pools.retain(|pool| pool.name.is_some());
    }
    let mut clusters = settings.pools.iter().filter(|pool| pool.cluster.is_some());
    let first = clusters.next().map(|pool| &pool.cluster);
    if let Some(other) = clusters.find(|pool| Some(&pool.cluster) != first) {
        let origin = Origin::written(other.place.as_str(), 0);
        settings.remarks.push(origin.remark(Unread::TwoClusters { what: "the brokers".into() }));
        settings.pools.clear();
    }
}
