//! Plays a scenario's events in order of time.
//!
//! Within one millisecond, changes come first, then the streams in their listed order, then the
//! tasks of tiered storage, then the retention check. Between changes and checks, a tight loop does only appends.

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
use crate::rules::tiering::TASK_INTERVAL_MS;

/// Plays `scenario` to its end. It fails if `storage` does, or after millions of segments.
pub fn play(scenario: &Scenario, storage: &mut impl Storage) -> Result<Report> {
    storage.roll(0, &scenario.config, scenario.start_ms)?;
    let mut broker = Broker::new(scenario, storage);
    let mut traffic = Traffic::new(scenario);
    let mut changes = scenario.changes.iter().peekable();
    let mut check_ms = Some(scenario.first_check_ms);
    let is_tiered = scenario.is_tiered();
    let mut task_ms = is_tiered.then_some(TASK_INTERVAL_MS);
    loop {
        let change_ms = changes.peek().map(|change| change.at_ms);
        let stops = [check_ms, task_ms, change_ms.map(|at_ms| at_ms - 1)];
        let at_ms = stops.into_iter().flatten().fold(broker.disk.horizon_ms(), i64::min);
        traffic.send_through(at_ms, &mut broker)?;
        broker.measure();
        if task_ms == Some(at_ms) {
            broker.run_remote_tasks(at_ms);
            let events = [traffic.due_ms(), change_ms, broker.log.next_remote_expiry_ms()];
            task_ms = next_run_ms(at_ms, TASK_INTERVAL_MS, events);
        }
        if check_ms == Some(at_ms) {
            let rolls = broker.log.rolls.len();
            broker.check_retention(at_ms)?;
            if is_tiered && broker.log.rolls.len() > rolls {
                task_ms = (at_ms - at_ms % TASK_INTERVAL_MS).checked_add(TASK_INTERVAL_MS);
            }
            // An upload, or a remote deletion, can make a local segment deletable.
            let events = [traffic.due_ms(), change_ms, broker.log.next_expiry_ms(), task_ms];
            check_ms = next_run_ms(at_ms, scenario.check_interval_ms, events);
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

/// The first run of a periodic task after `last_ms` that is not before the earliest of `events`.
/// The runs in between would find nothing new.
fn next_run_ms(
    last_ms: i64,
    interval_ms: i64,
    events: impl IntoIterator<Item = Option<i64>>,
) -> Option<i64> {
    let wait_ms = events.into_iter().flatten().min()?.saturating_sub(last_ms).max(1) as u64;
    last_ms.checked_add_unsigned(wait_ms.checked_next_multiple_of(interval_ms as u64)?)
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
