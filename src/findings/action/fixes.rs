//! The fixes of one finding, stored once for all findings that have the same ones.

use std::collections::HashSet;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;

use super::Fix;

/// A list of fixes. Clones share it until one of them is changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Fixes(Arc<Vec<Fix>>);

impl Fixes {
    /// A value that is the same for all clones of this list, while any of them exists.
    pub(super) fn identity(&self) -> *const Vec<Fix> {
        Arc::as_ptr(&self.0)
    }

    /// Whether another finding has this list too.
    pub(super) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

impl From<Vec<Fix>> for Fixes {
    fn from(fixes: Vec<Fix>) -> Self {
        Self(Arc::new(fixes))
    }
}

impl Deref for Fixes {
    type Target = Vec<Fix>;

    fn deref(&self) -> &Vec<Fix> {
        &self.0
    }
}

impl DerefMut for Fixes {
    fn deref_mut(&mut self) -> &mut Vec<Fix> {
        Arc::make_mut(&mut self.0)
    }
}

/// The lists seen so far. Every replica of a topic proposes the same change to the topic.
#[derive(Default)]
pub struct FixesPool(Mutex<HashSet<Fixes>>);

impl FixesPool {
    /// Replaces `fixes` with an equal list that was seen before, if there is one.
    pub fn share(&self, fixes: &mut Fixes) {
        let mut seen = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match seen.get(fixes) {
            Some(equal) => *fixes = equal.clone(),
            None => _ = seen.insert(fixes.clone()),
        }
    }
}
