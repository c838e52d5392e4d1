//! One way to free space, with its price.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::base::amount::Amount;
use crate::findings::Fix;
use crate::findings::action::Risk;

/// What kind of step a way is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WayKind {
    Stray,
    Leftovers,
    /// Segments that today's settings already delete.
    Expired,
    /// To another volume of the same broker.
    Move,
    /// A replica that is in sync on other brokers.
    DropReplica,
    /// Keep less of a tiered topic on the broker.
    LocalRetention,
    Retention,
}

/// One way to free space.
#[derive(Clone, Debug, Serialize)]
pub struct Way {
    pub kind: WayKind,
    /// What to do, in a few words.
    pub title: String,
    /// The topic whose settings it changes.
    pub topic: Option<String>,
    /// What it frees on this volume.
    pub bytes: Amount,
    /// How soon that is at the latest. `None` if it takes a copy.
    pub within_ms: Option<Amount>,
    /// The same in words.
    pub how_soon: String,
    /// It works while the broker is stopped, and only then.
    pub offline: bool,
    /// What is deleted for good. `None` if nothing is.
    pub lost: Option<String>,
    /// It is one of the steps that together free enough. The others are alternatives.
    pub chosen: bool,
    #[serde(flatten)]
    pub fix: Fix,
    /// Puts the setting back, which restores no records.
    pub undo: Option<String>,
    /// The consumer groups that have not yet read some of what is lost.
    pub unread_by: BTreeSet<String>,
}

impl Way {
    /// A chosen step that works at once. `fix` must be settled.
    pub(super) fn new(kind: WayKind, title: String, bytes: Amount, fix: Fix) -> Self {
        Self {
            kind,
            title,
            topic: None,
            bytes,
            within_ms: Some(Amount::ZERO),
            how_soon: "at once".into(),
            offline: false,
            lost: (fix.risk == Risk::LosesData).then(|| "records that have no known copy".into()),
            chosen: true,
            fix,
            undo: None,
            unread_by: BTreeSet::new(),
        }
    }

    pub(super) fn within(self, ms: Amount) -> Self {
        Self { within_ms: Some(ms), how_soon: format!("within {}", ms.duration()), ..self }
    }
}

/// What the chosen ways among `ways` free.
pub fn freed<'a>(ways: impl IntoIterator<Item = &'a Way>) -> Amount {
    ways.into_iter().filter(|way| way.chosen).map(|way| way.bytes).sum()
}
