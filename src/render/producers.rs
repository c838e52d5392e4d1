//! The `producers` report.
