//! The notes under the tables: disk, batches, settings, and what the verdict rests on.

use crate::base::text::{count, grouped, list, shell_word};
use crate::base::units::{MIB, size, time};
use crate::doc::Doc;
use crate::findings::overview::Overview;
use crate::format::names::DirState;
use crate::model::{Counts, Depth, ListedSizes, Usage};
use crate::rules::steady::{MAPS_PER_SEGMENT, USUAL_MAX_MAPS};
use crate::settings::Certainty;
use crate::state::assessment::BatchSummary;
use crate::state::{Assessment, PartitionView};

/// A difference between the measures of disk that is worth a sentence.
const NOTABLE: u64 = 16 * MIB;

/// Apparent, allocated and used bytes, and why they differ if they do.
pub fn disk(doc: &mut Doc, usage: Usage, leftovers: Usage) {
    let allocated = usage
        .allocated_bytes
        .map_or("allocation unknown".to_owned(), |bytes| format!("{} allocated", size(bytes)));
    let mut text = format!(
        "{} apparent, {allocated}, {} used",
        size(usage.apparent_bytes),
        size(usage.used_bytes)
    );
    text += &if leftovers.apparent_bytes > 0 {
        format!("; {} of it in leftovers.", size(leftovers.disk_bytes()))
    } else {
        ".".to_owned()
    };
    let padding = usage.apparent_bytes.saturating_sub(usage.used_bytes);
    match usage.allocated_bytes {
        Some(allocated)
            if allocated.saturating_sub(usage.apparent_bytes)
                > NOTABLE.max(usage.apparent_bytes / 10) =>
        {
            text += &format!(
                " The filesystem holds {} beyond the files' lengths. Deleted files that are still \
                 open cannot be seen from here.",
                size(allocated - usage.apparent_bytes)
            );
        }
        Some(allocated)
            if padding > NOTABLE && allocated.saturating_sub(usage.used_bytes) > padding / 2 =>
        {
            text += &format!(
                " {} is preallocated padding, which this filesystem stores in full.",
                size(padding)
            );
        }
        _ if padding > NOTABLE => text += &format!(" {} is preallocated padding.", size(padding)),
        _ => {}
    }
    doc.line("Disk", &text);
}

/// What the segments cost a broker in descriptors, memory maps and index files.
pub fn handles<'a>(doc: &mut Doc, verdicts: impl IntoIterator<Item = &'a Assessment<'a>>) {
    let served = verdicts.into_iter().filter(|verdict| {
        verdict.sizes != Some(ListedSizes::PerPartition)
            && verdict.log.partition.state == DirState::Live
    });
    let (mut segments, mut index_bytes) = (0u64, 0u64);
    for segment in served.flat_map(|verdict| &verdict.log.partition.segments) {
        let indexes = [segment.offset_index, segment.time_index].into_iter().flatten();
        index_bytes = indexes.map(|index| index.size_bytes).fold(index_bytes, u64::saturating_add);
        segments += 1;
    }
    if segments == 0 {
        return;
    }
    let maps = segments * MAPS_PER_SEGMENT;
    let mut text =
        format!("{} and up to {}", count(segments, "file descriptor"), count(maps, "memory map"));
    if maps > USUAL_MAX_MAPS / 10 {
        text +=
            &format!(", of the {} that vm.max_map_count usually allows", grouped(USUAL_MAX_MAPS));
    }
    text += &if index_bytes > 0 {
        format!("; the indexes are {} long.", size(index_bytes))
    } else {
        ".".to_owned()
    };
    doc.line("Handles", &text);
}

/// Batch sizes, codecs and the compression ratio, where batches were read.
pub fn batches(doc: &mut Doc, counts: Option<Counts>) {
    let Some(summary) = counts.and_then(BatchSummary::of) else { return };
    let shares = |kinds: &std::collections::BTreeMap<&str, u64>| {
        let share = |(name, batches): (&&str, &u64)| match (
            kinds.len(),
            *batches as f64 * 100.0 / summary.count as f64,
        ) {
            (1, _) => name.to_string(),
            (_, ..1.0) => format!("{name} <1%"),
            (_, percent) => format!("{name} {percent:.0}%"),
        };
        kinds.iter().map(share).collect::<Vec<_>>().join(", ")
    };
    let ratio = match summary.compression_ratio {
        Some(ratio) => format!("; compression ratio {ratio:.1} where opened"),
        None if summary.codecs.keys().any(|codec| *codec != "none") => {
            "; --depth records gives the compression ratio".to_owned()
        }
        None => String::new(),
    };
    let text = format!(
        "{} with {}; mean {}, largest {}; format {}; codec {}{ratio}.",
        grouped(summary.count),
        count(summary.records, "record"),
        size(summary.mean_bytes),
        size(summary.largest_bytes),
        shares(&summary.formats),
        shares(&summary.codecs)
    );
    doc.line("Batches", &text);
}

