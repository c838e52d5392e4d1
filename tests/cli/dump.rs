//! `klogscan dump`. What is expected comes from Kafka: `testdata/dump` has the output of its own
//! tools and classes, and the counts are those that consumers got from the recorded brokers.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{self, Run, copy_of, edit, testdata};

pub const FIRST_LOG: &str = "00000000000000000000.log";

pub fn dump(path: impl AsRef<Path>, flags: &str) -> Run {
    let args =
        ["dump", path.as_ref().to_str().unwrap()].into_iter().chain(flags.split_whitespace());
    support::run(&args.collect::<Vec<_>>(), &[])
}

pub fn records(path: impl AsRef<Path>, flags: &str) -> Vec<Value> {
    dump(path, &format!("--json {flags}")).exits(0).lines()
}

pub fn offsets(path: impl AsRef<Path>, flags: &str) -> Vec<i64> {
    offsets_of(&records(path, flags))
}

pub fn offsets_of(lines: &[Value]) -> Vec<i64> {
    lines.iter().map(|line| line["offset"].as_i64().unwrap()).collect()
}

fn tool(file: &Path, flags: &str) -> Run {
    let args = ["--files", file.to_str().unwrap()].into_iter().chain(flags.split_whitespace());
    support::run(&args.collect::<Vec<_>>(), &[])
}

/// Without the first line, which names the file.
fn body(run: &Run) -> &str {
    run.stdout.split_once('\n').unwrap().1
}

fn varint(number: i64) -> Vec<u8> {
    let (mut rest, mut bytes) = (((number << 1) ^ (number >> 63)) as u64, Vec::new());
    while rest >= 0x80 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
    bytes
}

/// A v2 batch of records without keys.
pub fn batch(base_offset: i64, values: &[&[u8]], compressed: bool) -> Vec<u8> {
    let mut records = Vec::new();
    for (delta, value) in (0..).zip(values) {
        let body =
            [&[0, 0], &varint(delta)[..], &[1], &varint(value.len() as i64), value, &[0]].concat();
        records.extend([varint(body.len() as i64), body].concat());
    }
    if compressed {
        records = zstd::encode_all(&records[..], 1).unwrap();
    }
    let count = values.len() as i32;
    let attributes = [0, if compressed { 4 } else { 0 }];
    let checked = [
        &attributes[..],
        &(count - 1).to_be_bytes(),
        &[0; 16],
        &[0xff; 14],
        &count.to_be_bytes(),
        &records,
    ]
    .concat();
    let (length, crc) = (checked.len() as i32 + 9, crc_fast::crc32_iscsi(&checked));
    [
        &base_offset.to_be_bytes()[..],
        &length.to_be_bytes(),
        &[0, 0, 0, 0, 2],
        &crc.to_be_bytes(),
        &checked,
    ]
    .concat()
}

/// Writes a partition of one segment, with an index of these offsets and positions.
pub fn partition(parent: &Path, log: &[u8], index: &[(usize, usize)]) -> PathBuf {
    let dir = parent.join("made-0");
    fs::create_dir_all(&dir).unwrap();
    fs::write(dir.join(FIRST_LOG), log).unwrap();
    let entries = index.iter().flat_map(|(offset, position)| [*offset as u32, *position as u32]);
    fs::write(
        dir.join(FIRST_LOG).with_extension("index"),
        entries.flat_map(u32::to_be_bytes).collect::<Vec<_>>(),
    )
    .unwrap();
    dir
}

#[test]
fn records_are_those_that_kafka_reads() {
    for dir in ["dump/odd-records-0", "broker-2.8/upgraded-0", "broker-2.8/v1-compacted-0"] {
        let name = dir.rsplit('/').next().unwrap();
        let expected = fs::read_to_string(testdata(&format!("dump/records/{name}.jsonl"))).unwrap();
        let dumped = records(testdata(dir), "");
        assert_eq!(dumped.len(), expected.lines().count());
        for (ours, theirs) in dumped.iter().zip(expected.lines()) {
            for (field, value) in
                serde_json::from_str::<Value>(theirs).unwrap().as_object().unwrap()
            {
                assert_eq!(ours.get(field), Some(value), "{field} of {ours}");
            }
        }
    }
}

