//! A scenario's streams of traffic.

use std::ops::{Range, RangeInclusive};

use super::fields::{Field, Fields, NATURAL, POSITIVE};
use crate::base::error::Result;
use crate::base::yaml::{Content, Node};
use crate::format::batch::NO_TIMESTAMP;
use crate::format::codec::Codec;
use crate::format::encode::{RecordHeader, headers_size, record_size};
use crate::sim::scenario::{Stream, Transactions, ValueKind};

const FIELDS: [&str; 20] = [
    "from_ms",
    "until_ms",
    "every_ms",
    "jitter_ms",
    "total_bytes",
    "batches",
    "records",
    "value_bytes",
    "values",
    "tombstone_every",
    "key_bytes",
    "keys",
    "timestamp_shift_ms",
    "timestamps",
    "headers",
    "format",
    "compression",
    "producer_id",
    "producers",
    "transactions",
];

/// The lengths and counts that a batch can state.
const INT: RangeInclusive<i64> = 0..=i32::MAX as i64;
const POSITIVE_INT: RangeInclusive<i64> = 1..=i32::MAX as i64;
/// Far above the producer ids that a new cluster assigns, so that they do not collide.
const FIRST_PRODUCER_ID: i64 = 1_000_000;

/// Reads the `traffic` of a scenario.
pub fn read_all(scenario: &Fields<'_>, start_ms: i64, duration_ms: i64) -> Result<Vec<Stream>> {
    let mut taken_ids = Vec::new();
    scenario.list("traffic", |node| {
        let fields = Fields::of(node, "a stream", &FIELDS)?;
        let mut stream = timing(&fields)?;
        read_records(&fields, &mut stream)?;
        read_producers(&fields, &mut stream, &mut taken_ids)?;
        read_format(&fields, &mut stream)?;
        check_timestamps(&fields, &stream, start_ms, duration_ms)?;
        check_size(node, &stream)?;
        Ok(stream)
    })
}

fn count(field: Field<'_>) -> Result<u64> {
    Ok(field.number(POSITIVE)? as u64)
}

fn timing(fields: &Fields<'_>) -> Result<Stream> {
    let time = |name, range| fields.read(name, |field| field.duration(range));
    let every_ms =
        fields.require("every_ms", "`every: 1m`, or give --every")?.duration(POSITIVE)?;
    let total_bytes = fields.read("total_bytes", |field| field.size(POSITIVE))?;
    Ok(Stream {
        from_ms: time("from_ms", NATURAL)?.unwrap_or(0),
        until_ms: time("until_ms", NATURAL)?.unwrap_or(i64::MAX),
        every_ms,
        jitter_ms: time("jitter_ms", 0..=every_ms)?.unwrap_or(0),
        total_bytes: total_bytes.map_or(u64::MAX, |bytes| bytes as u64),
        batches: fields.read("batches", |field| field.number(POSITIVE_INT))?.unwrap_or(1) as u64,
        timestamp_shift_ms: time("timestamp_shift_ms", i64::MIN..=i64::MAX)?.unwrap_or(0),
        timestamps: fields.read("timestamps", Field::flag)?.unwrap_or(true),
        ..Stream::default()
    })
}

fn read_records(fields: &Fields<'_>, stream: &mut Stream) -> Result<()> {
    const KINDS: [(&str, ValueKind); 3] =
        [("x", ValueKind::X), ("text", ValueKind::Text), ("random", ValueKind::Random)];
    let value_bytes = fields.require("value_bytes", "`value_bytes: 100`, or give --value-bytes")?;
    stream.value_bytes = value_bytes.size(INT)? as u32;
    stream.records =
        fields.read("records", |field| field.number(POSITIVE_INT))?.unwrap_or(1) as u32;
    stream.values = fields.read("values", |field| field.choice(&KINDS))?.unwrap_or(ValueKind::X);
    stream.tombstone_every = fields.read("tombstone_every", count)?;
    stream.key_bytes = fields.read("key_bytes", |field| field.size(INT))?.map(|bytes| bytes as u32);
    stream.keys = fields.read("keys", count)?;
    stream.headers = fields.read("headers", headers)?.unwrap_or_default();
    Ok(())
}

fn headers(map: Field<'_>) -> Result<Vec<RecordHeader>> {
    let header = |(_, field): (_, Field<'_>)| match field.node.content {
        Content::Null => Ok((field.name.into(), None)),
        _ => Ok((field.name.into(), Some(field.text()?.into()))),
    };
    map.entries()?.into_iter().map(header).collect()
}

