//! Lines for people: one to a record or batch, so that `grep` works, and safe for a terminal.

use std::fmt;
use std::io::Write;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;

use super::{Shown, Summary, codec_name};
use crate::base::text::{count, printable};
use crate::base::units;
use crate::commands::dump::decoded::{Decoded, WITHHELD, serialize};
use crate::format::batch::NO_TIMESTAMP;
use crate::format::schema::Struct;
use crate::format::schema_registry::Payload;

const TIME_WIDTH: usize = "2026-03-02T09:41:07.123Z".len();

fn put(out: &mut Vec<u8>, text: fmt::Arguments) {
    out.write_fmt(text).expect("a Vec takes any bytes");
}

/// A timestamp in UTC, or as it is where the calendar has no such date.
pub fn time(timestamp: i64) -> String {
    const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
    match Timestamp::from_millisecond(timestamp) {
        _ if timestamp == NO_TIMESTAMP => "(no timestamp)".to_owned(),
        Ok(time) if timestamp >= 0 => PRINTER.timestamp_to_string(&time),
        _ => timestamp.to_string(),
    }
}

/// Appends a record's line. Keys and values are cut after `longest_bytes`.
pub fn record(out: &mut Vec<u8>, shown: &Shown, longest_bytes: usize) {
    let (header, record) = (shown.header, shown.record);
    put(out, format_args!("{:>8}  {:TIME_WIDTH$}", record.offset, time(record.timestamp)));
    if header.is_transactional() {
        put(out, format_args!("  producer: {}", header.producer_id));
    }
    let field = |out: &mut Vec<u8>, label: &str, bytes: Option<&[u8]>| {
        out.extend_from_slice(label.as_bytes());
        payload(out, bytes, longest_bytes);
    };
    let part = |out: &mut Vec<u8>, label: &str, bytes: Option<&[u8]>, decoded: Option<&Payload>| {
        match decoded.map(|decoded| &decoded.json) {
            None => field(out, label, bytes),
            Some(Ok(json)) => field(out, label, Some(json.as_bytes())),
            Some(Err(why)) => {
                field(out, label, bytes);
                put(out, format_args!(" (not decoded: {})", printable(&why.to_string())));
            }
        }
    };
    if !shown.decoded.as_ref().is_some_and(|decoded| describe(out, decoded)) {
        let application = shown.application.as_deref();
        let value = if shown.withheld { Some(WITHHELD.as_bytes()) } else { record.value };
        part(out, "  key: ", record.key, application.and_then(|it| it.key.as_ref()));
        part(out, "  value: ", value, application.and_then(|it| it.value.as_ref()));
    }
    for (place, (name, value)) in record.headers.enumerate() {
        field(out, if place == 0 { "  headers: " } else { ", " }, Some(name));
        field(out, "=", value);
    }
}

/// Appends what was decoded, and returns whether that is the whole record.
fn describe(out: &mut Vec<u8>, decoded: &Decoded) -> bool {
    let json = |data: &Struct| {
        let mut json = Vec::new();
        serialize(&mut json, data);
        printable(&String::from_utf8_lossy(&json)).into_owned()
    };
    let undecoded = match decoded {
        Decoded::Single(message) => {
            put(out, format_args!("  {} {}", message.constant_name(), json(&message.data)));
            None
        }
        Decoded::Keyed { key, value } => {
            put(out, format_args!("  {} {}", key.constant_name(), json(&key.data)));
            match value {
                Some(Ok(value)) => put(out, format_args!(" {}", json(&value.data))),
                Some(Err(_)) => {}
                None => out.extend_from_slice(b" (deleted)"),
            }
            value.as_ref().and_then(|value| value.as_ref().err())
        }
        Decoded::Bytes(why) => Some(why),
    };
    undecoded.inspect(|why| put(out, format_args!("  ({why})"))).is_none()
}

/// Text as it is, but for escapes; anything else in hexadecimal.
fn payload(out: &mut Vec<u8>, bytes: Option<&[u8]>, longest_bytes: usize) {
    let Some(bytes) = bytes else { return out.extend_from_slice(b"(null)") };
    let shown_bytes = match str::from_utf8(bytes) {
        Ok("") => return out.extend_from_slice(b"(empty)"),
        Ok(text) if !text.contains('\0') => {
            let shown = &text[..text.floor_char_boundary(longest_bytes)];
            out.extend_from_slice(printable(shown).as_bytes());
            shown.len()
        }
        _ => {
            let shown = &bytes[..bytes.len().min(longest_bytes / 2)];
            out.extend_from_slice(b"0x");
            out.extend(shown.iter().flat_map(|byte| super::escape::hex(*byte)));
            shown.len()
        }
    };
    if shown_bytes < bytes.len() {
        put(out, format_args!("… ({}; --full shows all)", count(bytes.len(), "byte")));
    }
}

/// Appends a batch's line.
pub fn batch(out: &mut Vec<u8>, summary: &Summary) {
    let header = &summary.header;
    let offsets = format!("{}..{}", header.base_offset, header.last_offset);
    let (records, size) =
        (count(header.record_count, "record"), units::size(header.size_bytes as u64));
    put(out, format_args!("{offsets:>12}  {:TIME_WIDTH$}", time(header.max_timestamp)));
    put(out, format_args!("  {records:>11}  {size:>8}  v{} {}", header.magic, codec_name(header)));
    put(out, format_args!("  position: {}", summary.position));
    if header.leader_epoch != -1 {
        put(out, format_args!("  leader epoch: {}", header.leader_epoch));
    }
    if header.producer_id != -1 {
        put(
            out,
            format_args!("  producer: {} epoch {}", header.producer_id, header.producer_epoch),
        );
    }
    if header.base_sequence != -1 {
        put(out, format_args!(" sequence {}", header.base_sequence));
    }
    if header.is_log_append_time() {
        out.extend_from_slice(b"  LogAppendTime");
    }
    if let Some(horizon_ms) = header.delete_horizon_ms() {
        put(out, format_args!("  delete horizon: {}", time(horizon_ms)));
    }
    match &summary.control {
        Some(Decoded::Single(message)) => put(out, format_args!("  {}", message.constant_name())),
        _ if header.is_control() => out.extend_from_slice(b"  control"),
        _ if header.is_transactional() => out.extend_from_slice(b"  transactional"),
        _ => {}
    }
}
