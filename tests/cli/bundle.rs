//! A bundle answers as the disk does, gives nothing else away, and stays readable.

use std::fs;
use std::path::{Path, PathBuf};

use klogscan::fixture::{LogDir, Partition, Record};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::support::{self, findings, run, testdata};

const CAPTURED: &str = "1798175802976";
const KEY: &str = "00112233445566778899aabbccddeeff";

/// Bundles `path` with some flags, in a folder of its own.
fn bundle(path: &Path, flags: &[&str]) -> (TempDir, PathBuf) {
    let temporary = tempdir().unwrap();
    let file = temporary.path().join("case.klogscan");
    let args = [&["bundle", path.to_str().unwrap(), "-o", file.to_str().unwrap()], flags].concat();
    run(&args, &[]).exits(0);
    (temporary, file)
}

fn text_of(bundle: &Path) -> String {
    String::from_utf8(zstd::decode_all(&fs::read(bundle).unwrap()[..]).unwrap()).unwrap()
}

fn packed(document: &Value) -> Vec<u8> {
    zstd::encode_all(document.to_string().as_bytes(), 1).unwrap()
}

fn report(command: &str, path: &Path, flags: &[&str]) -> Value {
    run(&[&[command, path.to_str().unwrap(), "--json"], flags].concat(), &[]).exits(0).json()
}

fn format_1() -> Value {
    serde_json::from_str(&text_of(&testdata("bundles/format-1.klogscan"))).unwrap()
}

#[test]
fn it_answers_as_the_disk_does_at_any_time_and_setting() {
    let dir = testdata("broker-4.4");
    let (_temporary, file) = bundle(&dir, &[]);
    let questions = [
        ["--now", CAPTURED, "--set", "retention.ms=1h"],
        ["--now", "2027-01-03T00:00:00Z", "--set", "log.retention.bytes=1000"],
        ["--now", "newest", "--set", "cleanup.policy=delete"],
        ["--now", CAPTURED, "--topic", "eu-*"],
    ];
    let answers = [
        ("scan", "partitions"),
        ("scan", "findings"),
        ("config", "topics"),
        ("groups", "groups"),
        ("plan", "topics"),
    ];
    for flags in questions {
        for (command, field) in answers {
            let [bundled, direct] = [&file, &dir].map(|path| report(command, path, &flags));
            assert_eq!(bundled[field], direct[field], "{command} {flags:?}");
        }
    }
}

#[test]
fn it_is_judged_at_the_time_of_capture() {
    let (_temporary, file) = bundle(&testdata("broker-4.4/trimmed-0"), &["--now", CAPTURED]);
    assert_eq!(report("scan", &file, &[])["now_ms"].to_string(), CAPTURED);
    let piped = run(&["-", "--json"], &fs::read(file).unwrap()).json();
    assert_eq!(piped["partitions"][0]["log_start_offset"], 125);
}

#[test]
fn it_carries_settings_but_no_secret_and_no_record() {
    let temporary = tempdir().unwrap();
    let (dir, config) = (temporary.path().join("data"), temporary.path().join("server.properties"));
    let record = Record::new(1_798_175_000_000).key("hunter-key").value("hunter-value");
    let orders = Partition::new("orders", 0).batch([record.header("hunter-name", "hunter-header")]);
    LogDir::new().partition(orders).write(&dir).unwrap();
    fs::write(&config, "log.retention.hours=3\nssl.keystore.password=hunter2\n").unwrap();

    let (_kept, file) = bundle(&dir, &["--config", config.to_str().unwrap(), "--depth", "records"]);
    assert!(!text_of(&file).contains("hunter"));
    let retention = |flags| {
        report("scan", &file, flags)["partitions"][0]["config"]["retention.ms"]["value"].take()
    };
    assert_eq!(retention(&[]), "10800000");
    assert_eq!(retention(&["--set", "retention.ms=5"]), "5");
}

