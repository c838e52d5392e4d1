//! Directories, archives and listings, as files and bytes. Everything is opened read-only.

pub mod archive;
pub mod consumer_groups;
mod disk;
pub mod folder;
pub mod index_file;
pub mod listing;
mod live;
mod mount;
mod partition_files;
pub mod rates;
mod seek;
pub mod window;

pub use disk::{Disk, DiskFile, LogWalker, ReadOptions};
pub use mount::Mount;
pub use partition_files::PartitionFiles;
