//! Chooses how closely to read when the user has not said.
//!
//! The cost is that of a cold cloud volume, where requests are limited as well as bytes. It depends
//! only on the sizes of the files, so the same files always give the same report.

use crate::base::units::MIB;
use crate::model::Depth;

/// One request costs as much time as this many bytes. A volume of 3,000 requests and 125 MB a
/// second, the usual base size, has about this ratio.
const REQUEST_COST_BYTES: u64 = 40 << 10;
/// Reading every batch is the default up to this cost, which is about two seconds on that volume.
const AFFORDABLE_BYTES: u64 = 256 * MIB;
/// The most that one request of a long read returns.
const REQUEST_BYTES: u64 = 256 << 10;
/// What is read at each end of a segment at the depth `edges`.
const EDGE_BYTES: u64 = 16 << 10;

/// The depth for segments of these sizes: `batches` if that is quick, or costs little more than
/// `edges`.
pub fn by_cost(segment_sizes: impl Iterator<Item = u64>) -> Depth {
    // Either depth reads both indexes of a segment.
    let cost =
        |requests: u64, bytes: u64| ((2 + requests) * REQUEST_COST_BYTES).saturating_add(bytes);
    let (mut batches, mut edges) = (0u64, 0u64);
    for size in segment_sizes.filter(|size| *size > 0) {
        batches = batches.saturating_add(cost(size.div_ceil(REQUEST_BYTES), size));
        edges =
            edges.saturating_add(cost(size.div_ceil(EDGE_BYTES).min(2), size.min(2 * EDGE_BYTES)));
    }
    let affordable = AFFORDABLE_BYTES.max(edges.saturating_add(edges / 10));
    if batches <= affordable { Depth::Batches } else { Depth::Edges }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;

    #[test]
    fn requests_count_as_well_as_bytes() {
        assert_eq!(by_cost(repeat_n(100 * MIB, 2)), Depth::Batches);
        assert_eq!(by_cost(repeat_n(100 * MIB, 3)), Depth::Edges);
        // The same 200 MiB in small files.
        assert_eq!(by_cost(repeat_n(MIB / 8, 1600)), Depth::Edges);
        // More than 1 GiB, but the ends of such segments are all of them.
        assert_eq!(by_cost(repeat_n(10 << 10, 200_000)), Depth::Batches);
        assert_eq!(by_cost(repeat_n(u64::MAX, 3)), Depth::Edges);
    }
}
