//! Adds up the replicas on a volume or a broker, and follows them from today to their peak.

use std::collections::BTreeSet;

use super::topic::{ReplicaPlan, TopicPlan};
use crate::base::amount::Amount;
use crate::rules::steady::Footprint;
use crate::rules::steady::Outlook;
use crate::rules::steady::Ratio;

/// Logs that grow at a constant rate until they have gained so much.
#[derive(Clone, Copy, Debug)]
struct Growth {
    bytes_per_ms: f64,
    gain_bytes: f64,
}

/// Some replicas, added up.
#[derive(Clone, Debug, Default)]
pub struct Tally<'a> {
    /// Those with a peak at their peak, and the others at what is certain.
    pub footprint: Footprint,
    /// The topics that nothing deletes.
    pub growing: BTreeSet<&'a str>,
    /// The topics whose size cannot be told.
    pub unknown: BTreeSet<&'a str>,
    /// Some of those were not read from a disk either, so nothing stands in for them.
    pub incomplete: bool,
    /// The most segments of any one replica.
    pub longest_log: Amount,
    /// The log bytes once the next check has run.
    start_bytes: Amount,
    growth: Vec<Growth>,
}

impl<'a> Tally<'a> {
    /// Logs that stay as they are.
    pub fn fixed(footprint: Footprint) -> Self {
        Self { footprint, start_bytes: footprint.log_bytes, ..Self::default() }
    }

    /// The share of the busiest of `brokers` in the topics that were not read from a disk.
    ///
    /// That is the mean, plus what the least divisible topic adds to it, plus the surplus of as
    /// many skewed partitions as one broker can hold. For one topic it is exact.
    pub fn busiest(topics: &'a [TopicPlan], brokers: u64, skew: Option<Ratio>) -> Self {
        let mut tally = Self::default();
        let [mut total, mut uneven, mut surplus] = [Footprint::default(); 3];
        for topic in topics.iter().filter(|topic| topic.spread) {
            let replicas = topic.partitions * topic.replicas.min(brokers);
            let most = replicas.div_ceil(brokers);
            total = total + topic.mean.map(|each| each * replicas);
            uneven =
                uneven.zip(topic.mean.map(|each| each * (most * brokers - replicas)), Amount::max);
            let hot = (topic.partitions as f64 / skew.map_or(1.0, Ratio::float)) as u64;
            let hot = hot.clamp(1, most);
            surplus = surplus
                + topic.partition.footprint.zip(topic.mean, |a, b| a.saturating_sub(b) * hot);

            let share = replicas as f64 / brokers as f64;
            let (rate, peak) =
                (topic.mean_bytes_per_ms * share, topic.mean.log_bytes.float() * share);
            tally.note(topic.label(), topic.partition.outlook, rate, peak);
            tally.incomplete |= topic.partition.outlook != Outlook::Steady;
            tally.longest_log = tally.longest_log.max(topic.partition.footprint.segments);
        }
        tally.footprint = (total + uneven).map(|all| all.scaled_up(1, brokers)) + surplus;
        tally
    }

    /// Adds a replica that was read from a disk.
    pub fn add_replica(&mut self, topic: &'a str, replica: &ReplicaPlan) {
        let start_bytes = Amount::from(replica.log_bytes_now).saturating_sub(replica.due.bytes);
        let rate = replica.traffic.map_or(0.0, |traffic| traffic.bytes_per_ms());
        self.note(
            topic,
            replica.outlook,
            rate,
            replica.footprint.log_bytes.saturating_sub(start_bytes).float(),
        );
        self.footprint = self.footprint + replica.footprint;
        self.start_bytes = self.start_bytes + start_bytes;
        self.longest_log = self.longest_log.max(replica.footprint.segments);
    }

    fn note(&mut self, topic: &'a str, outlook: Outlook, bytes_per_ms: f64, gain_bytes: f64) {
        match outlook {
            Outlook::Steady if bytes_per_ms > 0.0 => {
                self.growth.push(Growth { bytes_per_ms, gain_bytes })
            }
            Outlook::Steady => {}
            Outlook::Grows => {
                self.growing.insert(topic);
                self.growth.push(Growth { bytes_per_ms, gain_bytes: f64::INFINITY });
            }
            Outlook::UnknownKeys | Outlook::UnknownRate => {
                self.unknown.insert(topic);
            }
        }
    }

    /// Adds all of `other`.
    pub fn add(&mut self, other: &Self) {
        self.footprint = self.footprint + other.footprint;
        self.growing.extend(&other.growing);
        self.unknown.extend(&other.unknown);
        self.incomplete |= other.incomplete;
        self.longest_log = self.longest_log.max(other.longest_log);
        self.start_bytes = self.start_bytes + other.start_bytes;
        self.growth.extend(&other.growth);
    }

    /// `figure` if every replica could be counted, and otherwise no bound.
    pub fn whole(&self, figure: Amount) -> Amount {
        if self.incomplete || !self.growing.is_empty() { Amount::UNBOUNDED } else { figure }
    }

    /// The disk that the counted replicas take at their peak.
    pub fn disk_bytes(&self, sparse: bool) -> Amount {
        if sparse { self.footprint.sparse_bytes() } else { self.footprint.full_bytes() }
    }

    /// The rate at which the topics that nothing deletes grow.
    pub fn endless_bytes_per_ms(&self) -> f64 {
        let endless = self.growth.iter().filter(|growth| growth.gain_bytes.is_infinite());
        endless.fold(0.0, |sum, growth| sum + growth.bytes_per_ms)
    }

    /// The earliest that these replicas outgrow `capacity_bytes`, each growing at its rate until it
    /// reaches its peak. `None` if they never do.
    pub fn fills_in_ms(&self, capacity_bytes: Amount, sparse: bool) -> Option<u64> {
        let peak_bytes = self.disk_bytes(sparse);
        if self.growing.is_empty() && peak_bytes <= capacity_bytes {
            return None;
        }
        let beside_logs = self.footprint.beside_logs(sparse);
        let mut room = capacity_bytes.saturating_sub(self.start_bytes + beside_logs).float();
        let until_ms = |growth: &Growth| growth.gain_bytes / growth.bytes_per_ms;
        let mut growth = self.growth.clone();
        growth.sort_by(|a, b| until_ms(a).total_cmp(&until_ms(b)));
        let mut rate: f64 = growth.iter().map(|growth| growth.bytes_per_ms).sum();
        let mut at_ms = 0.0;
        for next in &growth {
            let gained = rate * (until_ms(next) - at_ms);
            if gained >= room {
                return Amount::near(at_ms + room / rate).get();
            }
            (room, at_ms) = (room - gained, until_ms(next));
            rate = (rate - next.bytes_per_ms).max(f64::MIN_POSITIVE);
        }
        Amount::near(at_ms).get()
    }
}
