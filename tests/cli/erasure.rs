//! `klogscan compaction --key`. `tests/schemas/record.py` says what was written to `members`.

use std::fs;

use klogscan::fixture::{Partition, Record};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_as("schemas/data", "data");
    sandbox
}

fn proof(sandbox: &Sandbox, key: &str) -> Value {
    sandbox.run(&format!("compaction data --topic members --key {key} --json")).json()["keys"][0]
        .take()
}

#[test]
fn avro_keys_are_decoded_and_many_are_followed_at_once() {
    let sandbox = sandbox();
    sandbox.write("keys.csv", "\u{feff}member-1\r\n\"member-5\"\r\n\r\nmember-9 \r\nmember-77\r\n");
    let report = sandbox.run("compaction data --topic members --key-file keys.csv --json").json();
    let states = report["keys"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["key"], it["state"], it["complete"]]));
    // The tombstone of member-5 has a newer key schema, so the cleaner keeps the value.
    let expected = [
        ("member-1", "live"),
        ("member-5", "live"),
        ("member-9", "values_remain"),
        ("member-77", "absent"),
    ];
    assert_eq!(Vec::from_iter(states), expected.map(|(key, state)| json!([key, state, true])));
    assert_eq!(
        json!([report["keys"][0]["values"], report["keys"][0]["containing"]]),
        json!([1, 1])
    );

    sandbox.write("table.csv", "member-1,Ann\n");
    sandbox.run("compaction data --key-file table.csv").exits(2).says("several columns");
}

#[test]
fn keys_that_cannot_be_decoded_prove_nothing() {
    let sandbox = sandbox();
    fs::remove_dir_all(sandbox.path("data/_schemas-0")).unwrap();
    let report = sandbox.run("compaction data/members-0 --key member-77 --json").json();
    assert_eq!(
        json!([report["verdict"], report["partitions"][0]["key"]["complete"]]),
        json!(["unknown", false])
    );
    let text = sandbox.run("compaction data/members-0 --key member-77").stdout;
    assert!(text.starts_with("Unknown") && !text.contains("No record has"), "{text}");
}

#[test]
fn keys_that_cannot_be_decoded_count_in_a_topic_that_is_not_compacted() {
    let sandbox = Sandbox::new();
    sandbox.copy_as("broker-4.4", "data").copy_as("schemas/data/members-0", "data/signups-0");
    let report = sandbox.run("compaction data --key member-77 --json").json();
    assert_eq!(
        json!([report["verdict"], report["keys"][0]["complete"]]),
        json!(["unknown", false])
    );
    assert!(report["unchecked"].to_string().contains("signups-0"));
}

#[test]
fn directories_that_were_set_aside_are_searched() {
    for suffix in ["stray", "delete"] {
        let sandbox = sandbox();
        let aside = format!("data/old-0.0123456789abcdef0123456789abcdef-{suffix}");
        sandbox.copy_as("broker-4.4/user-profiles-0", &aside);
        let report = sandbox.run("compaction data --key user-0001 --json").json();
        assert_eq!(report["keys"][0]["state"], "values_remain", "{suffix}");
    }
}

#[test]
fn replicas_and_remote_segments_that_were_not_examined_are_named() {
    let sandbox = Sandbox::new();
    sandbox.unpack("outage/offline.tar.zst", "");
    let run = |input: &str, topic: &str| {
        sandbox.run(&format!("compaction {input} --topic {topic} --key nobody --all"))
    };
    run("offline/broker-2", "profiles").says("the replica on broker 1 and broker 3 of profiles-0");
    run("offline", "profiles").says("No record has the key nobody, in 3 partitions.");
    run("offline", "clicks").says("13 remote segments (offsets 300 to 949)");
}

#[test]
fn the_markdown_has_no_values() {
    let sandbox = sandbox();
    let markdown =
        sandbox.run("compaction data --topic members --key member-9 --markdown --all").stdout;
    assert!(markdown.contains("still on disk") && !markdown.contains("secret name"), "{markdown}");
    assert_eq!(proof(&sandbox, "member-9")["tombstones"], 1);
}

#[test]
fn a_topic_that_is_not_compacted_is_searched_without_being_named() {
    let sandbox = Sandbox::new();
    sandbox.copy_as("broker-4.4", "data");
    let report = sandbox.run("compaction data --key key-33 --json").json();
    assert_eq!(report["keys"][0]["state"], "live");
    assert!(
        report["keys"][0]["found_in"].as_array().unwrap().contains(&"./data/payments-0".into())
    );
    sandbox.run("compaction data --key key-33").says("a tombstone erases nothing");
}

#[test]
fn a_key_in_an_encoding_that_looks_like_text_is_never_absent() {
    const ID: &str = "123e4567-e89b-12d3-a456-426614174000";
    // In Avro, 36 and 42 are the bytes 72 and 84.
    for (stored, asked, state, complete) in [
        (format!("H{ID}"), ID, "absent", false),
        ("T".into(), "42", "absent", false),
        ("Struct{id=user-1,shop=7}".into(), "user-1", "live", true),
        (r#"{"id":{"base64":"Ej5FZ+ibEtOkVkJmFBdAAA=="}}"#.into(), ID, "live", true),
        ("user-10".into(), "user-1", "absent", true),
    ] {
        let sandbox = Sandbox::new();
        let record = Record::new(1).key(&stored).value("value");
        Partition::new("t", 0).batch([record]).write(sandbox.path("data")).unwrap();
        let key =
            sandbox.run(&format!("compaction data --key {asked} --json")).json()["keys"][0].take();
        assert_eq!(json!([key["state"], key["complete"]]), json!([state, complete]), "{stored}");
    }
}
