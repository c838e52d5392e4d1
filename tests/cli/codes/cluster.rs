//! Several brokers and their replicas.

use crate::sandbox::Sandbox;

#[test]
fn disk_skew() {
    Sandbox::new()
        .broker("one", 1, &["payments-0", "trimmed-0", "codec-gzip-0"])
        .broker("two", 2, &["trimmed-0"])
        .raises("disk-skew", "scan one two --now newest");
}

#[test]
fn orphaned_partition() {
    Sandbox::new()
        .broker("two", 2, &["__cluster_metadata-0", "trimmed-0"])
        .raises("orphaned-partition", "scan two --now newest");
}

#[test]
fn replicas_diverge() {
    Sandbox::new()
        .broker("one", 1, &["payments-0"])
        .broker("two", 2, &["payments-0"])
        .edit("two/payments-0/00000000000000000049.log", |bytes| bytes[600] ^= 1)
        .raises("replicas-diverge", "diff one two");
}

#[test]
fn an_outage() {
    Sandbox::new()
        .copy("outage")
        .raises("partition-offline", "scan outage/offline.tar.zst")
        .raises("under-min-isr", "scan outage/offline.tar.zst")
        .raises("truncates-on-rejoin", "scan outage/diverged.tar.zst")
        .raises("controller-metadata-lost", "scan outage/controller-lost.tar.zst");
}

#[test]
fn an_uneven_input() {
    let log = "offline/broker-3/data-0/kafka-log3/__cluster_metadata-0/00000000000000000000.log";
    Sandbox::new()
        .unpack("outage/offline.tar.zst", "")
        .unpack("outage/controller-lost.tar.zst", "")
        .broker("other", 1, &["trimmed-0"])
        .raises("mixed-clusters", "scan offline other")
        .raises("captures-apart", "scan offline/broker-2 controller-lost/broker-1")
        .edit(log, |bytes| bytes[2000] ^= 1)
        .raises("metadata-log-damaged", "scan offline");
}

#[test]
fn volume_skew() {
    Sandbox::new()
        .copy_as("outage/uneven-log-dirs.txt", "log-dirs.txt")
        .raises("volume-skew", "scan log-dirs.txt");
}
