//! What the log cleaner chooses, keeps and removes.
