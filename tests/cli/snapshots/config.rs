//! Snapshots of `klogscan config`.

use crate::sandbox::Sandbox;

#[test]
fn from_disk() {
    Sandbox::new()
        .copy("broker-4.4")
        .pin_text_and_json("partition", "config broker-4.4/slow-audit-0 --now newest")
        .pin("all_keys", "config broker-4.4/slow-audit-0 --now newest --all")
        .pin("log_directory", "config broker-4.4 --now newest");
}

#[test]
fn from_files() {
    Sandbox::new()
        .copy("pastes/4.4")
        .pin("properties", "config --config pastes/4.4/server.properties")
        .write("server.properties", "log.retention.ms=1000\nlog.retention.hours=2\nsegment.ms=5\n")
        .pin("mistakes", "config --config server.properties");
}
