//! How the writes of one day or week are spread over its hours.

/// The value at `at_ms` of a line through `points`, which are in order of time. Before the first
/// point and after the last, the line is level.
pub(super) fn interpolate(points: &[(i64, f64)], at_ms: i64) -> f64 {
    let next = points.partition_point(|point| point.0 <= at_ms);
    match (next.checked_sub(1).map(|before| points[before]), points.get(next)) {
        (Some(from), Some(to)) => {
            from.1 + (to.1 - from.1) * (at_ms - from.0) as f64 / (to.0 - from.0) as f64
        }
        (Some((_, value)), None) | (None, Some(&(_, value))) => value,
        (None, None) => 0.0,
    }
}

/// One period of traffic, which repeats. It is scaled to a mean rate of one.
#[derive(Clone, Debug)]
pub(super) struct Shape {
    /// A time at which a period starts.
    origin_ms: i64,
    pub period_ms: i64,
    /// From the start of the period: a time, and the milliseconds that the writes until then would
    /// take at the mean rate.
    points: Vec<(i64, f64)>,
}

impl Shape {
    /// A period that starts at `origin_ms`, from the length and the bytes of each of its pieces.
    /// Also returns the mean bytes per millisecond. `None` if nothing is written.
    pub fn new(origin_ms: i64, pieces: impl Iterator<Item = (i64, f64)>) -> Option<(Self, f64)> {
        let sums = pieces.scan((0, 0.0), |sum, (ms, bytes)| {
            *sum = (sum.0 + ms, sum.1 + bytes);
            Some(*sum)
        });
        let mut points: Vec<_> = [(0, 0.0)].into_iter().chain(sums).collect();
        let (period_ms, bytes) =
            points.last().copied().filter(|(ms, bytes)| *ms > 0 && *bytes > 0.0)?;
        let mean = bytes / period_ms as f64;
        points.iter_mut().for_each(|point| point.1 /= mean);
        Some((Self { origin_ms, period_ms, points }, mean))
    }

    /// The widest gap between the shape and an even rate, in milliseconds of the mean rate.
    pub fn unevenness_ms(&self) -> f64 {
        let leads = self.points.iter().map(|(at_ms, written)| written - *at_ms as f64);
        leads.clone().fold(0.0, f64::max) - leads.fold(0.0, f64::min)
    }

    /// The writes from the origin until `at_ms`, in milliseconds of the mean rate.
    pub fn written_by(&self, at_ms: i64) -> f64 {
        let phase_ms = self.phase_ms(at_ms);
        (at_ms - self.origin_ms - phase_ms) as f64 + interpolate(&self.points, phase_ms)
    }

    /// The first time after `at_ms` at which the rate changes.
    pub fn next_change_ms(&self, at_ms: i64) -> i64 {
        let phase_ms = self.phase_ms(at_ms);
        let next = self.points.partition_point(|point| point.0 <= phase_ms);
        at_ms - phase_ms + self.points.get(next).map_or(self.period_ms, |point| point.0)
    }

    /// The highest mean rate over any window of `window_ms`, as a multiple of the overall mean.
    pub fn busiest(&self, window_ms: i64) -> f64 {
        // The maximum of a piecewise linear function lies where one end of the window is at a point.
        let starts = self.points.iter().flat_map(|(at_ms, _)| [*at_ms, at_ms - window_ms]);
        let written = starts.map(|start_ms| {
            let start_ms = self.origin_ms + start_ms;
            self.written_by(start_ms + window_ms) - self.written_by(start_ms)
        });
        written.fold(0.0, f64::max) / window_ms as f64
    }

    fn phase_ms(&self, at_ms: i64) -> i64 {
        (at_ms - self.origin_ms).rem_euclid(self.period_ms)
    }
}
