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