#[test]
fn text_is_safe_for_a_terminal_and_tells_null_from_empty() {
    let run = dump(testdata("dump/odd-records-0"), "").exits(0);
    run.says("key: (null) value: (null)")
        .says("key: (empty) value: (empty)")
        .says("key: 0xfffe0080");
    run.says(r"two lines \u{1b}[31m").says("trace-id=0x00fffe, no-value=(null)");
    assert_eq!(run.stdout.lines().count(), 9);
}

#[test]
fn raw_values_are_for_pipes() {
    let run = dump(testdata("dump/odd-records-0"), r"--raw --to-offset 2 --delimiter \0").exits(0);
    assert_eq!(run.stdout, "three\0null key\0\0");
}

#[test]
fn filters_select_what_a_full_dump_would() {
    let dir = testdata("broker-4.4/payments-0");
    let all = records(&dir, "");
    let matching = |test: &dyn Fn(&Value) -> bool| {
        let lines: Vec<Value> = all.iter().filter(|line| test(line)).cloned().collect();
        assert!(!lines.is_empty() && lines.len() < all.len());
        lines
    };
    let within = |line: &Value, field: &str, from: i64, to: i64| {
        (from..=to).contains(&line[field].as_i64().unwrap())
    };
    assert_eq!(
        records(&dir, "--from-offset 63 --to-offset 155"),
        matching(&|line| within(line, "offset", 63, 155))
    );
    let (since, until) =
        (all[40]["timestamp"].as_i64().unwrap(), all[90]["timestamp"].as_i64().unwrap());
    assert_eq!(
        records(&dir, &format!("--since {since} --until {until}")),
        matching(&|line| within(line, "timestamp", since, until))
    );
    assert_eq!(records(&dir, "--key key-47"), matching(&|line| line["key"] == "key-47"));
    assert_eq!(
        records(&dir, "--producer-id 1"),
        matching(&|line| line["batch"]["producer_id"] == 1)
    );
    assert_eq!(records(&dir, "--limit 70"), all[..70]);
    assert_eq!(records(&dir, "--tail 70"), all[all.len() - 70..]);
    assert_eq!(records(&dir, "--tail 9999 --limit 2"), all[..2]);

    assert_eq!(offsets(testdata("dump/odd-records-0"), "--key-base64 //4AgA=="), [5]);
    assert_eq!(
        offsets(testdata("broker-2.8/upgraded-0"), "--from-offset 155 --to-offset 156"),
        [155, 156]
    );
    dump(&dir, "--from-offset 9 --to-offset 1").exits(2).says("is after --to-offset");
}

#[test]
fn read_committed_gives_what_a_consumer_got() {
    assert_eq!(records(testdata("broker-4.4/payments-0"), "--read-committed").len(), 119);
    assert_eq!(records(testdata("broker-4.4/balances-changelog-0"), "--read-committed").len(), 6);
    let open = dump(testdata("killed-4.4/open-txn-0"), "--json --read-committed").exits(0);
    assert_eq!(open.says("transaction open from offset 18").lines().len(), 15);

    // The transaction at 44 is aborted in a later segment, and no .txnindex is needed to know it.
    let temp = tempdir().unwrap();
    let dir = copy_of("broker-4.4/payments-0", temp.path());
    for file in fs::read_dir(&dir).unwrap().map(|entry| entry.unwrap().path()) {
        if file.extension().is_some_and(|ending| ending == "txnindex") {
            fs::remove_file(file).unwrap();
        }
    }
    let whole = offsets(&dir, "--read-committed --to-offset 48");
    assert_eq!(offsets(dir.join(FIRST_LOG), "--read-committed"), whole);
    assert!(!whole.contains(&44) && !whole.contains(&10) && whole.contains(&0));
}

