//! Checks the closed forms against the simulator: no bound is exceeded, and each is nearly reached.

use fastrand::Rng;

use crate::base::amount::Amount;
use crate::rules::roll::RollReason;
use crate::rules::steady::{Load, PartitionPlan};
use crate::rules::steady::{Rate, Ratio, Traffic};
use crate::settings::LogConfig;
use crate::sim;
use crate::sim::{Report, Scenario, Stream};

/// One keyless record of 74 bytes makes a batch of this size.
const BATCH_BYTES: u64 = 144;
const CASES: usize = 400;

/// Settings, and `batches` batches in every `period_ms`.
#[derive(Clone, Copy, Debug)]
struct Case {
    config: LogConfig,
    batches: i64,
    period_ms: i64,
}

fn stream(from_ms: i64, every_ms: i64) -> Stream {
    Stream { from_ms, every_ms, value_bytes: 74, ..Stream::default() }
}

impl Case {
    /// Each limit is drawn as a number of batches, so that any limit can be the first to be
    /// reached.
    fn random(rng: &mut Rng) -> Self {
        let (batches, period_ms) = match rng.u8(0..4) {
            0 => (rng.i64(2..8), rng.i64(1..30)),
            _ => (1, rng.i64(1..400)),
        };
        let mut ms = |most_batches: i64| rng.i64(1..=(most_batches * period_ms / batches).max(2));
        let (segment_ms, check_ms, delay_ms) = (ms(90), ms(12), ms(5));
        let retention_ms = [ms(1), ms(40), ms(150), ms(150)][rng.usize(0..4)] - 1;
        let retention_bytes =
            [-1, -1, -1, 0, rng.i64(1..300), rng.i64(1..20_000), rng.i64(1..20_000)]
                [rng.usize(0..7)];
        let config = LogConfig {
            segment_ms,
            segment_bytes: rng.i64(144..12_000),
            segment_index_bytes: if rng.bool() { rng.i64(24..400) } else { 1 << 20 },
            index_interval_bytes: rng.i64(0..500),
            retention_ms: if retention_bytes >= 0 && rng.bool() { -1 } else { retention_ms },
            retention_bytes,
            retention_check_interval_ms: check_ms,
            file_delete_delay_ms: delay_ms,
            ..LogConfig::default()
        };
        Self { config, batches, period_ms }
    }

    fn traffic(&self) -> Traffic {
        Traffic::new(
            Rate::Batches(Ratio::new(self.batches as u64, self.period_ms as u64)),
            BATCH_BYTES,
        )
    }

    fn plan(&self) -> PartitionPlan {
        PartitionPlan::of(&self.config, Load { traffic: Some(self.traffic()), live_bytes: None })
    }

    fn play(&self, traffic: Vec<Stream>, first_check_ms: i64, duration_ms: i64) -> Report {
        let (config, check_interval_ms) = (self.config, self.config.retention_check_interval_ms);
        sim::run(&Scenario {
            config,
            duration_ms,
            first_check_ms,
            check_interval_ms,
            traffic,
            ..Scenario::default()
        })
    }

    /// Plays the steady traffic for a few lifetimes.
    fn play_steady(&self, first_check_ms: i64, plan: &PartitionPlan) -> Report {
        let streams =
            (0..self.batches).map(|k| stream(k * self.period_ms / self.batches, self.period_ms));
        let cycle_ms = plan.lifetime_ms.steady.max.long()
            + self.period_ms
            + self.config.retention_check_interval_ms;
        self.play(streams.collect(), first_check_ms, 3 * cycle_ms)
    }

