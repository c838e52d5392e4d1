//! Seeks with the indexes, without trusting them.