#[test]
fn batches_include_markers_empty_batches_and_the_inside_of_wrappers() {
    let markers = records(testdata("broker-4.4/payments-0"), "--batches");
    let aborts = markers.iter().filter(|batch| batch["decoded"]["type"] == "ABORT");
    assert_eq!(aborts.count(), 7);
    assert_eq!(records(testdata("broker-4.4/payments-0"), "--control").len(), 216);

    let compacted = records(testdata("broker-4.4/user-profiles-0"), "--batches");
    assert!(compacted.iter().any(|batch| batch["base_offset"] == 60 && batch["records"] == 0));
    let wrapper = &records(testdata("broker-2.8/v0-lz4-0"), "--batches --limit 1")[0];
    assert_eq!([&wrapper["base_offset"], &wrapper["last_offset"], &wrapper["records"]], [0, 9, 10]);
}

#[test]
fn a_wrong_index_neither_loses_nor_adds_a_record() {
    // The value at offset 1 is itself a log, with the offsets that are asked for.
    let decoy = [batch(2, &[b"decoy"], false), batch(3, &[b"decoy"], false)].concat();
    let batches = [
        batch(0, &[b"a"], false),
        batch(1, &[&decoy], false),
        batch(2, &[b"c"], false),
        batch(3, &[b"d"], false),
    ];
    let (log, temp) = (batches.concat(), tempdir().unwrap());
    let start = |place: usize| batches[..place].concat().len();
    for position in
        [start(2) - decoy.len() - 1, start(2) + 1, start(3), start(2), log.len(), 1 << 30]
    {
        let dir = partition(temp.path(), &log, &[(2, position)]);
        assert_eq!(dump(&dir, "--raw --from-offset 2").exits(0).stdout, "c\nd\n", "{position}");
    }
}

#[test]
fn threads_seeks_and_swelling_batches_leave_the_lines_as_they_are() {
    let (mut log, mut index, large) = (Vec::new(), Vec::new(), vec![b'z'; 700 << 10]);
    for base_offset in (0..6000).step_by(3) {
        index.push((base_offset + 2, log.len()));
        let (value, compressed) = match base_offset {
            900 => (&large[..], true),
            1500 => (&large[..200 << 10], false),
            _ => (&large[..100], false),
        };
        log.extend(batch(base_offset as i64, &[value; 3], compressed));
    }
    let temp = tempdir().unwrap();
    let dir = partition(temp.path(), &log, &index[1..]);
    let single = dump(&dir, "--json --threads 1").exits(0);
    assert_eq!(offsets_of(&single.lines()), (0..6000).collect::<Vec<_>>());
    assert!(dump(&dir, "--json --threads 5").stdout == single.stdout);
    assert_eq!(offsets(&dir, "--tail 3000"), (3000..6000).collect::<Vec<_>>());
    assert_eq!(offsets(&dir, "--offset 4321"), [4321]);

    let capped = dump(&dir, "--json --max-decompressed 1MiB").exits(1);
    assert_eq!(capped.says("--max-decompressed").lines().len(), 5997);
}

#[test]
fn damage_is_named_and_passed_over() {
    let temp = tempdir().unwrap();
    let log: Vec<u8> = (0..5).flat_map(|offset| batch(offset, &[b"value"], false)).collect();
    let dir = partition(temp.path(), &[&log[..], &[0; 4096]].concat(), &[]);
    assert_eq!(offsets(&dir, ""), [0, 1, 2, 3, 4]);

    let size = log.len() / 5;
    edit(&dir.join(FIRST_LOG), |bytes| bytes[3 * size - 2] ^= 1);
    let run = dump(&dir, "--json").exits(1);
    run.says(&format!("{FIRST_LOG}, position {}: The batch at offset 2 is corrupt", 2 * size));
    assert_eq!(offsets_of(&run.lines()), [0, 1, 3, 4]);
    assert_eq!(offsets(&dir, "--from-offset 3"), [3, 4]);
    assert_eq!(offsets(&dir, "--limit 2"), [0, 1]);
}

