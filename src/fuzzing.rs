//! Ways into the private parsers, for the fuzz targets in `tests/fuzz`.