#[test]
fn pseudonyms_hide_every_name_and_change_no_verdict() {
    let temporary = tempdir().unwrap();
    let [key, names, config] = ["key", "names.tsv", "acme.txt"].map(|at| temporary.path().join(at));
    fs::write(&key, format!("{KEY}\n")).unwrap();
    fs::write(&config, "kafka-topics.sh --create --topic open-txn --config retention.ms=5\n")
        .unwrap();
    let dir = support::copy_of("killed-4.4", temporary.path());
    fs::create_dir(dir.join("acme-backup")).unwrap();
    fs::write(dir.join("open-txn-0/acme.log"), "not a segment").unwrap();
    let [key, names_path, config] = [&key, &names, &config].map(|path| path.to_str().unwrap());

    let common = ["--config", config, "--now", CAPTURED];
    let flags = [&common[..], &["--pseudonyms", "--key-file", key, "--names", names_path]].concat();
    let (_kept, file) = bundle(&dir, &flags);
    let text = text_of(&file);
    let secrets = "open-txn user-profiles recreated payments eu-west billing analytics \
                   fallen-behind acme killed-4.4 a2xvZ3NjYW4tY2x1c3Rlcg";
    for secret in secrets.split(' ').chain([KEY]) {
        assert!(!text.contains(secret), "{secret} is in {text}");
    }

    let (hidden, plain) = (report("scan", &file, &[]), report("scan", &dir, &common));
    let names = fs::read_to_string(names).unwrap();
    let pairs: Vec<_> = names.lines().map(|line| line.split_once('\t').unwrap()).collect();
    for partition in hidden["partitions"].as_array().unwrap() {
        let name = partition["name"].as_str().unwrap().to_owned();
        let name = pairs.iter().fold(name, |name, (pseudonym, real)| name.replace(pseudonym, real));
        let mut all = plain["partitions"].as_array().unwrap().iter();
        let original = all.find(|original| original["name"] == name).expect(&name);
        assert_eq!(partition["segments"], original["segments"], "{name}");
    }
    assert_eq!(hidden["partitions"][0]["name"], "__cluster_metadata-0");
    assert_eq!(
        hidden["findings"].as_array().unwrap().len(),
        plain["findings"].as_array().unwrap().len()
    );
}

#[test]
fn pseudonyms_agree_only_under_one_key() {
    let temporary = tempdir().unwrap();
    let key = temporary.path().join("key");
    let topic = |flags: &[&str]| {
        let (_kept, file) = bundle(&testdata("broker-4.4/trimmed-0"), flags);
        report("scan", &file, &[])["partitions"][0]["topic"].take()
    };
    let keyed = ["--pseudonyms", "--key-file", key.to_str().unwrap()];
    fs::write(&key, KEY).unwrap();
    assert_eq!(topic(&keyed), topic(&keyed));
    assert_ne!(topic(&["--pseudonyms"]), topic(&["--pseudonyms"]));

    fs::write(&key, "secret").unwrap();
    let args = [&["bundle", ".", "-o", "-"], &keyed[..]].concat();
    run(&args, &[]).exits(2).says("shorter than 16 characters");
}

#[test]
fn a_bundle_of_some_topics_names_no_others() {
    let (_temporary, file) = bundle(&testdata("broker-4.4"), &["--topic", "trimmed"]);
    let text = text_of(&file);
    assert!(text.contains("fallen-behind"));
    assert!(!text.contains("payments") && !text.contains("billing"), "{text}");
}

#[test]
fn a_segment_takes_at_most_200_bytes() {
    let temporary = tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    let mut partition = Partition::new("uneven", 0).config("segment.ms", "1h");
    let mut time_ms = 1_790_000_000_000;
    for _ in 0..1500 {
        time_ms += random.i64(1..1_800_000);
        let record =
            |_| Record::new(time_ms - random.i64(0..9000)).value(vec![7; random.usize(..900)]);
        partition = partition.batch((0..4).map(record).collect::<Vec<_>>());
    }
    let (_kept, file) = bundle(&partition.write(temporary.path()).unwrap(), &[]);
    let segments =
        report("scan", &file, &[])["partitions"][0]["segments"].as_array().unwrap().len();
    assert!(segments > 250);
    assert!(fs::metadata(file).unwrap().len() <= 200 * segments as u64);
}

#[test]
fn it_overwrites_nothing_and_has_no_records_to_dump() {
    let (_temporary, file) = bundle(&testdata("broker-4.4/trimmed-0"), &[]);
    klogscan!("bundle", testdata("broker-4.4"), "-o", file).exits(2).says("already exists");
    klogscan!("dump", file).exits(2).says("have no records");
}

/// The values are those that the recorded broker and its tools reported.
#[test]
fn format_1_opens() {
    let file = testdata("bundles/format-1.klogscan");
    let scan = report("scan", &file, &[]);
    assert_eq!(scan["now_ms"].to_string(), CAPTURED);
    let partitions = scan["partitions"].as_array().unwrap();
    let named = |name: &str| partitions.iter().find(|partition| partition["name"] == name).unwrap();
    let bases =
        |name| named(name)["segments"].as_array().unwrap().iter().map(|s| &s["base_offset"]);
    assert!(bases("payments-0").eq(&[0, 49, 104, 152, 196]));
    assert_eq!(named("trimmed-0")["log_start_offset"], 125);
    assert_eq!(named("slow-audit-0")["segments"][0]["max_timestamp"], 1_798_175_773_472_u64);
    let config = &named("inherits-defaults-0")["config"];
    assert_eq!(config["retention.ms"]["value"], "432000000");
    assert_eq!(config["segment.bytes"]["value"], "134217728");
    assert_eq!(config["file.delete.delay.ms"]["value"], "1000");
    assert_eq!(findings(&scan, "future-timestamp")[0]["offset"], 24);
    assert_eq!(findings(&scan, "crc-mismatch").len(), 1);

    let groups = report("groups", &file, &["--group", "fallen-behind"]);
    assert_eq!(groups["groups"][0]["lost_records"], 125 - 30);
}

