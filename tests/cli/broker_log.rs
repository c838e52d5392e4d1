//! A broker's log as a PATH. The logs are those of real brokers, and `truth.json` says which fault
//! was provoked in each.

use std::fs;
use std::io::Write;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::support::findings;

const DISK_FULL: &str = "failures/4.4.0/disk-full.log";

/// A sandbox with the recorded logs, and the truth about each.
pub fn recorded() -> (Sandbox, Vec<Value>) {
    let sandbox = Sandbox::new();
    sandbox.unpack("logs/failures.tar.zst", "");
    let truth = serde_json::from_slice(&fs::read(sandbox.path("failures/truth.json")).unwrap());
    (sandbox, truth.unwrap())
}

/// The code and partition of each finding above `info`.
fn problems(report: &Value) -> Vec<Value> {
    let found = report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] != "info");
    found.map(|it| json!([it["code"], it["partition"]])).collect()
}

#[test]
fn each_log_gives_its_first_cause_and_nothing_else() {
    let (sandbox, truths) = recorded();
    for truth in &truths {
        let file = truth["file"].as_str().unwrap();
        let report = sandbox.run(&format!("failures/{file} --json")).exits(0).json();
        let code = match truth["kind"].as_str().unwrap() {
            "healthy" | "deletions" => {
                assert_eq!(
                    (problems(&report).len(), &report["verdict"]),
                    (0, &json!("pass")),
                    "{file}"
                );
                continue;
            }
            "disk-full" => "volume-full",
            "start-truncated" => "log-truncated",
            kind => kind,
        };
        let [found] = &problems(&report)[..] else { panic!("{file}: {}", report["findings"]) };
        assert_eq!(found[0], code, "{file}");
        assert!(truth["partition"].is_null() || found[1] == truth["partition"], "{file}: {found}");
        assert!(findings(&report, code)[0]["quote"].is_object(), "{file}");
    }
}

#[test]
fn prefixes_compression_and_a_cut_start_do_not_change_the_cause() {
    let (sandbox, _) = recorded();
    let log = fs::read_to_string(sandbox.path(DISK_FULL)).unwrap();
    let prefixed =
        |prefix: &str| log.lines().map(|it| format!("{prefix}{it}\n")).collect::<String>();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(log.as_bytes()).unwrap();
    let forms = [
        prefixed("kafka-1  | ").into_bytes(),
        prefixed("[pod/kafka-0/kafka] 2026-12-26T09:30:00.123456789Z ").into_bytes(),
        prefixed("Dec 26 09:30:00 host kafka-server-start.sh[812]: ").into_bytes(),
        log.replace('\n', "\r\n").into_bytes(),
        log[log.find("java.io.IOException: No space").unwrap()..].into(),
        gzip.finish().unwrap(),
    ];
    for (place, form) in forms.iter().enumerate() {
        let report = sandbox.write("input", form).run("input --json").json();
        assert_eq!(problems(&report)[0][0], "volume-full", "form {place}");
    }
}

#[test]
fn a_recovery_that_was_stopped_gets_an_estimate() {
    // 14 of 410 logs took 39.7 s.
    let sandbox = Sandbox::new();
    sandbox.copy("logs").run("check logs/killed-in-recovery.log").exits(1).says("needs about 20m");
}

#[test]
fn a_log_is_never_an_all_clear_for_the_data() {
    let (sandbox, _) = recorded();
    let report = sandbox.run("check failures/4.4.0/healthy.log --json").json();
    assert_eq!(report["verdict"], "unknown");
    assert_eq!(report["next_step"]["command"], "klogscan check --startup /var/lib/kafka/data");
}

#[test]
fn secrets_are_masked_and_a_bundle_has_no_lines() {
    let line = "[2026-01-01 00:00:00,000] ERROR Login of db.internal failed, password=\"hunter2\" \
                \u{1b}[2J<b> (kafka.server.KafkaApis)\n";
    let sandbox = Sandbox::new();
    sandbox.write("server.log", line);
    for form in ["", "--json", "--markdown"] {
        let output = sandbox.run(&format!("server.log {form}")).stdout;
        assert!(output.contains("Login of") && !output.contains("hunter2"), "{output}");
        assert!(!output.contains('\u{1b}'), "{output}");
    }
    sandbox.run("bundle server.log -o case.klogscan").exits(0);
    let bundle = zstd::decode_all(&fs::read(sandbox.path("case.klogscan")).unwrap()[..]).unwrap();
    assert!(!String::from_utf8(bundle).unwrap().contains("db.internal"));
    let report = sandbox.run("case.klogscan --json").json();
    assert_eq!(findings(&report, "log-error-unrecognized").len(), 1);
}

#[test]
fn an_ending_that_is_no_known_fault_of_storage_is_listed() {
    let (sandbox, _) = recorded();
    let read = |name| fs::read_to_string(sandbox.path(name)).unwrap();
    let (healthy, full) = (read("failures/4.4.0/healthy.log"), read(DISK_FULL));
    let running = &healthy[..healthy.find("Kafka Server started").unwrap() + 20];
    let error = "[2026-12-26 09:29:00,000] ERROR";
    let exit = format!("{error} Exiting Kafka due to fatal exception\n");
    for (start, ending, quoted) in [
        (running, "# A fatal error has been detected by the Java Runtime Environment:".into(), "fatal"),
        (running, "kafka-1 exited with code 137".into(), "137"),
        (running, "Dec 26 09:29:00 h systemd[1]: kafka.service: Main process exited, code=killed, status=9/KILL".into(), "KILL"),
        (running, format!("{exit}java.net.BindException: Permission denied"), "BindException"),
        (&full, format!("{error} Bad keystore"), "keystore"),
    ] {
        sandbox.write("server.log", format!("{start}\n{ending}\n"));
        let report = sandbox.run("server.log --json").json();
        let listed = findings(&report, "log-error-unrecognized");
        assert!(listed.iter().any(|it| it["quote"].to_string().contains(quoted)), "{ending}");
        assert_eq!(report["verdict"], "fail", "{ending}");
        assert!(findings(&report, "permission-denied").is_empty());
    }
}

#[test]
fn a_long_log_gives_the_same_findings_from_a_file_and_from_a_pipe() {
    let (sandbox, _) = recorded();
    let read = |name| fs::read_to_string(sandbox.path(name)).unwrap();
    let healthy = read("failures/4.4.0/healthy.log");
    let before = healthy.repeat((3 << 20) / healthy.len());
    let long = [before.as_str(), &read(DISK_FULL), &before].concat();
    sandbox.write("server.log", &long);
    let of_file = sandbox.run("server.log --json").json();
    let of_pipe = crate::support::run(&["-", "--json"], long.as_bytes()).json();
    let line =
        |report: &Value| findings(report, "volume-full")[0]["quote"]["line"].as_u64().unwrap();
    assert_eq!(line(&of_file), line(&of_pipe));
    assert!(long.lines().nth(line(&of_file) as usize - 1).unwrap().contains("ERROR"));
    assert_eq!(problems(&of_file), problems(&of_pipe));
}
