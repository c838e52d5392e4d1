//! A listing as a capture.
