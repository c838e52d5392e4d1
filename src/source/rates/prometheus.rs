//! The JSON of Prometheus' query API, the output of `promtool query`, and the exposition format.

use serde_json::Value;

use super::{Export, SeriesId, refusal};
use crate::base::error::Result;
use crate::base::pattern;
use crate::settings::paste;

/// Reads the answer to an instant or range query, or the bare list that `promtool -o json` prints.
pub fn json(name: &str, text: &str) -> Result<Option<Export>> {
    let text = paste::without_chatter(text);
    let is_answer = pattern!(r#""(resultType|errorType)"\s*:|"metric"\s*:\s*\{"#);
    if !text.trim_start().starts_with(['{', '[']) || !is_answer.is_match(&text) {
        return Ok(None);
    }
    let root: Value = serde_json::from_str(&text)
        .map_err(|why| refusal(format_args!("{name} is not valid JSON: {why}")))?;
    if root["status"] == "error" {
        return Err(refusal(format_args!("{name} holds an error from Prometheus, not a result")));
    }
    let malformed =
        || refusal(format_args!("{name} is not the result of an instant or range query"));
    let results = [&root["data"]["result"], &root["result"], &root];
    let mut export = Export::new();
    for series in results.into_iter().find_map(Value::as_array).ok_or_else(malformed)? {
        let labels = series["metric"].as_object().ok_or_else(malformed)?.iter();
        let mut id = SeriesId::default();
        id.labels
            .extend(labels.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.into()))));
        id.metric = id.labels.remove("__name__").unwrap_or_default();
        let instant = std::slice::from_ref(&series["value"]);
        let values = export.entry(id).or_default();
        for sample in series["values"].as_array().map_or(instant, Vec::as_slice) {
            let value =
                sample[1].as_str().and_then(|text| text.parse().ok()).or(sample[1].as_f64());
            let (seconds, value) = sample[0].as_f64().zip(value).ok_or_else(malformed)?;
            values.push((Some(epoch_ms(seconds)), value));
        }
    }
    Ok(Some(export))
}

/// Reads `promtool query` output, or the exposition format.
pub fn lines(name: &str, text: &str) -> Result<Option<Export>> {
    if !pattern!(r#"(?m)^\s*[\w:]*\{\s*(\w+="|\}\s*=>)|^# (TYPE|HELP) "#).is_match(text) {
        return Ok(None);
    }
    let series = pattern!(
        r#"(?x)^ (?<metric>[a-zA-Z_:][\w:]*)? (?:\{ (?<labels>(?:[^"}]|"(?:[^"\\]|\\.)*")*) \})?
          \s* (?<arrow>=>)? \s* (?<rest>.*)"#
    );
    let mut export = Export::new();
    // A range query prints the series on one line, and then one sample on each line.
    let mut open: Option<SeriesId> = None;
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.trim();
        if line.starts_with('#') || paste::is_filler(line) || paste::is_prompt(line) {
            continue;
        }
        // The line is not quoted, since the wrong file may hold secrets.
        let malformed =
            || refusal(format_args!("line {number} of {name} is not a series and its value"));
        if let Some((values, sample)) =
            open.as_ref().and_then(|id| export.get_mut(id)).zip(sample(line))
        {
            values.push(sample);
            continue;
        }
        let found = series.captures(line).ok_or_else(malformed)?;
        let part = |group| found.name(group).map_or("", |part| part.as_str());
        let id = SeriesId {
            metric: part("metric").to_owned(),
            labels: labels(part("labels")).collect(),
        };
        let starts_range = part("rest").is_empty() && !part("arrow").is_empty();
        open = starts_range.then(|| id.clone());
        let values = export.entry(id).or_default();
        if !starts_range {
            values.push(sample(part("rest")).ok_or_else(malformed)?);
        }
    }
    Ok(Some(export))
}

/// The `name="value"` pairs in a text.
pub fn labels(text: &str) -> impl Iterator<Item = (String, String)> {
    let pairs = pattern!(r#"(\w+)\s*=\s*"((?:[^"\\]|\\.)*)""#).captures_iter(text);
    pairs.map(|pair| (pair[1].to_owned(), pair[2].to_owned()))
}

/// Parses `6e+06`, `6e+06 1798270000000` or `6000000 @[1798270000.5]`.
fn sample(text: &str) -> Option<(Option<i64>, f64)> {
    let found = pattern!(r"^(\S+)(?:\s+@?\[?([\d.eE+]+)\]?)?(?:\s+#.*)?$").captures(text)?;
    let at = found.get(2).map(|time| time.as_str().parse()).transpose().ok()?;
    Some((at.map(epoch_ms), found[1].parse().ok()?))
}

/// Prometheus writes timestamps in seconds, except in the exposition format, which has
/// milliseconds. 10^11 seconds is the year 5138, and 10^11 milliseconds is 1973.
pub fn epoch_ms(time: f64) -> i64 {
    const YEAR_9999_MS: f64 = 2.534e14;
    (if time < 1e11 { time * 1000.0 } else { time }).round().clamp(0.0, YEAR_9999_MS) as i64
}
