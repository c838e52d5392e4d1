//! `klogscan config`: precedence and findings, against what real brokers report.

use std::fs;

use serde_json::Value;

use crate::support::{self, Run, findings, run, testdata};

fn piped(text: &str, flags: &[&str]) -> Run {
    run(&[&["config", "--config", "-"], flags].concat(), text.as_bytes())
}

fn topic<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut topics = report["topics"].as_array().unwrap().iter();
    &topics.find(|topic| topic["name"] == name).unwrap_or_else(|| panic!("no {name}"))["config"]
}

fn with_files(release: &str, files: &[&str], flags: &[&str]) -> Value {
    let file = |name| format!("--config={}/{name}", testdata("pastes").join(release).display());
    let args = ["config", "--json"].iter().chain(flags).map(|arg| arg.to_string());
    run(&args.chain(files.iter().map(file)).collect::<Vec<_>>(), &[]).exits(0).json()
}

/// Asserts every value that the broker gave in `kafka-configs --describe --all`.
#[track_caller]
fn assert_as_described(release: &str, report: &Value) {
    let described = testdata("pastes").join(release).join("configs-topics-all.txt");
    let mut config = &Value::Null;
    for line in fs::read_to_string(described).unwrap().lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["All", .., name, "are:"] => config = topic(report, name),
            [pair, ..] => {
                let (key, value) = pair.split_once('=').unwrap();
                assert_eq!(config[key]["value"], value, "{key}");
            }
            [] => {}
        }
    }
}

#[test]
fn every_route_to_the_settings_gives_what_the_broker_reports() {
    let dynamic = ["configs-topics.txt", "configs-broker.txt", "configs-broker-default.txt"];
    for release in ["4.4", "2.8"] {
        for files in [
            vec!["configs-topics-all.txt"],
            vec!["configs-broker-all.txt", "configs-topics.txt"],
            [&dynamic[..], &["server.properties"]].concat(),
            [&dynamic[..], &["server.log"]].concat(),
            vec!["topics-describe.txt", "server.log"],
        ] {
            assert_as_described(
                release,
                &with_files(release, &files, &["--kafka-version", release]),
            );
        }
        for file in ["configs-topics-all.txt", "server.log"] {
            assert_eq!(with_files(release, &[file], &[])["kafka_version"], release);
        }
    }
}

#[test]
fn the_disk_and_the_start_up_dump_give_what_the_broker_reports() {
    let disk = testdata("broker-4.4");
    assert_as_described("4.4", &with_files("4.4", &["server.log"], &[disk.to_str().unwrap()]));
}

#[test]
fn defaults_synonyms_and_ranges_are_those_of_each_release() {
    for release in ["2.8.2", "3.9.1", "4.4.0"] {
        let table =
            fs::read_to_string(testdata(&format!("pastes/defaults/{release}.tsv"))).unwrap();
        let rows: Vec<Vec<&str>> =
            table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
        let flags = ["--json", "--kafka-version", release];
        let report = klogscan!("config", "--json", "--kafka-version", release).json();
        assert_eq!(report["topics"][0]["name"], Value::Null);
        let (mut least, mut too_low, mut ranged) = (String::new(), String::new(), 0);
        for row in rows.iter().filter(|row| row[2] != "null") {
            assert_eq!(
                report["topics"][0]["config"][row[0]]["value"], row[2],
                "{release} {}",
                row[0]
            );
            let min = row[3].strip_prefix('[').and_then(|range| range.split_once(",..."));
            if let Some((min, _)) = min.filter(|_| !row[0].contains("gzip")) {
                least += &format!("{}={min}\n", row[0]);
                too_low += &format!("{}={}\n", row[0], min.parse::<i64>().unwrap() - 1);
                ranged += 1;
            }
        }
        assert_eq!(
            findings(&piped(&least, &flags).json(), "invalid-setting").len(),
            0,
            "{release}"
        );
        assert_eq!(findings(&piped(&too_low, &flags).json(), "invalid-setting").len(), ranged);

        let synonyms = rows.iter().filter(|row| !row[1].is_empty());
        let broker_key = |row: &[&str]| row[1].split(',').next().unwrap().to_owned();
        let file: String =
            synonyms.clone().map(|row| format!("{}={}\n", broker_key(row), row[2])).collect();
        let report = piped(&file, &flags).json();
        for row in synonyms {
            let source = report["topics"][0]["config"][row[0]]["source"].as_str().unwrap();
            assert!(source.starts_with("static"), "{release} {}: {source}", row[0]);
        }
    }
}

#[test]
fn inherited_values_are_not_taken_for_overrides() {
    let report = with_files("4.4", &["configs-topics-all.txt"], &[]);
    let retention = &topic(&report, "inherits-defaults")["retention.ms"];
    assert!(retention["source"].as_str().unwrap().starts_with("dynamic cluster default"));
    assert_eq!(retention["beaten"][0]["key"], "log.retention.hours");
    assert_eq!(retention["beaten"][0]["value"], "72");

    let report =
        with_files("4.4", &["configs-topics-all.txt"], &["--set", "log.retention.hours=1"]);
    assert_eq!(topic(&report, "inherits-defaults")["retention.ms"]["value"], "3600000");
    assert_eq!(topic(&report, "late-change")["retention.ms"]["value"], "777600000");
}

