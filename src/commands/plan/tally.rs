//! Adds up the replicas on a volume or a broker, at their peak and over time.

use std::collections::BTreeSet;

use super::projection::Projection;
use super::topic::TopicPlan;
use super::workload::{Replica, Topic};
use crate::base::amount::Amount;
use crate::base::units::MIB;
use crate::rules::steady::{Footprint, Outlook, Ratio};
use crate::settings::Certainty;
use crate::state::traffic::{Curve, Grid};

/// A replica with an unknown rate that holds less than this is taken to stay as it is.
const NEGLIGIBLE_BYTES: u64 = MIB;
/// A sum of curves that differs from the sum of peaks by less than this differs only by rounding.
const ROUNDING: f64 = 1e-6;

/// Some replicas, added up.
#[derive(Clone, Debug, Default)]
pub struct Tally<'a> {
    /// The sum of the replicas' peaks.
    footprint: Footprint,
    /// The sum of their `.log` files over time.
    curve: Curve,
    /// The topics that nothing deletes.
    pub growing: BTreeSet<&'a str>,
    /// The rate at which those topics grow at the horizon.
    pub endless_bytes_per_ms: f64,
    /// The topics whose rate or keys are unknown.
    pub unknown: BTreeSet<&'a str>,
    /// The topics whose rate or settings are unknown, and for which today's size cannot stand in.
    pub unforecast: BTreeSet<&'a str>,
    /// The compacted topics that were not read and have no `--live-size`.
    pub unkeyed: BTreeSet<&'a str>,
    /// The rate at which those topics are written.
    pub unkeyed_bytes_per_ms: f64,
    /// Some unknown topics were not read from a disk either, so nothing stands in for them.
    incomplete: bool,
    /// The most segments of any one replica.
    pub longest_log: Amount,
}

impl<'a> Tally<'a> {
    /// Logs that stay as they are.
    pub fn fixed(footprint: Footprint) -> Self {
        Self { footprint, curve: Curve::level(footprint.log_bytes.float()), ..Self::default() }
    }

    /// The share of the busiest of `brokers` in the topics that were not read from a disk.
    ///
    /// That share is the mean, plus what the least divisible topic adds to it, plus the surplus of
    /// as many skewed partitions as one broker can hold. For one topic it is exact.
    pub fn busiest(
        topics: impl Iterator<Item = (&'a Topic, &'a TopicPlan)>,
        brokers: u64,
        skew: Option<Ratio>,
    ) -> Self {
        let mut tally = Self::default();
        let [mut total, mut uneven, mut surplus] = [Footprint::default(); 3];
        for (_, topic) in topics.filter(|(topic, _)| !topic.elsewhere) {
            let Some(mean) = &topic.mean else { continue };
            let (each, busiest) = (mean.plan.footprint, topic.partition.footprint);
            let replicas = topic.partitions * topic.replicas.min(brokers);
            let most = replicas.div_ceil(brokers);
            total = total + each.map(|each| each * replicas);
            uneven = uneven.zip(each.map(|each| each * (most * brokers - replicas)), Amount::max);
            let hot = (topic.partitions as f64 / skew.map_or(1.0, Ratio::float)) as u64;
            surplus = surplus + busiest.zip(each, |a, b| a.saturating_sub(b) * hot.clamp(1, most));

            let share = replicas as f64 / brokers as f64;
            tally.note(topic, mean, share);
            tally.longest_log = tally.longest_log.max(busiest.segments);
            if mean.plan.outlook == Outlook::UnknownKeys {
                tally.unkeyed.insert(topic.label());
                tally.unkeyed_bytes_per_ms +=
                    share * mean.plan.traffic.map_or(0.0, |it| it.bytes_per_ms());
            } else if mean.plan.outlook == Outlook::UnknownRate {
                tally.unforecast.insert(topic.label());
            }
            tally.incomplete |= tally.unknown.contains(topic.label());
        }
        tally.footprint = (total + uneven).map(|all| all.scaled_up(1, brokers)) + surplus;
        // The busiest broker has more than the mean share at every time.
        let above_mean =
            tally.footprint.log_bytes.float() * brokers as f64 / total.log_bytes.float();
        if above_mean.is_finite() {
            tally.curve.add(&tally.curve.clone(), above_mean - 1.0);
        }
        tally
    }

