//! The stored form of a capture.
