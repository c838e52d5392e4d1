//! `klogscan scan`: what is on the disk, why it is still there, and when it will be deleted.

pub mod cluster;
pub mod page;
pub mod prometheus;
pub mod view;
