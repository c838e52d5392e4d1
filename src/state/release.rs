//! Works out a broker's release from its files.

use crate::model::Broker;
use crate::model::metadata::release_of;
use crate::settings::{KafkaVersion, Release};

/// This release gave log directories an id, and put the broker's epoch into the shutdown marker.
const JBOD: KafkaVersion = KafkaVersion::new(3, 7);
const BEFORE_JBOD: KafkaVersion = KafkaVersion::new(3, 6);

/// The releases that can have written the files, and the strongest evidence for them.
pub fn from_disk(broker: &Broker) -> Option<(Release, &'static str)> {
    let metadata = broker.metadata.as_ref();
    let metas = || broker.dirs.iter().filter_map(|dir| dir.meta.as_ref());
    let marker = |bytes: fn(u64) -> bool| {
        broker.dirs.iter().any(|dir| dir.shutdown_marker_bytes.is_some_and(bytes))
    };
    let up_to = |newest| Release::between(KafkaVersion::OLDEST, newest);
    let from = |oldest| Release::between(oldest, KafkaVersion::LATEST);

    let registration = metadata.and_then(|log| log.brokers.get(&broker.node_id?));
    let registered = registration.and_then(|it| release_of(it.max_metadata_version?));
    let has_id = metas().any(|meta| meta.directory_id.is_some());
    let lacks_id = metadata.is_some() && !has_id && metas().any(|meta| meta.version == 1);
    let uses_zookeeper = metadata.is_none() && metas().any(|meta| meta.version == 0);
    let evidence = [
        // The cluster's `metadata.version` can lag behind the software, but not lead it.
        metadata
            .and_then(|log| log.release())
            .map(|it| (Release::at_least(it), "the metadata log")),
        registered.map(|it| (Release::exactly(it), "the metadata log")),
        uses_zookeeper.then(|| {
            (up_to(KafkaVersion::LAST_WITH_ZOOKEEPER), "a ZooKeeper broker's meta.properties")
        }),
        has_id.then(|| (from(JBOD), "the directory id in meta.properties")),
        lacks_id.then(|| (up_to(BEFORE_JBOD), "meta.properties")),
        marker(|bytes| bytes > 0).then(|| (from(JBOD), "the clean shutdown marker")),
        // An empty marker can also be made by hand to skip recovery, so it counts last.
        (marker(|bytes| bytes == 0) && metas().next().is_some())
            .then(|| (up_to(BEFORE_JBOD), "the clean shutdown marker")),
    ];
    evidence
        .into_iter()
        .flatten()
        .reduce(|(release, source), (weaker, _)| (release.narrowed(weaker), source))
}
