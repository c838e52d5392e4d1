//! `klogscan dump --grep`, `--header` and `--count`. A search must give what a full dump gives when it
//! is filtered here.

use std::fs;

use klogscan::fixture::{Partition, Record};
use regex::Regex;
use tempfile::tempdir;

use crate::dump::{FIRST_LOG, batch, dump, offsets, offsets_of, partition, records};
use crate::sandbox::Sandbox;
use crate::support::{copy_of, edit, run, testdata};

const HOUR: i64 = 3_600_000;

#[test]
fn a_pattern_is_tried_on_each_key_value_and_header_in_every_codec() {
    for codec in ["uncompressed", "gzip", "snappy", "lz4", "zstd"] {
        let out = tempdir().unwrap();
        let dir = Partition::new("t", 0)
            .config("compression.type", codec)
            .batch([Record::new(1).key("order-1").value("paid"), Record::new(1).key("order-10")])
            .batch([Record::new(1).value("re: ORDER-1 (a.b) Zoë").header("trace", "x=1")])
            .batch([Record::new(1).value(b"\xff\xfe").header("order-1", "").header("trace", "y")])
            .write(out.path())
            .unwrap();
        for (flags, expected) in [
            ("--grep order-1", &[0, 1, 3][..]),
            ("--grep ^order-1$", &[0, 3]),
            (r"-i --grep order-1\b", &[0, 2, 3]),
            ("-iF --grep ZOË", &[2]),
            ("-F --grep (a.b) --grep paid", &[0, 2]),
            ("--grep 1.*paid", &[]),
            (r"--grep (?-u)\xff", &[3]),
            ("--grep ^y$", &[3]),
            ("--header trace", &[2, 3]),
            ("--header trace=x=1", &[2]),
            ("--header trace --header order-1=", &[3]),
            ("--key order-1 --key order", &[0]),
            ("--grep order --tail 1", &[3]),
        ] {
            assert_eq!(offsets(&dir, flags), expected, "{flags} in {codec}");
        }
        assert_eq!(dump(&dir, "--grep order --count").exits(0).stdout, "3\n");
    }
}

#[test]
fn a_search_of_a_broker_gives_what_a_filtered_dump_gives() {
    for (broker, filter, pattern) in
        [("broker-4.4", "--read-committed", "[1-3]7"), ("broker-2.8", "", "1")]
    {
        let (broker, filter) = (testdata(broker), format!("{filter} --topic [a-z]*"));
        let mut expected = records(&broker, &filter);
        let all = expected.len();
        assert_eq!(dump(&broker, &format!("{filter} --count")).stdout, format!("{all}\n"));
        let regex = Regex::new(&format!("{pattern}$")).unwrap();
        expected.retain(|line| {
            let headers = line["headers"].as_array().unwrap().iter().map(|it| &it["value"]);
            let mut parts = headers.chain([&line["key"], &line["value"]]);
            parts.any(|part| part.as_str().is_some_and(|text| regex.is_match(text)))
        });
        assert!((1..all).contains(&expected.len()));
        for threads in [1, 3] {
            let flags = format!("{filter} --grep {regex} --threads {threads}");
            assert!(records(&broker, &flags) == expected, "{flags}");
        }
    }
}

#[test]
fn batches_inside_a_value_do_not_mislead_the_threads() {
    let out = tempdir().unwrap();
    let inner: Vec<u8> = (0..900).flat_map(|at| batch(at + 10, &[&[b'i'; 1000]], false)).collect();
    let value = |at| if at % 10 == 8 { &b"needle"[..] } else { &inner[..] };
    let log: Vec<u8> = (0..22).flat_map(|at| batch(at, &[value(at)], false)).collect();
    assert!(log.len() > 17 << 20);
    let dir = partition(out.path(), &log, &[]);
    assert_eq!(offsets(&dir, "--grep needle --threads 3"), [8, 18]);
    assert_eq!(dump(&dir, "--count --threads 3").exits(0).stdout, "22\n");
}

