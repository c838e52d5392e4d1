//! JSON Lines.

use super::escape::{self, number};
use super::head::Head;
use super::{Shown, Summary, codec_name};
use crate::commands::dump::decoded::serialize;
use crate::format::batch::{Batch, Header, NO_TIMESTAMP};
use crate::format::record::Headers;

#[inline]
fn text(out: &mut Vec<u8>, text: &str) {
    out.extend_from_slice(text.as_bytes());
}

#[inline]
fn nullable(out: &mut Vec<u8>, label: &str, value: Option<impl itoa::Integer>) {
    match value {
        Some(value) => number(out, label, value),
        None => {
            text(out, label);
            text(out, "null");
        }
    }
}

#[inline]
fn codec(out: &mut Vec<u8>, header: &Header) {
    text(out, r#","codec":""#);
    text(out, codec_name(header));
    out.push(b'"');
}

/// Kafka's -1 for "none".
#[inline]
fn known(value: impl Into<i64>) -> Option<i64> {
    Some(value.into()).filter(|value| *value != NO_TIMESTAMP)
}

/// Writes the lines of records, and keeps what one line has in common with the next.
#[derive(Debug, Default)]
pub struct RecordLines {
    head: Head,
    /// The end of a line after its value, which is the same for most records of a batch.
    ending: Vec<u8>,
}

const NO_HEADERS: &str = r#","headers":[]"#;

impl RecordLines {
    /// Appends the whole line of a record of the [present batch](Self::begin_batch).
    #[inline(always)]
    pub fn record(&mut self, out: &mut Vec<u8>, shown: &Shown) {
        let record = shown.record;
        self.head.append(out, record.offset, record.timestamp);
        if record.key.is_none() {
            text(out, r#"null,"value":"#);
        } else {
            escape::payload(out, record.key);
            text(out, r#","value":"#);
        }
        if shown.withheld {
            text(out, r#"null,"value_withheld":true"#);
        } else {
            escape::payload(out, record.value);
        }
        if record.headers.is_empty() && shown.decoded.is_none() && shown.application.is_none() {
            return out.extend_from_slice(&self.ending);
        }
        headers(out, record.headers);
        if let Some(decoded) = &shown.decoded {
            text(out, r#","decoded":"#);
            serialize(out, decoded);
        } else if let Some(application) = &shown.application {
            text(out, r#","decoded":"#);
            application.append_json(out);
        }
        out.extend_from_slice(&self.ending[NO_HEADERS.len()..]);
    }

    /// Takes the batch of the next records, and the field that names its partition.
    pub fn begin_batch(&mut self, batch: &Batch, partition_field: &[u8]) {
        self.ending.clear();
        text(&mut self.ending, NO_HEADERS);
        self.ending.extend_from_slice(partition_field);
        batch_of_record(&mut self.ending, batch);
    }
}

fn headers(out: &mut Vec<u8>, headers: Headers) {
    text(out, r#","headers":["#);
    for (place, (name, value)) in headers.enumerate() {
        text(out, if place == 0 { r#"{"key":"# } else { r#",{"key":"# });
        escape::string(out, &crate::commands::dump::java::string(name));
        text(out, r#","value":"#);
        escape::payload(out, value);
        out.push(b'}');
    }
    out.push(b']');
}

/// Appends the `batch` field and the end of a record's line. It is repeated for every record, so it
/// leaves out what does not apply.
fn batch_of_record(out: &mut Vec<u8>, batch: &Batch) {
    let header = &batch.header;
    number(out, r#","batch":{"base_offset":"#, header.base_offset);
    number(out, r#","last_offset":"#, header.last_offset);
    number(out, r#","position":"#, batch.position);
    number(out, r#","magic":"#, header.magic);
    codec(out, header);
    if header.is_log_append_time() {
        text(out, r#","timestamp_type":"append""#);
    }
    if header.magic == 2 {
        number(out, r#","leader_epoch":"#, header.leader_epoch);
    }
    if header.producer_id != -1 {
        number(out, r#","producer_id":"#, header.producer_id);
        number(out, r#","producer_epoch":"#, header.producer_epoch);
    }
    // Coordinators write sequences without a producer id.
    if header.producer_id != -1 || header.base_sequence != -1 {
        number(out, r#","base_sequence":"#, header.base_sequence);
    }
    if header.is_transactional() {
        text(out, r#","transactional":true"#);
    }
    if header.is_control() {
        text(out, r#","control":true"#);
    }
    if let Some(horizon_ms) = header.delete_horizon_ms() {
        number(out, r#","delete_horizon_ms":"#, horizon_ms);
    }
    text(out, "}}\n");
}

/// Appends a batch's line, with the fields that say where it is.
pub fn batch(out: &mut Vec<u8>, summary: &Summary, place: [&[u8]; 2]) {
    let header = &summary.header;
    let flag = |is_set: bool| if is_set { "true" } else { "false" };
    number(out, r#"{"base_offset":"#, header.base_offset);
    number(out, r#","last_offset":"#, header.last_offset);
    number(out, r#","records":"#, header.record_count);
    number(out, r#","position":"#, summary.position);
    number(out, r#","size_bytes":"#, header.size_bytes);
    number(out, r#","magic":"#, header.magic);
    codec(out, header);
    number(out, r#","crc":"#, header.crc);
    text(out, r#","timestamp_type":"#);
    text(
        out,
        match header.magic {
            0 => "null",
            _ if header.is_log_append_time() => r#""append""#,
            _ => r#""create""#,
        },
    );
    nullable(out, r#","max_timestamp":"#, known(header.max_timestamp));
    nullable(out, r#","leader_epoch":"#, known(header.leader_epoch));
    nullable(out, r#","producer_id":"#, known(header.producer_id));
    nullable(out, r#","producer_epoch":"#, known(header.producer_epoch));
    nullable(out, r#","base_sequence":"#, known(header.base_sequence));
    nullable(out, r#","last_sequence":"#, known(header.sequence_at(header.last_offset)));
    text(out, r#","transactional":"#);
    text(out, flag(header.is_transactional()));
    text(out, r#","control":"#);
    text(out, flag(header.is_control()));
    nullable(out, r#","delete_horizon_ms":"#, header.delete_horizon_ms());
    if let Some(control) = &summary.control {
        text(out, r#","decoded":"#);
        serialize(out, control);
    }
    place.iter().for_each(|field| out.extend_from_slice(field));
    out.push(b'}');
}
