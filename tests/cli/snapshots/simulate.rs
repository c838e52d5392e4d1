//! Snapshots of `klogscan simulate`.

use crate::sandbox::Sandbox;

#[test]
fn preset() {
    Sandbox::new().pin("preset", "simulate slow-topic --end 2026-12-25T00:00:00Z");
}

#[test]
fn scenario() {
    let scenario = "duration: 4h\nconfig: {retention.ms: 1h, segment.ms: 1h}\n\
                    traffic: [{every: 20m, value_bytes: 74}]\n\
                    changes: [{at: 3h, config: {retention.ms: 30m}}]\n\
                    consumers: [{name: billing, down_from: 30m, down_for: 3h}]\n";
    Sandbox::new()
        .write("scenario.yaml", scenario)
        .pin_text_and_json("scenario", "simulate scenario.yaml")
        .pin_html("scenario", "simulate scenario.yaml");
}

#[test]
fn unknown_field() {
    Sandbox::new()
        .write("scenario.yaml", "duration: 4h\ntrafic: []\n")
        .pin("unknown_field", "simulate scenario.yaml");
}