#[test]
fn no_match_needs_a_complete_read() {
    let out = tempdir().unwrap();
    let dir = copy_of("broker-4.4/payments-0", out.path());
    let is_incomplete = |status| {
        let run = dump(&dir, "--grep no-such-text").exits(status);
        assert!(!run.says("The search is incomplete").stderr.contains("No record matches"));
    };
    dump(&dir, "--grep no-such-text").exits(0).says("No record matches");
    let swap = dir.join(format!("{FIRST_LOG}.swap"));
    fs::copy(dir.join(FIRST_LOG), &swap).unwrap();
    is_incomplete(0);
    fs::remove_file(swap).unwrap();
    let all = offsets(&dir, "--grep amount");
    edit(&dir.join(FIRST_LOG), |bytes| bytes[70] ^= 1);
    is_incomplete(1);
    let rest = offsets_of(&dump(&dir, "--json --grep amount").exits(1).lines());
    assert!(rest.len() < all.len() && all.ends_with(&rest) && !rest.is_empty());
}

#[test]
fn the_time_index_skips_data_only_where_the_log_confirms_it() {
    let out = tempdir().unwrap();
    let hourly = (1..=50).map(|hour| Record::new(hour * HOUR).value([b'x'; 5000]));
    let dir = hourly.fold(Partition::new("t", 0), |it, record| it.batch([record]));
    let dir = dir.write(out.path()).unwrap();
    let recent = format!("--since 2h --until 1h --now {}", 50 * HOUR);
    assert_eq!(offsets(&dir, &recent), [47, 48]);

    // An index of another log would skip everything.
    let index = dir.join(FIRST_LOG).with_extension("timeindex");
    let right = fs::read(&index).unwrap();
    fs::write(&index, [&HOUR.to_be_bytes()[..], &49i32.to_be_bytes()].concat()).unwrap();
    assert_eq!(offsets(&dir, &recent), [47, 48]);

    // Damage in the skipped part shows that it is not read.
    fs::write(&index, right).unwrap();
    edit(&dir.join(FIRST_LOG), |bytes| bytes[100] ^= 1);
    assert_eq!(offsets(&dir, &format!("{recent} --grep x")), [47, 48]);
}

#[test]
fn internal_topics_are_searched_decoded_and_secrets_are_not_searched() {
    let count =
        |path: &str, flags| dump(testdata(path), &format!("--count {flags}")).exits(0).stdout;
    assert_ne!(count("broker-4.4", "--topic __consumer_offsets --grep OFFSET_COMMIT"), "0\n");
    assert_ne!(count("broker-4.4/__cluster_metadata-0", r#"--grep "name":"retention"#), "0\n");
    // Every raw value of the metadata log starts with this byte.
    assert_eq!(count("broker-4.4/__cluster_metadata-0", r"--grep ^\x01"), "0\n");
    assert_ne!(count("broker-4.4/__cluster_metadata-0", r"--grep ^\x01 --show-secrets"), "0\n");
}

#[test]
fn a_bad_pattern_is_refused_with_advice() {
    dump(testdata("broker-4.4/payments-0"), "--grep a(b")
        .exits(2)
        .says("unclosed group")
        .says("-F");
}

#[test]
fn no_match_names_what_was_not_searched() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "write data --log-dir --duration 10m --every 1m --value-bytes 9 --set segment.ms=150000",
    );
    let search = || sandbox.run("dump data --grep absent").stderr;
    assert!(search().contains("No record matches"));
    let second = sandbox.path("data/scenario-0/00000000000000000003.log");
    fs::rename(&second, second.with_extension("log.deleted")).unwrap();
    assert!(search().contains("1 file ending in .log.deleted"));
    fs::remove_file(second.with_extension("log.deleted")).unwrap();
    assert!(search().contains("incomplete") && !search().contains("No record matches"));
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all("data", sandbox.path("data")).unwrap();
    let piped = run(&["dump", "-", "--grep", "absent"], &archive.into_inner().unwrap()).stderr;
    assert!(
        piped.contains("its .log file is not") && !piped.contains("No record matches"),
        "{piped}"
    );
}
