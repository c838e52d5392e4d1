//! Forecasts from a disk, against what then happened.
//!
//! Each peak is the one that Kafka 4.4's storage engine reached in six weeks of that traffic, with
//! a retention of three days.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const HOUR: i64 = 3_600_000;
const DAY: i64 = 24 * HOUR;
/// When a scenario starts: midnight on a Thursday.
const START: i64 = 1_767_225_600_000;
/// A batch of one record with a value of 2,000 bytes.
const BATCH_BYTES: i64 = 2070;
/// Its share of the two index entries of every second batch, and of four blocks for each segment.
const OVERHEAD_BYTES: i64 = 10 + 32;

/// The time between two batches, in an hour of a weekday. Monday is day 0.
type Shape = fn(i64, i64) -> i64;

const SHAPES: [(&str, Shape, f64); 3] = [
    (
        "office hours",
        |day, hour| if day < 5 && (9..17).contains(&hour) { 30_000 } else { 600_000 },
        7_625_880.0,
    ),
    (
        "a weekly event",
        |day, hour| if day == 4 && (18..23).contains(&hour) { 10_000 } else { 300_000 },
        5_988_510.0,
    ),
    (
        "a nightly load",
        |_, hour| if (2..4).contains(&hour) { 12_000 } else { 1_000_000 },
        5_369_580.0,
    ),
];
/// A Friday night, a Sunday noon and a Wednesday evening.
const CAPTURE_HOURS: [i64; 3] = [8 * 24 + 1, 10 * 24 + 12, 13 * 24 + 20];

fn every_ms(shape: Shape, hour: i64) -> i64 {
    shape((hour / 24 + 3) % 7, hour % 24)
}

/// A disk with `hours` of this traffic, from which nothing is deleted yet.
fn captured(shape: Shape, hours: i64) -> Sandbox {
    let stream = |hour| json!({"from_ms": hour * HOUR, "until_ms": (hour + 1) * HOUR, "every_ms": every_ms(shape, hour), "value_bytes": 2000});
    let config = json!({"segment.bytes": "1048576", "segment.ms": "1d", "retention.ms": "-1"});
    let traffic = Vec::from_iter((0..hours).map(stream));
    let sandbox = Sandbox::new();
    sandbox.scenario(
        "data",
        &json!({"duration_ms": hours * HOUR, "config": config, "traffic": traffic}).to_string(),
    );
    sandbox.write(
        "server.properties",
        "log.segment.bytes=1048576\nlog.roll.hours=24\nlog.retention.ms=-1\n",
    );
    sandbox
}

fn plan(sandbox: &Sandbox, hours: i64, flags: &str) -> Value {
    sandbox
        .run(&format!(
            "plan --config server.properties --now {} --json {flags}",
            START + hours * HOUR
        ))
        .json()
}

#[test]
fn the_peak_is_kafkas_whenever_the_disk_is_captured() {
    for (name, shape, true_peak) in SHAPES {
        for hours in CAPTURE_HOURS {
            let sandbox = captured(shape, hours);
            sandbox.run(&format!("bundle data -o case.klogscan --now {}", START + hours * HOUR));
            for input in ["data", "case.klogscan"] {
                let report = plan(&sandbox, hours, &format!("{input} --set retention.ms=3d"));
                let peak = report["topics"][0]["log_bytes_per_partition"]["max"].as_f64().unwrap();
                assert!(
                    (0.98..=1.05).contains(&(peak / true_peak)),
                    "{name} after {hours}h in {input}: {peak}"
                );
            }
        }
    }
}

#[test]
fn the_fill_date_is_within_a_day() {
    const DISK_BYTES: i64 = 64 << 20;
    for (name, shape, _) in SHAPES {
        let mut bytes = 0;
        let full_hour = (0..).find(|hour| {
            bytes += (BATCH_BYTES + OVERHEAD_BYTES) * ((HOUR - 1) / every_ms(shape, *hour) + 1);
            bytes > DISK_BYTES
        });
        for hours in CAPTURE_HOURS {
            let flags = format!("data --disk {DISK_BYTES} --filesystem sparse");
            let fills_in_ms =
                plan(&captured(shape, hours), hours, &flags)["broker"]["fills_in_ms"].as_i64();
            let error_ms = fills_in_ms.unwrap() - (full_hour.unwrap() - hours) * HOUR;
            assert!(error_ms.abs() <= DAY, "{name} after {hours}h is off by {}h", error_ms / HOUR);
        }
    }
}
