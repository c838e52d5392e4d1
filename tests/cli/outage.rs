//! An outage of a real cluster: controller 0, and brokers 1 to 3 with two volumes each.
//!
//! - `offline`: broker 3 stopped, writes went on, and broker 1 was killed.
//! - `diverged`: broker 3 is back, and leads `payments-0` by an unclean election.
//! - `controller-lost`: all brokers stopped, and the controller was formatted again.
//! - `all-stray`: broker 3 after it has started under that controller.
//!
//! The expected values are from Kafka's tools, and from the brokers' logs at their next start.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::support::{BINARY, findings, testdata};

fn unpacked(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.unpack(&format!("outage/{name}.tar.zst"), "");
    sandbox
}

fn replicated<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut all = report["clusters"][0]["partitions"].as_array().unwrap().iter();
    all.find(|partition| partition["name"] == name).unwrap()
}

fn start_of(report: &Value, id: i32) -> &Value {
    report["starts"].as_array().unwrap().iter().find(|start| start["broker"] == id).unwrap()
}

fn partitions_with<'a>(report: &'a Value, code: &str) -> Vec<&'a str> {
    let found = findings(report, code).into_iter();
    let mut names: Vec<&str> = found.map(|it| it["partition"].as_str().unwrap()).collect();
    names.sort_unstable();
    names
}

#[test]
fn leaders_and_isrs_are_those_of_kafka_topics() {
    let sandbox = unpacked("offline");
    sandbox.run("bundle offline -o case.klogscan").exits(0);
    let described = fs::read_to_string(testdata("outage/offline-topics.txt")).unwrap();
    for command in ["scan offline", "check offline", "scan case.klogscan"] {
        let report = sandbox.run(&format!("{command} --json")).json();
        for line in described.lines().filter(|line| line.contains("\tPartition: ")) {
            let column = |name: &str| {
                line.split('\t').find_map(|it| it.strip_prefix(name)?.strip_prefix(": "))
            };
            let ids = |name| -> Vec<i32> {
                column(name).unwrap_or("").split(',').filter_map(|id| id.parse().ok()).collect()
            };
            let name = format!("{}-{}", column("Topic").unwrap(), column("Partition").unwrap());
            let ours = replicated(&report, &name);
            let kafkas = ["Isr", "Elr", "Adding Replicas", "Removing Replicas"].map(ids);
            assert_eq!(
                json!(["isr", "elr", "adding", "removing"].map(|it| &ours[it])),
                json!(kafkas)
            );
            assert_eq!(ours["leader"], json!(ids("Leader").first()), "{command}: {name}");
        }
        assert_eq!(partitions_with(&report, "partition-offline"), ["ledger-1", "payments-0"]);
        assert!(partitions_with(&report, "under-min-isr").contains(&"ledger-0"));
        assert_eq!(replicated(&report, "payments-0")["best_replica"], 1);
        assert_eq!(report["clusters"][0]["controllers"][0]["node_id"], 0);
        assert_eq!(report["clusters"][0]["brokers"].as_array().unwrap().len(), 3);
    }
}

#[test]
fn pasted_output_gives_the_same_outage_without_a_metadata_log() {
    let sandbox = unpacked("offline");
    sandbox.run_program("sh", "-c 'rm -r offline/controller-0 offline/*/*/*/__cluster_metadata-0'");
    sandbox.copy_as("outage/offline-topics.txt", "topics.txt");
    let report = sandbox.run("scan offline --config topics.txt --json").json();
    assert_eq!(partitions_with(&report, "partition-offline"), ["ledger-1", "payments-0"]);
    assert_eq!(replicated(&report, "payments-0")["best_replica"], 1);
}

#[test]
fn a_damaged_replica_is_refetched_only_from_a_live_broker() {
    let sandbox = unpacked("offline");
    sandbox.run("check offline --all").says("Refetch shipments-0 from broker 2.");
}

#[test]
fn the_old_leader_loses_its_acknowledged_records_and_can_save_them() {
    let sandbox = unpacked("diverged");
    let report = sandbox.run("check diverged --json").exits(1).json();
    let [found, unacknowledged] = findings(&report, "truncates-on-rejoin")[..] else {
        panic!("{report:#}")
    };
    let fields =
        |it: &Value| json!(["partition", "broker", "offset", "records"].map(|key| &it[key]));
    assert_eq!(fields(found), json!(["payments-0", 1, 1000, 500]));
    assert_eq!(fields(unacknowledged), json!(["ledger-1", 1, 200, 100]));
    let start = start_of(&report, 1);
    assert_eq!(json!([start["outcome"], start["lost_records"]]), json!(["loses_records", 600]));
    assert_eq!(report["starts"].as_array().unwrap().len(), 4);

    let commands = found["fixes"][0]["command"].as_str().unwrap().lines();
    let runs: Vec<_> =
        commands.map(|it| sandbox.run(it.strip_prefix("klogscan ").unwrap()).exits(0)).collect();
    assert_eq!(runs.last().unwrap().stdout.matches("acked-then-lost").count(), 500);
}

#[test]
fn no_broker_may_start_under_a_controller_that_has_lost_the_metadata() {
    let sandbox = unpacked("controller-lost");
    let broker = sandbox.path("controller-lost/broker-3");
    for has_strays in [false, true] {
        if has_strays {
            fs::remove_dir_all(&broker).unwrap();
            sandbox.unpack("outage/all-stray.tar.zst", "controller-lost");
        }
        let report = sandbox.run("check controller-lost --json").exits(1).json();
        assert!((1..=3).all(|id| start_of(&report, id)["outcome"] == "loses_records"));
        assert!(findings(&report, "orphaned-partition").is_empty());
        let fix = &findings(&report, "controller-metadata-lost")[0]["fixes"][0];
        let targets = fix["action"]["targets"].as_array().unwrap();
        assert_eq!(targets.len(), 1 + usize::from(has_strays));
        if has_strays {
            let script = shell_words::join(["-ec", fix["command"].as_str().unwrap()]);
            sandbox.run_program("sh", &script).exits(0);
        }
    }
    let restored = sandbox.run("check controller-lost --json").json();
    assert!(findings(&restored, "controller-metadata-lost").is_empty());
    assert!(findings(&restored, "partition-missing").is_empty());
}

