//! What klogscan can notice, and the actions that fix it.

pub mod action;
pub mod files;
mod finding;
pub mod groups;
pub mod integrity;
pub mod overview;
pub mod registry;
pub mod retention;
pub mod scan;

pub use finding::{Code, Finding, Fix, Severity};
