//! The `compaction` report.
