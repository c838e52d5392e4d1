//! `klogscan write`: its files against Kafka's, read back, damaged, and when it cannot finish.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::support::{Run, run, testdata};

const START_MS: u64 = 1_767_225_600_000;
const HOURLY: &str = "{duration: 4h, config: {segment.ms: 1h, segment.index.bytes: 1200},
    traffic: [{every: 1m, value_bytes: 174, producers: 2}]}";

/// An output directory that does not exist yet.
struct Out(TempDir);

impl Out {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("out")
    }

    fn partition(&self) -> PathBuf {
        self.path().join("scenario-0")
    }

    /// Runs `write FLAGS OUT` with `input` on standard input.
    fn write(&self, flags: &[&str], input: &str) -> Run {
        run(&[&["write"], flags, &[self.path().to_str().unwrap()]].concat(), input.as_bytes())
    }
}

/// The name and content of each file in a directory.
fn files(dir: &Path) -> BTreeMap<String, Vec<u8>> {
    let file = |entry: fs::DirEntry| {
        Some((entry.file_name().into_string().ok()?, fs::read(entry.path()).ok()?))
    };
    fs::read_dir(dir).unwrap().flatten().filter_map(file).collect()
}

fn dump(path: &Path) -> Run {
    klogscan!("dump", "--json", "--control", path).exits(0)
}

/// What a consumer sees of each record.
fn records(path: &Path) -> Vec<Value> {
    let seen = |line: Value| {
        json!([line["offset"], line["timestamp"], line["key"], line["value"], line["headers"]])
    };
    dump(path).lines().into_iter().map(seen).collect()
}

#[test]
fn files_are_byte_for_byte_those_of_kafka() {
    let mut scenarios = 0;
    for (name, sums) in files(&testdata("scenarios")) {
        let Some(name) = name.strip_suffix(".sha256") else { continue };
        let out = Out::new();
        klogscan!("write", testdata(&format!("scenarios/{name}.json")), out.path()).exits(0);
        let hex = |bytes: &[u8]| {
            Sha256::digest(bytes).iter().map(|b| format!("{b:02x}")).collect::<String>()
        };
        let line = |(file, bytes): (String, Vec<u8>)| format!("{}  {file}\n", hex(&bytes));
        let ours: String = files(&out.partition()).into_iter().map(line).collect();
        assert_eq!(ours, String::from_utf8(sums).unwrap(), "{name}");
        assert_eq!(fs::read_dir(out.path()).unwrap().count(), 1);
        scenarios += 1;
    }
    assert!(scenarios > 10);
}

#[test]
fn mtimes_follow_the_scenario() {
    let out = Out::new();
    out.write(&["-", "--log-dir"], HOURLY).exits(0);
    let minute = |path: PathBuf| {
        let since = fs::metadata(path).unwrap().modified().unwrap().duration_since(UNIX_EPOCH);
        (since.unwrap() - Duration::from_millis(START_MS)).as_secs() / 60
    };
    assert_eq!(minute(out.partition().join("00000000000000000000.log")), 60);
    assert_eq!(minute(out.partition().join("00000000000000000061.snapshot")), 61);
    assert_eq!(minute(out.path().join(".kafka_cleanshutdown")), 240);
}

#[test]
fn every_format_and_codec_reads_back_the_same_records() {
    let written = |format: &str, codec: &str, seed: &str| {
        let out = Out::new();
        let scenario = "{duration: 40m, config: {segment.ms: 15m}, traffic: [{every: 1m, records: \
                        3,
            key_bytes: 2, keys: 7, value_bytes: 90, values: random, tombstone_every: 5}]}";
        out.write(&["-", "--format", format, "--compression", codec, "--seed", seed], scenario)
            .exits(0);
        records(&out.partition())
    };
    for (seed, format) in [("1", "v2"), ("2", "v1"), ("3", "v0")] {
        let mut expected = written("v2", "none", seed);
        assert_eq!(expected.len(), 120);
        assert_eq!(expected[119], json!([119, START_MS + 39 * 60_000, "00", null, []]));
        if format == "v0" {
            expected.iter_mut().for_each(|record| record[1] = Value::Null);
        }
        let codecs = ["none", "gzip", "snappy", "lz4", "zstd"];
        for codec in codecs.into_iter().filter(|codec| *codec != "zstd" || format == "v2") {
            assert_eq!(written(format, codec, seed), expected, "{format} {codec}");
        }
    }
}

