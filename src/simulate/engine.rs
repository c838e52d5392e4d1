//! Plays a scenario's events in order of time.

use super::log::Log;
use super::report::Report;
use super::scenario::Scenario;
use super::sender::batch_bytes;
use crate::rules::append::{Offer, refusal, stored_timestamp};
use crate::rules::roll::Incoming;

/// Plays `scenario` to its end.
pub fn run(scenario: &Scenario) -> Report {
    let mut log = Log::new(scenario.config, 0, scenario.start_ms, scenario.seed);
    let mut report = Report { peak_segments: 1, ..Report::default() };
    let mut senders: Vec<_> = scenario.traffic.iter().map(|s| (s, s.from_ms, 0)).collect();
    let mut changes = scenario.changes.iter().peekable();
    let mut check_ms = scenario.first_check_ms;
    loop {
        senders.retain(|(stream, due_ms, _)| *due_ms < stream.until_ms.min(scenario.duration_ms));
        let others = senders.iter().map(|s| s.1).chain(changes.peek().map(|c| c.at_ms));
        let at_ms = others.fold(check_ms, i64::min);
        if at_ms > scenario.duration_ms {
            break;
        }
        while let Some(change) = changes.next_if(|change| change.at_ms == at_ms) {
            log.configure(change.config.unwrap_or(*log.config()));
        }
        let now_ms = log.clock(at_ms);
        for (stream, due_ms, sent) in senders.iter_mut().filter(|sender| sender.1 == at_ms) {
            let size_bytes = batch_bytes(stream, *sent);
            *sent += u64::from(stream.records);
            *due_ms += stream.every_ms;
            let offer = Offer {
                sent_bytes: size_bytes,
                stored_bytes: size_bytes,
                timestamp: now_ms + stream.timestamp_shift_ms,
                has_keys: stream.key_bytes.is_some(),
            };
            if refusal(log.config(), &offer, now_ms).is_some() {
                report.rejected_batches += 1;
                continue;
            }
            let batch = Incoming {
                size_bytes,
                last_offset: log.end_offset + i64::from(stream.records) - 1,
                max_timestamp: stored_timestamp(log.config(), offer.timestamp, now_ms),
            };
            log.append(log.end_offset, &batch, at_ms);
            report.peak_log_bytes = report.peak_log_bytes.max(log.size_bytes);
            report.peak_segments = report.peak_segments.max(log.live_segments());
        }
        if check_ms == at_ms {
            log.check_retention(at_ms);
            check_ms += scenario.check_interval_ms;
        }
    }
    log.update_active();
    let lives = || log.lives.iter();
    Report {
        longest_lifetime_ms: lives()
            .filter_map(|s| Some(s.deleted_at_ms? - s.first_append_ms?))
            .max(),
        shortest_lifetime_ms: lives()
            .filter_map(|s| Some(s.deleted_at_ms? - s.last_append_ms?))
            .min(),
        log_start_offset: log.start_offset,
        log_end_offset: log.end_offset,
        rolls: log.rolls,
        deletions: log.deletions,
        segments: log.lives,
        ..report
    }
}
