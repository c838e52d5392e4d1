//! A consumer's position in the log, and the records that are deleted before it reads them.

use super::report::ConsumerOutcome;
use super::scenario::Consumer;

/// Positions are kept in thousandths of a record, so that a rate per second moves them by a whole
/// number in each millisecond.
const PARTS: i128 = 1000;

/// The state of a running consumer. It starts at offset 0, and after a loss continues from the log
/// start offset, as with `auto.offset.reset=earliest`.
#[derive(Debug)]
pub struct Reader<'a> {
    consumer: &'a Consumer,
    position_parts: i128,
    at_ms: i64,
    outcome: ConsumerOutcome,
}

impl<'a> Reader<'a> {
    /// A consumer at the start of an empty log.
    pub fn new(consumer: &'a Consumer) -> Self {
        let outcome = ConsumerOutcome {
            name: consumer.name.clone(),
            down_from_ms: Some(consumer.outage_ms.start).filter(|_| !consumer.outage_ms.is_empty()),
            down_until_ms: Some(consumer.outage_ms.end).filter(|_| !consumer.outage_ms.is_empty()),
            ..ConsumerOutcome::default()
        };
        Self { consumer, position_parts: 0, at_ms: 0, outcome }
    }

    /// Reads until `at_ms`. The log has ended at `end_offset` since the last call.
    #[inline]
    pub fn read_until(&mut self, at_ms: i64, end_offset: i64) {
        let outage = &self.consumer.outage_ms;
        let down_ms = (at_ms.min(outage.end) - self.at_ms.max(outage.start)).max(0);
        let up_ms = at_ms - self.at_ms - down_ms;
        let end_parts = i128::from(end_offset) * PARTS;
        self.outcome.peak_lag = self.outcome.peak_lag.max(end_offset - self.position());
        self.position_parts = match self.consumer.records_per_second {
            Some(rate) => end_parts.min(self.position_parts + i128::from(rate) * i128::from(up_ms)),
            None if up_ms > 0 || !outage.contains(&at_ms) => end_parts,
            None => self.position_parts,
        };
        self.at_ms = at_ms;
    }

    /// Notes that the log now starts at `start_offset`.
    pub fn skip_to(&mut self, start_offset: i64) {
        let lost = start_offset - self.position();
        if lost > 0 {
            self.outcome.lost_records += lost;
            self.outcome.first_loss_at_ms.get_or_insert(self.at_ms);
            self.position_parts = i128::from(start_offset) * PARTS;
        }
    }

    /// How it came out.
    pub fn finish(mut self, duration_ms: i64, end_offset: i64) -> ConsumerOutcome {
        self.read_until(duration_ms, end_offset);
        ConsumerOutcome { final_lag: end_offset - self.position(), ..self.outcome }
    }

    #[inline]
    fn position(&self) -> i64 {
        // A 128-bit division is slow, and needed only past 9 million billion records.
        match i64::try_from(self.position_parts) {
            Ok(parts) => parts / PARTS as i64,
            Err(_) => (self.position_parts / PARTS) as i64,
        }
    }
}
