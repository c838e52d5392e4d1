//! The `groups` report.
