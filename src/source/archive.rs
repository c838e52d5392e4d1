//! Tar and zip archives, as a sequence of members.
