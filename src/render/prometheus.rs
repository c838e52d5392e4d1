//! The `prometheus` report.
