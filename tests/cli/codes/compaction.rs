//! The log cleaner.

use crate::sandbox::Sandbox;

#[test]
fn erased_values_on_disk() {
    Sandbox::new().copy("broker-4.4").raises(
        "erased-values-on-disk",
        "compaction broker-4.4/user-profiles-0 --now newest --key user-0007",
    );
}

#[test]
fn cleaner_stalled() {
    let scenario = "{duration: 12h, config: {cleanup.policy: compact, segment.ms: 1h}, \
                    traffic: [{every: 1m, value_bytes: 20, key_bytes: 4, keys: 7}]}";
    Sandbox::new()
        .scenario("data", scenario)
        .write("data/cleaner-offset-checkpoint", "0\n1\nscenario 0 61\n")
        .raises("cleaner-stalled", "compaction data --now 2026-01-01T12:00:00Z");
}

#[test]
fn key_not_erased() {
    Sandbox::new()
        .copy("schemas")
        .raises("key-not-erased", "compaction schemas/data --topic members --key member-1");
}