#[test]
fn a_running_broker_has_padded_indexes_and_files_that_wait_to_go() {
    let out = Out::new();
    let set = "retention.ms=30m,file.delete.delay.ms=1h,preallocate=true,segment.bytes=1MiB";
    out.write(&["-", "--running", "--set", set], HOURLY).exits(0);
    let sizes: Vec<_> =
        files(&out.partition()).into_iter().map(|(name, bytes)| (name, bytes.len())).collect();
    let expected = [
        ("00000000000000000122.index.deleted", 3 * 8),
        ("00000000000000000122.log.deleted", 61 * 244),
        ("00000000000000000122.snapshot.deleted", 10 + 2 * 46),
        ("00000000000000000122.timeindex.deleted", 4 * 12),
        ("00000000000000000183.index", 1200),
        ("00000000000000000183.log", 1 << 20),
        ("00000000000000000183.snapshot", 10 + 2 * 46),
        ("00000000000000000183.timeindex", 1200),
        ("leader-epoch-checkpoint", "0\n1\n0 183\n".len()),
    ];
    assert_eq!(sizes, expected.map(|(name, size)| (name.to_owned(), size)));
    let beside = files(&out.path());
    assert_eq!(beside["recovery-point-offset-checkpoint"], b"0\n1\nscenario 0 183\n");
    assert_eq!(beside["replication-offset-checkpoint"], b"0\n1\nscenario 0 240\n");
    assert!(!beside.contains_key(".kafka_cleanshutdown"));
}

#[test]
fn a_scenario_names_its_partitions_and_their_log_directory() {
    let out = Out::new();
    let report = klogscan!("write", testdata("scenarios/schema-1.yaml"), out.path(), "--json")
        .exits(0)
        .json();
    assert_eq!(report["partitions"][1]["name"], "eu.orders-4");
    let partition = files(&out.path().join("eu.orders-4"));
    assert_eq!(partition["partition.metadata"], b"version: 0\ntopic_id: kgs9S7K9RmuueBsVU3DSTw");
    assert!(partition.keys().any(|name| name.ends_with(".txnindex")));
    // The last transaction, of 4 batches of 3 records, stays open.
    assert_eq!(report["partitions"][1]["last_stable_offset"], 1304 - 12);
    assert_eq!(
        files(&out.path())["meta.properties"],
        b"version=1\ncluster.id=stored-scenario\nnode.id=7\n"
    );
}

#[test]
fn a_dump_written_back_gives_a_real_brokers_bytes() {
    // The first has transactions, and the second the gaps that the cleaner leaves.
    for name in ["broker-4.4/payments-0", "broker-4.4/sessions-0"] {
        let out = Out::new();
        out.write(&["--records", "-"], &dump(&testdata(name)).stdout).exits(0);
        let log = |dir: &Path| -> Vec<u8> {
            files(dir)
                .into_iter()
                .filter(|(name, _)| name.ends_with(".log"))
                .flat_map(|f| f.1)
                .collect()
        };
        assert!(log(&out.partition()) == log(&testdata(name)), "{name}");
    }
}

#[test]
fn a_dump_of_a_whole_directory_keeps_its_names_and_records() {
    let (out, source) = (Out::new(), testdata("broker-2.8"));
    let lines = dump(&source).stdout;
    out.write(&["--records", "-"], &lines).exits(2).says("--keep-names");
    out.write(&["--records", "-", "--keep-names"], &lines).exits(0);
    assert_eq!(records(&out.path()), records(&source));
}

#[test]
fn plain_and_edited_lines_are_written() {
    let out = Out::new();
    let lines = r#"{"offset":7,"timestamp":5,"key":{"base64":"//4="},"value":null,"headers":[{"key":"h","value":null}]}

        {"value":"added"}
        {"offset":3000000000,"timestamp":9,"key":"","value":"far"}"#;
    out.write(&["--records", "-"], lines).exits(0);
    let expected = [
        json!([7, 5, {"base64": "//4="}, null, [{"key": "h", "value": null}]]),
        json!([8, null, null, "added", []]),
        json!([3_000_000_000i64, 9, "", "far", []]),
    ];
    assert_eq!(records(&out.partition()), expected);
    // That offset is too far from 7 for a segment's index.
    assert!(out.partition().join("00000000003000000000.log").exists());
}

#[test]
fn transactions_without_their_markers_are_pointed_out() {
    let lines = klogscan!("dump", "--json", testdata("broker-4.4/payments-0")).stdout;
    Out::new()
        .write(&["--records", "-"], &lines)
        .exits(0)
        .says("markers-missing")
        .says("--control");
}

