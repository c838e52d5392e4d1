//! Pasted `ls` output, as names, sizes and mtimes.
