//! The `simulate` report.
