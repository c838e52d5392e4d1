//! A producer `.snapshot`: the state of every live producer just before the offset in its name.
//!
//! ```text
//! version: i16 = 1, CRC-32C of the rest: u32, count: i32, then 46 bytes for each producer
//! ```

use std::io;

use crc_fast::{CrcAlgorithm, Digest};
use nom::Parser;
use nom::number::complete::{be_i16, be_i32, be_i64, be_u32};
use serde::Serialize;

use super::Parsed;
use super::walker::Input;

/// The size of a snapshot without producers.
pub const EMPTY_SIZE: usize = 10;
/// The size of each producer's entry.
pub const ENTRY_SIZE: usize = 46;
const VERSION: i16 = 1;
const CHECKSUMMED_FROM: usize = 6;

/// One producer. The sequence and offset fields are -1, -1 and 0 if it has no batch to remember.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct ProducerEntry {
    /// The id that the broker gave the producer.
    pub producer_id: i64,
    /// The epoch of that id.
    pub producer_epoch: i16,
    /// The sequence number of its last record.
    pub last_sequence: i32,
    /// The offset of its last record.
    pub last_offset: i64,
    /// The last offset of the producer's last batch, minus that batch's first offset.
    pub offset_delta: i32,
    /// The largest timestamp of its last batch or marker, in milliseconds since 1970.
    pub timestamp: i64,
    /// The epoch of the coordinator that wrote its last marker, or -1.
    pub coordinator_epoch: i32,
    /// Where its open transaction starts.
    pub current_txn_first_offset: Option<i64>,
}

/// Why Kafka would discard a snapshot.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SnapshotError {
    #[error("its {0} bytes are too few for the producers that it lists")]
    Short(usize),
    #[error("its version is {0}, and only 1 is known")]
    Version(i16),
    #[error("it has the checksum {stored}, but its bytes give {computed}")]
    Crc { stored: u32, computed: u32 },
}

/// Reads a whole snapshot.
pub fn parse(bytes: &[u8]) -> Result<Vec<ProducerEntry>, SnapshotError> {
    let mut producers = Vec::new();
    let result = read(&mut { bytes }, |producer| producers.push(producer));
    result.expect("reading from memory cannot fail").map(|()| producers)
}

/// Reads a snapshot in pieces, since a flood of producer ids can make it very large. The entries
/// passed to `each` are valid only if the result is `Ok(Ok(()))`. A run of zeros yields one entry,
/// so that a hole after a damaged count does not become millions of open transactions.
pub fn read(
    input: &mut impl Input,
    mut each: impl FnMut(ProducerEntry),
) -> io::Result<Result<(), SnapshotError>> {
    let bytes = input.fill(0, EMPTY_SIZE)?;
    let head: Parsed<_> = (be_i16, be_u32, be_u32).parse(bytes);
    let Ok((_, (version, stored, count))) = head else {
        return Ok(Err(SnapshotError::Short(bytes.len())));
    };
    if version != VERSION {
        return Ok(Err(SnapshotError::Version(version)));
    }
    let mut digest = Digest::new(CrcAlgorithm::Crc32Iscsi);
    digest.update(&bytes[CHECKSUMMED_FROM..EMPTY_SIZE]);
    let (mut position, mut left) = (EMPTY_SIZE, count as usize);
    let mut in_zeros = false;
    loop {
        let bytes = input.fill(position as u64, ENTRY_SIZE)?;
        let entries = (bytes.len() / ENTRY_SIZE).min(left);
        // Whatever follows the last entry is under the checksum too.
        let taken = if left == 0 { bytes } else { &bytes[..entries * ENTRY_SIZE] };
        match (taken, left) {
            ([], 0) => break,
            ([], _) => return Ok(Err(SnapshotError::Short(position + bytes.len()))),
            _ => digest.update(taken),
        }
        let is_new = |slot: &&[u8]| {
            let was_in_zeros = std::mem::replace(&mut in_zeros, **slot == [0; ENTRY_SIZE]);
            !(was_in_zeros && in_zeros)
        };
        let parsed = taken.chunks_exact(ENTRY_SIZE).take(entries).filter(is_new).flat_map(entry);
        parsed.for_each(|(_, producer)| each(producer));
        (position, left) = (position + taken.len(), left - entries);
    }
    let computed = digest.finalize() as u32;
    Ok(if stored == computed { Ok(()) } else { Err(SnapshotError::Crc { stored, computed }) })
}

fn entry(bytes: &[u8]) -> Parsed<'_, ProducerEntry> {
    let (rest, fields) =
        (be_i64, be_i16, be_i32, be_i64, be_i32, be_i64, be_i32, be_i64).parse(bytes)?;
    let entry = ProducerEntry {
        producer_id: fields.0,
        producer_epoch: fields.1,
        last_sequence: fields.2,
        last_offset: fields.3,
        offset_delta: fields.4,
        timestamp: fields.5,
        coordinator_epoch: fields.6,
        current_txn_first_offset: Some(fields.7).filter(|offset| *offset >= 0),
    };
    Ok((rest, entry))
}

/// The bytes of a snapshot of `producers`.
pub fn encode(producers: &[ProducerEntry]) -> Vec<u8> {
    let mut body = (producers.len() as u32).to_be_bytes().to_vec();
    for producer in producers {
        body.extend(producer.producer_id.to_be_bytes());
        body.extend(producer.producer_epoch.to_be_bytes());
        body.extend(producer.last_sequence.to_be_bytes());
        body.extend(producer.last_offset.to_be_bytes());
        body.extend(producer.offset_delta.to_be_bytes());
        body.extend(producer.timestamp.to_be_bytes());
        body.extend(producer.coordinator_epoch.to_be_bytes());
        body.extend(producer.current_txn_first_offset.unwrap_or(-1).to_be_bytes());
    }
    [&VERSION.to_be_bytes()[..], &crc_fast::crc32_iscsi(&body).to_be_bytes(), &body].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    const RECORDED: &[u8] =
        include_bytes!("../../testdata/broker-4.4/payments-0/00000000000000000049.snapshot");

    #[test]
    fn reads_and_rewrites_a_brokers_snapshot() {
        let producers = parse(RECORDED).unwrap();
        let open = producers[1];
        assert_eq!((open.producer_id, open.last_offset, open.last_sequence), (1, 48, 4));
        assert_eq!(open.current_txn_first_offset, Some(44));
        assert_eq!(encode(&producers), RECORDED);
    }

    #[test]
    fn zeros_after_a_damaged_count_are_not_a_flood_of_producers() {
        let mut bytes = RECORDED.to_vec();
        bytes[CHECKSUMMED_FROM] = 0x7f;
        bytes.resize(1 << 16, 0);
        let mut given = 0;
        let result = read(&mut &bytes[..], |_| given += 1).unwrap();
        assert_eq!(result, Err(SnapshotError::Short(1 << 16)));
        assert_eq!(given, parse(RECORDED).unwrap().len() + 1);
    }

    #[test]
    fn a_cut_or_changed_snapshot_is_refused() {
        assert_eq!(parse(&RECORDED[..60]), Err(SnapshotError::Short(60)));
        let mut changed = RECORDED.to_vec();
        changed[20] ^= 1;
        assert!(matches!(parse(&changed), Err(SnapshotError::Crc { .. })));
    }
}
