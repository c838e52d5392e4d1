//! Which batches the broker refuses, and the timestamps of those that it takes.
