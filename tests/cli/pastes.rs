//! Pasted output of common commands, and files that lie beside the data.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{CAPTURED_MS, Sandbox};
use crate::support::{self, findings, partition, testdata};

const DF: &str = "Filesystem Size Used Avail Use% Mounted on\n/dev/sda1 50G 9G 41G 18% /\n\
                  /dev/sdb 100G 100G 0 100% /var/lib/kafka\n";

fn scan(text: &str) -> Value {
    support::run(&["-", "--json", "--now", &CAPTURED_MS.to_string()], text.as_bytes())
        .exits(0)
        .json()
}

fn retention_ms(report: &Value) -> &Value {
    &report["partitions"][0]["config"]["retention.ms"]["value"]
}

#[test]
fn du_gives_sizes_and_no_verdict() {
    let report =
        scan("$ du -sh /data-0/*\n1.5G\t/data-0/orders-0\n4.0K\t/data-0/meta.properties\n");
    assert_eq!(partition(&report, "orders-0")["log_bytes"], 3u64 << 29);
    assert_eq!(report["verdict"], "unknown");
    assert_eq!(report["next_step"]["command"], "klogscan /data-0/orders-0");
}

#[test]
fn df_shows_a_full_volume_alone_and_for_a_listing() {
    assert_eq!(findings(&scan(DF), "volume-full").len(), 1);
    let listed = |dir: &str| scan(&format!("{DF}$ du -s {dir}/*\n2048\t{dir}/orders-0\n"));
    assert_eq!(
        findings(&listed("/var/lib/kafka/data"), "volume-full")[0]["file"],
        "/var/lib/kafka/data"
    );
    assert_eq!(findings(&listed("/srv/data"), "volume-full").len(), 0);
}

#[test]
fn dump_text_shows_a_future_timestamp_and_a_bad_checksum() {
    let batch = |offset: u64, time_ms: u64, is_valid: bool| {
        format!(
            "baseOffset: {offset} lastOffset: {offset} count: 1 producerId: -1 position: {} \
             CreateTime: {time_ms} size: 80 magic: 2 compresscodec: none crc: 7 isvalid: {is_valid}\n\
             | offset: {offset} CreateTime: {time_ms} keySize: -1 headerKeys: [] payload: secret\n",
            offset * 80
        )
    };
    let future_ms = CAPTURED_MS + 400 * 86_400_000;
    let batches = [batch(0, CAPTURED_MS - 9, true), batch(1, future_ms, true), batch(2, 5, false)];
    let report = scan(&format!(
        "Dumping /data/t-0/{:020}.log\nLog starting offset: 0\n{}",
        0,
        batches.concat()
    ));
    assert_eq!(findings(&report, "future-timestamp")[0]["offset"], 1);
    assert_eq!(findings(&report, "crc-mismatch")[0]["position"], 160);
    assert!(!report.to_string().contains("secret"));
}

#[test]
fn a_pasted_commit_is_set_against_the_log() {
    let table = "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID\n";
    let past_end = scan(&format!("{table}billing payments 0 1450 1200 -250 -\n"));
    assert_eq!(findings(&past_end, "consumer-past-log-end")[0]["partition"], "payments-0");

    let sandbox = Sandbox::new();
    sandbox
        .broker("case/data", 1, &["trimmed-0"])
        .write("case/groups.txt", format!("{table}late trimmed 0 30 200 170 -\n"));
    let report = sandbox.run("case --now newest --json").json();
    assert_eq!(findings(&report, "consumer-lost-records")[0]["records"], 70);
}

#[test]
fn a_paste_may_mix_commands_settings_and_a_listing() {
    let report = scan(&format!(
        "$ grep retention server.properties\nlog.retention.hours=1\n$ df -h\n{DF}$ ls -l /data/t-0\ntotal 8\n\
         -rw-r--r-- 1 k k 900 2026-12-20 09:41 {:020}.log\n-rw-r--r-- 1 k k 100 2026-12-25 05:00 {:020}.log\n",
        0, 9
    ));
    assert_eq!(retention_ms(&report), "3600000");
    assert_eq!(findings(&report, "skipped-input").len(), 0);
    assert_eq!(partition(&report, "t-0")["log_bytes"], 1000);
}

#[test]
fn settings_beside_the_data_apply_and_lose_to_config() {
    let sandbox = Sandbox::new();
    sandbox
        .broker("case/data", 1, &["trimmed-0"])
        .write("case/conf/server.properties", "node.id=1\nlog.retention.hours=5\n")
        .write("case/conf/other.properties", "node.id=2\nlog.retention.hours=6\n")
        .write(
            "case/notes.txt",
            "kafka-configs.sh --alter --topic trimmed --add-config retention.ms=7\n",
        )
        .write("given.properties", "log.retention.hours=9\n")
        .pack("case");
    sandbox.run("bundle case -o case.klogscan").exits(0);
    let retention =
        |arguments: &str| retention_ms(&sandbox.run(&format!("{arguments} --json")).json()).clone();
    for input in ["case", "case.tar", "case.klogscan"] {
        assert_eq!(retention(input), "18000000", "{input}");
        assert_eq!(retention(&format!("{input} --config given.properties")), "32400000", "{input}");
    }
    assert_eq!(retention("case/data"), "604800000");
    assert_eq!(retention("case/data given.properties"), "32400000");
    let report = sandbox.run("case --json").json();
    let used = report["evidence"].as_array().unwrap().iter().filter(|it| it["used"] == true);
    assert_eq!(json!(Vec::from_iter(used.map(|it| &it["broker"]))), json!([1]));
}

#[test]
fn saved_output_does_not_override_the_metadata_log() {
    let sandbox = Sandbox::new();
    let saved = fs::read_to_string(testdata("pastes/4.4/configs-topics.txt")).unwrap();
    sandbox
        .copy_as("broker-4.4", "case/data")
        .write("case/configs.txt", saved.replace("21600000", "77000"));
    assert_eq!(retention_ms(&sandbox.run("case --topic slow-audit --json").json()), "21600000");
}
