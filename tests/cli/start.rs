//! The common reasons for a failed start. `tests/conformance/run failed-starts` provokes the same
//! ones on a real broker.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::support::findings;

const ONLY_VOTER: &str = "process.roles=broker,controller\nnode.id=1\n\
                          controller.quorum.voters=1@localhost:9093\nlog.dirs=/kafka/data\n";

/// A recorded broker in `node/data`.
fn node(recording: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_as(recording, "node/data").write("server.properties", ONLY_VOTER);
    sandbox
}

fn shell(sandbox: &Sandbox, script: &str) {
    sandbox.run_program("sh", &shell_words::join(["-ec", script])).exits(0);
}

/// Adds the formatted and empty volume `node/more`.
fn add_volume(sandbox: &Sandbox) {
    let id = "s/^directory.id=.*/directory.id=YS1uZXctZW1wdHktZGlzaw/";
    shell(
        sandbox,
        &format!("cd node; mkdir more; sed {id} data/meta.properties >more/meta.properties"),
    );
}

/// Asserts the node's one verdict, and returns the finding of that code.
#[track_caller]
fn expect(sandbox: &Sandbox, arguments: &str, outcome: &str, code: &str) -> Value {
    let report = sandbox.run(&format!("check {arguments} --json")).json();
    let outcomes: Vec<_> =
        report["starts"].as_array().unwrap().iter().map(|it| &it["outcome"]).collect();
    assert_eq!(outcomes, [outcome], "{:#}", report["starts"]);
    (*findings(&report, code).first().unwrap_or_else(|| panic!("{:#}", report["findings"]))).clone()
}

/// Makes the files of `partition` unwritable for the owner of `dir`. Root gives them to another user.
#[cfg(unix)]
pub fn deny_writes(sandbox: &Sandbox, dir: &str, partition: &str) {
    let as_root = format!("chown -R 1000:1000 {dir}; chown -R 0:0 {partition}");
    shell(
        sandbox,
        &format!("if [ $(id -u) = 0 ]; then {as_root}; else chmod a-w {partition}/*; fi"),
    );
}

#[test]
fn a_stored_node_id_must_be_the_configured_and_the_registered_one() {
    let sandbox = node("broker-4.4");
    sandbox.run("check node --config server.properties --fail-on warning").exits(0);
    shell(&sandbox, "sed -i s/node.id=1/node.id=7/ node/data/meta.properties");
    expect(&sandbox, "node --config server.properties", "refuses", "node-id-mismatch");
    expect(&sandbox, "node", "refuses", "node-id-mismatch");
    shell(&sandbox, "sed -i s/node.id=1/node.id=7/ server.properties");
    expect(&sandbox, "node --config server.properties", "loses_records", "node-id-mismatch");
}

#[cfg(unix)]
#[test]
fn the_fix_for_unwritable_files_works() {
    let sandbox = node("broker-4.4");
    deny_writes(&sandbox, "node", "node/data/payments-0");
    let found = expect(&sandbox, "node", "refuses", "permission-denied");
    assert_eq!(found["partition"], "payments-0");
    shell(&sandbox, found["fixes"][0]["command"].as_str().unwrap());
    sandbox.run("check node --fail-on warning").exits(0);
}

#[test]
fn two_volumes_with_one_partition_are_one_node_that_refuses() {
    let cases = [
        ("broker-4.4", "payments-0"),
        ("broker-4.4", "__cluster_metadata-0"),
        ("broker-2.8", "upgraded-0"),
    ];
    for (recording, partition) in cases {
        let sandbox = node(recording);
        add_volume(&sandbox);
        shell(&sandbox, &format!("cp -r node/data/{partition} node/more/"));
        assert_eq!(
            expect(&sandbox, "node", "refuses", "duplicate-partition")["partition"],
            partition
        );
    }
}

