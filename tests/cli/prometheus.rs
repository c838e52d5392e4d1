//! `scan --prometheus`.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Seek, Write};
use std::process::Command;

use tempfile::tempdir;

use crate::support::{copy_tree, testdata};

const CAPTURED_MS: i64 = 1_798_175_802_976;

fn recorded() -> String {
    let now = CAPTURED_MS.to_string();
    klogscan!(testdata("broker-4.4"), "--prometheus", "--now", now).exits(0).stdout
}

/// Two copies of one partition, in folders without a broker, under names that need escaping.
fn awkward() -> String {
    let temporary = tempdir().unwrap();
    let name = if cfg!(unix) { "a\"b\\c\n{d}-0" } else { "a{d}-0" };
    for copy in ["one", "two"] {
        copy_tree(&testdata("broker-4.4/trimmed-0"), &temporary.path().join(copy).join(name));
    }
    klogscan!(temporary.path(), "--prometheus").exits(0).stdout
}

fn samples(metrics: &str) -> impl Iterator<Item = (&str, f64)> {
    let lines = metrics.lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.rsplit_once(' ').unwrap()).map(|(name, at)| (name, at.parse().unwrap()))
}

#[test]
fn it_gives_ages_bytes_groups_and_findings() {
    let metrics = recorded();
    let value = |series: &str| {
        let found = samples(&metrics).find(|(name, _)| *name == format!("klogscan_{series}"));
        found.unwrap_or_else(|| panic!("no {series} in {metrics}")).1
    };
    let audit = r#"{broker="1",topic="slow-audit",partition="0"}"#;
    let age_ms = CAPTURED_MS - 1_797_657_373_472;
    assert_eq!(value(&format!("oldest_record_age_seconds{audit}")), age_ms as f64 / 1000.0);
    assert_eq!(value(&format!("retention_seconds{audit}")), 21_600.0);
    // Of six days of records, six hours are within the retention.
    let share = value(&format!("past_retention_bytes{audit}"))
        / value(&format!("partition_log_bytes{audit}"));
    assert!((share - 23.0 / 24.0).abs() < 0.01, "{share}");

    let behind = r#"{group="fallen-behind",topic="trimmed",partition="0"}"#;
    assert_eq!(value(&format!("group_lost_records{behind}")), 95.0);
    assert_eq!(value(&format!("group_time_until_loss_seconds{behind}")), 0.0);
    let lagging = r#"{group="analytics",topic="eu-west.orders.v2-1",partition="0"}"#;
    assert!((1.0..=604_800.0).contains(&value(&format!("group_time_until_loss_seconds{lagging}"))));
    assert!(value(r#"findings{code="expired-records-retained",severity="warning"}"#) >= 1.0);
}

#[test]
fn no_series_comes_twice_and_names_stay_on_their_line() {
    for metrics in [recorded(), awkward()] {
        let mut seen = HashSet::new();
        for (series, _) in samples(&metrics) {
            assert!(series.starts_with("klogscan_") && seen.insert(series), "{series}");
        }
    }
    assert_eq!(awkward().matches("klogscan_partition_segments{").count(), 2);
}

#[test]
fn it_is_one_form_of_output() {
    klogscan!(testdata("broker-4.4"), "--prometheus", "--json")
        .exits(2)
        .says("cannot be used with");
}

#[test]
#[ignore = "needs promtool on PATH"]
fn promtool_accepts_it() {
    for metrics in [recorded(), awkward()] {
        let mut file: File = tempfile::tempfile().unwrap();
        file.write_all(metrics.as_bytes()).and_then(|()| file.rewind()).unwrap();
        let output =
            Command::new("promtool").args(["check", "metrics"]).stdin(file).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
