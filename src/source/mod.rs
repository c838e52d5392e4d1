//! Directories, archives and listings, as files and bytes. Everything is opened read-only.

pub mod access;
pub mod archive;
mod batch_cursor;
pub mod broker_log;
pub mod consumer_groups;
mod disk;
mod disk_file;
pub mod folder;
mod frozen;
pub mod index_file;
pub mod listing;
mod live;
mod mount;
pub mod output;
mod overlap;
mod partition_files;
pub mod rates;
mod seek;
pub mod window;

pub use batch_cursor::{BatchCursor, Met};
pub use disk::{Disk, ReadOptions};
pub use disk_file::{DiskFile, LogWalker};
pub use mount::Mount;
pub use partition_files::PartitionFiles;