/// The settings that the verdict rests on, and what could not be checked.
pub fn settings(doc: &mut Doc, log: &PartitionView<'_>) {
    if !log.is_served() {
        return;
    }
    let keys = ["cleanup.policy", "retention.ms", "retention.bytes", "segment.ms", "segment.bytes"];
    let settings = || keys.iter().filter_map(|key| log.settings.get(key));
    let mark = |certainty| if certainty == Certainty::Known { "" } else { "?" };
    let shown = settings().map(|setting| {
        format!("{} {}{}", setting.key().name, setting.winner.human(), mark(setting.certainty))
    });
    let mut text = shown.collect::<Vec<_>>().join(", ") + ".";
    if settings().any(|setting| setting.certainty != Certainty::Known) {
        text += " Those with ? are assumed: give --config or --set.";
    }
    if log.certainty() != Certainty::Known
        && !log.config().compact
        && log.partition.checkpoints.first_dirty.is_some()
    {
        text += " The cleaner has a checkpoint for this log, so it is probably compacted: try \
                 --set cleanup.policy=compact.";
    }
    doc.line("Settings", &text);
    if !log.dir.is_brokers {
        let unchecked = "The high watermark and the log start offset could not be checked: no \
                         checkpoint files lie beside this directory.";
        doc.line("Unknown", unchecked);
    }
}

/// How much was read, and at what time it was judged.
pub fn draw(doc: &mut Doc, report: &Overview<'_>) {
    doc.gap();
    let listed = report.partitions.iter().find(|verdict| verdict.sizes.is_some());
    if let Some(verdict) = listed {
        let gaps = [
            (
                report.listing.is_some_and(|listing| listing.sizes == ListedSizes::Rounded),
                "its sizes are rounded",
            ),
            (
                report.listing.is_some_and(|listing| listing.partial),
                "it seems to leave out some files",
            ),
            (
                report.listing.is_some_and(|listing| listing.year_assumed),
                "its dates are taken to be within the last year",
            ),
            (
                report.listing.is_some_and(|listing| listing.zone_assumed),
                "its times are taken as UTC",
            ),
        ];
        let gaps =
            list(gaps.into_iter().filter(|(holds, _)| *holds).map(|(_, gap)| gap), usize::MAX);
        if !gaps.is_empty() {
            doc.note(format!("Of this listing, note that {gaps}."));
        }
        doc.note(format!(
            "This is approximate, judged at {}: Kafka goes by the records' timestamps, which a \
             listing does not show. To settle it, run this where the data is:",
            time(report.now_ms)
        ));
        let path = if report.partitions.len() == 1 {
            &verdict.log.partition.path
        } else {
            &verdict.log.dir.path
        };
        return doc
            .command(format!("klogscan {}", shell_word(if path.is_empty() { "." } else { path })));
    }
    let log_bytes = report
        .partitions
        .iter()
        .map(|verdict| verdict.log.partition.log_bytes())
        .fold(0, u64::saturating_add);
    let how = match report.depth {
        Depth::Edges => {
            "edges, which trusts the indexes and checks only the two ends of each segment; --depth \
             batches checks every CRC"
        }
        Depth::Batches => "batches: every header and CRC",
        Depth::Records => "records: every CRC and record",
    };
    let gentle = if report.log_dirs.iter().any(|dir| dir.running) {
        " A broker is running here, so reads gave way to it."
    } else {
        ""
    };
    doc.note(format!(
        "Read {} for {} of log, at depth {how}. Judged at {}.{gentle}",
        size(report.bytes_read),
        size(log_bytes),
        time(report.now_ms)
    ));
    if !report.findings.is_empty() {
        doc.note("klogscan explain CODE says more about a finding.");
    }
}
