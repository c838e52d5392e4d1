//! The sections on brokers: what they need, against their limits and the rules of thumb.

use super::topic::peak;
use crate::base::text::{count, grouped, list};
use crate::commands::plan::{
    Amount, BrokerPlan, Limit, Outlook, Report, USUAL_MAX_FILES, USUAL_MAX_MAPS,
};
use crate::doc::Doc;

/// One of a broker's peaks. Where that has no bound, the part that is `certain`, marked as such.
pub fn at_least(broker: &BrokerPlan, certain: Amount, show: fn(Amount) -> String) -> String {
    let open = !broker.peak_disk_bytes.is_bounded() && certain.is_bounded();
    format!("{}{}", show(certain), if open { " +" } else { "" })
}

fn row(name: &str, broker: &BrokerPlan) -> Vec<String> {
    vec![
        name.to_owned(),
        broker.replicas.number(),
        at_least(broker, broker.counted.disk_bytes, Amount::size),
        broker.preallocated_index_bytes.size(),
        at_least(broker, broker.counted.file_descriptors, Amount::number),
        at_least(broker, broker.counted.memory_maps, Amount::number),
    ]
}

/// Disk, descriptors and maps at each level, and then the work of a restart.
pub fn resources(doc: &mut Doc, report: &Report) {
    let short = |name: String, replicas: Amount, disk: String| {
        vec![name, replicas.number(), disk, String::new(), String::new(), String::new()]
    };
    let mut rows = Vec::new();
    if let ([topic], None) = (&report.topics[..], &report.broker.name) {
        let (figures, replicas) =
            (&topic.partition, Amount::from(topic.partitions) * topic.replicas);
        rows.push(short(
            "one replica".into(),
            Amount::ONE,
            peak(figures.outlook, figures.footprint.sparse_bytes(), Amount::size),
        ));
        rows.push(short(
            "the topic".into(),
            replicas,
            peak(figures.outlook, topic.peak_disk_bytes, Amount::size),
        ));
    }
    for broker in &report.brokers {
        if let Some(now) = broker.now {
            let (files, maps) = (now.file_descriptors.number(), now.memory_maps.number());
            rows.push(vec![
                format!("{}, today", broker.label()),
                String::new(),
                now.disk_bytes.size(),
                String::new(),
                files,
                maps,
            ]);
        }
        rows.push(row(broker.label(), broker));
    }
    let cluster = &report.cluster;
    rows.extend(
        cluster
            .after_losing_a_broker
            .iter()
            .map(|broker| row("the busiest, if one is lost", broker)),
    );
    if cluster.brokers > 1 {
        let outlook = if report.broker.growing_topics.is_empty() {
            Outlook::UnknownRate
        } else {
            Outlook::Grows
        };
        let outlook = if cluster.peak_disk_bytes.is_bounded() { Outlook::Steady } else { outlook };
        let disk = peak(outlook, cluster.peak_disk_bytes, Amount::size);
        rows.push(short(
            format!("all {}", count(cluster.brokers, "broker")),
            cluster.replicas,
            disk,
        ));
    }
    doc.heading("At the peak");
    doc.table(&["of", ">replicas", ">disk", ">preallocated", ">descriptors", ">memory maps"], rows);
    notes(doc, report);
}

fn notes(doc: &mut Doc, report: &Report) {
    let (broker, goals) = (&report.broker, &report.goals);
    let (sparse, full) = (broker.peak_disk_bytes_sparse, broker.peak_disk_bytes_non_sparse);
    let other = |bytes: Amount| {
        bytes.get().map_or(String::new(), |_| format!(" The peak is then {}.", bytes.size()))
    };
    doc.line(
        "disk",
        match broker.sparse {
            true => format!(
                "Preallocated files count as sparse. Some filesystems allocate them in full.{}",
                other(full)
            ),
            false => format!(
                "A broker's preallocated files count in full. On ext4 or XFS they are sparse.{}",
                other(sparse)
            ),
        },
    );
    let share = |limit, usual: u64, name: &str| {
        let (whose, most) =
            goals.get(limit).map_or(("a usual", usual.into()), |given| ("the given", given));
        let needed = broker.needs(limit).unwrap_or_default();
        let percent = match needed.float() / most.float().max(1.0) * 100.0 {
            ..1.0 => "under 1".to_owned(),
            percent => Amount::near(percent).number(),
        };
        format!(
            "{}, {percent}% of {whose} {name} of {}",
            at_least(broker, needed, Amount::number),
            most.number()
        )
    };
    doc.line(
        "files",
        format!(
            "With the process's own: {}. Each connection adds one.",
            share(Limit::MaxFiles, USUAL_MAX_FILES, "ulimit -n")
        ),
    );
    doc.line(
        "maps",
        format!(
            "With the process's own: at most {}.",
            share(Limit::MaxMaps, USUAL_MAX_MAPS, "vm.max_map_count")
        ),
    );
    let restart = broker.restart;
    if let Some(segments) = restart.segments_to_load.get() {
        doc.line(
            "restart",
            format!(
                "Loads {} in about {} with a warm cache, {} of them in one partition. After a \
                 crash it reads up to {} again.",
                count(segments, "segment"),
                restart.load_ms.duration(),
                restart.longest_partition_segments.number(),
                restart.recovery_bytes.size()
            ),
        );
    }
    let lost = report.cluster.after_losing_a_broker.as_ref();
    if lost.is_some_and(|lost| goals.missed_by_broker(Limit::Disk, lost))
        && !goals.missed_by_broker(Limit::Disk, broker)
    {
        doc.line(
            "loss",
            format!(
                "{} has no room to take over a lost broker's replicas.",
                goals.flag(Limit::Disk)
            ),
        );
    }
    if broker.name.is_some() && !broker.unknown_topics.is_empty() {
        let topics = list(&broker.unknown_topics, 3);
        doc.line(
            "unknown",
            format!(
                "Partitions whose rate or keys cannot be told count at today's size, in {topics}."
            ),
        );
    }
}

/// The rules of thumb, beside the planned figures.
pub fn rules_of_thumb(doc: &mut Doc, report: &Report) {
    doc.heading("Rules of thumb");
    let width =
        report.rules_of_thumb.iter().map(|rule| rule.rule.chars().count()).max().unwrap_or(0);
    for rule in &report.rules_of_thumb {
        let show =
            |amount: Amount| if rule.in_bytes { amount.size() } else { grouped(amount.long()) };
        let (by_rule, planned) = (show(rule.by_rule), show(rule.planned));
        let verdict = if by_rule == planned {
            "as planned".to_owned()
        } else {
            format!("but {planned} planned")
        };
        doc.line(
            format!("{:width$}", rule.rule),
            &format!("{by_rule} for {}, {verdict}. {}", rule.of, rule.reason),
        );
    }
}
