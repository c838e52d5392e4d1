//! Bundles, clusters and growth as text.

mod receipt;

pub use receipt::receipt;
