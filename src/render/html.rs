//! The `html` report.
