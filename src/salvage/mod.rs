//! A loadable copy of all that is readable.
