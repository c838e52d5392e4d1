//! What the broker's next start will do.

use crate::sandbox::Sandbox;

#[test]
fn start_refused() {
    Sandbox::new()
        .copy("broker-4.4")
        .edit("broker-4.4/payments-0/00000000000000000049.txnindex", |bytes| bytes[1] ^= 1)
        .raises("start-refused", "check broker-4.4/payments-0");
}

#[test]
fn start_loses_records() {
    Sandbox::new()
        .copy("broker-4.4")
        .edit("broker-4.4/payments-0/00000000000000000196.index", |bytes| bytes[13] ^= 1)
        .raises("start-loses-records", "check broker-4.4/payments-0");
}

#[test]
fn foreign_directory() {
    Sandbox::new()
        .broker("data", 1, &["trimmed-0"])
        .write("data/lost+found/#12", "")
        .raises("foreign-directory", "check data");
}

#[test]
fn unclean_shutdown() {
    Sandbox::new().copy("killed-4.4").raises("unclean-shutdown", "check killed-4.4");
}

#[test]
fn topic_id_mismatch() {
    Sandbox::new()
        .copy("killed-4.4")
        .write(
            "killed-4.4/recreated-0/partition.metadata",
            "version: 0\ntopic_id: ZhO673kzSYqRhilNn8JKmA",
        )
        .raises("topic-id-mismatch", "scan killed-4.4");
}

/// The volume is a tmpfs of 512 KiB, mounted in a private namespace. Where the system does not
/// allow that, the test prints a note and checks nothing.
#[cfg(target_os = "linux")]
#[test]
fn volume_full() {
    Sandbox::new()
        .broker("recorded", 1, &["trimmed-0"])
        .raises_on_small_volume("volume-full", "recorded");
}

#[cfg(target_os = "linux")]
impl Sandbox {
    /// Copies a log directory to a small volume, and asserts that `check` raises the code there.
    fn raises_on_small_volume(&self, code: &str, log_dir: &str) {
        use crate::support::{BINARY, findings};

        let mount = "mkdir -p volume && mount -t tmpfs -o size=512k tmpfs volume";
        let unshared = |script: &str| format!("unshare -Urm sh -c {}", shell_words::quote(script));
        if self.run_program("env", &unshared(mount)).status != 0 {
            eprintln!("{code} was not tested: this system does not allow a private mount.");
            return;
        }
        let binary = shell_words::quote(BINARY);
        let script =
            format!("{mount} && cp -a {log_dir} volume && {binary} check volume/{log_dir} --json");
        let report = self.run_program("env", &unshared(&script)).json();
        assert_eq!(findings(&report, code).len(), 1, "{:#}", report["findings"]);
    }
}

#[test]
fn ids_and_volumes() {
    let config = "node.id=7\nprocess.roles=broker\nlog.dirs=/kafka/data,/kafka/more\n";
    let compose = "services:\n  kafka:\n    image: apache/kafka:4.0.0\n    environment:\n      \
                   CLUSTER_ID: q1Sh-9_ISia_zwGINzRvyQ\n      KAFKA_NODE_ID: 1\n";
    Sandbox::new()
        .broker("data", 1, &["trimmed-0"])
        .write("server.properties", config)
        .write("compose.yml", compose)
        .raises("node-id-mismatch", "check data --config server.properties")
        .raises("volume-missing", "check data --config server.properties")
        .raises("cluster-id-mismatch", "check data --config compose.yml")
        .write("data/recovery-point-offset-checkpoint", "0\n0\n")
        .raises("metadata-log-missing", "check data");
}

#[test]
fn partition_directories() {
    Sandbox::new()
        .broker("data", 1, &["trimmed-0"])
        .copy_as("broker-4.4/trimmed-0", "data/trimmed-00")
        .write("data/recovery-point-offset-checkpoint", "0\n1\npayments 0 216\n")
        .raises("duplicate-partition", "check data")
        .raises("partition-missing", "check data");
}

#[cfg(unix)]
#[test]
fn permission_denied() {
    let sandbox = Sandbox::new();
    sandbox.broker("data", 1, &["trimmed-0"]);
    crate::start::deny_writes(&sandbox, "data", "data/trimmed-0");
    sandbox.raises("permission-denied", "check data");
}
