//! The contents of files, record by record.