/// A field that was renamed or retyped would be read as missing, and so be lost on the way through.
#[test]
fn every_field_of_format_1_is_still_understood() {
    fn assert_within(old: &Value, new: &Value, place: &str) {
        match (old, new) {
            (Value::Object(old), _) => {
                old.iter().for_each(|(key, old)| {
                    assert_within(old, &new[key], &format!("{place}.{key}"))
                });
            }
            (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
                old.iter().zip(new).for_each(|(old, new)| assert_within(old, new, place));
            }
            _ => assert_eq!(old, new, "at {place}"),
        }
    }
    let (_temporary, file) = bundle(&testdata("bundles/format-1.klogscan"), &[]);
    let [mut old, mut new] = [format_1(), serde_json::from_str(&text_of(&file)).unwrap()];
    for capture in [&mut old["captures"][0], &mut new["captures"][0]] {
        (capture["origin"], capture["bytes_read"]) = (Value::Null, Value::Null);
    }
    assert_within(&old["captures"], &new["captures"], "captures");
}

#[test]
fn a_later_release_may_add_fields_but_a_newer_format_is_refused() {
    let mut document = format_1();
    document["captures"][0]["brokers"][0]["novelty"] = json!([1]);
    run(&["-"], &packed(&document)).exits(0);
    (document["format"], document["made_by"]) = (json!(2), json!("7.0.0"));
    run(&["-"], &packed(&document)).exits(2).says("format 2").says("klogscan 7.0.0");
    document["captures"] = json!("unrecognisable");
    run(&["-"], &packed(&document)).exits(2).says("format 2");
}

#[test]
fn a_long_and_regular_bundle_is_no_bomb() {
    let mut document = format_1();
    document["repeats"] = json!("REPEATS");
    let repeats =
        format!("[{}0]", r#"{"base_offset":0,"mtime_ms":1798175802976},"#.repeat(300_000));
    let text = document.to_string().replace("\"REPEATS\"", &repeats);
    run(&["-"], &zstd::encode_all(text.as_bytes(), 1).unwrap()).exits(0);
}

#[test]
fn a_cut_bundle_or_a_bomb_is_an_error() {
    let whole = fs::read(testdata("bundles/format-1.klogscan")).unwrap();
    run(&["-"], &whole[..whole.len() - 3]).exits(2).says("is damaged");
    run(&["-"], &whole[..whole.len() / 2]).exits(2).says("Copy it again");

    let blanks = zstd::encode_all(&vec![b' '; 8 << 20][..], 1).unwrap();
    let start = zstd::encode_all(&br#"{"format":1,"kind":"klogscan-bundle","#[..], 1).unwrap();
    run(&["-"], &[start, blanks.repeat(1000)].concat()).exits(2).says("far more than any bundle");
}

#[test]
fn no_number_in_a_bundle_overflows_a_report() {
    fn distort(value: &mut Value, random: &mut fastrand::Rng) {
        let Some(fields) = value.as_object_mut() else {
            return value
                .as_array_mut()
                .into_iter()
                .flatten()
                .for_each(|item| distort(item, random));
        };
        for (key, field) in fields {
            let signed =
                key.ends_with("_ms") || key.contains("offset") || key.contains("timestamp");
            let signed = signed && !key.starts_with("batches");
            let unsigned =
                key.ends_with("bytes") || ["batches", "records", "entries"].contains(&&**key);
            match random.u8(..12) {
                _ if !field.is_number() => distort(field, random),
                0 if signed => *field = json!(i64::MIN),
                1 if signed => *field = json!(i64::MAX),
                2 if unsigned => *field = json!(u64::MAX),
                3 if signed || unsigned => *field = json!(0),
                _ => {}
            }
        }
    }
    let temporary = tempdir().unwrap();
    let [page, earlier] = ["page.html", "earlier"].map(|name| temporary.path().join(name));
    let [page, earlier] = [&page, &earlier].map(|path| path.to_str().unwrap());
    let seeds = std::env::var("KLOGSCAN_SEEDS").map_or(4, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let [mut one, mut other] = [format_1(), format_1()];
        other["captures"][0]["captured_ms"] = json!(1);
        other["captures"][0]["brokers"][0]["node_id"] = json!(1 + seed % 2);
        let mut random = fastrand::Rng::with_seed(seed);
        [&mut one, &mut other].into_iter().for_each(|document| distort(document, &mut random));
        fs::write(earlier, packed(&other)).unwrap();
        let commands: [&[&str]; 4] = [
            &["-", earlier, "--all", "--html", page],
            &["-", "--prometheus", "--set", "retention.ms=1h"],
            &["groups", "-"],
            &["plan", "-", "--html", page],
        ];
        for args in commands {
            let outcome = run(args, &packed(&one));
            assert_eq!(outcome.status, 0, "seed {seed}, {args:?}: {}", outcome.stderr);
        }
    }
}
