//! The `salvage` report.
