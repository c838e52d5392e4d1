//! Damaged or unreadable files.

use crate::sandbox::Sandbox;

/// A copy of `payments-0`, whose segments start at 0, 49, 104, 152 and 196. In segment 49, the batch
/// at offsets 57 to 60 starts at position 492.
fn payments() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_as("broker-4.4/payments-0", "payments-0");
    sandbox
}

#[test]
fn crc_mismatch() {
    payments()
        .edit("payments-0/00000000000000000049.log", |bytes| bytes[600] ^= 1)
        .raises("crc-mismatch", "check payments-0");
}

#[test]
fn torn_tail() {
    payments()
        .edit("payments-0/00000000000000000196.log", |bytes| bytes.truncate(1268))
        .raises("torn-tail", "check payments-0");
}

#[test]
fn unreadable_bytes() {
    payments()
        .edit("payments-0/00000000000000000049.log", |bytes| bytes[492..1516].fill(0))
        .raises("unreadable-bytes", "check payments-0");
}

#[test]
fn offsets_out_of_order() {
    payments()
        .edit("payments-0/00000000000000000049.log", |bytes| bytes[492 + 7] = 50)
        .raises("offsets-out-of-order", "check payments-0");
}

#[test]
fn offsets_missing() {
    payments()
        .remove("payments-0/00000000000000000104.log")
        .raises("offsets-missing", "check payments-0");
}

#[test]
fn epoch_mismatch() {
    payments()
        .edit("payments-0/00000000000000000049.log", |bytes| bytes[492 + 15] ^= 4)
        .raises("epoch-mismatch", "check payments-0");
}

#[test]
fn index_mismatch() {
    payments()
        .edit("payments-0/00000000000000000000.index", |bytes| bytes[15] ^= 1)
        .raises("index-mismatch", "check payments-0");
}

#[test]
fn time_index_mismatch() {
    payments()
        .edit("payments-0/00000000000000000049.timeindex", |bytes| bytes.resize(1200, 0))
        .raises("time-index-mismatch", "check payments-0");
}

#[test]
fn snapshot_corrupt() {
    payments()
        .edit("payments-0/00000000000000000216.snapshot", |bytes| bytes[30] ^= 1)
        .raises("snapshot-corrupt", "check payments-0");
}

#[test]
fn checkpoint_corrupt() {
    payments()
        .write("payments-0/leader-epoch-checkpoint", [0; 8])
        .raises("checkpoint-corrupt", "check payments-0");
}

#[test]
fn foreign_file() {
    payments().write("payments-0/server.log", "").raises("foreign-file", "check payments-0");
}

#[test]
fn leftover_files() {
    payments()
        .copy_as(
            "broker-4.4/payments-0/00000000000000000000.log",
            "payments-0/00000000000000000000.log.cleaned",
        )
        .raises("leftover-files", "check payments-0");
}

#[test]
fn transaction_in_doubt() {
    let commit_marker = 414;
    payments()
        .edit("payments-0/00000000000000000049.log", |bytes| bytes[commit_marker + 70] ^= 1)
        .raises("transaction-in-doubt", "salvage payments-0 out");
}

#[test]
fn decompression_cap() {
    Sandbox::new().copy("broker-4.4/codec-zstd-0").raises(
        "decompression-cap",
        "scan broker-4.4/codec-zstd-0 --depth records --max-decompressed 50kB",
    );
}

#[test]
fn archive_incomplete() {
    payments()
        .pack("payments-0")
        .edit("payments-0.tar", |bytes| bytes.truncate(bytes.len() / 2 + 1))
        .raises("archive-incomplete", "scan payments-0.tar");
}

/// A link to itself cannot be read, even by root.
#[cfg(unix)]
#[test]
fn unreadable_file() {
    let sandbox = payments();
    let link = sandbox.path("payments-0/00000000000000000216.log");
    std::os::unix::fs::symlink(&link, &link).unwrap();
    sandbox.raises("unreadable-file", "scan payments-0");
}
