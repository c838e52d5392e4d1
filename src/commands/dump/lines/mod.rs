//! From a batch to its lines, in each form of output.

mod escape;
#[cfg(target_arch = "x86_64")]
pub mod escape_sse;
mod head;
mod json;
mod matching;
mod template;
mod text;

use std::mem;
use std::path::Path;

pub use self::escape::number;
pub use self::template::Template;
pub use self::text::time;
use super::decoded::{ApplicationRecord, Decoded};
use super::sink::{Flow, Lines, Stop};
use super::target::Log;
use super::{Form, Options, recognise};
use crate::base::text::printable;
use crate::format::batch::{Batch, Header};
use crate::format::names::{DirName, SCHEMAS_TOPIC};
use crate::format::record::{Decoder, Record, RecordError, Records};
use crate::format::schema::InternalTopic;
use crate::format::schema_registry::SchemaRegistry;

/// Formats the batches of one file.
pub struct Printer<'a> {
    pub options: &'a Options,
    /// `None` if no schema is known or wanted.
    registry: Option<&'a SchemaRegistry>,
    /// The internal topic that the file is from.
    topic: Option<InternalTopic>,
    /// Empty and -1 for a file outside a partition directory.
    topic_name: String,
    partition_number: i32,
    /// The JSON fields `partition` and `file`, each with a comma before it.
    partition_field: Vec<u8>,
    file_field: Vec<u8>,
}

/// What one thread keeps from one batch to the next.
#[derive(Default)]
pub struct Scratch {
    pub decoder: Decoder,
    json: json::RecordLines,
}

impl Scratch {
    /// Scratch space that decompresses a batch to at most `cap` bytes.
    pub fn with_cap(cap: usize) -> Self {
        Self { decoder: Decoder::new(cap), ..Self::default() }
    }
}

/// A record, and what is to be shown of it.
struct Shown<'a> {
    header: &'a Header,
    record: &'a Record<'a>,
    /// Boxed, so that the usual record has little to move.
    decoded: Option<Box<Decoded<'a>>>,
    application: Option<Box<ApplicationRecord>>,
    /// Its raw value may hold a secret.
    withheld: bool,
}

/// What a line about a whole batch says beyond its header.
struct Summary<'a> {
    /// For a v0 or v1 wrapper, with the first offset and the count from inside.
    header: Header,
    position: u64,
    /// The record of a control batch.
    control: Option<Decoded<'a>>,
}

