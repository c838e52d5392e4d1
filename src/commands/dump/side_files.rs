//! Dumps the files that hold no batches: one line for each entry.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::decoded::serialize;
use super::lines::time;
use super::sink::{Flow, Lines, Sink};
use super::target::File;
use super::{Form, Options};
use crate::base::error::Error;
use crate::base::text::{count, printable};
use crate::format::checkpoint::{self, Malformed};
use crate::format::index::{AbortedTxn, Entry, OffsetEntry, TimeEntry};
use crate::format::names::FileKind;
use crate::format::snapshot;
use crate::source::index_file::IndexFile;

/// Writes the entries of `file`.
pub fn dump(file: &File, kind: FileKind, options: &Options, sink: &mut Sink) -> Flow {
    if let Form::Raw { .. } | Form::Template { .. } = options.form {
        let error = Error::new(format_args!(
            "{} has no records for --raw or --format",
            file.shown.display()
        ));
        return Err(error.with_help("Leave out that flag, or use --json.").into());
    }
    let print = |sink: &mut Sink| {
        sink.begin_file(&file.shown, options.form.is_text());
        Rows { file, options, sink }.print(kind)
    };
    if let Some(wanted) = options.tail {
        sink.skip = Sink::count(print)?.saturating_sub(wanted);
    }
    print(sink)?;
    sink.skip = 0;
    Ok(())
}

struct Rows<'a, 'sink> {
    file: &'a File<'a>,
    options: &'a Options,
    sink: &'a mut Sink<'sink>,
}

impl Rows<'_, '_> {
    fn print(&mut self, kind: FileKind) -> Flow {
        match kind {
            FileKind::OffsetIndex => return self.index::<OffsetEntry>(),
            FileKind::TimeIndex => return self.index::<TimeEntry>(),
            FileKind::TxnIndex => return self.index::<AbortedTxn>(),
            _ => {}
        }
        let bytes = self
            .file
            .open()
            .and_then(|file| file.read_small())
            .map_err(|cause| self.unreadable(cause))?;
        let at_start = |why: String| Malformed { position: 0, why };
        match kind {
            FileKind::ProducerSnapshot => {
                self.parsed(snapshot::parse(&bytes).map_err(|why| at_start(why.to_string())))
            }
            FileKind::LeaderEpochs => self.parsed(checkpoint::parse_epochs(&bytes)),
            FileKind::PartitionMetadata => self
                .parsed(checkpoint::parse_topic_id(&bytes).map(|id| [json!({ "topic_id": id })])),
            FileKind::MetaProperties => {
                self.parsed(checkpoint::parse_meta_properties(&bytes).map(|meta| [meta]))
            }
            FileKind::QuorumState => {
                let state = serde_json::from_slice::<Map<String, Value>>(&bytes);
                self.parsed(
                    state
                        .map(|state| [state])
                        .map_err(|_| at_start("it is not a JSON object".into())),
                )
            }
            FileKind::CleanShutdown => {
                self.rows([json!({ "broker_epoch": checkpoint::parse_broker_epoch(&bytes) })])
            }
            FileKind::Lock => Ok(()),
            _ => self.parsed(checkpoint::parse_offsets(&bytes)),
        }
    }

    fn unreadable(&self, cause: std::io::Error) -> Error {
        Error::io("read", &self.file.shown, cause)
    }

    fn index<E: Entry + Serialize>(&mut self) -> Flow {
        let File { base_offset, shown, .. } = self.file;
        let index =
            self.file.open().and_then(|file| IndexFile::<E>::of(file, base_offset.unwrap_or(0)));
        let index = index.map_err(|cause| self.unreadable(cause))?;
        if base_offset.is_none() && E::SIZE != AbortedTxn::SIZE {
            self.sink.note(&format!(
                "{} is not named after its segment, so its offsets count from 0.",
                shown.display()
            ));
        }
        self.rows(index.iter())?;
        let size_bytes = index.facts().size_bytes;
        let spare = size_bytes % E::SIZE as u64;
        if spare > 0 {
            let what = format_args!("The file ends {} into an entry.", count(spare, "byte"));
            self.sink.fault(size_bytes - spare, what);
        }
        Ok(())
    }

    fn parsed(
        &mut self,
        parsed: Result<impl IntoIterator<Item = impl Serialize>, Malformed>,
    ) -> Flow {
        match parsed {
            Ok(rows) => self.rows(rows),
            Err(Malformed { position, why }) => {
                self.sink.fault(position, format_args!("Kafka would refuse this file: {why}."));
                Ok(())
            }
        }
    }

    fn rows(&mut self, rows: impl IntoIterator<Item = impl Serialize>) -> Flow {
        let mut lines = Lines::default();
        for row in rows {
            let Ok(Value::Object(mut row)) = serde_json::to_value(row) else { continue };
            if !self.matches(&row) {
                continue;
            }
            match self.options.form {
                Form::Count => lines.end_line(b""),
                Form::Json => {
                    row.insert("file".to_owned(), self.file.shown.to_string_lossy().into());
                    serialize(&mut lines.bytes, &row);
                    lines.end_line(b"\n");
                }
                _ => {
                    let fields: Vec<String> =
                        row.iter().map(|(name, value)| describe(name, value)).collect();
                    lines.bytes.extend(printable(&fields.join("  ")).as_bytes());
                    lines.end_line(b"\n");
                }
            }
            if lines.is_full() {
                self.sink.write(&mut lines)?;
            }
        }
        self.sink.write(&mut lines)
    }

    /// Each filter applies to the entries that have its field.
    fn matches(&self, row: &Map<String, Value>) -> bool {
        let filter = &self.options.filter;
        let field = |names: &[&str]| names.iter().find_map(|name| row.get(*name)?.as_i64());
        field(&["offset", "first_offset", "start_offset", "last_offset"])
            .is_none_or(|first| first <= *filter.offsets.end())
            && field(&["offset", "last_offset", "start_offset"])
                .is_none_or(|last| last >= *filter.offsets.start())
            && field(&["timestamp"]).is_none_or(|timestamp| filter.matches_time(timestamp))
            && field(&["producer_id"]).is_none_or(|id| filter.matches_producer(id))
    }
}

fn describe(name: &str, value: &Value) -> String {
    let label = name.replace('_', " ");
    match (value, value.as_i64()) {
        (_, Some(timestamp)) if name == "timestamp" => {
            format!("{label}: {timestamp} ({})", time(timestamp))
        }
        (Value::String(text), _) => format!("{label}: {text}"),
        (Value::Null, _) => format!("{label}: none"),
        _ => format!("{label}: {value}"),
    }
}
