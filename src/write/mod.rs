//! Makes the files that a broker would have made.

mod files;
mod output_dir;
mod partition;
mod segment;

pub use output_dir::OutputDir;
pub use partition::PartitionWriter;
