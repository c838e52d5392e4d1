//! Batches as bytes, in every format and codec.
