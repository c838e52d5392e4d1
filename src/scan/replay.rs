//! Reads a partition's batches again, in order and across its segments.