#[test]
fn a_lost_volume_names_the_replicas_that_have_no_other_copy() {
    let sandbox = unpacked("offline");
    let volume = "offline/broker-1/data-1/kafka-log1";
    let meta = fs::read_to_string(sandbox.path(volume).join("meta.properties")).unwrap();
    fs::remove_dir_all(sandbox.path(volume)).unwrap();
    let report = sandbox.run("check offline --json").exits(1).json();
    assert_eq!(start_of(&report, 1)["outcome"], "unknown");
    let message = findings(&report, "volume-missing")[0]["message"].as_str().unwrap();
    assert!(message.contains("may just not have been copied") && message.contains("payments-0"));

    let ids = meta.lines().filter(|line| !line.starts_with("directory.id"));
    let formatted =
        ids.chain(["directory.id=YS1uZXctZW1wdHktZGlzaw"]).collect::<Vec<_>>().join("\n");
    sandbox.write(&format!("{volume}/meta.properties"), formatted);
    let report = sandbox.run("check offline --json").exits(1).json();
    assert_eq!(start_of(&report, 1)["outcome"], "loses_records");
    assert!(partitions_with(&report, "partition-missing").contains(&"payments-0"));
}

#[test]
fn the_broker_with_another_cluster_id_is_the_one_that_refuses() {
    let sandbox = unpacked("offline");
    for volume in 0..2 {
        let meta = format!("offline/broker-3/data-{volume}/kafka-log3/meta.properties");
        sandbox.edit(&meta, |text| text.extend(b"\ncluster.id=q1Sh-9_ISia_zwGINzRvyQ\n"));
    }
    let report = sandbox.run("check offline --json").exits(1).json();
    let [found] = findings(&report, "cluster-id-mismatch")[..] else { panic!("{report:#}") };
    assert_eq!(json!([found["broker"], start_of(&report, 3)["outcome"]]), json!([3, "refuses"]));
}

#[test]
fn no_election_is_called_lossless_while_the_last_in_sync_replica_is_unseen() {
    let sandbox = unpacked("offline");
    fs::remove_dir_all(sandbox.path("offline/broker-1/data-1")).unwrap();
    let report = sandbox.run("check offline --json").json();
    let offline = findings(&report, "partition-offline");
    let fixes = offline.iter().find(|it| it["partition"] == "payments-0").unwrap()["fixes"]
        .as_array()
        .unwrap();
    assert!(fixes[0]["command"].is_null());
    assert!(
        fixes[1..].iter().all(|fix| fix["risk"] == "loses_data" && fix["lost_records"].is_null())
    );
}

#[test]
fn the_commands_for_an_archive_unpack_it_first() {
    let sandbox = Sandbox::new();
    let archive = zstd::decode_all(&fs::read(testdata("outage/diverged.tar.zst")).unwrap()[..]);
    let report = sandbox.write("case.tar", archive.unwrap()).run("check case.tar --json").json();
    let command =
        findings(&report, "truncates-on-rejoin")[0]["fixes"][0]["command"].as_str().unwrap();
    let script = format!("klogscan() {{ {} \"$@\"; }}\n{command}", shell_words::quote(BINARY));
    let saved = sandbox.run_program("sh", &shell_words::join(["-ec", &script])).exits(0);
    assert_eq!(saved.stdout.matches("acked-then-lost").count(), 500);
}

#[test]
fn a_stopped_single_broker_in_an_old_bundle_has_no_outage() {
    let report = klogscan!(testdata("bundles/format-1.klogscan"), "--json").json();
    assert_eq!(findings(&report, "partition-offline").len(), 0);
}

#[test]
fn one_broker_alone_does_not_show_what_it_truncates() {
    let sandbox = Sandbox::new();
    sandbox.unpack("outage/offline.tar.zst", "");
    let note = "what the broker truncates when it rejoins";
    sandbox.run("check --startup offline/broker-2 --all").says(note);
    assert!(!sandbox.run("check --startup offline --all").stdout.contains(note));
}

#[test]
fn the_first_screen_has_a_step_for_every_loss() {
    let offline = unpacked("offline").run("check . --now newest").stdout;
    let opening = offline.split("\n\n").next().unwrap();
    assert!(opening.contains("deletes 100 records of ledger-1"), "{offline}");
    assert!(opening.contains("--topic ledger --partition 1"), "{offline}");

    let diverged = unpacked("diverged");
    for command in ["check", "scan", "history"] {
        let text = diverged.run(&format!("{command} . --now newest")).stdout;
        let opening = text.split("\n\n").next().unwrap();
        assert!(opening.contains("--from-offset 1000") && opening.contains("--from-offset 200"));
    }
    let table = diverged.run("check . --now newest --all");
    table.says("payments-0 on 1 truncated to the leader 1500 1000 500");
}

#[test]
fn a_recovery_of_the_metadata_is_never_given_for_some_topics_only() {
    let report = unpacked("controller-lost").run("history . --topic payments --json").json();
    let fix = &findings(&report, "controller-metadata-lost")[0]["fixes"][0];
    assert!(fix["command"].is_null() && fix["summary"].to_string().contains("without --topic"));
    let alone = unpacked("all-stray").run("history . --topic payments --json").json();
    assert_ne!(alone["verdict"], "pass");
}