impl<'a> Printer<'a> {
    /// A printer for the file of `log` that the user knows as `path`.
    pub fn new(
        options: &'a Options,
        registry: Option<&'a SchemaRegistry>,
        topic: Option<InternalTopic>,
        log: &Log<'_>,
        path: &Path,
    ) -> Self {
        let partition = log.partition.as_deref();
        let (mut partition_field, mut file_field) =
            (br#","partition":"#.to_vec(), br#","file":"#.to_vec());
        escape::payload(&mut partition_field, partition.map(str::as_bytes));
        escape::string(&mut file_field, &path.to_string_lossy());
        let (topic_name, partition_number) = partition
            .and_then(DirName::parse)
            .map_or((String::new(), -1), |it| (it.topic, it.partition));
        let registry = registry
            .filter(|it| !it.is_empty() && options.decoder.or(topic).is_none())
            .filter(|_| topic_name != SCHEMAS_TOPIC);
        Self { options, registry, topic, topic_name, partition_number, partition_field, file_field }
    }

    /// Appends the lines of `batch` on a worker thread. Appends nothing and returns false if the batch
    /// is damaged, is too large, or has too many lines: all of those are for the calling thread.
    pub fn try_batch(&self, batch: &Batch, scratch: &mut Scratch, lines: &mut Lines) -> bool {
        let mark = lines.mark();
        let done =
            matches!(self.batch(batch, scratch, lines, &mut |_| Err(Stop::Enough)), Ok(None));
        if !done {
            lines.rewind(mark);
        }
        done
    }

    /// Appends the lines of `batch`, calling `spill` whenever they are full. Returns the first
    /// error in its records, of which those that can be read are still shown.
    pub fn batch(
        &self,
        batch: &Batch,
        Scratch { decoder, json }: &mut Scratch,
        lines: &mut Lines,
        spill: &mut dyn FnMut(&mut Lines) -> Flow,
    ) -> Result<Option<RecordError>, Stop> {
        if self.options.batches {
            let error = self.whole_batch(batch, decoder, lines).err();
            return if lines.is_full() { spill(lines).map(|()| error) } else { Ok(error) };
        }
        let records = match decoder.records(batch) {
            Ok(records) => records,
            Err(error) => return Ok(Some(error)),
        };
        if batch.header.magic == 2 && self.can_skip(records.as_bytes()) {
            return Ok(None);
        }
        match &self.options.form {
            Form::Json => {
                // A filter may leave no record of the batch to show.
                let mut is_first = true;
                self.records(
                    &batch.header,
                    records,
                    lines,
                    spill,
                    #[inline(always)]
                    |shown, lines| {
                        if mem::take(&mut is_first) {
                            json.begin_batch(batch, &self.partition_field);
                        }
                        json.record(&mut lines.bytes, shown);
                        lines.end_line(b"");
                    },
                )
            }
            Form::Text { longest_bytes } => {
                self.records(&batch.header, records, lines, spill, |shown, lines| {
                    text::record(&mut lines.bytes, shown, *longest_bytes);
                    lines.end_line(b"\n");
                })
            }
            Form::Raw { delimiter, escaped } => {
                self.records(&batch.header, records, lines, spill, |shown, lines| {
                    raw(lines, shown, delimiter, *escaped)
                })
            }
            Form::Template { template, escaped } => {
                self.records(&batch.header, records, lines, spill, |shown, lines| {
                    if shown.withheld && template.has_value() {
                        lines.withheld += 1;
                    } else {
                        template.append(&mut lines.bytes, shown, self, *escaped);
                        lines.end_line(b"");
                    }
                })
            }
            Form::Count => {
                self.records(&batch.header, records, lines, spill, |_, lines| lines.end_line(b""))
            }
        }
    }

    /// The internal topic whose layouts the records are decoded by.
    pub fn decoded_as(&self) -> Option<InternalTopic> {
        self.options.decoder.or(self.topic)
    }

    /// Gives the wanted records to `print`. Each form gets a loop of its own, in which the usual
    /// record stays in registers: the rare calls are given a copy of it.
    #[inline(never)]
    fn records(
        &self,
        header: &Header,
        records: Records,
        lines: &mut Lines,
        spill: &mut dyn FnMut(&mut Lines) -> Flow,
        mut print: impl FnMut(&Shown, &mut Lines),
    ) -> Result<Option<RecordError>, Stop> {
        let all_match = self.options.filter.matches_all();
        let only_decoded = !all_match && self.only_decoded_can_match(header, &records);
        let is_plain = matches!(self.options.form, Form::Count)
            || (self.decoded_as().is_none()
                && !header.is_control()
                && !recognise::could_be_metadata(header));
        let registry =
            self.registry.filter(|_| self.options.form.shows_decoded() && !header.is_control());
        let mut first_error = None;
        for record in records {
            match record {
                Ok(record) if only_decoded && !self.may_decode(&record) => {}
                Ok(record) if all_match || self.matches(header, &{ record }, lines) => {
                    let (decoded, withheld) =
                        if is_plain { (None, false) } else { self.decode(header, record) };
                    let application = match registry {
                        Some(_) if !withheld => self.decode_application(&{ record }, lines),
                        _ => None,
                    };
                    print(
                        &Shown { header, record: &record, decoded, application, withheld },
                        lines,
                    );
                    if lines.is_full() {
                        spill(lines)?;
                    }
                }
                Ok(_) => {}
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Ok(first_error)
    }

    /// The fields `decoded` and `withheld` of [`Shown`].
    #[inline(never)]
    fn decode<'r>(&self, header: &Header, record: Record<'r>) -> (Option<Box<Decoded<'r>>>, bool) {
        if header.is_control() {
            return (Some(Box::new(Decoded::control(&record))), false);
        }
        let metadata = InternalTopic::ClusterMetadata;
        let is_metadata =
            self.topic == Some(metadata) || recognise::may_hold_secret(header, &record);
        let topic = self.decoded_as().or(is_metadata.then_some(metadata));
        let show_secrets = self.options.show_secrets;
        let decoded = topic.map(|topic| Box::new(Decoded::data(topic, &record, show_secrets)));
        (decoded, (is_metadata || topic == Some(metadata)) && !show_secrets)
    }

    /// Decodes the parts of a record that have a schema, and notes a failure in `lines`.
    #[inline(never)]
    fn decode_application(
        &self,
        record: &Record,
        lines: &mut Lines,
    ) -> Option<Box<ApplicationRecord>> {
        let registry = self.registry.filter(|it| it.may_decode(record))?;
        let decoded = ApplicationRecord::decode(registry, &self.topic_name, record)?;
        lines.note_undecoded(decoded.failure());
        Some(Box::new(decoded))
    }

    /// Opens the batch only where its header does not tell enough.
    fn whole_batch(
        &self,
        batch: &Batch,
        decoder: &mut Decoder,
        lines: &mut Lines,
    ) -> Result<(), RecordError> {
        let filter = &self.options.filter;
        let mut summary = Summary { header: batch.header, position: batch.position, control: None };
        if batch.header.is_wrapper() || batch.header.is_control() || filter.needs_records() {
            let (mut count, mut matched) = (0, false);
            for record in decoder.records(batch)? {
                let record = record?;
                if count == 0 && batch.header.is_wrapper() {
                    summary.header.base_offset = record.offset;
                    summary.header.base_timestamp = record.timestamp;
                } else if count == 0 && batch.header.is_control() {
                    summary.control = Some(Decoded::control(&record));
                }
                matched = matched || self.matches(&batch.header, &record, lines);
                count += 1;
            }
            summary.header.record_count = count;
            if !matched && (count > 0 || filter.needs_records()) {
                return Ok(());
            }
        }
        match self.options.form {
            Form::Json => {
                json::batch(&mut lines.bytes, &summary, [&self.partition_field, &self.file_field])
            }
            Form::Count => {}
            _ => text::batch(&mut lines.bytes, &summary),
        }
        lines.end_line(if matches!(self.options.form, Form::Count) { b"" } else { b"\n" });
        Ok(())
    }
}

/// Appends a record's value alone.
fn raw(lines: &mut Lines, shown: &Shown, delimiter: &[u8], escaped: bool) {
    if shown.withheld {
        lines.withheld += 1;
        return;
    }
    let value = shown.record.value.unwrap_or_default();
    if escaped {
        lines.bytes.extend(printable(&String::from_utf8_lossy(value)).as_bytes());
    } else {
        lines.bytes.extend_from_slice(value);
    }
    lines.end_line(delimiter);
}

fn codec_name(header: &Header) -> &'static str {
    header.codec().map_or("unknown", |codec| codec.name())
}
