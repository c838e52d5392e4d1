//! Batches are read back by the decoder, and compared with those of real brokers.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::format::record::{Decoder, Record};

#[derive(Clone, Debug, PartialEq)]
struct Owned {
    offset: i64,
    timestamp: i64,
    key: Option<Vec<u8>>,
    value: Option<Vec<u8>>,
    headers: Vec<RecordHeader>,
}

fn read(batch: &Batch<'_>) -> Vec<Owned> {
    let owned = |record: Record<'_>| Owned {
        offset: record.offset,
        timestamp: record.timestamp,
        key: record.key.map(Vec::from),
        value: record.value.map(Vec::from),
        headers: record.headers.map(|(name, value)| (name.into(), value.map(Vec::from))).collect(),
    };
    Decoder::default().records(batch).unwrap().map(Result::unwrap).map(owned).collect()
}

fn encode<'a>(encoder: &'a mut Encoder, spec: &BatchSpec, records: &[Owned]) -> Batch<'a> {
    encoder.begin(spec);
    for Owned { offset, timestamp, key, value, headers } in records {
        let (key, value) = (key.as_deref(), value.as_deref());
        encoder.push(&NewRecord { offset: *offset, timestamp: *timestamp, key, value, headers });
    }
    encoder.finish()
}

/// Records whose offset fields still hold the gap to the previous record. Some span several blocks
/// of a codec.
fn records() -> impl Strategy<Value = Vec<Owned>> {
    let bytes = || {
        prop_oneof![
            30 => vec(any::<u8>(), 0..150),
            1 => (any::<u8>(), 60_000..140_000usize).prop_map(|(byte, length)| vec![byte; length]),
        ]
    };
    let nullable = || proptest::option::of(bytes());
    let headers = vec((vec(b'a'..=b'z', 0..4), nullable()), 0..3);
    let record = (1..200i64, -1..i64::MAX, nullable(), nullable(), headers).prop_map(
        |(offset, timestamp, key, value, headers)| Owned { offset, timestamp, key, value, headers },
    );
    vec(record, 1..6)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_format_and_codec_reads_back(
        mut records in records(),
        base_offset in 0..i64::MAX / 2,
        append_time_ms in proptest::option::of(0..i64::MAX),
    ) {
        let mut offset = base_offset;
        for record in &mut records {
            offset += record.offset;
            record.offset = offset;
        }
        let mut encoder = Encoder::default();
        for (magic, codec) in (0..=2).flat_map(|magic| Codec::ALL.map(|codec| (magic, codec))) {
            let records = match (magic, codec) {
                (0 | 1, Codec::Zstd) => continue,
                (0 | 1, Codec::None) => &records[..1],
                _ => &records[..],
            };
            let last_offset = records[records.len() - 1].offset;
            let spec = BatchSpec {
                magic, codec, base_offset, last_offset, append_time_ms, ..BatchSpec::default()
            };
            let batch = encode(&mut encoder, &spec, records);
            prop_assert_eq!(Header::parse(batch.bytes), Some(batch.header));
            prop_assert_eq!(batch.header.crc, batch.header.checksum(batch.bytes));
            let kept = |record: &Owned| Owned {
                timestamp: if magic == 0 { -1 } else { append_time_ms.unwrap_or(record.timestamp) },
                headers: if magic == 2 { record.headers.clone() } else { Vec::new() },
                ..record.clone()
            };
            prop_assert_eq!(read(&batch), records.iter().map(kept).collect::<Vec<_>>());
        }
    }
}

fn segments_below(dir: &Path) -> Vec<PathBuf> {
    let below = |path: PathBuf| match path.extension() {
        _ if path.is_dir() => segments_below(&path),
        Some(extension) if extension == "log" => vec![path],
        _ => Vec::new(),
    };
    fs::read_dir(dir).unwrap().flat_map(|entry| below(entry.unwrap().path())).collect()
}

#[test]
fn uncompressed_batches_of_real_brokers_come_out_the_same() {
    let testdata = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata");
    let mut encoder = Encoder::default();
    let (mut formats, mut markers) = ([0; 3], 0);
    for path in
        ["broker-4.4", "broker-2.8"].iter().flat_map(|dir| segments_below(&testdata.join(dir)))
    {
        let bytes = fs::read(&path).unwrap();
        let mut rest = &bytes[..];
        while let Some(batch @ Batch { header, .. }) = Batch::parse(rest, 0) {
            rest = &rest[header.size_bytes..];
            // A decoder does not show the producer's timestamps once the broker's replace them.
            if header.codec() != Some(Codec::None)
                || header.is_log_append_time()
                || header.record_count == 0
            {
                continue;
            }
            let spec = BatchSpec {
                magic: header.magic,
                base_offset: header.base_offset,
                last_offset: header.last_offset,
                leader_epoch: header.leader_epoch,
                producer_id: header.producer_id,
                producer_epoch: header.producer_epoch,
                base_sequence: header.base_sequence,
                transactional: header.is_transactional(),
                control: header.is_control(),
                delete_horizon_ms: header.delete_horizon_ms(),
                ..BatchSpec::default()
            };
            let again = match TxnMarker::of(&batch, &mut Decoder::default()) {
                Some(marker) if header.is_transactional() => {
                    markers += 1;
                    encoder.marker(&spec, marker, header.max_timestamp)
                }
                _ => encode(&mut encoder, &spec, &read(&batch)),
            };
            assert!(again.bytes == batch.bytes, "offset {} of {path:?}", header.base_offset);
            formats[usize::from(header.magic)] += 1;
        }
    }
    assert!(formats.iter().all(|batches| *batches > 0) && markers > 0, "{formats:?} {markers}");
}
