//! The `diff` report.
