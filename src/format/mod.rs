//! Kafka's files as bytes and back. Nothing here does I/O or reads a clock.

pub mod encode;
pub mod index;
pub mod schema;

/// What a nom parser over bytes returns. Callers say which field failed, so the error is empty.
type Parsed<'a, T> = nom::IResult<&'a [u8], T, ()>;
