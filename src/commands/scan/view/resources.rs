//! What the partitions take: disk, open files, and the shape of their batches.

use crate::base::text::{count, grouped};
use crate::base::units::{MIB, size};
use crate::doc::Doc;
use crate::findings::overview::Overview;
use crate::format::names::DirState;
use crate::model::{Counts, ListedSizes, Usage};
use crate::rules::steady::{MAPS_PER_SEGMENT, USUAL_MAX_MAPS};
use crate::state::Assessment;
use crate::state::assessment::BatchSummary;

/// A difference between the measures of disk that is worth a sentence.
const NOTABLE: u64 = 16 * MIB;

/// Adds the figures, as a section that is among the first to be left out.
pub fn draw(doc: &mut Doc, report: &Overview<'_>) {
    doc.details("Resources");
    if report.partitions.iter().all(|it| it.known_bytes(0).is_some()) {
        disk(doc, report.disk(), report.log_dirs.iter().map(|dir| dir.leftovers).sum());
    }
    handles(doc, &report.partitions);
    let mut counts = Counts::default();
    report.partitions.iter().filter_map(Assessment::counts).for_each(|more| counts.add(&more));
    batches(doc, counts);
}

/// The bytes of data, and why `ls` or `du` show more, if they show much more.
fn disk(doc: &mut Doc, usage: Usage, leftovers: Usage) {
    let mut text = format!("{} of data and indexes.", size(usage.used_bytes));
    if leftovers.apparent_bytes > 0 {
        text += &format!(" Leftover files take {}.", size(leftovers.disk_bytes()));
    }
    let padding = usage.apparent_bytes.saturating_sub(usage.used_bytes);
    let allocated = usage.allocated_bytes.unwrap_or(0);
    let beyond = allocated.saturating_sub(usage.apparent_bytes);
    if beyond > NOTABLE.max(usage.apparent_bytes / 10) {
        text +=
            &format!(" The filesystem has allocated {} beyond the files' lengths.", size(beyond));
    } else if padding > NOTABLE {
        text += &format!(" The files also have {} of preallocated padding.", size(padding));
        if allocated.saturating_sub(usage.used_bytes) > padding / 2 {
            text += " This filesystem stores the padding in full.";
        }
    }
    doc.line("Disk", text);
}

/// The open files and memory maps that the segments cost a broker.
fn handles(doc: &mut Doc, partitions: &[Assessment<'_>]) {
    let served = partitions.iter().filter(|it| {
        it.sizes != Some(ListedSizes::PerPartition) && it.log.partition.state == DirState::Live
    });
    let (mut segments, mut index_bytes) = (0u64, 0u64);
    for segment in served.flat_map(|it| &it.log.partition.segments) {
        let indexes = [segment.offset_index, segment.time_index].into_iter().flatten();
        index_bytes = indexes.map(|index| index.size_bytes).fold(index_bytes, u64::saturating_add);
        segments += 1;
    }
    if segments == 0 {
        return;
    }
    doc.line("Open files", format!("{}, one per segment.", grouped(segments)));
    let maps = segments * MAPS_PER_SEGMENT;
    let mut text = format!("Up to {}", grouped(maps));
    text += &if index_bytes > 0 {
        format!(", for {} of indexes.", size(index_bytes))
    } else {
        ".".into()
    };
    if maps > USUAL_MAX_MAPS / 10 {
        text += &format!(" vm.max_map_count is usually {}.", grouped(USUAL_MAX_MAPS));
    }
    doc.line("Memory maps", text);
}

/// Batch sizes, codecs and the compression ratio, where batches were read.
fn batches(doc: &mut Doc, counts: Counts) {
    let Some(summary) = BatchSummary::of(counts) else { return };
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
        Some(ratio) => format!(" The compression ratio is {ratio:.1}."),
        None if summary.codecs.keys().any(|codec| *codec != "none") => {
            " --depth records gives the compression ratio.".to_owned()
        }
        None => String::new(),
    };
    let (batches, records) = (grouped(summary.count), count(summary.records, "record"));
    let (mean, largest) = (size(summary.mean_bytes), size(summary.largest_bytes));
    doc.line("Batches", format!("{batches}, with {records}. Mean {mean}, largest {largest}."));
    let (formats, codecs) = (shares(&summary.formats), shares(&summary.codecs));
    doc.line("Encoding", format!("Format {formats}. Codec {codecs}.{ratio}"));
}
