//! One replica from today on: its figures in closed form, and its disk use over time.
//!
//! Even traffic is planned in closed form, and replayed only until today's segments are gone.
//! Traffic with a daily or weekly shape takes its peak from the replay.

use super::goals::Goals;
use crate::base::amount::Amount;
use crate::base::units::HOUR;
use crate::rules::roll::RollReason;
use crate::rules::steady::{
    Footprint, Load, Outlook, PartitionPlan, Ratio, Retention, Tiers, Traffic,
};
use crate::settings::LogConfig;
use crate::state::traffic::{Curve, Cycle, Grid, LogToday, Profile, Replay, Writes};

/// The rolls that all replays of a plan may play together, and the least and most for one replica.
const ROLL_BUDGET: (usize, i64, i64) = (20_000_000, 4096, 65_536);
/// A replay that exceeds the closed form by less than this fraction differs only by rounding.
const ROUNDING: f64 = 0.002;

/// What is written to a replica, and what it holds today.
#[derive(Clone, Copy)]
pub struct Usage<'a> {
    pub load: Load,
    pub profile: Option<&'a Profile>,
    pub today: Today<'a>,
}

/// The state from which a forecast starts.
#[derive(Clone, Copy, Debug, Default)]
pub enum Today<'a> {
    #[default]
    Empty,
    /// The log holds the writes of the last `age_ms`, in segments that each span `segment_ms`.
    Filled { age_ms: i64, segment_ms: i64 },
    /// The segments were read. If `held`, a future timestamp keeps retention from deleting any.
    Read { log: &'a LogToday, held: bool },
}

/// A replica's figures.
#[derive(Clone, Debug)]
pub struct Projection {
    /// The footprint is the peak. For a log that grows without end, it is the size at the horizon.
    pub plan: PartitionPlan,
    /// The bytes of the `.log` files.
    pub curve: Curve,
    /// The rate at which the log still grows at the horizon.
    pub endless_bytes_per_ms: f64,
}

/// Projects replicas under one set of goals.
#[derive(Clone, Copy)]
pub struct Projector<'a> {
    pub goals: &'a Goals,
    pub now_ms: i64,
    pub grid: &'a Grid,
    /// Multiplies every rate, for a lasting spike.
    factor: Ratio,
    /// `None` skips the replays, and takes every replica at its busiest rate. That is an upper
    /// bound, and quick enough to search with.
    max_rolls: Option<i64>,
    daily_peak: Option<&'a Profile>,
}

