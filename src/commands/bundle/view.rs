//! What `klogscan bundle` says it has written.

use crate::base::text::{count, shell_word};
use crate::base::units::size;
use crate::doc::Doc;
use crate::model::bundle::{KeySource, Receipt};

/// Says what a bundle holds and what it does not, for whoever must agree to its being sent.
pub fn receipt(doc: &mut Doc, receipt: &Receipt) {
    let brokers = match receipt.brokers {
        1 => String::new(),
        brokers => format!(" on {brokers} brokers"),
    };
    let answer = format!(
        "Wrote {} ({}). It describes {} of log: {} in {}{brokers}, and {}.",
        receipt.file,
        size(receipt.size_bytes),
        size(receipt.log_bytes),
        count(receipt.segments, "segment"),
        count(receipt.partitions, "partition"),
        count(receipt.committed_offsets, "committed offset"),
    );
    doc.verdict(&answer);
    let names = match receipt.pseudonyms {
        None => "It does name topics, groups and paths; --pseudonyms replaces those.",
        Some(KeySource::GivenKey) => "Topics, groups and paths have pseudonyms under your key.",
        Some(KeySource::RandomKey) => {
            "Topics, groups and paths have pseudonyms under a random key. To compare bundles, make \
             them under one key, from --key-file or $KLOGSCAN_KEY."
        }
    };
    doc.text(format!("It holds no key, value, header or secret. {names}"));
    if !receipt.has_settings {
        doc.text(
            "No metadata log was found, so it lacks the topics' settings. Add the output of \
             `kafka-configs --describe --all --entity-type topics` with --config.",
        );
    }
    doc.gap();
    doc.text("To read the report, or all that the file holds:");
    let file = shell_word(&receipt.file);
    doc.command(format!("klogscan {file}\nzstd -dc {file} | jq ."));
}
