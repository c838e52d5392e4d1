//! The `cluster` report.
