//! The `scan` report.
