//! Tells a KRaft broker's metadata log from one that is left over on a ZooKeeper broker.

use crate::ingest::listed::Listed;
use crate::model::Broker;
use crate::model::metadata::ClusterMetadata;

/// Drops the metadata of a ZooKeeper broker, which ignores a `__cluster_metadata-0` on its disk.
///
/// Version 0 of `meta.properties` does not prove ZooKeeper, because a migration to KRaft can leave
/// that file unchanged. A migrated broker is registered in the log, under the topic ids on its disk.
pub fn drop_zookeeper_leftover(dirs: &[Listed], broker: &mut Broker) {
    let mut metas = dirs.iter().filter_map(|listed| listed.dir.meta.as_ref()).peekable();
    if metas.peek().is_some() && metas.all(|meta| meta.version == 0 && meta.node_id.is_some()) {
        let node_id = broker.node_id;
        broker.metadata.take_if(|metadata| !has_migrated(dirs, node_id, metadata));
    }
}

fn has_migrated(dirs: &[Listed], node_id: Option<i32>, metadata: &ClusterMetadata) -> bool {
    let registration = node_id.and_then(|id| metadata.brokers.get(&id));
    let mut partitions = dirs.iter().flat_map(|listed| &listed.dir.partitions);
    registration.is_some_and(|registration| !registration.is_zookeeper_broker)
        && partitions.any(|partition| {
            let topic = partition.topic.as_ref().and_then(|name| metadata.topics.get(name));
            topic.is_some_and(|topic| Some(&topic.id) == partition.topic_id.as_ref())
        })
}