#[test]
fn milliseconds_beat_minutes_which_beat_hours() {
    let file = "log.retention.ms=1000\nlog.retention.minutes=30\nlog.retention.hours=2\n";
    let report = piped(file, &["--json"]).json();
    assert_eq!(report["topics"][0]["config"]["retention.ms"]["value"], "1000");
    assert_eq!(findings(&report, "shadowed-setting").len(), 2);
    piped(file, &["--fail-on", "warning"])
        .exits(1)
        .says("log.retention.hours=2 (2h) has no effect");
}

#[test]
fn a_topic_key_on_a_broker_does_nothing() {
    let resource = "kind: Kafka\nspec:\n  kafka:\n    version: 3.9.0\n    config:\n      \
                    segment.ms: 3600000\n      retention.ms: 7200000\n      log.retention.hours: \
                    2\n";
    let report = piped(resource, &["--json"]).json();
    assert_eq!(report["kafka_version"], "3.9");
    assert_eq!(report["topics"][0]["config"]["segment.ms"]["value"], "604800000");
    assert_eq!(findings(&report, "topic-key-at-broker-level").len(), 2);
    piped(resource, &[]).says("The broker's key is log.roll.ms").says("log.roll.ms=3600000");
    piped("KAFKA_RETENTION_MS=5", &[]).says("The broker's key is log.retention.ms");
}

#[test]
fn a_file_that_the_broker_does_not_run_is_noticed() {
    let paste = "KAFKA_LOG_RETENTION_BYTES=1073741824\nAll configs for topic t are:\n  \
                 retention.bytes=-1 sensitive=false \
                 synonyms={DEFAULT_CONFIG:log.retention.bytes=-1}";
    assert_eq!(findings(&piped(paste, &["--json"]).json(), "config-not-running").len(), 1);
}

#[test]
fn files_beat_the_disk_and_set_beats_all_but_spares_the_metadata_log() {
    let disk = testdata("broker-4.4");
    let value = |text: &str, flags: &[&str], name: &str| {
        let report = piped(text, &[&["--json", disk.to_str().unwrap()], flags].concat()).json();
        topic(&report, name)["retention.ms"]["value"].clone()
    };
    let alter = "kafka-configs --alter --topic late-change --add-config retention.ms=5";
    assert_eq!(value(alter, &[], "late-change"), "5");
    assert_eq!(value(alter, &["--set", "retention.ms=12h"], "late-change"), "43200000");
    assert_eq!(value(alter, &["--set", "retention.ms=12h"], "__cluster_metadata"), "-1");
    let delete = "kafka-configs --alter --topic late-change --delete-config retention.ms";
    assert_eq!(value(delete, &[], "late-change"), "432000000");
    assert_eq!(value("log.retention.ms=5", &[], "inherits-defaults"), "432000000");
}

#[test]
fn internal_topics_need_no_metadata_log() {
    let file = "log.segment.bytes=2000000\noffsets.topic.segment.bytes=3000000";
    let report = piped(file, &["--json", "--topic", "__consumer_offsets"]).json();
    let config = topic(&report, "__consumer_offsets");
    assert_eq!(
        [&config["cleanup.policy"]["value"], &config["segment.bytes"]["value"]],
        ["compact", "3000000"]
    );
}

#[test]
fn mistakes_get_a_suggestion() {
    for (text, phrase) in [
        ("log.retension.hours=1", "Did you mean log.retention.hours?"),
        ("log.retention,hours=1", "Did you mean log.retention.hours?"),
        ("log.segment.ms=1", "Did you mean log.roll.ms?"),
        ("retension.ms=1", "Did you mean retention.ms?"),
        (
            "kafka-topics --create --topic t --config log.retention.ms=1",
            "Did you mean retention.ms?",
        ),
        ("log.segment.bytes=2.197152e+07", "write 21971520"),
        ("log.retention.hours=1 # an hour", "no trailing comments"),
        ("#log.retention.bytes=1073741824", "without effect: log.retention.bytes"),
        ("kafka-topics --create --topic <my topic> --config retention.ms=<ms>", "placeholder"),
        (
            "kafka-configs --alter --broker 1 --add-config log.retention.hours=1",
            "use log.retention.ms",
        ),
        ("remote.storage.enable=true\ncleanup.policy=compact", "cannot be compacted"),
        ("remote.storage.enable=true\nlocal.retention.ms=-1", "must not keep more than"),
    ] {
        piped(text, &[]).exits(0).says(phrase);
    }
    klogscan!("config", "--set", "segmnet.ms=1h").exits(2).says("Did you mean segment.ms?");
    klogscan!("config", "--set", "segment.bytes=4GiB").exits(2).says("at most 2,147,483,647");
    klogscan!("config", "--set", "retention.ms").exits(2).says("KEY=VALUE");
}

