//! Built-in scenarios. Each ends at the current time, so that its files can be scanned without
//! `--now`.

/// A scenario that is built in.
#[derive(Debug)]
pub struct Preset {
    pub name: &'static str,
    /// What the scenario shows, without a full stop.
    pub summary: &'static str,
    /// The scenario, in YAML.
    pub text: &'static str,
}

/// Every preset.
pub const PRESETS: [Preset; 5] = [
    Preset {
        name: "slow-topic",
        summary: "12 hours of retention keep records for a week, since the segment stays open",
        text: include_str!("slow-topic.yaml"),
    },
    Preset {
        name: "future-timestamp",
        summary: "One record from a wrong clock holds every later segment on disk",
        text: include_str!("future-timestamp.yaml"),
    },
    Preset {
        name: "traffic-spike",
        summary: "A burst between two retention checks takes the log far past retention.bytes",
        text: include_str!("traffic-spike.yaml"),
    },
    Preset {
        name: "crash",
        summary: "A broker that lost power: a torn batch, padded indexes, no shutdown marker",
        text: include_str!("crash.yaml"),
    },
    Preset {
        name: "hanging-transaction",
        summary: "A transaction that never ends stalls read_committed consumers",
        text: include_str!("hanging-transaction.yaml"),
    },
];

/// The preset of this name.
pub fn find(name: &str) -> Option<&'static Preset> {
    PRESETS.iter().find(|preset| preset.name == name)
}
