//! One line of a log, in any layout and behind any collector's prefix.
//!
//! The layouts of Apache Kafka, Strimzi, Confluent and Bitnami order their fields differently, but
//! all of them put a time and a level before the message. That is all that is relied on.

use super::json;
use super::parts::{Level, Line};
use super::time::{LogTime, zone_between};
use crate::base::pattern;
use crate::base::units::MINUTE;

/// The level is within this many bytes of the start of a line.
const HEADER_BYTES: usize = 200;

impl<'a> Line<'a> {
    /// Splits a line, which has no line end.
    pub fn parse(raw: &'a str) -> Self {
        if memchr::memchr(0x1b, raw.as_bytes()).is_some() {
            let plain = pattern!(r"\x1b(\[[0-9;]*[A-Za-z])?").replace_all(raw, "");
            return Line::parse(&plain).into_owned();
        }
        let (stream, collected, text) = split_prefix(raw.trim_matches(['\0', '\r', '\u{feff}']));
        let mut line = json::parse(text).unwrap_or_else(|| Self::plain(text));
        if line.stream.is_empty() {
            line.stream = stream.into();
        }
        line.learn_time(collected);
        line
    }

    /// A line that has no prefix.
    pub(super) fn plain(text: &'a str) -> Self {
        let (level, time) = header(text).unzip();
        Self { text: text.into(), level, time: time.flatten(), ..Self::default() }
    }

    /// Takes the zone, or the whole time, from the moment at which a collector received the line.
    pub(super) fn learn_time(&mut self, collected: Option<LogTime>) {
        match (&mut self.time, collected.and_then(LogTime::utc_ms)) {
            (Some(own), Some(utc_ms)) if own.utc_offset_ms.is_none() => {
                own.utc_offset_ms = zone_between(own.written_ms, utc_ms, MINUTE);
            }
            (None, _) => self.time = collected,
            _ => {}
        }
    }

    pub(super) fn into_owned(self) -> Line<'static> {
        let (stream, text) = (self.stream.into_owned().into(), self.text.into_owned().into());
        Line { stream, text, level: self.level, time: self.time, exception: self.exception }
    }

    /// Whether this is a frame of a stack trace.
    pub fn is_frame(&self) -> bool {
        is_frame(&self.text)
    }

    /// Whether this names a Java exception, or is the JVM's own report of a fatal error.
    pub fn is_exception(&self) -> bool {
        is_exception(&self.text)
    }
}

pub(super) fn is_frame(text: &str) -> bool {
    // rsyslog writes a tab as #011.
    let text = text.trim_start().trim_start_matches("#011");
    (text.starts_with("at ") && text.contains('(')) || text.starts_with("... ")
}

pub(super) fn is_exception(text: &str) -> bool {
    pattern!(
        r"(?-u:\b)[a-z]+\.[A-Za-z0-9_.$]*(Exception|Error)(:|\s*$)|Native memory allocation|os::commit_memory"
    )
    .is_match(text)
        || is_death(text)
}

/// Whether the JVM, a shell, systemd or a container runtime reports a crash or a SIGKILL.
pub(super) fn is_death(text: &str) -> bool {
    pattern!(
        r"fatal error has been detected by the Java|code=(killed|dumped), status=([4-9]|11)/|exited with code 13[479]|(^|\d +)Killed( |\s*$)|OOMKilled"
    )
    .is_match(text)
}

/// The level and the time of a line that starts a message.
fn header(text: &str) -> Option<(Level, Option<LogTime>)> {
    let head = &text[..text.floor_char_boundary(HEADER_BYTES)];
    // The stock layout needs no search.
    if let Some((before, after)) = head.split_at_checked("[2025-02-11 04:10:07,000]".len())
        && after.starts_with(" INFO ")
        && let time @ Some(_) = LogTime::all_in(before).next()
    {
        return Some((Level::Info, time));
    }
    let word =
        pattern!(r"(?-u:\b)(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)(?-u:\b)").find(head)?;
    let (level, before) = (Level::named(word.as_str()), &head[..word.start()]);
    if let Some(time) = LogTime::all_in(before).last() {
        return Some((level, Some(time)));
    }
    if before.trim_start_matches([' ', '[']).is_empty() {
        // Confluent for Kubernetes puts the level first.
        let after = &head[word.end()..];
        return Some((level, LogTime::all_in(&after[..after.floor_char_boundary(40)]).next()));
    }
    // Bitnami's scripts write no date, and a paste can start in the middle of a time.
    pattern!(r"(\d\d:\d\d:\d\d[.,\d]*\]? +(\[[^\]]*\] +)?|^[\d:, -]*\] |^log4j:)$")
        .is_match(before)
        .then_some((level, None))
}

