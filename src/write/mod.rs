//! The files that a broker would have written.
