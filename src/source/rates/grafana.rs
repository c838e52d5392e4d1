//! The CSV that Grafana's panel inspector downloads.
//!
//! A table has the topic in a column, with one row for each sample. A graph whose series are joined
//! by time has one column for each topic. Values may be formatted, as in `6 MB/s`.

use super::{Export, SeriesId, is_topic_label, prometheus, refusal};
use crate::base::error::{Error, Result};
use crate::base::pattern;
use crate::base::units::{parse_size, parse_time};
use crate::settings::paste;

/// Which columns hold the values, and what names their series.
enum Layout {
    /// The other columns, except the time, are labels.
    Rows { value: usize },
    /// Each column but the time is a series.
    Columns(Vec<(usize, SeriesId)>),
}

/// Reads a CSV file that has a `Time` column, or a `topic` and a `Value` column.
pub fn csv(name: &str, text: &str) -> Result<Option<Export>> {
    // Grafana starts a file for Excel with a line that names the separator.
    let text = pattern!(r"\A\s*sep=.").replace(text, "");
    let text = paste::without_chatter(&text);
    let Some((title_line, first)) = paste::first_content(&text) else { return Ok(None) };
    let separator = first.bytes().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
    let split = |line: &str| -> Vec<String> {
        let mut reader = ::csv::ReaderBuilder::new();
        let reader = reader.has_headers(false).delimiter(separator).buffer_capacity(line.len() + 1);
        let record =
            reader.from_reader(line.trim_matches(' ').as_bytes()).into_records().flatten().next();
        record.iter().flatten().map(|cell| cell.trim().to_owned()).collect()
    };
    let titles = split(first);
    let time = titles.iter().position(|title| pattern!("^(?i)time(stamp)?$").is_match(title));
    let value = titles.iter().position(|title| pattern!(r"^Value( #\w+)?$").is_match(title));
    let layout = match (titles.iter().any(|title| is_topic_label(title)), time, value) {
        (true, _, Some(value)) => Layout::Rows { value },
        (true, Some(_), None) => Layout::Rows { value: titles.len() - 1 },
        (false, Some(time), _) if titles.len() > 1 && titles[1].parse::<f64>().is_err() => {
            let columns = titles.iter().enumerate().filter(|(column, _)| *column != time);
            let series =
                columns.map(|(column, title)| Ok((column, series_of(name, column, title)?)));
            Layout::Columns(series.collect::<Result<_>>()?)
        }
        _ => return Ok(None),
    };
    let mut export = Export::new();
    for (line, row) in (1..).zip(text.lines()).skip(title_line).filter(|(_, row)| !row.is_empty()) {
        let cells = split(row);
        if cells.len() != titles.len() {
            let (found, wanted) = (cells.len(), titles.len());
            return Err(refusal(format_args!(
                "line {line} of {name} has {found} cells, but there are {wanted} column titles"
            )));
        }
        let bad = |column: usize, wanted| bad_cell(name, line, column, &cells[column], wanted);
        let at_ms = time.map(|column| time_ms(&cells[column]).ok_or_else(|| bad(column, "a time")));
        let at_ms = at_ms.transpose()?;
        let mut add = |id: SeriesId, column: usize| {
            let value =
                bytes_per_second(&cells[column]).ok_or_else(|| bad(column, "a rate of bytes"))?;
            export.entry(id).or_default().push((at_ms, value));
            Ok::<_, Error>(())
        };
        match &layout {
            Layout::Columns(series) => {
                series.iter().try_for_each(|(column, id)| add(id.clone(), *column))?
            }
            Layout::Rows { value } => {
                let mut id = SeriesId::default();
                for column in
                    (0..cells.len()).filter(|column| column != value && Some(*column) != time)
                {
                    if is_topic_label(&titles[column]) && cells[column].is_empty() {
                        return Err(bad(column, "a topic"));
                    }
                    // A second query adds a column of values, which is no label.
                    if !titles[column].starts_with("Value") {
                        id.labels.insert(titles[column].clone(), cells[column].clone());
                    }
                }
                id.metric = id.labels.remove("__name__").unwrap_or_default();
                add(id, *value)?;
            }
        }
    }
    Ok(Some(export))
}

/// The series in a column whose title is a topic, or a set of labels.
fn series_of(name: &str, column: usize, title: &str) -> Result<SeriesId> {
    if let Some((metric, labels)) = title.split_once('{') {
        let mut id = SeriesId {
            metric: metric.trim().to_owned(),
            labels: prometheus::labels(labels).collect(),
        };
        id.metric = id.labels.remove("__name__").unwrap_or(id.metric);
        return Ok(id);
    }
    if title == "Value" || !pattern!(r"^[A-Za-z0-9._-]+$").is_match(title) {
        let message =
            format!("the title of column {} of {name} is not the name of a topic", column + 1);
        return Err(Error::new(message)
            .with_help("Set the panel's legend to {{topic}}, and download the CSV again."));
    }
    Ok(SeriesId { metric: String::new(), labels: [("topic".into(), title.into())].into() })
}

fn bad_cell(name: &str, line: usize, column: usize, cell: &str, wanted: &str) -> Error {
    let place = format!("column {} of line {line} of {name}", column + 1);
    if !cell.is_empty() {
        return refusal(format_args!("{place} is not {wanted}"));
    }
    Error::new(format_args!("{place} is empty"))
        .with_help("An empty cell may mean no traffic or no data. Write 0, or remove the line.")
}

/// Grafana writes the browser's local time without a zone. It is taken as UTC.
fn time_ms(cell: &str) -> Option<i64> {
    cell.parse().map(prometheus::epoch_ms).ok().or_else(|| parse_time(cell).ok())
}

/// Parses a number in one of Grafana's units: `1.5 MB/s`, `12 KiB`, `8 Mb/s` (bits) or `1.2 Mil`.
fn bytes_per_second(cell: &str) -> Option<f64> {
    let formatted =
        pattern!(r"^(\d{1,3}(?:,\d{3})+(?:\.\d+)?|[\d.]+(?:[eE][+-]?\d+)?) ?([A-Za-z]*?)(/s|ps)?$");
    let found = formatted.captures(cell)?;
    let multiple = match &found[2] {
        "" => 1.0,
        "K" => 1e3,
        "Mil" => 1e6,
        "Bil" => 1e9,
        unit if unit.ends_with('B') => parse_size(&format!("1{unit}")).ok()? as f64,
        unit if unit.ends_with('b') => parse_size(&format!("1{unit}")).ok()? as f64 / 8.0,
        _ => return None,
    };
    Some(found[1].replace(',', "").parse::<f64>().ok()? * multiple)
}