impl<'a> Projector<'a> {
    /// A projector for about `replicas` replicas. `daily_peak` shapes the rates that have no shape.
    pub fn new(
        goals: &'a Goals,
        (now_ms, grid): (i64, &'a Grid),
        daily_peak: Option<&'a Profile>,
        replicas: usize,
    ) -> Self {
        let (all, least, most) = ROLL_BUDGET;
        let max_rolls = Some(((all / replicas.max(1)) as i64).clamp(least, most));
        Self { goals, now_ms, grid, factor: Ratio::ONE, max_rolls, daily_peak }
    }

    /// The same projector under other goals.
    pub fn under(&self, goals: &'a Goals) -> Self {
        Self { goals, ..*self }
    }

    /// The same projector without replays, under other goals.
    pub fn quick(&self, goals: &'a Goals) -> Self {
        Self { max_rolls: None, ..self.under(goals) }
    }

    /// The same projector with every rate multiplied by `factor`.
    pub fn during_spike(&self, factor: Ratio) -> Self {
        Self { factor, ..*self }
    }

    /// Whether the curves are forecasts. Otherwise they hold only the peak.
    pub fn replays(&self) -> bool {
        self.max_rolls.is_some()
    }

    /// The load at its highest mean over any window of `window_ms`.
    pub fn busiest(&self, usage: Usage<'_>, window_ms: Amount) -> Load {
        let window_ms = window_ms.long().min(Grid::LONGEST_MS);
        usage.load.times(Ratio::near(self.writes(usage).busiest(window_ms, self.goals.horizon())))
    }

    /// Plans one replica.
    pub fn project(&self, config: &LogConfig, usage: Usage<'_>) -> Projection {
        let at_once = self.goals.growth.map_or(1.0, |growth| growth.at_once());
        let load = usage.load.times(self.factor.times(Ratio::near(at_once)));
        let mut plan = PartitionPlan::of(config, load);
        let writes = self.writes(usage);
        let writing = load.traffic.filter(|traffic| !traffic.is_idle());
        if let Some(traffic) = writing.filter(|_| writes.rises() || writes.period_ms() > 0) {
            let busy = PartitionPlan::of(config, self.at_peak(config, usage, &plan, traffic));
            plan.cover(&busy);
            (plan.footprint, plan.tiered) =
                (busy.footprint, plan.tiered.zip(busy.tiered).map(remote_of));
        }

        let retention = Retention::local(config, writing.as_ref());
        let kept_ms = writing.map_or(Amount::ZERO, |traffic| retention.kept_ms(&traffic));
        let held = matches!(usage.today, Today::Read { held: true, .. });
        let held = held && writing.is_some() && retention.limits.bytes.is_none() && !config.compact;
        let cleaned = config.compact && config.cleaner_enable;
        let batch_bytes = load.traffic.unwrap_or(Traffic::IDLE).batch_bytes;
        let max_rolls = self.max_rolls.unwrap_or(1);
        let replay =
            Replay { config, retention, writes: &writes, batch_bytes, grid: self.grid, max_rolls };
        let forecast = Forecast { projector: self, replay, usage, kept_ms };
        match plan.outlook {
            Outlook::UnknownRate | Outlook::UnknownKeys => forecast.unknown(plan),
            Outlook::Steady if cleaned && writing.is_some() => forecast.compacted(plan),
            Outlook::Steady if held => {
                forecast.endless(PartitionPlan { outlook: Outlook::Grows, ..plan })
            }
            Outlook::Steady if kept_ms < Grid::LONGEST_MS.into() => forecast.bounded(plan),
            Outlook::Steady | Outlook::Grows => {
                forecast.endless(PartitionPlan { outlook: Outlook::Grows, ..plan })
            }
        }
    }

    fn writes<'u>(&self, usage: Usage<'u>) -> Writes<'u>
    where
        'a: 'u,
    {
        let unshaped = |profile: &Profile| profile.basis.is_none_or(|it| it.cycle == Cycle::None);
        let daily_peak = self.daily_peak.filter(|_| usage.profile.is_none_or(unshaped));
        let rate = (usage.load.traffic.map_or(0.0, |it| it.bytes_per_ms()), self.factor.float());
        let (growth, horizon_ms) = (self.goals.growth, self.goals.horizon());
        Writes::new(rate, daily_peak.or(usage.profile), growth, self.now_ms, horizon_ms)
    }

    /// The even load that fills a log as far as the busiest stretch of the real traffic does.
    fn at_peak(
        &self,
        config: &LogConfig,
        usage: Usage<'_>,
        mean: &PartitionPlan,
        traffic: Traffic,
    ) -> Load {
        let retention = Retention::local(config, Some(&traffic));
        let by_time = mean.roll.trigger == Some(RollReason::Time);
        let open_ms = mean.roll.every_ms * u64::from(by_time) + retention.check_ms;
        // Under a size limit, a higher rate shortens the window, which can raise the rate again.
        let rounds = if retention.limits.bytes.is_some() { 4 } else { 1 };
        (0..rounds).fold(usage.load, |load, _| {
            let kept_ms = retention.kept_ms(&load.traffic.unwrap_or(traffic));
            let endless = !kept_ms.is_bounded();
            self.busiest(
                usage,
                if endless { self.goals.horizon().into() } else { kept_ms + open_ms },
            )
        })
    }
}

/// The mean plan's lifetimes with the busy plan's remote bytes.
fn remote_of((mean, busy): (Tiers, Tiers)) -> Tiers {
    Tiers { remote_bytes_per_partition: busy.remote_bytes_per_partition, ..mean }
}

