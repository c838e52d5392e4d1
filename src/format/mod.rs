//! Kafka's files as bytes and back. Nothing here does I/O or reads a clock.

pub mod batch;
pub mod checkpoint;
pub mod codec;
pub mod damage;
pub mod encode;
pub mod index;
pub mod names;
pub mod record;
pub mod schema;
#[cfg(feature = "cli")]
pub mod schema_registry;
pub mod snapshot;
pub mod walker;

/// What a nom parser over bytes returns. Callers say which field failed, so the error is empty.
type Parsed<'a, T> = nom::IResult<&'a [u8], T, ()>;
