//! Snapshots of `klogscan explain`.

use crate::sandbox::Sandbox;

/// The list of all codes is not pinned here, because `man/findings.md` is generated from it.
#[test]
fn one_code() {
    Sandbox::new()
        .pin_text_and_json("one_code", "explain future-timestamp")
        .pin("misspelled_code", "explain future-timestmap");
}