fn read_producers(
    fields: &Fields<'_>,
    stream: &mut Stream,
    taken: &mut Vec<Range<i64>>,
) -> Result<()> {
    stream.transactions = fields.read("transactions", transactions)?;
    let producers = fields.read("producers", |field| field.number(POSITIVE_INT))?;
    let given = fields.get("producer_id");
    if given.is_none() && producers.is_none() && stream.transactions.is_none() {
        return Ok(());
    }
    let free = || taken.iter().map(|ids| ids.end).fold(FIRST_PRODUCER_ID, i64::max);
    let first = given.map(|field| field.number(0..=i64::MAX / 2)).transpose()?.unwrap_or_else(free);
    let ids = first..first + producers.unwrap_or(1);
    let shared =
        |_: &Field<'_>| taken.iter().any(|other| other.start < ids.end && ids.start < other.end);
    if let Some(field) = given.filter(shared) {
        return Err(field.error("gives this stream a producer of an earlier one"));
    }
    taken.push(ids.clone());
    stream.producer_ids = ids;
    Ok(())
}

fn transactions(field: Field<'_>) -> Result<Transactions> {
    let fields =
        Fields::of(field.node, "`transactions`", &["batches", "abort_every", "leave_open"])?;
    Ok(Transactions {
        batches: fields.read("batches", count)?.unwrap_or(1),
        abort_every: fields.read("abort_every", count)?,
        leave_open: fields.read("leave_open", Field::flag)?.unwrap_or(false),
    })
}

fn read_format(fields: &Fields<'_>, stream: &mut Stream) -> Result<()> {
    let codecs = Codec::ALL.map(|codec| (codec.name(), codec));
    stream.codec = fields.read("compression", |field| field.choice(&codecs))?.unwrap_or_default();
    let Some(format) = fields.get("format") else { return Ok(()) };
    stream.magic =
        format.choice(&[("v0", 0), ("v1", 1), ("v2", 2), ("0", 0), ("1", 1), ("2", 2)])?;
    if stream.magic == 2 {
        return Ok(());
    }
    let needs = [
        (!stream.headers.is_empty(), "headers"),
        (!stream.producer_ids.is_empty(), "producer ids and transactions"),
        (stream.codec == Codec::Zstd, "zstd"),
    ];
    if let Some((_, feature)) = needs.iter().find(|(needed, _)| *needed) {
        return Err(format.error(format_args!("must be v2 for {feature}")));
    }
    stream.timestamps &= stream.magic > 0;
    if stream.codec == Codec::None {
        // Without a wrapper, each record is a message of its own.
        stream.batches *= u64::from(std::mem::replace(&mut stream.records, 1));
    }
    Ok(())
}

/// A producer cannot send a negative timestamp.
fn check_timestamps(
    fields: &Fields<'_>,
    stream: &Stream,
    start_ms: i64,
    duration_ms: i64,
) -> Result<()> {
    let until_ms = stream.until_ms.min(duration_ms);
    let Some(shift) = fields.get("timestamp_shift_ms").filter(|_| stream.from_ms < until_ms) else {
        return Ok(());
    };
    let last_ms = until_ms - 1 - (until_ms - 1 - stream.from_ms) % stream.every_ms;
    if (start_ms + last_ms).checked_add(stream.timestamp_shift_ms).is_none() {
        return Err(shift.error("takes timestamps past the largest that there is"));
    }
    if start_ms + stream.from_ms + stream.timestamp_shift_ms < NO_TIMESTAMP {
        return Err(shift.error("takes timestamps to before 1970, which no producer can send"));
    }
    Ok(())
}

fn check_size(node: &Node, stream: &Stream) -> Result<()> {
    /// Leaves room for what a codec adds to data that does not compress.
    const MAX_BYTES: u64 = 3 << 29;
    let (key_bytes, value_bytes) =
        (stream.key_bytes.map(|n| n as usize), stream.value_bytes as usize);
    let record = record_size(0, key_bytes, Some(value_bytes), headers_size(&stream.headers));
    if record.saturating_mul(stream.records.into()) <= MAX_BYTES {
        return Ok(());
    }
    let error = node.origin.error("a batch of this stream would be over 1.5 GiB");
    Err(error.with_help("Lower `records` or `value_bytes`. `batches` sends several at a time."))
}