#[test]
fn takes_a_log_directory_a_leftover_a_pipe_and_the_small_files() {
    let all = records(testdata("killed-4.4"), "--topic recreated");
    assert!(all.len() == 7 && all.iter().all(|line| line["partition"] == "recreated-0"));
    let deleted = testdata("killed-4.4/__cluster_metadata-0/00000000000000000114.log.deleted");
    assert_eq!(offsets(deleted, ""), (114..144).collect::<Vec<_>>());

    let piped = support::run(&["dump", "-", "--raw"], &batch(7, &[b"piped"], true));
    assert_eq!(piped.exits(0).stdout, "piped\n");

    let first = |file: &str| records(testdata("broker-4.4").join(file), "").remove(0);
    assert_eq!(first("payments-0/00000000000000000049.index")["position"], 754);
    assert_eq!(first("payments-0/00000000000000000049.txnindex")["first_offset"], 75);
    assert_eq!(first("payments-0/00000000000000000049.snapshot")["producer_epoch"], 6);
    assert_eq!(first("recreated-0/partition.metadata")["topic_id"], "pkRUu6OCR8q3P1eErmNYaQ");
    assert_eq!(first("log-start-offset-checkpoint")["offset"], 125);
    assert_eq!(first("meta.properties")["node_id"], 1);

    dump(testdata("dump/records"), "").exits(2).says("holds no Kafka files");
    dump(testdata("dump/records/upgraded-0.jsonl"), "").exits(2).says("holds no Kafka files");
    dump(testdata("broker-4.4"), "--topic nonesuch").exits(2).says("--topic");
}

#[test]
fn internal_topics_are_decoded_by_name_or_by_flag() {
    let commits = records(testdata("broker-4.4"), "--topic __consumer_offsets --key billing");
    let committed = |line: &Value| {
        (line["decoded"]["key"]["partition"].clone(), line["decoded"]["data"]["offset"].clone())
    };
    assert!(commits.iter().any(|line| committed(line) == (json!(1), json!(120))));

    let temp = tempdir().unwrap();
    let copy = temp.path().join("evidence.bin");
    fs::copy(testdata("dump/every-record-type/__share_group_state-0").join(FIRST_LOG), &copy)
        .unwrap();
    assert_eq!(records(&copy, "")[0].get("decoded"), None);
    let decoded = records(&copy, "--share-group-state-decoder");
    assert_eq!(decoded[0]["decoded"]["type"], "SHARE_SNAPSHOT");
    let newer = decoded.last().unwrap();
    assert_eq!(newer["decoded"]["undecoded"], "unknown version 77 of ShareSnapshot");
    assert_eq!(newer["value"], "\0M\u{1}");
}

