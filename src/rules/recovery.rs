//! What the broker does with a log when it loads it.
