//! Directories, archives and listings, as files and bytes.