#[test]
fn secrets_are_withheld_in_every_form_wherever_the_file_lies() {
    let password = b"\x01\x04\x00\x04\x021\x11ssl.key.password\x08hunter2\x00";
    let newer_type = b"\x01\x63\x00hunter2";
    let temp = tempdir().unwrap();
    let renamed = [batch(0, &[password], false), batch(1, &[newer_type], false)].concat();
    let joined = [batch(0, &[b"data"], false), batch(1, &[password], false)].concat();
    for log in [renamed, joined] {
        let file = partition(temp.path(), &log, &[]).join(FIRST_LOG);
        let forms = [
            "",
            "--json",
            "--raw",
            "--print-data-log",
            "--print-data-log --cluster-metadata-decoder",
        ];
        for form in forms {
            let hidden = dump(&file, form);
            let all = hidden.stdout + &hidden.stderr;
            assert!(!all.contains("hunter2") && !all.contains("68756e74657232"), "{form}: {all}");
            dump(&file, &format!("{form} --show-secrets")).exits(0).says("hunter2");
        }
        dump(&file, "--raw").exits(2).says("--show-secrets");
        dump(&file, "--json --offsets-decoder").says(r#""value":null,"value_withheld":true"#);
    }
    let every_type = records(testdata("dump/every-record-type/__cluster_metadata-0"), "");
    let of_type = |name: &str| {
        &every_type.iter().find(|line| line["decoded"]["type"] == name).unwrap()["decoded"]["data"]
    };
    assert_eq!(of_type("USER_SCRAM_CREDENTIAL_RECORD")["storedKey"], "[hidden]");
    assert_eq!(of_type("DELEGATION_TOKEN_RECORD")["tokenId"], "[hidden]");
}

#[test]
fn prints_the_lines_of_kafka_dump_log() {
    let saved = testdata("dump/kafka-dump-log");
    let mut compared = 0;
    for dir in fs::read_dir(&saved).unwrap().map(|entry| entry.unwrap().file_name()) {
        let (broker, decoder) = match dir.to_str().unwrap() {
            "__consumer_offsets-1" => ("broker-4.4", "--offsets-decoder"),
            "__cluster_metadata-0" => ("broker-4.4", "--cluster-metadata-decoder"),
            name if name.starts_with('v') => ("broker-2.8", ""),
            _ => ("broker-4.4", ""),
        };
        for expected in fs::read_dir(saved.join(&dir)).unwrap().map(|entry| entry.unwrap().path()) {
            let file = testdata(broker).join(&dir).join(expected.file_stem().unwrap());
            let run = tool(&file, &format!("--print-data-log {decoder}")).exits(0);
            assert_eq!(body(&run), fs::read_to_string(&expected).unwrap(), "{}", file.display());
            compared += 1;
        }
    }
    assert_eq!(compared, 11);
}

#[test]
fn decodes_every_record_type_and_version_as_kafka_does() {
    for (topic, decoder) in [
        ("__cluster_metadata", "cluster-metadata"),
        ("__consumer_offsets", "offsets"),
        ("__transaction_state", "transaction-log"),
        ("__share_group_state", "share-group-state"),
        ("__remote_log_metadata", "remote-log-metadata"),
    ] {
        let file = testdata(&format!("dump/every-record-type/{topic}-0/{FIRST_LOG}"));
        let run =
            tool(&file, &format!("--{decoder}-decoder --skip-record-metadata --show-secrets"))
                .exits(0);
        let expected = fs::read_to_string(testdata(&format!("dump/every-record-type/{topic}.txt")));
        assert_eq!(body(&run), expected.unwrap());
    }
}

#[test]
fn the_tools_flags_handle_damage_and_create_nothing() {
    let temp = tempdir().unwrap();
    let log = [batch(0, &[b"a"], false), batch(5, &[b"b"], false)].concat();
    let size = log.len() / 2;
    let dir = partition(temp.path(), &log, &[(4, size)]);
    let (log_file, index) = (dir.join(FIRST_LOG), dir.join(FIRST_LOG).with_extension("index"));

    tool(&log_file, "--deep-iteration").exits(0).says("0 is followed by 5");
    assert_eq!(
        body(&tool(&log_file, &format!("--max-bytes {}", size + 20)).exits(0)).lines().count(),
        2
    );
    let verified = tool(&index, "--verify-index-only").exits(0);
    assert_eq!(body(verified.says("Index offset: 4, log offset: 5")), "");
    tool(&index, "--index-sanity-check").exits(0).says("passed sanity check.");
    edit(&index, |bytes| bytes.push(1));
    tool(&index, "--index-sanity-check").exits(1).says("Corrupt index found");
    tool(&log_file, "--tail 1").exits(2).says("cannot be filtered");

    fs::remove_file(&index).unwrap();
    let time_index = index.with_extension("timeindex");
    fs::write(&time_index, [&7i64.to_be_bytes()[..], &5i32.to_be_bytes()].concat()).unwrap();
    tool(&time_index, "")
        .exits(0)
        .says("timestamp: 7 offset: 5")
        .says("Index timestamp: 7, log timestamp: 0");
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 2);

    edit(&log_file, |bytes| bytes[size - 2] ^= 1);
    edit(&log_file, |bytes| bytes.truncate(size + 30));
    tool(&log_file, "")
        .exits(1)
        .says("isvalid: false")
        .says(&format!("Found 30 invalid bytes at the end of {FIRST_LOG}"));
}