#[test]
fn what_cannot_be_understood_is_an_error_at_its_line() {
    piped("broker.id=1\n\nlog.retention.ms=soon\n", &[])
        .exits(2)
        .says("stdin:3")
        .says("log.retention.ms=soon");
    piped("# notes\nDear support, hello\n", &[]).exits(2).says("stdin:2");
    piped("kind: KafkaTopic\nspec:\n  a: 1\n   b: 2\n", &[]).exits(2).says("stdin:4");
    piped("", &[]).exits(2).says("holds no Kafka settings");
}

#[test]
fn secrets_are_never_repeated() {
    for text in [
        "KAFKA_SSL_KEY_PASSWORD=hunter2\nKAFKA_LOG_RETENTION_HOURS=1",
        "docker run -e PASSWORD=hunter2 -e KAFKA_LOG_RETENTION_HOURS=x -e TOKEN=hunter2 kafka",
        "ssl.key.password=hunter2",
        "log.retention.ms=1 ssl.key.password=hunter2",
        "log.retention.ms=1\\\nssl.key.password=hunter2",
        "log.retention.ms=x\nhunter2",
        "hunter2",
        "kind: Pod\nenv:\n- name: PASSWORD\n  value: \"hunter2\n",
        "{\"password\": \"hunter2\", \"retention.ms\": \"x\", \"token\": \"hunter2\"}",
        "{\"password\": \"hunter2\" \"a\": 1}",
        "kind: Kafka\nspec: {kafka: {config: {sasl.jaas.config: hunter2, a: *hunter2}}}",
        "kafka-configs --alter --broker 1 --add-config ssl.key.password=a,hunter2=b",
        "kafka-configs --alter --entity-type users --entity-name a --add-config \
         SCRAM=[password=hunter2]",
    ] {
        for flags in [&["--all"], &["--json"]] {
            let run = piped(text, flags);
            assert!(!format!("{}{}", run.stdout, run.stderr).contains("hunter2"), "{run:?}");
        }
    }
}

#[test]
fn alias_bombs_and_deep_nesting_are_refused() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    let bomb = format!("a0: &a0 x\n{}", (1..30).map(level).collect::<String>());
    piped(&bomb, &[]).exits(2).says("expand too far");
    let chain: String = (1..500).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    for deep in [format!("a0: &a0 x\n{chain}"), "- ".repeat(50_000), "a = {\n".repeat(50_000)] {
        piped(&deep, &[]).exits(2).says("nested too deeply");
    }
    piped(&format!("a: {}", "[".repeat(50_000)), &[]).exits(2);
}

#[test]
fn a_folder_gives_its_topics_and_passes_over_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("orders.yaml", "kind: KafkaTopic\nmetadata: {name: orders}\nspec: {partitions: 6}");
    write("application.yml", "producer:\n  compression.type: none\nother:\n  retention.ms: 5");
    write("chart.yaml", "a: {{ .Values.a }\n b: [");
    write("notes.txt", "retention.ms=5\nlog.retention.hours is set elsewhere");
    write("logo.json", "\0\0");
    let report = klogscan!("config", "--json", "--config", folder.path()).exits(0).json();
    assert_eq!(report["topics"].as_array().unwrap().len(), 1);
    assert_eq!(topic(&report, "orders")["retention.ms"]["value"], "604800000");
    assert_eq!(report["findings"], Value::Array(vec![]));

    write("nameless.yaml", "kind: KafkaTopic\nspec: {config: {retention.ms: 5}}");
    let report = klogscan!("config", "--json", "--config", folder.path()).exits(0).json();
    assert_eq!(topic(&report, "orders")["retention.ms"]["value"], "604800000");
    assert_eq!(findings(&report, "skipped-input").len(), 1);

    write("broken.yaml", "kind: KafkaTopic\nspec: [");
    klogscan!("config", "--config", folder.path()).exits(2).says("broken.yaml");
}

#[test]
fn the_text_shows_human_units_sources_and_what_they_beat() {
    let file = testdata("pastes/4.4/server.properties");
    let run = klogscan!("config", testdata("broker-4.4/trimmed-0"), "--config", file).exits(0);
    run.says("trimmed keeps records for 14d. Segments roll at 128 MiB or 1h.")
        .says("retention.ms 14d topic override (metadata log)")
        .says("overrides 3d static setting log.retention.hours (server.properties:23)");
    assert!(
        run.stdout
            .lines()
            .all(|line| line.chars().count() <= 100 || line.contains("kafka-configs"))
    );
}

#[test]
fn an_unreadable_metadata_log_makes_settings_unknown() {
    let folder = tempfile::tempdir().unwrap();
    let disk = support::copy_of("killed-4.4", folder.path());
    for entry in fs::read_dir(disk.join("__cluster_metadata-0")).unwrap() {
        fs::write(entry.unwrap().path(), "junk").unwrap();
    }
    let report = klogscan!("config", "--json", disk, "--set", "segment.ms=1h").exits(0).json();
    assert_eq!(report["metadata_log"], "unreadable");
    let config = &report["topics"].as_array().unwrap().last().unwrap()["config"];
    assert_eq!(config["retention.ms"]["certainty"], "unknown");
    assert_eq!(config["segment.ms"]["certainty"], "known");
}
