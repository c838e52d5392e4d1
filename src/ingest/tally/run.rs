//! The short way through a tally, for a run of batches that need only be counted.

use super::{Tally, peak};
use crate::base::units::MINUTE;
use crate::format::batch::{Batch, attribute};
use crate::format::walker::Run;

impl Tally {
    /// Notes `run` as a whole, which is several times faster, unless a batch in it needs more than
    /// to be counted. Returns whether it did.
    #[inline(never)]
    pub(super) fn ordinary_run(&mut self, run: &Run<'_>) -> bool {
        let last = run.last();
        let Some(codec) = last.codec().filter(|_| !self.open_all && self.peak.timestamp >= 0)
        else {
            return false;
        };
        let (mut batches, mut records, mut largest, mut attributes) = (0, 0, 0, 0);
        let (mut lowest, mut highest) = (self.min_timestamp, self.peak.timestamp);
        let mut peak_position = self.peak.position;
        for Batch { header, position, .. } in run.batches() {
            let timestamp = header.max_timestamp;
            if (header.attributes ^ last.attributes) & attribute::CODEC != 0
                || timestamp < 0
                || timestamp - highest > MINUTE
            {
                return false;
            }
            batches += 1;
            attributes |= header.attributes;
            records += header.record_count.max(0) as u64;
            largest = largest.max(header.size_bytes as u64);
            lowest = lowest.min(header.first_timestamp() as u64);
            if timestamp > highest {
                (highest, peak_position) = (timestamp, position);
            }
        }
        if highest > self.horizon {
            return false;
        }

        let counts = &mut self.counts;
        counts.batches += batches;
        counts.transactional |= attributes & attribute::TRANSACTIONAL != 0;
        counts.formats[2] += batches;
        counts.codecs[codec as usize] += batches;
        counts.records += records;
        counts.bytes += run.size_bytes();
        counts.largest_batch_bytes = counts.largest_batch_bytes.max(largest);
        (self.last_offset, self.last_timestamp) = (last.last_offset, last.max_timestamp);
        (self.min_timestamp, self.max_within_horizon) = (lowest, highest);
        if highest > self.peak.timestamp {
            self.peak = peak(&run.header_at(peak_position), peak_position);
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::units::HOUR;
    use crate::format::codec::Codec;
    use crate::format::encode::{BatchSpec, Encoder, NewRecord};
    use crate::format::walker::{Step, Walker};
    use crate::model::{Coverage, Depth};

    const START: i64 = 1_767_225_600_000;

    /// A log in which a few batches are unusual, each in one way.
    fn log(random: &mut fastrand::Rng) -> Vec<u8> {
        let (mut encoder, mut log, mut offset, mut now) = (Encoder::default(), vec![], 0, START);
        let codec = Codec::ALL[3 * random.usize(..2)];
        let rarity = random.u32(300..5000);
        for _ in 0..500 {
            let last_offset = offset + random.i64(0..3);
            let mut spec =
                BatchSpec { codec, base_offset: offset, last_offset, ..Default::default() };
            spec.producer_id = random.i64(-1..5);
            now += random.i64(-300..400);
            let mut timestamp = now;
            match random.u32(..rarity) {
                0 => timestamp = -1,
                1 => timestamp += 2 * MINUTE,
                2 => timestamp -= HOUR,
                3 => timestamp = random.choice([i64::MAX, i64::MIN, now + 9 * HOUR]).unwrap(),
                4 => spec.codec = Codec::Snappy,
                5 => spec.append_time_ms = Some(now + 5),
                6 => spec.delete_horizon_ms = Some(START - HOUR),
                7 => (spec.magic, spec.producer_id) = (1, -1),
                _ => {}
            }
            encoder.begin(&spec);
            for offset in offset..=last_offset {
                let timestamp = timestamp.saturating_sub(random.i64(0..3));
                let value = Some(&[b'x'; 50][..random.usize(..50)]);
                encoder.push(&NewRecord { offset, timestamp, key: None, value, headers: &[] });
            }
            log.extend(encoder.finish().bytes);
            offset = last_offset + 1;
        }
        log
    }

    #[test]
    fn a_run_counts_as_its_batches_do() {
        let (mut random, mut whole_runs) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..200 {
            let log = log(&mut random);
            let length = log.len() as u64;
            // In most logs, the clock passes the horizon on its way.
            let mtime = START - HOUR + random.i64(0..50_000);
            let tally = || Tally::new(Depth::Batches, Some(mtime), 1 << 20);
            let (mut by_run, mut by_batch) = (tally(), tally());
            Walker::new(log, length, Some(0)).for_each(|step| {
                match step {
                    Step::Run(run) if by_run.ordinary_run(run) => whole_runs += 1,
                    _ => by_run.step(step, length),
                }
                step.for_each(|event| by_batch.note(event, length));
            });
            assert_eq!(by_run.finish(Coverage::Whole), by_batch.finish(Coverage::Whole));
        }
        assert!(whole_runs > 200, "{whole_runs}");
    }
}