#[test]
fn a_bad_line_is_named_without_its_payload_and_leaves_nothing() {
    let cases = [
        (r#"{"offset":4,"value":"secret"}"#, "offset 4 is out of order"),
        (r#"{"vaule":"secret"}"#, "unknown field `vaule`"),
        (r#"{"timestamp":"secret"}"#, "expected i64"),
        (r#"{"value":{"base64":"secret!"}}"#, "invalid base64"),
        (r#"{"value":null,"value_withheld":true}"#, "--show-secrets"),
        (r#"{"batch":{"magic":1,"codec":"zstd"}}"#, "whose magic is 2"),
        (r#"{"value":"secret"#, "EOF"),
    ];
    for (line, complaint) in cases {
        let out = Out::new();
        let run = out.write(&["--records", "-"], &format!("{{\"offset\":4}}\n{line}\n")).exits(2);
        run.says("stdin, line 2").says(complaint);
        assert!(!run.stderr.replace("show-secrets", "").contains("secret") && !out.path().exists());
    }
}

#[test]
fn each_fault_changes_the_file_that_it_names_at_the_place_that_it_names() {
    let intact = Out::new();
    intact.write(&["-"], HOURLY).exits(0);
    let intact = files(&intact.partition());
    let faults = "torn-tail zero-tail garbage-tail flipped-bit zeroed-page bad-length \
                  offsets-backwards missing-segment stale-index padded-index missing-index \
                  short-time-index short-snapshot corrupt-snapshot corrupt-checkpoint \
                  empty-metadata leftover-files";
    for fault in faults.split_whitespace() {
        let out = Out::new();
        let applied =
            out.write(&["-", "--json", "--fault", fault], HOURLY).exits(0).json()["faults"][0]
                .clone();
        let (damaged, file) = (files(&out.partition()), applied["file"].as_str().unwrap());
        assert_ne!(damaged.get(file), intact.get(file), "{fault}");
        if let Some(position) = applied["position"].as_u64().map(|position| position as usize) {
            assert_eq!(damaged[file][..position], intact[file][..position], "{fault}");
        }
        let stem = file.split('.').next().unwrap();
        let elsewhere = |(name, _): &(&String, &Vec<u8>)| !name.starts_with(stem);
        assert!(damaged.iter().filter(elsewhere).eq(intact.iter().filter(elsewhere)), "{fault}");
    }
}

#[test]
fn the_seed_or_the_scenario_decides_where_a_fault_falls() {
    let place = |scenario: &str, seed: &str| {
        Out::new().write(&["-", "--json", "--seed", seed], scenario).exits(0).json()["faults"][0]
            .clone()
    };
    let anywhere = HOURLY.replacen('{', "{faults: [flipped-bit], ", 1);
    assert_eq!(place(&anywhere, "1"), place(&anywhere, "1"));
    assert_ne!(place(&anywhere, "1"), place(&anywhere, "2"));
    let pinned = HOURLY.replacen('{', "{faults: [{name: flipped-bit, segment: 61}], ", 1);
    assert_eq!(place(&pinned, "1")["file"], "00000000000000000061.log");

    let out = Out::new();
    out.write(&["-", "--fault", "torn-tail"], "duration: 1h")
        .exits(2)
        .says("needs a segment with a batch");
    assert!(!out.path().exists());
}

#[test]
fn refuses_a_directory_that_is_in_use() {
    let out = Out::new();
    fs::create_dir(out.path()).unwrap();
    fs::write(out.path().join(".hidden"), "mine").unwrap();
    out.write(&["slow-topic"], "").exits(2).says("is not empty");
    assert_eq!(files(&out.path()), BTreeMap::from([(".hidden".to_owned(), b"mine".to_vec())]));
}

#[cfg(unix)]
#[test]
fn a_write_that_runs_out_of_room_leaves_an_error_and_nothing_else() {
    let out = Out::new();
    let output = std::process::Command::new("sh")
        .args([
            "-c",
            r#"ulimit -f 64; exec "$0" write slow-topic "$1""#,
            env!("CARGO_BIN_EXE_klogscan"),
        ])
        .arg(out.path())
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write"), "{output:?}");
    assert!(!out.path().exists());
}

#[test]
fn a_segment_of_several_megabytes_comes_out_whole() {
    let out = Out::new();
    let scenario = "{duration: 700s, traffic: [{every: 1s, value_bytes: 10000}]}";
    out.write(&["-"], scenario).exits(0);
    let batches = klogscan!("dump", "--json", "--batches", out.partition()).exits(0).lines();
    assert!(batches.iter().map(|batch| batch["base_offset"].as_u64().unwrap()).eq(0..700));
}

#[test]
fn a_log_that_cannot_fit_is_refused_before_it_is_written() {
    let out = Out::new();
    let scenario = "{duration: 8m, config: {retention.ms: -1, max.message.bytes: 2GB, \
                    segment.bytes: 2GB},
        traffic: [{every: 2ms, value_bytes: 1GB}]}";
    out.write(&["-"], scenario).exits(2).says("the log takes 218 TiB");
    assert!(!out.path().exists());
}