/// The stream's name and the time from the prefixes of `docker compose logs`, `kubectl logs`, a
/// container runtime, journald or `grep`, and the rest of the line.
fn split_prefix(raw: &str) -> (&str, Option<LogTime>, &str) {
    if matches!(raw.as_bytes(), [b'[', b'0'..=b'9', ..] | [b'\t' | b'{', ..]) {
        return ("", None, raw);
    }
    let (mut stream, mut collected, mut rest) = ("", None, raw.trim_start_matches([' ', '>']));
    let named = pattern!(r"^([\w.-]+ +\| ?|\[pod/[^\] ]+\] ?)");
    if let Some(prefix) = named.find(rest) {
        (stream, rest) =
            (prefix.as_str().trim_matches([' ', '|', '[', ']']), &rest[prefix.end()..]);
    }
    let journal =
        pattern!(r"^([A-Z][a-z]{2} [ \d]\d [\d:.]+|\d{4}-\d\d-\d\dT\S+) \S+ [^\s\[]+\[\d+\]: ?");
    let runtime = pattern!(
        r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6,9}(Z|[+-]\d\d:\d\d)( std(out|err) [FP])?( |$)"
    );
    if let Some(prefix) = journal.find(rest) {
        stream = prefix.as_str().split_whitespace().nth_back(1).unwrap_or_default();
        (collected, rest) = (LogTime::all_in(prefix.as_str()).next(), &rest[prefix.end()..]);
    } else if let Some(prefix) = runtime.find(rest) {
        (collected, rest) = (LogTime::all_in(prefix.as_str()).next(), &rest[prefix.end()..]);
    } else if let Some(prefix) = pattern!(r"^\S*\.(log|out)[\w.-]*?[:-](\d+[:-])?[\[\t]").find(rest)
    {
        rest = &rest[prefix.end() - 1..];
    }
    (stream, collected, rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_layout_gives_the_level_and_the_time() {
        for raw in [
            "[2025-02-11 04:10:07,000] ERROR Broken (kafka.log.LogManager)",
            "2025-02-11 04:10:07,000 ERROR Broken (kafka.log.LogManager) [main]",
            "2025-02-11 04:10:07 ERROR [main] LogManager:76 - Broken",
            "[ERROR] 2025-02-11 04:10:07,000 [main] kafka.log.LogManager error - Broken",
            "\x1b[36mkafka-1  | \x1b[0m[2025-02-11 04:10:07,000] ERROR Broken",
            "[pod/kafka-0/kafka] 2025-02-11T04:10:07.000100200Z [2025-02-11 04:10:07,000] ERROR Broken",
            "Feb 11 04:10:07 b1 kafka-server-start.sh[81]: [2025-02-11 04:10:07,000] ERROR Broken",
            r#"{"@timestamp":"2025-02-11T04:10:07.000Z","log.level":"ERROR","message":"Broken"}"#,
            r#"{"instant":{"epochSecond":1739247007,"nanoOfSecond":0},"level":"ERROR","message":"Broken"}"#,
            r#"{"log":"[2025-02-11 04:10:07,000] ERROR Broken\n","time":"2025-02-11T04:10:07.1Z"}"#,
        ] {
            let line = Line::parse(raw);
            assert_eq!(line.level, Some(Level::Error), "{raw}");
            assert_eq!(line.time.map(|it| it.written_ms), Some(1_739_247_007_000), "{raw}");
            assert!(line.text.contains("Broken"), "{raw}");
        }
    }

    #[test]
    fn a_level_in_a_setting_or_an_exception_starts_no_message() {
        for raw in
            ["\tlog.level = ERROR", "2025-02-11T04:10:07.000100200Z java.io.IOException: ERROR 5"]
        {
            assert_eq!(Line::parse(raw).level, None, "{raw}");
        }
    }
}
