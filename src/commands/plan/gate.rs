//! Which findings a change is responsible for.

use crate::findings::Finding;

/// Splits the findings about one topic or broker into those that are new or worse, and those that
/// existed before. A gap is always new: what cannot be checked cannot be shown to be no worse.
pub fn split_new(mut before: Vec<Finding>, after: Vec<Finding>) -> (Vec<Finding>, Vec<Finding>) {
    let mut existed = |new: &Finding, unchanged: bool| {
        let covers = |old: &Finding| {
            (old.code, old.broker, &old.partition) == (new.code, new.broker, &new.partition)
                && old.severity >= new.severity
                && old.degree >= new.degree
                && (!unchanged || old.message == new.message)
        };
        let found = before.iter().position(covers).filter(|_| new.gap.is_none());
        found.map(|index| before.swap_remove(index)).is_some()
    };
    // Identical findings are paired first, so that a new one of the same kind is what remains.
    let (mut existing, rest): (Vec<_>, Vec<_>) =
        after.into_iter().partition(|it| existed(it, true));
    let (milder, new): (Vec<_>, Vec<_>) = rest.into_iter().partition(|it| existed(it, false));
    existing.extend(milder);
    (new, existing)
}
