//! More segments than a broker has file descriptors or memory maps for.

use super::{Code, Evidence, Severity};
use crate::base::amount::Amount;
use crate::base::text::grouped;
use crate::rules::steady::{
    MAPS_PER_SEGMENT, PROCESS_DESCRIPTORS, PROCESS_MAPS, USUAL_MAX_FILES, USUAL_MAX_MAPS,
};

/// The kinds of finding raised here.
pub const CODES: &[&Code] = &[&TOO_MANY_FILES, &TOO_MANY_MAPS];

/// A broker needs more file descriptors than it has.
pub const TOO_MANY_FILES: Code = Code {
    name: "too-many-files",
    summary: "A broker's segments need more file descriptors than it may open",
    meaning: "A broker keeps one descriptor open for each segment, and one for each connection. At \
              the limit it cannot roll a segment or accept a client, and it takes the log \
              directory offline.",
    action: "Use larger segments, or raise the broker's ulimit -n. Give plan the real limit with \
             --max-files.",
};

/// A broker needs more memory maps than it has.
pub const TOO_MANY_MAPS: Code = Code {
    name: "too-many-maps",
    summary: "A broker's indexes can need more memory maps than the kernel allows",
    meaning: "Each segment has two indexes, which are mapped on first use, so the count is an upper \
              bound. At vm.max_map_count the broker crashes with a failed mapping or a native \
              out-of-memory error, although memory is free.",
    action: "Use larger segments, or raise vm.max_map_count. Give plan the real limit with \
             --max-maps.",
};

/// What each segment takes from the operating system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handle {
    File,
    Map,
}

impl Handle {
    /// How many a broker with `segments` needs, with those of the process itself.
    pub fn needed(self, segments: Amount) -> Amount {
        match self {
            Self::File => segments + PROCESS_DESCRIPTORS,
            Self::Map => segments * MAPS_PER_SEGMENT + PROCESS_MAPS,
        }
    }

    fn usual_limit(self) -> u64 {
        match self {
            Self::File => USUAL_MAX_FILES,
            Self::Map => USUAL_MAX_MAPS,
        }
    }
}

/// A broker whose segments exceed a limit of the operating system.
#[derive(Clone, Copy, Debug)]
pub struct TooManyHandles<'a> {
    handle: Handle,
    broker: &'a str,
    segments: Amount,
    given_limit: Option<u64>,
}

impl<'a> TooManyHandles<'a> {
    /// Compares `segments` with the limit that the user gave, or else with the usual one.
    pub fn detect(
        handle: Handle,
        broker: &'a str,
        segments: Amount,
        given_limit: Option<u64>,
    ) -> Option<Self> {
        let limit = given_limit.unwrap_or(handle.usual_limit());
        (handle.needed(segments) > limit.into()).then_some(Self {
            handle,
            broker,
            segments,
            given_limit,
        })
    }
}

impl Evidence for TooManyHandles<'_> {
    fn code(&self) -> &'static Code {
        match self.handle {
            Handle::File => &TOO_MANY_FILES,
            Handle::Map => &TOO_MANY_MAPS,
        }
    }

    fn severity(&self) -> Severity {
        if self.given_limit.is_some() { Severity::Error } else { Severity::Warning }
    }

    fn degree(&self) -> u64 {
        self.segments.long() as u64
    }

    fn message(&self) -> String {
        let (what, flag, setting) = match self.handle {
            Handle::File => ("Open file", "--max-files", "ulimit -n"),
            Handle::Map => ("Memory map", "--max-maps", "vm.max_map_count"),
        };
        let (exceeded, limit) = match self.given_limit {
            Some(limit) => ("exceeded", format!("{flag} is {}", grouped(limit))),
            None => {
                ("at risk", format!("{setting} is often {}", grouped(self.handle.usual_limit())))
            }
        };
        format!(
            "{what} limit {exceeded}: {} needed, and {limit}. The cause is {} segments on {}.",
            self.handle.needed(self.segments).number(),
            self.segments.number(),
            self.broker,
        )
    }
}
