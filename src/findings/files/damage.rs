//! Damage in the batches of a segment.

use crate::base::text::count;
use crate::findings::{Code, Finding, Fix, Severity, Unchecked};
use crate::format::damage::{Cause, Damage};
use crate::ingest::replay::{Faults, is_last_write};
use crate::model::Partition;
use crate::state::PartitionView;

pub const CRC_MISMATCH: Code = Code {
    name: "crc-mismatch",
    summary: "A batch does not match its checksum",
    meaning: "Its bytes changed after it was written. After a clean shutdown the broker does not \
              notice, and consumers fail at that offset. A recovery cuts the log there and \
              deletes every later segment.",
    action: "Run klogscan check for what the next start will do. If another replica is in sync, \
             refetch the partition from it; otherwise klogscan salvage keeps every intact batch.",
};

pub const TORN_TAIL: Code = Code {
    name: "torn-tail",
    summary: "A segment ends inside a batch",
    meaning: "A crash or a full disk stopped the last write halfway, or a copy was taken during \
              it. At the end of the active segment this is ordinary after a crash, and recovery \
              cuts it off. In a closed segment the file has been truncated, and the records up to \
              the next segment are lost.",
    action: "After a crash, just start the broker. For a closed segment, run klogscan check, and \
             refetch or salvage the partition.",
};

pub const UNREADABLE_BYTES: Code = Code {
    name: "unreadable-bytes",
    summary: "Part of a segment is not valid batches",
    meaning: "The bytes are zeros, garbage, a batch with a wrong length or with records that \
              cannot be decoded, or the disk refused to read them. klogscan goes on at the next \
              good batch; the broker cannot.",
    action: "Look at the disk's health. Run klogscan check, and refetch the partition from \
             another replica or salvage it.",
};

pub const OFFSETS_OUT_OF_ORDER: Code = Code {
    name: "offsets-out-of-order",
    summary: "Offsets go backwards, or do not fit their segment",
    meaning: "No checksum covers a batch's offset. Replicas that recovered to different ends, a \
              flipped bit or a misnamed file can leave batches that overlap. Consumers may skip \
              or repeat records, and a recovery may empty the segment and delete the later ones.",
    action: "Run klogscan check for what a start would lose, and klogscan diff against another \
             replica.",
};

pub const DECOMPRESSION_CAP: Code = Code {
    name: "decompression-cap",
    summary: "A batch was not opened, because it passes the decompression cap",
    meaning: "Its checksum is good, but it decompresses to more than klogscan will hold in \
              memory: 128 MiB unless raised. Its records are not counted or shown.",
    action: "Raise the cap with --max-decompressed, if the machine has the memory.",
};

/// One place of damage, as a finding that names neither partition nor file.
pub fn of_damage(damage: &Damage) -> Finding {
    let (code, severity) = match damage.cause {
        Cause::CrcMismatch { .. } => (&CRC_MISMATCH, Severity::Error),
        Cause::TornTail => (&TORN_TAIL, Severity::Error),
        Cause::OutOfOrder { .. } | Cause::OffsetOutOfRange => {
            (&OFFSETS_OUT_OF_ORDER, Severity::Error)
        }
        Cause::TooLarge { .. } => (&DECOMPRESSION_CAP, Severity::Warning),
        _ => (&UNREADABLE_BYTES, Severity::Error),
    };
    let finding = Finding::new(code, severity, damage.to_string()).at_position(damage.position);
    let refused = matches!(damage.cause, Cause::ReadFailed { .. });
    let fix = refused.then(|| {
        Fix::advice("Run klogscan as the broker's user. If that fails too, check the disk.")
    });
    let gap = match &damage.cause {
        Cause::ReadFailed { why } => Some(Unchecked::gap("a segment", why)),
        Cause::TooLarge { .. } => {
            Some(Unchecked::gap("the records of a batch", "the batch exceeds --max-decompressed"))
        }
        _ => None,
    };
    finding.leaving(gap).at_offset(damage.first_offset()).holding(damage.length).with_fix(fix)
}

/// The damage that a replay of `partition` has met.
pub fn of_replay(partition: &Partition, faults: &Faults) -> Vec<Finding> {
    let finding = |(segment, damage): &(usize, Damage)| {
        let mut finding = of_damage(damage).in_partition(&partition.name);
        if is_last_write(partition, *segment, damage) {
            finding.severity = Severity::Info;
        }
        finding.in_file(partition.file(&partition.segments[*segment].log_name()))
    };
    faults.places().iter().map(finding).collect()
}

/// Reports the damage in each segment, and segments that overlap the next.
pub fn find(log: &PartitionView<'_>) -> Vec<Finding> {
    let partition = log.partition;
    let mut findings = Vec::new();
    for (index, segment) in partition.chosen_segments() {
        let mut found: Vec<Finding> = segment.log.damage.iter().map(of_damage).collect();
        if let Some(last) = found.last_mut() {
            if last.code == &TORN_TAIL && log.is_active(index) && log.dir.locked {
                last.severity = Severity::Info;
                last.message += " The broker is running, and was probably writing it.";
            }
            if segment.log.more_damage > 0 {
                last.message += &format!(
                    " The file has {} of damage.",
                    count(segment.log.more_damage, "more place")
                );
            }
        }
        let next = partition.segments.get(index + 1).filter(|next| next.file_name.is_none());
        if let Some((last, next)) =
            segment.log.last_offset.zip(next).filter(|(last, next)| *last >= next.base_offset)
        {
            let message = format!(
                "The segment ends at offset {last}, but the next one starts at {}.",
                next.base_offset
            );
            found.push(
                Finding::new(&OFFSETS_OUT_OF_ORDER, Severity::Error, message).at_offset(last),
            );
        }
        let place = |finding: Finding| {
            finding.in_partition(&partition.name).in_file(partition.file(&segment.log_name()))
        };
        findings.extend(found.into_iter().map(place));
    }
    findings
}
