//! The `check` report.
