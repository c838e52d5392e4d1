//! The `config` report.
