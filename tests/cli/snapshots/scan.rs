//! Snapshots of `klogscan scan`.

use crate::sandbox::Sandbox;

#[test]
fn partition() {
    let slow = "scan broker-4.4/slow-audit-0 --now newest";
    Sandbox::new()
        .copy("broker-4.4")
        .pin_text_and_json("partition", slow)
        .pin_html("partition", slow)
        .pin("what_if", &format!("{slow} --set retention.ms=4h"))
        .pin("one_record", "scan broker-4.4/roll-by-time-0 --now newest --offset 50")
        .pin("compacted", "scan broker-4.4/user-profiles-0 --now newest")
        .pin("microseconds", "scan broker-4.4/micros-0 --now newest")
        .pin("segment", "scan broker-4.4/payments-0/00000000000000000049.log --now newest");
}

#[test]
fn log_directory() {
    Sandbox::new()
        .broker("data", 1, &["__cluster_metadata-0", "slow-audit-0", "micros-0"])
        .pack("data")
        .pin_text_and_json("log_directory", "scan data.tar")
        .pin("log_directory_partitions", "scan data.tar --partitions")
        .pin_html("log_directory", "scan data.tar");
}

#[test]
fn killed_broker() {
    Sandbox::new()
        .copy("killed-4.4")
        .pack("killed-4.4")
        .pin("killed_broker", "scan killed-4.4.tar --now 1798175915681");
}

#[test]
fn zookeeper_broker() {
    Sandbox::new().copy("broker-2.8").pack("broker-2.8").pin("zookeeper", "scan broker-2.8.tar");
}

#[test]
fn bundle() {
    Sandbox::new()
        .copy("bundles/format-1.klogscan")
        .pin("bundle", "scan bundles/format-1.klogscan")
        .pin("future_timestamp", "scan bundles/format-1.klogscan --topic device-metrics")
        .pin("prometheus", "scan bundles/format-1.klogscan --topic slow-audit --prometheus");
}

#[test]
fn listing() {
    Sandbox::new()
        .copy("pastes/4.4")
        .pin("listing", "scan pastes/4.4/ls-lahR.txt --now 2026-12-25T05:16:43Z")
        .pin("log_dirs_output", "scan pastes/4.4/log-dirs.txt --now 2026-12-25T05:16:43Z");
}

#[test]
fn cluster() {
    Sandbox::new()
        .broker("cluster/one", 1, &["trimmed-0", "codec-gzip-0"])
        .broker("cluster/two", 2, &["trimmed-0"])
        .pack("cluster")
        .pin_text_and_json("cluster", "scan cluster.tar")
        .pin_html("cluster", "scan cluster.tar");
}

#[test]
fn growth() {
    let sandbox = Sandbox::new();
    sandbox.broker("data", 1, &["trimmed-0"]).pack("data");
    sandbox.run("bundle data.tar -o before").exits(0);
    sandbox.broker("data", 1, &["codec-gzip-0"]).pack("data");
    sandbox.run("bundle data.tar -o after --now 2026-12-26T05:16:42Z").exits(0);
    sandbox.pin("growth", "scan before after");
}

#[test]
fn unrecognized_input() {
    Sandbox::new().write("notes.txt", "Call back.\n").pin("unrecognized_input", "scan notes.txt");
}
