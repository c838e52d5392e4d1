//! What one file of a run supplies to the others.

use std::collections::HashMap;

use super::ansible;
use crate::base::yaml::Node;

/// What one file can supply to another.
#[derive(Default)]
pub struct Shared {
    /// The data of Jikkou's config maps, by name.
    pub config_maps: HashMap<String, Node>,
    /// The settings of JulieOps' plans, by name.
    pub plans: HashMap<String, Node>,
    pub ansible: ansible::Tasks,
    /// The positions of the sources that hold plans.
    pub(super) suppliers: Vec<usize>,
}
