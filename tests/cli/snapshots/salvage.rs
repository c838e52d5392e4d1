//! Snapshots of `klogscan salvage`.

use crate::sandbox::Sandbox;

#[test]
fn damaged_partition() {
    Sandbox::new()
        .copy_as("broker-4.4/payments-0", "payments-0")
        .pin("intact", "salvage payments-0 --dry-run --now newest")
        .edit("payments-0/00000000000000000049.log", |bytes| bytes[600] ^= 1)
        .pin("dry_run", "salvage payments-0 --dry-run --now newest")
        .pin("damaged", "salvage payments-0 first --now newest")
        .pin_json("damaged", "salvage payments-0 second --now newest");
}
