//! Plays a scenario's events in order of time.
//!
//! Within one millisecond, changes come first, then the streams in their listed order, then the
//! retention check. Between changes and checks, a tight loop does only appends.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use super::broker::Broker;
use super::random::draw;
use super::report::Report;
use super::scenario::Scenario;
use super::sender::Sender;
use super::storage::Storage;
use crate::base::error::Result;

/// Plays `scenario` to its end. It fails if `storage` does, or after millions of segments.
pub fn play(scenario: &Scenario, storage: &mut impl Storage) -> Result<Report> {
    storage.roll(0, &scenario.config, scenario.start_ms)?;
    let mut broker = Broker::new(scenario, storage);
    let mut traffic = Traffic::new(scenario);
    let mut changes = scenario.changes.iter().peekable();
    let mut check_ms = Some(scenario.first_check_ms);
    loop {
        let change_ms = changes.peek().map(|change| change.at_ms);
        let stops = [check_ms, change_ms.map(|at_ms| at_ms - 1)];
        let at_ms = stops.into_iter().flatten().fold(broker.disk.horizon_ms(), i64::min);
        traffic.send_through(at_ms, &mut broker)?;
        broker.measure();
        if check_ms == Some(at_ms) {
            broker.check_retention(at_ms)?;
            let events = [traffic.due_ms(), change_ms, broker.log.next_expiry_ms()];
            let next_event_ms = events.into_iter().flatten().min();
            check_ms = next_event_ms.and_then(|event_ms| next_check_ms(scenario, at_ms, event_ms));
        }
        broker.disk.end_millisecond(at_ms, broker.log.size_bytes);
        if at_ms == scenario.duration_ms {
            return Ok(broker.report(scenario));
        }
        while let Some(change) = changes.next_if(|change| change.at_ms == at_ms + 1) {
            broker.change(change);
        }
    }
}

/// The first check after `last_ms` that is not before `event_ms`. The checks in between would find
/// nothing new.
fn next_check_ms(scenario: &Scenario, last_ms: i64, event_ms: i64) -> Option<i64> {
    let wait_ms = event_ms.saturating_sub(last_ms).max(1) as u64;
    let wait_ms = wait_ms.checked_next_multiple_of(scenario.check_interval_ms as u64)?;
    last_ms.checked_add_unsigned(wait_ms)
}

/// The streams, by the time of their next turn.
struct Traffic<'a> {
    senders: Vec<Sender<'a>>,
    turns: BinaryHeap<Reverse<(i64, usize)>>,
}

impl<'a> Traffic<'a> {
    fn new(scenario: &'a Scenario) -> Self {
        let sender = |(stream, index)| {
            Sender::new(stream, draw(!scenario.seed, index), scenario.duration_ms)
        };
        let mut senders: Vec<_> = scenario.traffic.iter().zip(0..).map(sender).collect();
        let first =
            |(index, sender): (_, &mut Sender<'_>)| Some(Reverse((sender.next_turn_ms()?, index)));
        Self { turns: senders.iter_mut().enumerate().filter_map(first).collect(), senders }
    }

    fn due_ms(&self) -> Option<i64> {
        self.turns.peek().map(|Reverse((at_ms, _))| *at_ms)
    }

    fn send_through(&mut self, last_ms: i64, broker: &mut Broker<'a, impl Storage>) -> Result<()> {
        while let Some(mut turn) = self.turns.peek_mut().filter(|turn| turn.0.0 <= last_ms) {
            let Reverse((at_ms, index)) = *turn;
            match broker.take_turn(&mut self.senders[index], at_ms)? {
                Some(next_ms) => turn.0.0 = next_ms,
                None => drop(PeekMut::pop(turn)),
            }
        }
        Ok(())
    }
}
