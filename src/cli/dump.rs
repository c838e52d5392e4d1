//! `klogscan dump`.

use super::output::Outcome;
use crate::error::{Error, Result};

#[derive(Debug, clap::Args)]
pub struct Args {}

/// Runs the command.
pub fn run(_args: Args) -> Result<Outcome> {
    Err(Error::new("dump is not built yet"))
}
