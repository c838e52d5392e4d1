//! One line of the arithmetic that `--explain` shows.

use serde::Serialize;

/// How one figure is calculated.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub figure: String,
    pub arithmetic: String,
}
