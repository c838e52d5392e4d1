//! What the broker remembers of producers and their transactions.
