//! Snapshots of `klogscan bundle`.

use crate::sandbox::Sandbox;

#[test]
fn log_directory() {
    Sandbox::new()
        .broker("data", 1, &["__cluster_metadata-0", "slow-audit-0"])
        .pack("data")
        .write("key", "a fixed key that makes the pseudonyms repeatable")
        .pin("log_directory", "bundle data.tar -o first.klogscan")
        .pin_json("log_directory", "bundle data.tar -o second.klogscan")
        .pin("pseudonyms", "bundle data.tar -o third.klogscan --pseudonyms --key-file key");
}
