//! Broker logs and pasted output.

use crate::sandbox::Sandbox;

#[test]
fn faults_in_recorded_logs() {
    Sandbox::new()
        .unpack("logs/failures.tar.zst", "")
        .raises("cleaner-failed", "failures/4.4.0/cleaner-failed.log")
        .raises("log-dir-locked", "failures/4.4.0/log-dir-locked.log")
        .raises("log-truncated", "failures/4.4.0/start-truncated.log")
        .raises("recovery-interrupted", "failures/4.4.0/recovery-interrupted.log")
        .raises("segment-missing", "failures/4.4.0/segment-missing.log");
}

#[test]
fn errors_of_the_system() {
    let log = |exception: &str| {
        format!(
            "[2026-01-01 00:00:00,000] ERROR Error while deleting segments for t-0 in dir /data \
             (kafka.server.LogDirFailureChannel)\n{exception}\n"
        )
    };
    let locked = "java.nio.file.FileSystemException: C:\\data\\t-0\\00000000000000000000.index: The \
                  process cannot access the file because it is being used by another process.";
    Sandbox::new()
        .write("disk.log", log("java.io.IOException: Input/output error"))
        .write("windows.log", log(locked))
        .write(
            "other.log",
            "[2026-01-01 00:00:00,000] ERROR Something new (kafka.server.KafkaApis)\n",
        )
        .raises("disk-failed", "disk.log")
        .raises("windows-file-lock", "windows.log")
        .raises("log-error-unrecognized", "other.log");
}

#[test]
fn listings_without_segments() {
    let file = |name| format!("-rw-r--r-- 1 kafka kafka 2.5G May 14 07:31 {name}\n");
    let descriptor =
        "lrwx------ 1 k k 64 Jun  3 14:20 9 -> /data/t-0/00000000000000000000.log (deleted)";
    Sandbox::new()
        .write("logs.txt", file("server.log"))
        .write("empty.txt", format!("total 4\n{}", file("meta.properties")))
        .write("fd.txt", descriptor)
        .raises("application-logs", "logs.txt")
        .raises("empty-log-dir", "empty.txt")
        .raises("deleted-files-open", "fd.txt");
}
