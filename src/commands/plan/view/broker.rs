//! The sections on brokers: what they need, against their limits and the rules of thumb.

use super::SHOWN_ROWS;
use crate::base::amount::Amount;
use crate::base::text::count;
use crate::commands::plan::Report;
use crate::commands::plan::broker::BrokerPlan;
use crate::commands::plan::goals::Limit;
use crate::doc::{Doc, Table};
use crate::rules::steady::{USUAL_MAX_FILES, USUAL_MAX_MAPS};

/// One of a broker's figures, marked as a lower bound if some topics are not counted.
pub fn at_least(broker: &BrokerPlan, counted: Amount, show: fn(Amount) -> String) -> String {
    let is_partial = !broker.unforecast.is_empty() || !broker.unkeyed.0.is_empty();
    format!("{}{}", if is_partial && counted.is_bounded() { "≥ " } else { "" }, show(counted))
}

fn row(name: String, broker: &BrokerPlan) -> Vec<String> {
    vec![
        name,
        broker.replicas.number(),
        at_least(broker, broker.counted.disk_bytes, Amount::size),
        at_least(broker, broker.counted.file_descriptors, Amount::number),
        at_least(broker, broker.counted.memory_maps, Amount::number),
    ]
}

/// Disk, open files and memory maps of each broker, today and at the peak.
pub fn resources(doc: &mut Doc, report: &Report) {
    let known = |amount: Amount| amount.get().map_or("unknown".into(), |_| amount.number());
    let mut rows = Vec::new();
    for broker in &report.brokers {
        let name = broker.name.as_deref().unwrap_or("busiest broker");
        rows.extend(broker.now.map(|now| {
            let [files, maps] = [now.file_descriptors, now.memory_maps].map(known);
            vec![format!("{name}, today"), String::new(), now.disk_bytes.size(), files, maps]
        }));
        rows.push(row(format!("{name}, peak"), broker));
    }
    let cluster = &report.cluster;
    rows.extend(
        cluster.after_losing_a_broker.iter().map(|it| row("after losing a broker".into(), it)),
    );
    if cluster.brokers > 1 && cluster.peak_disk_bytes.is_bounded() {
        let name = format!("all {}", count(cluster.brokers, "broker"));
        rows.push(vec![name, cluster.replicas.number(), cluster.peak_disk_bytes.size()]);
    }
    doc.details("Brokers");
    let table = Table::new(&["", ">replicas", ">disk", ">open files", ">memory maps"], rows);
    doc.add_table(table.first(SHOWN_ROWS, "row").ordered());
}

/// Preallocated indexes, the limits of the broker's process, and the work of a restart.
pub fn process_limits(doc: &mut Doc, report: &Report) {
    let (broker, goals) = (&report.broker, &report.goals);
    doc.details("Indexes, handles and restarts");
    let (counted, other) = match broker.sparse {
        true => {
            ("It is counted as sparse. In full, the peak is", broker.peak_disk_bytes_non_sparse)
        }
        false => (
            "It is counted in full. On ext4 or XFS it is sparse, and the peak is",
            broker.peak_disk_bytes_sparse,
        ),
    };
    let other = other.get().map_or(String::new(), |_| format!(" {counted} {}.", other.size()));
    doc.line(
        "Indexes",
        format!("{} is preallocated.{other}", broker.preallocated_index_bytes.size()),
    );

    let share = |limit, usual: u64, name: &str| {
        let (whose, most) =
            goals.get(limit).map_or(("a usual", usual.into()), |given| ("the given", given));
        let needed = at_least(broker, broker.needs(limit).unwrap_or_default(), Amount::number);
        format!("{needed} with those of the process, against {whose} {name} of {}.", most.number())
    };
    let files = share(Limit::MaxFiles, USUAL_MAX_FILES, "ulimit -n");
    doc.line("Open files", files + " Each connection adds one.");
    doc.line("Memory maps", share(Limit::MaxMaps, USUAL_MAX_MAPS, "vm.max_map_count"));
    let restart = broker.restart;
    if let Some(segments) = restart.segments_to_load.get() {
        let (segments, time) = (count(segments, "segment"), restart.load_ms.duration());
        doc.line("Restart", format!("Loads {segments} in about {time} with a warm cache."));
        doc.line("Crash", format!("Recovery reads up to {}.", restart.recovery_bytes.size()));
    }
}

/// The rules of thumb, beside the planned figures.
pub fn rules_of_thumb(doc: &mut Doc, report: &Report) {
    let rows = report.rules_of_thumb.iter().map(|rule| {
        let show = if rule.in_bytes { Amount::size } else { Amount::number };
        vec![rule.rule.to_owned(), show(rule.by_rule), show(rule.planned), rule.reason.to_owned()]
    });
    doc.details("Rules of thumb");
    doc.table(&["rule", ">gives", ">planned", "~why they differ"], rows);
}