    /// The least bytes and segments left by a check that deleted something.
    fn floor(&self, report: &Report, duration_ms: i64) -> Option<(i64, i64)> {
        let at = |at_ms: i64| {
            let written =
                ((at_ms + 1).min(duration_ms) * self.batches + self.period_ms - 1) / self.period_ms;
            let deleted = report.deletions.iter().filter(|deletion| deletion.at_ms <= at_ms);
            let rolls = report.rolls.iter().filter(|roll| roll.at_ms <= at_ms).count();
            let bytes = written * BATCH_BYTES as i64
                - deleted.clone().map(|d| d.size_bytes as i64).sum::<i64>();
            (bytes, (1 + rolls - deleted.count()) as i64)
        };
        let checks = report.deletions.iter().filter(|deletion| deletion.at_ms < duration_ms);
        checks
            .take(12)
            .map(|deletion| at(deletion.at_ms))
            .reduce(|a, b| (a.0.min(b.0), a.1.min(b.1)))
    }
}

/// Asserts that no figure that was `seen` lies beyond `bound`, and that one comes within 2% and
/// `slack` of it. `sign` is 1 for an upper bound and -1 for a lower one.
#[track_caller]
fn assert_tight(
    what: &str,
    seen: impl Iterator<Item = i64>,
    sign: i64,
    bound: Amount,
    slack: i64,
    case: &Case,
) {
    let nearest = seen.map(|figure| sign * (bound.long() - figure)).min().expect("a run shows it");
    assert!(nearest >= 0, "{what} {bound:?} is passed by {}: {case:?}", -nearest);
    assert!(
        nearest <= bound.long() / 50 + slack,
        "{what} {bound:?} is missed by {nearest}: {case:?}"
    );
}

#[test]
fn steady_bounds_hold_and_are_reached() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..CASES {
        let case = Case::random(&mut rng);
        let (plan, check_ms) = (case.plan(), case.config.retention_check_interval_ms);
        if plan.log_bytes_per_partition.max > (1000 * BATCH_BYTES).into() {
            continue;
        }
        // A bound may be reached at only one phase of the check. The phases around a segment's
        // first expiry are tried.
        let life = plan.lifetime_ms.steady;
        assert!(life.max <= plan.lifetime_ms.worst_case, "{case:?}");
        let phases =
            [life.max.long(), life.max.long() + 1, 0, rng.i64(0..check_ms), rng.i64(0..check_ms)];
        let runs = phases.map(|phase| case.play_steady(phase % check_ms, &plan));
        let duration_ms = 3 * (life.max.long() + case.period_ms + check_ms);
        let floors: Vec<_> = runs.iter().filter_map(|run| case.floor(run, duration_ms)).collect();

        let gap_ms = (case.period_ms + case.batches - 1) / case.batches;
        let slack_bytes = case.traffic().bytes_in(check_ms).long() + BATCH_BYTES as i64;
        let (bytes, segments) = (plan.log_bytes_per_partition, plan.segments_per_partition);
        // Where the gap is not a whole millisecond, each segment can be that much longer or shorter.
        let blur_bytes = if case.batches > 1 { case.traffic().bytes_in(2u64).long() } else { 0 };
        let slack_segments =
            (slack_bytes + blur_bytes * segments.max.long()) / plan.roll.segment_bytes.long() + 1;
        let seen = |figure: fn(&Report) -> Option<i64>| runs.iter().filter_map(figure);
        assert_tight(
            "longest life",
            seen(|run| run.longest_lifetime_ms),
            1,
            life.max,
            check_ms + gap_ms,
            &case,
        );
        assert_tight(
            "shortest life",
            seen(|run| run.shortest_lifetime_ms),
            -1,
            life.min,
            check_ms,
            &case,
        );
        assert_tight(
            "peak",
            seen(|run| Some(run.peak_log_bytes as i64)),
            1,
            bytes.max,
            slack_bytes,
            &case,
        );
        assert_tight(
            "segments",
            seen(|run| Some(run.peak_segments as i64)),
            1,
            segments.max,
            slack_segments,
            &case,
        );
        let on_disk = seen(|run| Some(run.peak_disk_bytes as i64));
        let delayed_bytes = case.traffic().bytes_in(case.config.file_delete_delay_ms).long();
        assert_tight(
            "disk",
            on_disk,
            1,
            plan.footprint.log_bytes,
            slack_bytes + delayed_bytes,
            &case,
        );
        assert_tight(
            "floor",
            floors.iter().map(|floor| floor.0),
            -1,
            bytes.min,
            slack_bytes,
            &case,
        );
        assert_tight(
            "fewest segments",
            floors.iter().map(|floor| floor.1),
            -1,
            segments.min,
            slack_segments,
            &case,
        );
    }
}

