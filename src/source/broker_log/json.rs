//! Log lines that are JSON objects: Log4j's JSON layouts, ECS, Logstash, Docker and journald.

use serde_json::Value;

use super::parts::{Level, Line};
use super::time::LogTime;

const MESSAGE_KEYS: &[&str] = &["message", "msg", "log", "MESSAGE", "short_message", "textPayload"];
const LEVEL_KEYS: &[&str] =
    &["level", "log.level", "/log/level", "severity", "priority", "loglevel"];
const TIME_KEYS: &[&str] = &["@timestamp", "timestamp", "time", "ts", "timeMillis", "date"];
const EXCEPTION_KEYS: &[&str] = &[
    "thrown",
    "exception",
    "error",
    "throwable",
    "error.stack_trace",
    "stack_trace",
    "stacktrace",
];
const TRACE_KEYS: &[&str] = &["stacktrace", "stack_trace", "stackTrace", "extendedStackTrace"];
const CLASS_KEYS: &[&str] = &["name", "exception_class", "type", "class", "error.type"];

/// `None` unless `text` is a JSON object with a message.
pub fn parse(text: &str) -> Option<Line<'static>> {
    let text = Some(text.trim_end_matches([',', ' '])).filter(|it| it.starts_with('{'))?;
    let object: Value = serde_json::from_str(text).ok()?;
    let message = string(&object, MESSAGE_KEYS)?.trim_end();
    let mut lines = message.lines();
    let first = lines.next().unwrap_or_default();
    let mut line = match string(&object, LEVEL_KEYS) {
        Some(level) => Line {
            text: format!("{level} {first}").into(),
            level: Some(Level::named(level)),
            ..Line::default()
        },
        // A collector has wrapped a line of any layout.
        None => parse(first).unwrap_or_else(|| Line::plain(first).into_owned()),
    };
    line.learn_time(time(&object));
    line.exception.extend(lines.map(str::to_owned));
    match EXCEPTION_KEYS.iter().find_map(|key| object.get(key)) {
        Some(exception) => add_exception(exception, &mut line.exception),
        None if object.get("error.type").is_some() => add_exception(&object, &mut line.exception),
        None => {}
    }
    Some(line)
}

/// The first of `keys` that holds a string. A key that starts with `/` is a path.
fn string<'a>(object: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| object.get(key).or_else(|| object.pointer(key))?.as_str())
}

fn time(object: &Value) -> Option<LogTime> {
    let epoch = |at_ms: i64| (0..1 << 46).contains(&at_ms).then(|| LogTime::utc(at_ms));
    if let Some(seconds) = object.pointer("/instant/epochSecond").and_then(Value::as_i64) {
        let nanos = object.pointer("/instant/nanoOfSecond").and_then(Value::as_i64).unwrap_or(0);
        return epoch(seconds.checked_mul(1000)?.checked_add(nanos / 1_000_000)?);
    }
    if let Some(micros) = string(object, &["__REALTIME_TIMESTAMP"]) {
        return epoch(micros.parse::<i64>().ok()? / 1000);
    }
    TIME_KEYS.iter().find_map(|key| match object.get(key)? {
        Value::String(text) => LogTime::all_in(text).next(),
        // Numbers below 10^11 are seconds: as milliseconds they would be before 1974.
        number => {
            number.as_f64().and_then(|it| epoch(if it < 1e11 { it * 1e3 } else { it } as i64))
        }
    })
}

/// Writes an exception and its causes as Java prints them.
fn add_exception(exception: &Value, lines: &mut Vec<String>) {
    let trace = exception.as_str().or_else(|| string(exception, TRACE_KEYS));
    if let Some(class) = string(exception, CLASS_KEYS) {
        let message = string(exception, &["error.message", "exception_message", "message"]);
        lines
            .extend(format!("{class}: {}", message.unwrap_or_default()).lines().map(str::to_owned));
    }
    lines.extend(trace.into_iter().flat_map(str::lines).map(str::to_owned));
    if let Some(cause) = exception.get("cause") {
        add_exception(cause, lines);
    }
}
