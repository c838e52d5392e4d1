//! From a batch to its lines, in each of the three forms.

mod escape;
mod json;
#[cfg(target_arch = "x86_64")]
mod shuffle;
mod text;

use std::path::Path;

pub use self::escape::number;
pub use self::text::time;
use super::decoded::Decoded;
use super::sink::{Flow, Lines, Stop};
use super::{Form, Options, recognise};
use crate::format::batch::{Batch, Header};
use crate::format::record::{Decoder, Record, RecordError};
use crate::format::schema::InternalTopic;
use crate::text::printable;

/// Formats the batches of one file.
pub struct Printer<'a> {
    pub options: &'a Options,
    /// The internal topic that the file is from.
    topic: Option<InternalTopic>,
    /// The JSON fields `partition` and `file`, each with a comma before it.
    partition_field: Vec<u8>,
    file_field: Vec<u8>,
}

/// A record, and what is to be shown of it.
struct Shown<'a> {
    header: &'a Header,
    record: &'a Record<'a>,
    /// Boxed, so that the usual record has little to move.
    decoded: Option<Box<Decoded<'a>>>,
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
    /// A printer for the file at `path`, in the directory of `partition` if it is in one.
    pub fn new(
        options: &'a Options,
        topic: Option<InternalTopic>,
        partition: Option<&str>,
        path: &Path,
    ) -> Self {
        let (mut partition_field, mut file_field) =
            (br#","partition":"#.to_vec(), br#","file":"#.to_vec());
        escape::payload(&mut partition_field, partition.map(str::as_bytes));
        escape::string(&mut file_field, &path.to_string_lossy());
        Self { options, topic, partition_field, file_field }
    }

    /// Appends the lines of `batch`, calling `spill` whenever they are full. Returns the first
    /// error in its records, of which those that can be read are still shown.
    pub fn batch(
        &self,
        batch: &Batch,
        decoder: &mut Decoder,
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
        let (mut first_error, mut batch_fields) = (None, Vec::new());
        for record in records {
            match record {
                Ok(record) if self.options.filter.matches(&record, self.decoded_as()) => {
                    self.record(batch, &record, &mut batch_fields, lines);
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

    fn decoded_as(&self) -> Option<InternalTopic> {
        self.options.decoder.or(self.topic)
    }

    /// `batch_fields` keeps the JSON that all records of the batch share.
    #[inline]
    fn record(
        &self,
        batch: &Batch,
        record: &Record,
        batch_fields: &mut Vec<u8>,
        lines: &mut Lines,
    ) {
        let shown = self.shown(&batch.header, record);
        match &self.options.form {
            Form::Json => {
                if batch_fields.is_empty() {
                    batch_fields.reserve(256);
                    batch_fields.extend_from_slice(&self.partition_field);
                    json::batch_of_record(batch_fields, batch);
                }
                json::record(&mut lines.bytes, &shown, batch_fields);
                lines.end_line(b"\n");
            }
            Form::Text { longest_bytes } => {
                text::record(&mut lines.bytes, &shown, *longest_bytes);
                lines.end_line(b"\n");
            }
            Form::Raw { .. } if shown.withheld => lines.withheld += 1,
            Form::Raw { delimiter, escaped } => {
                let value = record.value.unwrap_or_default();
                if *escaped {
                    lines.bytes.extend(printable(&String::from_utf8_lossy(value)).as_bytes());
                } else {
                    lines.bytes.extend_from_slice(value);
                }
                lines.end_line(delimiter);
            }
        }
    }

    #[inline]
    fn shown<'r>(&self, header: &'r Header, record: &'r Record<'r>) -> Shown<'r> {
        if header.is_control() {
            return Shown {
                header,
                record,
                decoded: Some(Box::new(Decoded::control(record))),
                withheld: false,
            };
        }
        let metadata = InternalTopic::ClusterMetadata;
        let is_metadata =
            self.topic == Some(metadata) || recognise::may_hold_secret(header, record);
        let topic = self.decoded_as().or(is_metadata.then_some(metadata));
        let show_secrets = self.options.show_secrets;
        let decoded = topic.map(|topic| Box::new(Decoded::data(topic, record, show_secrets)));
        let withheld = (is_metadata || topic == Some(metadata)) && !show_secrets;
        Shown { header, record, decoded, withheld }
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
                matched = matched || filter.matches(&record, self.decoded_as());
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
            _ => text::batch(&mut lines.bytes, &summary),
        }
        lines.end_line(b"\n");
        Ok(())
    }
}

/// Appends the JSON of anything whose maps have only strings for keys.
pub fn serialize(out: &mut Vec<u8>, value: &impl serde::Serialize) {
    serde_json::to_writer(out, value).expect("a Vec takes any bytes, and every key is a string");
}

fn codec_name(header: &Header) -> &'static str {
    header.codec().map_or("unknown", |codec| codec.name())
}