#[test]
fn a_partition_that_the_checkpoints_list_must_exist() {
    let sandbox = node("broker-4.4");
    fs::remove_dir_all(sandbox.path("node/data/payments-0")).unwrap();
    assert_eq!(expect(&sandbox, "node", "loses_records", "partition-missing")["records"], 216);
    shell(&sandbox, "ln -s /nowhere node/data/payments-0");
    expect(&sandbox, "node", "loses_records", "partition-missing");
}

#[test]
fn a_configured_volume_is_unknown_if_absent_from_a_copy_and_fatal_if_empty() {
    let sandbox = node("broker-4.4");
    sandbox
        .write("server.properties", ONLY_VOTER.replace("/kafka/data", "/kafka/data,/kafka/more"));
    expect(&sandbox, "node --config server.properties", "unknown", "volume-missing");
    fs::create_dir(sandbox.path("node/more")).unwrap();
    expect(&sandbox, "node --config server.properties", "refuses", "volume-missing");
}

#[test]
fn a_missing_metadata_log_costs_the_only_voter_everything() {
    let sandbox = node("broker-4.4");
    fs::remove_dir_all(sandbox.path("node/data/__cluster_metadata-0")).unwrap();
    assert_eq!(expect(&sandbox, "node", "unknown", "metadata-log-missing")["severity"], "warning");
    expect(&sandbox, "node --config server.properties", "loses_records", "start-loses-records");
    sandbox.write("server.properties", ONLY_VOTER.replace("broker,controller", "broker"));
    expect(&sandbox, "node --config server.properties", "starts", "metadata-log-missing");
}

#[test]
fn lost_and_found_is_harmless_beside_only_the_metadata_log() {
    let sandbox = node("broker-4.4");
    add_volume(&sandbox);
    shell(&sandbox, "mv node/data/__cluster_metadata-0 node/more/; mkdir node/more/lost+found");
    sandbox.run("check node").exits(0).says("The broker will start");
}

#[test]
fn kafka_3_6_deletes_a_stray_and_keeps_a_log_without_an_id() {
    let sandbox = Sandbox::new();
    let file = "kraft-3.6/data/audit-0/partition.metadata";
    sandbox.unpack("outage/kraft-3.6.tar.gz", "");
    sandbox.write(file, "version: 0\ntopic_id: ZhO673kzSYqRhilNn8JKmA");
    sandbox.run("check kraft-3.6/data").exits(1).says("The broker deletes the directory");
    expect(sandbox.remove(file), "kraft-3.6/data", "starts", "topic-id-mismatch");
}

#[test]
fn under_zookeeper_a_refetch_comes_first_and_a_metadata_log_is_ignored() {
    let sandbox = node("broker-2.8");
    sandbox.copy_as("broker-4.4/__cluster_metadata-0", "node/data/__cluster_metadata-0");
    sandbox.run("check node --fail-on warning").exits(0);
    sandbox.edit("node/data/upgraded-0/00000000000000000000.log", |bytes| bytes[40] ^= 1);
    let fixes = &expect(&sandbox, "node", "serves_damage", "crc-mismatch")["fixes"];
    let commands = [0, 1].map(|it| fixes[it]["command"].as_str().unwrap().split(' ').next());
    assert_eq!(json!(commands), json!(["kafka-topics.sh", "klogscan"]));
}

#[test]
fn a_backup_beside_the_log_directory_does_not_hide_a_lost_partition() {
    let identity = "version=0\nbroker.id=1\ncluster.id=q1Sh-9_ISia_zwGINzRvyQ\n";
    let sandbox = Sandbox::new();
    sandbox.broker("data", 1, &[]).broker("backup", 1, &["trimmed-0"]);
    sandbox.write("data/meta.properties", identity).write("backup/meta.properties", identity);
    sandbox.write("data/recovery-point-offset-checkpoint", "0\n1\ntrimmed 0 200\n");
    assert_eq!(sandbox.run("check data --json").json()["starts"][0]["outcome"], "loses_records");
}
