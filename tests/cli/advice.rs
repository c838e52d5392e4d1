//! What the printed fixes cost, and how they are worded. The losses are those of real brokers.

use std::fs;

use regex::Regex;
use serde_json::Value;

use crate::sandbox::Sandbox;
use crate::support::{findings, testdata};

/// The fixes of a report whose action has this kind.
fn fixes<'a>(report: &'a Value, kind: &str) -> Vec<&'a Value> {
    let findings = report["findings"].as_array().unwrap().iter();
    let all = findings.flat_map(|finding| finding["fixes"].as_array().unwrap());
    all.filter(|fix| fix["action"]["kind"] == kind).collect()
}

fn scan(archive: &str, partition: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox.recorded(archive).run(&format!("scan {archive}/{partition} --now newest --json")).json()
}

#[test]
fn deleting_records_counts_the_remote_tier() {
    let report = scan("tiered-3.9", "ledger-0");
    let fix = fixes(&report, "delete_records")[0];
    assert_eq!(
        (fix["risk"].as_str(), fix["lost_records"].as_u64()),
        (Some("loses_data"), Some(4027))
    );
    let all = findings(&report, "future-timestamp")[0]["fixes"].as_array().unwrap();
    assert_eq!(all.last(), Some(fix), "a fix that loses nothing comes first");
}

#[test]
fn an_assumed_retention_excuses_no_record() {
    let report = scan("zk-2.8", "audit-0");
    let fix = fixes(&report, "delete_records")[0];
    assert_eq!(fix["lost_records"], 3525);
    assert!(fix["warning"].as_str().unwrap().contains("retention is unknown"));
}

#[test]
fn the_loss_in_confluents_remote_tier_is_unknown() {
    let report = scan("confluent-mock", "audit-0");
    let fix = fixes(&report, "delete_records")[0];
    assert_eq!((fix["risk"].as_str(), &fix["lost_records"]), (Some("loses_data"), &Value::Null));
}

#[test]
fn no_fix_cuts_a_tiered_replay_or_the_schemas() {
    for partition in ["replay-0", "_schemas-0"] {
        let report = scan("tiered-3.9", partition);
        for fix in fixes(&report, "alter_topic") {
            let command = fix["command"].as_str().unwrap();
            assert!(!command.contains("retention.ms") && !command.contains("delete"), "{command}");
        }
    }
}

#[test]
fn a_zookeeper_broker_gets_no_key_that_it_lacks() {
    let report = scan("zk-2.8", "audit-0");
    let command = fixes(&report, "alter_topic")[0]["command"].as_str().unwrap();
    assert!(command.contains("message.timestamp.difference.max.ms="), "{command}");
}

#[test]
fn a_managed_topic_gets_a_patch_in_place_of_a_command() {
    let strimzi = "apiVersion: kafka.strimzi.io/v1beta2\nkind: KafkaTopic\nmetadata:\n  \
                   name: slow-audit\nspec:\n  config:\n    retention.ms: 21600000\n";
    let terraform = "resource \"kafka_topic\" \"audit\" {\n  name = \"slow-audit\"\n  \
                     config = {\n    \"retention.ms\" = \"21600000\"\n  }\n}\n";
    let sandbox = Sandbox::new();
    sandbox.copy("broker-4.4").write("topic.yaml", strimzi).write("main.tf", terraform);
    for (file, text) in [
        ("topic.yaml", "spec:\n  config:\n    segment.ms: \"1800000\""),
        ("main.tf", "config = {\n  \"segment.ms\" = \"1800000\"\n}"),
    ] {
        let arguments = format!("scan broker-4.4/slow-audit-0 --now newest --config {file}");
        let report = sandbox.run(&format!("{arguments} --json")).json();
        let fix = fixes(&report, "alter_topic")[0];
        assert_eq!((&fix["command"], fix["patch"]["text"].as_str()), (&Value::Null, Some(text)));
        assert!(!sandbox.run(&arguments).says(file).stdout.contains("--alter"));
    }
}

#[test]
fn a_disabled_cleaner_deletes_nothing() {
    let sandbox = Sandbox::new();
    let settings =
        "log.cleaner.enable=false\nlog.cleanup.policy=compact,delete\nlog.retention.hours=1";
    let scenario =
        "{duration: 9h, config: {segment.ms: 1h}, traffic: [{every: 9m, value_bytes: 9}]}";
    sandbox.scenario("data", scenario).write("server.properties", settings);
    let arguments = "scan data/scenario-0 --now newest --config server.properties";
    let report = sandbox.run(&format!("{arguments} --json")).json();
    assert_eq!(report["partitions"][0]["cause"], "cleaner_disabled");
    assert_eq!(report["partitions"][0]["outcome"]["due_segments"], 0);
    assert_eq!(findings(&report, "cleaner-disabled").len(), 1);
}

#[test]
fn every_kind_of_action_has_a_conformance_case() {
    let source = fs::read_to_string(testdata("../src/findings/action/mod.rs")).unwrap();
    let (_, body) = source.split_once("pub enum Action {").unwrap();
    let (body, _) = body.split_once("\n}").unwrap();
    let variant = Regex::new(r"(?m)^    ([A-Z]\w+)").unwrap();
    let variants: Vec<_> = variant.captures_iter(body).map(|found| found[1].to_owned()).collect();
    assert!(variants.iter().any(|name| name == "DeleteRecords"), "{variants:?}");

    let files = fs::read_dir(testdata("../tests/conformance/java")).unwrap();
    let cases: String =
        files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let cases = cases.replace('_', "").to_lowercase();
    let has_case = |name: &&String| cases.contains(&format!("ofkind(\"{}\"", name.to_lowercase()));
    let missing: Vec<_> = variants.iter().filter(|name| !has_case(name)).collect();
    assert!(missing.is_empty(), "Add Advice.ofKind(..) in tests/conformance/java for {missing:?}");
}

#[test]
fn a_future_record_leads_although_the_oldest_record_is_within_retention() {
    let sandbox = Sandbox::new();
    let text =
        sandbox.recorded("tiered-3.9").run("tiered-3.9/ledger-0 --now newest --quiet").stdout;
    assert!(text.contains("dated 2036-12-23"), "{text}");
}

#[test]
fn segments_that_are_overdue_only_by_assumption_call_for_the_real_settings_first() {
    let sandbox = Sandbox::new();
    let text = sandbox.recorded("zk-2.8").run("zk-2.8/audit-0 --now newest").stdout;
    let first_command = text.lines().find(|line| line.contains("kafka-configs.sh")).unwrap();
    assert!(first_command.contains("--describe"), "{text}");
}

#[test]
fn a_full_disk_is_traced_to_the_record_that_blocks_deletion() {
    let sandbox = Sandbox::new();
    let free = sandbox.recorded("tiered-3.9").run("plan tiered-3.9 --free 100KiB --now newest");
    free.says("A record dated 2036-12-23").says("of ledger-0 on disk");
}