#[test]
fn the_roll_is_exact_to_the_batch() {
    let mut rng = Rng::with_seed(2);
    let mut reasons = Vec::new();
    for _ in 0..CASES {
        let drawn = Case::random(&mut rng);
        let config = LogConfig { retention_ms: -1, retention_bytes: -1, ..drawn.config };
        let case = Case { config, batches: 1, ..drawn };
        let planned = case.plan().roll;
        let run = case.play(vec![stream(0, case.period_ms)], 0, 2 * planned.every_ms.long());
        let (roll, segment) = (run.rolls[0], run.segments[0]);
        let seen = (Some(roll.reason), roll.at_ms.into(), segment.size_bytes.into());
        assert_eq!((planned.trigger, planned.every_ms, planned.segment_bytes), seen, "{case:?}");
        reasons.push(roll.reason);
    }
    assert!(
        [RollReason::Size, RollReason::Time, RollReason::TimeIndexFull]
            .iter()
            .all(|r| reasons.contains(r))
    );
}

#[test]
fn jitter_stays_within_the_bounds() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..CASES / 4 {
        let drawn = Case::random(&mut rng);
        let segment_jitter_ms = rng.i64(0..2 * drawn.config.segment_ms);
        let case = Case { config: LogConfig { segment_jitter_ms, ..drawn.config }, ..drawn };
        let plan = case.plan();
        let run = case.play_steady(0, &plan);
        assert!(Amount::from(run.peak_log_bytes) <= plan.log_bytes_per_partition.max, "{case:?}");
        assert!(
            Amount::from(run.peak_segments as u64) <= plan.segments_per_partition.max,
            "{case:?}"
        );
        assert!(Amount::from(run.longest_lifetime_ms) <= plan.lifetime_ms.steady.max, "{case:?}");
        assert!(Amount::from(run.shortest_lifetime_ms) >= plan.lifetime_ms.steady.min, "{case:?}");
    }
}

#[test]
fn hostile_traffic_reaches_the_worst_case_and_no_more() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..CASES / 2 {
        let (segment_ms, retention_ms, check_ms) =
            (rng.i64(1..5000), rng.i64(20..2000), rng.i64(5..300));
        let config = LogConfig {
            segment_ms,
            retention_ms,
            retention_check_interval_ms: check_ms,
            ..LogConfig::default()
        };
        let case = Case { config, batches: 1, period_ms: retention_ms };
        let worst_ms = case.plan().lifetime_ms.worst_case.long();

        // A trickle just inside the retention, and one last record as the segment is about to close.
        let trickle = Stream { until_ms: segment_ms, ..stream(0, retention_ms) };
        let last = Stream { until_ms: segment_ms + 1, ..stream(segment_ms, 1) };
        let run = case.play(vec![trickle, last], worst_ms % check_ms, 2 * worst_ms);
        assert_eq!(run.longest_lifetime_ms, Some(worst_ms), "{case:?}");

        let burst = |rng: &mut Rng| {
            let (from_ms, every_ms) =
                (rng.i64(0..2 * worst_ms), rng.i64(10..retention_ms + check_ms));
            Stream { until_ms: from_ms + rng.i64(1..worst_ms), ..stream(from_ms, every_ms) }
        };
        let bursts = (0..4).map(|_| burst(&mut rng)).collect();
        let run = case.play(bursts, rng.i64(0..check_ms), 5 * worst_ms);
        assert!(run.longest_lifetime_ms.is_some_and(|ms| ms <= worst_ms), "{case:?}");
    }
}
