//! The `plan` report.