/// The forecast of one replica, in each of the ways in which a log can develop.
struct Forecast<'a> {
    projector: &'a Projector<'a>,
    replay: Replay<'a>,
    usage: Usage<'a>,
    /// The least time for which the log keeps a record at the mean rate.
    kept_ms: Amount,
}

impl Forecast<'_> {
    /// The log after the next retention check.
    fn today(&self) -> LogToday {
        self.replay.after_next_check(match self.usage.today {
            Today::Empty => LogToday::default(),
            Today::Filled { age_ms, segment_ms } => {
                LogToday::filled(self.replay.writes, age_ms, segment_ms)
            }
            Today::Read { log, .. } => log.clone(),
        })
    }

    fn footprint(&self, log_bytes: f64, segments: usize) -> Footprint {
        let segments = Amount::from(segments.max(1) as u64);
        Footprint::replica(
            self.replay.config,
            Amount::near(log_bytes),
            segments,
            self.replay.batch_bytes,
        )
    }

    /// A log that was read counts at today's size.
    fn unknown(&self, mut plan: PartitionPlan) -> Projection {
        if let Today::Read { .. } = self.usage.today {
            let today = self.today();
            plan.footprint = self.footprint(today.size_bytes(), today.segments.len());
        }
        Projection::level(plan)
    }

    fn compacted(&self, plan: PartitionPlan) -> Projection {
        if !self.projector.replays() {
            return Projection::level(plan);
        }
        let (today_bytes, peak) = (self.today().size_bytes(), plan.footprint.log_bytes.float());
        let times = self.projector.grid.until(Grid::LONGEST_MS).iter();
        let rising = times.map(|ms| today_bytes + self.replay.writes.written_by(*ms));
        let curve = rising.take_while(|bytes| *bytes < peak).chain([peak]).collect();
        Projection { curve, ..Projection::level(plan) }
    }

    fn endless(&self, mut plan: PartitionPlan) -> Projection {
        let (writes, horizon_ms) = (self.replay.writes, self.projector.goals.horizon());
        let today = self.today();
        let today_bytes = today.size_bytes();
        let written = Amount::near(writes.written_by(horizon_ms));
        let now = self.footprint(today_bytes, today.segments.len());
        plan.footprint = Footprint {
            log_bytes: now.log_bytes + written,
            segments: now.segments
                + written.scaled_down(1, plan.roll.segment_bytes.long().max(1) as u64),
            ..now
        };
        let mut projection = Projection::level(plan);
        projection.endless_bytes_per_ms = writes.bytes_per_ms * writes.level_at(horizon_ms);
        if self.projector.replays() {
            let times = self.projector.grid.until(horizon_ms).iter();
            projection.curve = times.map(|ms| today_bytes + writes.written_by(*ms)).collect();
        }
        projection
    }

    fn bounded(&self, plan: PartitionPlan) -> Projection {
        let is_even =
            self.replay.writes.period_ms() == 0 && self.replay.writes.timestamp_lag_ms == 0;
        if !self.projector.replays() || !plan.footprint.log_bytes.is_bounded() {
            return Projection::level(plan);
        }
        let today = self.today();
        let roll_ms = if plan.roll.trigger.is_some() { plan.roll.every_ms } else { Amount::ZERO };
        let newest_ms = today.segments.iter().map(|it| it.timestamp_ms).max().unwrap_or(0);
        let idle_ms = self.replay.retention.limits.ms.filter(|_| plan.roll.trigger.is_none());
        let settled_ms = self.kept_ms + roll_ms * 2u64 + self.replay.retention.check_ms + newest_ms;
        let settled_ms = (settled_ms + idle_ms.unwrap_or(0)).long().clamp(HOUR, Grid::LONGEST_MS);
        if is_even {
            self.even(plan, &today, settled_ms)
        } else {
            self.shaped(plan, &today, settled_ms)
        }
    }

    fn even(&self, mut plan: PartitionPlan, today: &LogToday, settled_ms: i64) -> Projection {
        let steady_bytes = plan.footprint.log_bytes.float();
        if plan.roll.trigger == Some(RollReason::Retention) {
            // The log is emptied between two batches, which a continuous flow cannot show.
            let curve = [today.size_bytes(), steady_bytes].into_iter().collect();
            return Projection { curve, ..Projection::level(plan) };
        }
        let replay = Replay { max_rolls: ROLL_BUDGET.1, ..self.replay };
        let replayed = replay.run(today, settled_ms, true);
        let horizon_ms = self.projector.goals.horizon();
        let mut curve = replay.extend(&replayed.disk_bytes, (horizon_ms, steady_bytes), horizon_ms);
        let rounding = steady_bytes * ROUNDING + 2.0 * replay.batch_bytes as f64;
        let was_read = matches!(self.usage.today, Today::Read { .. });
        let weekly =
            self.usage.profile.and_then(|it| it.basis).is_some_and(|it| it.cycle == Cycle::Weekly);
        if !was_read || curve.peak() <= steady_bytes + rounding {
            curve.cap(steady_bytes);
        } else if weekly {
            take_peak(&mut plan, replayed.peak_log_bytes, curve.peak(), replay.config);
        }
        Projection { curve, ..Projection::level(plan) }
    }

    fn shaped(&self, mut plan: PartitionPlan, today: &LogToday, settled_ms: i64) -> Projection {
        let (writes, horizon_ms) = (self.replay.writes, self.projector.goals.horizon());
        let cycle_ms = writes.period_ms().max(HOUR);
        let least_ms = settled_ms + if writes.rises() { 0 } else { cycle_ms };
        let end_ms = horizon_ms.min(Grid::HOURLY_MS).max(least_ms).min(Grid::LONGEST_MS);
        let replayed = self.replay.run(today, end_ms, false);

        // From here on, the log is taken to stay at the peak of its last cycles.
        let times = self.projector.grid.until(end_ms);
        let recent_ms =
            end_ms - cycle_ms.max(plan.roll.every_ms.long().min(end_ms)).max(end_ms / 8);
        let recent =
            times.iter().zip(&replayed.disk_bytes).filter(|(at_ms, _)| **at_ms >= recent_ms);
        let last_peak =
            recent.map(|(at_ms, bytes)| (*at_ms, *bytes)).max_by(|a, b| a.1.total_cmp(&b.1));
        let curve =
            self.replay.extend(&replayed.disk_bytes, last_peak.unwrap_or_default(), horizon_ms);

        let replayed_peak = replayed.disk_bytes.iter().copied().fold(1.0, f64::max);
        let later_rise = (curve.peak() / replayed_peak).max(1.0);
        take_peak(
            &mut plan,
            replayed.peak_log_bytes * later_rise,
            curve.peak(),
            self.replay.config,
        );
        let bytes = &mut plan.log_bytes_per_partition;
        bytes.min = replayed.floor_log_bytes.map_or(bytes.min, Amount::near).min(bytes.max);
        Projection { curve, ..Projection::level(plan) }
    }
}

/// Replaces the peak of the closed form by that of a replay.
fn take_peak(plan: &mut PartitionPlan, log_bytes: f64, disk_bytes: f64, config: &LogConfig) {
    let (old, batch_bytes) = (plan.footprint, plan.traffic.unwrap_or(Traffic::IDLE).batch_bytes);
    let new = Footprint::replica(config, Amount::near(disk_bytes), old.segments, batch_bytes);
    plan.footprint = Footprint { recovery_bytes: old.recovery_bytes, ..new };
    plan.log_bytes_per_partition.max = Amount::near(log_bytes);
}

impl Projection {
    /// A replica that is at its peak from today on.
    fn level(plan: PartitionPlan) -> Self {
        Self {
            curve: Curve::level(plan.footprint.log_bytes.float()),
            plan,
            endless_bytes_per_ms: 0.0,
        }
    }
}