    /// Adds a replica that was read from a disk, as `weight` replicas.
    pub fn add_replica(
        &mut self,
        topic: &'a TopicPlan,
        replica: &Replica,
        projection: &Projection,
    ) {
        let footprint = projection.plan.footprint;
        self.note(topic, projection, replica.weight.float());
        self.footprint = self.footprint + footprint.map(|amount| replica.weight.of(amount));
        self.longest_log = self.longest_log.max(footprint.segments);
        let may_change = !topic.config.compact && !topic.internal;
        let matters = may_change && replica.log.size_bytes >= NEGLIGIBLE_BYTES;
        if projection.plan.outlook == Outlook::UnknownRate && matters {
            self.unforecast.insert(topic.label());
        }
    }

    fn note(&mut self, topic: &'a TopicPlan, projection: &Projection, weight: f64) {
        self.curve.add(&projection.curve, weight);
        self.endless_bytes_per_ms += projection.endless_bytes_per_ms * weight;
        match projection.plan.outlook {
            Outlook::Steady => {}
            Outlook::Grows => _ = self.growing.insert(topic.label()),
            Outlook::UnknownKeys | Outlook::UnknownRate => _ = self.unknown.insert(topic.label()),
        }
        if topic.settings == Certainty::Unknown {
            self.unforecast.insert(topic.label());
        }
    }

    /// Adds `top` ÷ `bottom` of `other`.
    pub fn add_part(&mut self, other: &Self, top: u64, bottom: u64) {
        let share = top as f64 / bottom as f64;
        self.footprint = self.footprint + other.footprint.map(|sum| sum.scaled_up(top, bottom));
        self.curve.add(&other.curve, share);
        self.endless_bytes_per_ms += other.endless_bytes_per_ms * share;
        self.unkeyed_bytes_per_ms += other.unkeyed_bytes_per_ms * share;
        self.growing.extend(&other.growing);
        self.unknown.extend(&other.unknown);
        self.unforecast.extend(&other.unforecast);
        self.unkeyed.extend(&other.unkeyed);
        self.incomplete |= other.incomplete;
        self.longest_log = self.longest_log.max(other.longest_log);
    }

    /// The replicas at the time when they hold the most together. Growing topics count at the horizon.
    pub fn peak(&self) -> Footprint {
        let (summed, peak) = (self.footprint.log_bytes, self.curve.peak());
        let same = !summed.is_bounded() || (peak - summed.float()).abs() <= ROUNDING * peak + 1.0;
        Footprint { log_bytes: if same { summed } else { Amount::near(peak) }, ..self.footprint }
    }

    /// `figure` if every replica could be counted, and otherwise no bound.
    pub fn whole(&self, figure: Amount) -> Amount {
        if self.incomplete || !self.growing.is_empty() { Amount::UNBOUNDED } else { figure }
    }

    /// The disk that the counted replicas take at their peak.
    pub fn disk_bytes(&self, sparse: bool) -> Amount {
        self.peak().log_bytes + self.footprint.beside_logs(sparse)
    }

    /// The disk that the counted replicas take over time.
    pub fn disk_curve(&self, sparse: bool) -> Curve {
        let mut curve = Curve::level(self.footprint.beside_logs(sparse).float());
        curve.add(&self.curve, 1.0);
        curve
    }

    /// When these replicas first exceed `capacity_bytes`, even if that is after the horizon. `None`
    /// if they never do.
    pub fn fills_in_ms(&self, capacity_bytes: Amount, sparse: bool, grid: &Grid) -> Option<u64> {
        let curve = self.disk_curve(sparse);
        if self.disk_bytes(sparse) > capacity_bytes {
            let exceeds_ms = curve.exceeds_ms(grid, capacity_bytes.float());
            return Some(exceeds_ms.unwrap_or(curve.settles_ms(grid)) as u64);
        }
        let room = capacity_bytes.float() - curve.at(usize::MAX);
        let more_ms =
            (self.endless_bytes_per_ms > 0.0).then(|| room / self.endless_bytes_per_ms)?;
        (Amount::near(more_ms) + curve.settles_ms(grid)).get()
    }
}
