//! Reports as one page that needs no network: its styles, drawings and only script are inside it.
//!
//! Every piece of text goes through [`escape`]. Should that ever be missed, the page's own content
//! security policy still lets nothing load, and nothing run but the script that sorts tables.

pub mod area;
pub mod axis;
pub mod document;
mod findings;
pub mod timeline;

pub use document::is_own_page;

use crate::base::text::printable;

/// Makes text safe inside an element or a quoted attribute.
pub fn escape(text: &str) -> String {
    html_escape::encode_quoted_attribute(&printable(text)).into_owned()
}

/// A colour of the style sheet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Paint {
    /// Within the retention.
    Kept,
    /// Being written.
    Active,
    /// Past the retention, and still there.
    Late,
    /// About to go.
    Due,
    /// Of no concern to retention.
    Idle,
    /// One of six that mean nothing. The last is grey.
    Series(usize),
}

impl Paint {
    fn class(self) -> &'static str {
        match self {
            Self::Kept => "kept",
            Self::Active => "active",
            Self::Late => "late",
            Self::Due => "due",
            Self::Idle => "idle",
            Self::Series(index) => ["s0", "s1", "s2", "s3", "s4"].get(index).unwrap_or(&"s5"),
        }
    }
}