#[test]
fn an_archive_gives_the_lines_of_its_directory() {
    let (dir, mut archive) = (testdata("broker-4.4/payments-0"), tar::Builder::new(Vec::new()));
    archive.append_dir_all("data/payments-0", &dir).unwrap();
    let archive = archive.into_inner().unwrap();
    let piped = support::run(&["dump", "-", "--json", "--read-committed"], &archive).exits(0);
    assert_eq!(piped.lines(), records(&dir, "--read-committed"));
}

#[test]
fn takes_the_tools_flags_in_every_spelling_that_it_accepts() {
    let log = testdata("broker-4.4/payments-0/00000000000000000049.log");
    let (log, listed) = (log.to_str().unwrap(), format!("{},", log.display()));
    let expected = klogscan!("--files", log, "--print-data-log").exits(0).stdout;
    for args in [
        &["--files", &listed, "--print-data-log"][..],
        &["--files", log, "--print-data-log", "--print-data-log"],
        &["-files", log, "-print-data-log"],
        &["--print", "--file", log],
        &["dump", &format!("-files={log}"), "--value-decoder-class"],
    ] {
        assert_eq!(support::run(args, &[]).exits(0).stdout, expected, "{args:?}");
    }
    let two = klogscan!("--files", log, "--transaction-log-decoder", "--offsets-decoder");
    assert_eq!(two.exits(0).stdout, klogscan!("--files", log, "--offsets-decoder").stdout);
    let class = "org.apache.kafka.tools.api.DefaultDecoder";
    klogscan!("--files", log, "--value-decoder-class", class).exits(0).says("payload: [B@");
}

/// A partition whose lines overflow any pipe, and whose last batch is damaged.
#[cfg(unix)]
fn long_and_damaged(parent: &Path) -> PathBuf {
    let mut log: Vec<u8> = (0..3000).flat_map(|at| batch(at, &[&[b'x'; 1000]], false)).collect();
    let end = log.len();
    log[end - 5] ^= 1;
    partition(parent, &log, &[])
}

#[test]
#[cfg(unix)]
fn a_closed_pipe_does_not_change_the_exit_status() {
    let out = tempdir().unwrap();
    let (damaged, healthy) = (long_and_damaged(out.path()), testdata("broker-4.4/payments-0"));
    for (path, status) in [(damaged, 1), (healthy, 0)] {
        for flag in ["--json", "--print-data-log"] {
            let (_, closed) = std::io::pipe().unwrap();
            let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_klogscan"));
            command.args(["dump", flag]).arg(&path).stdout(closed.try_clone().unwrap());
            assert_eq!(command.stderr(closed).status().unwrap().code(), Some(status), "{flag}");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_non_blocking_pipe_gets_every_line() {
    let out = tempdir().unwrap();
    let (mut reader, writer) = std::io::pipe().unwrap();
    rustix::fs::fcntl_setfl(&writer, rustix::fs::OFlags::NONBLOCK).unwrap();
    let mut child = std::process::Command::new(env!("CARGO_BIN_EXE_klogscan"))
        .args(["dump", "--raw", "--to-offset", "2900"])
        .arg(long_and_damaged(out.path()))
        .stdout(writer)
        .spawn()
        .unwrap();
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert_eq!(std::io::copy(&mut reader, &mut std::io::sink()).unwrap(), 2901 * 1001);
    assert!(child.wait().unwrap().success());
}
