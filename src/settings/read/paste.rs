//! What terminals, log collectors, chat and e-mail add to text. Line numbers always survive.

use std::borrow::Cow;

use crate::base::pattern;

/// Removes colours, typographic quotes and dashes, and Docker's JSON wrapping of log lines.
pub fn tidy(text: &str) -> String {
    let text = pattern!(r"\x1b\[[0-9;?]*[A-Za-z]|[\u{200b}\u{feff}]").replace_all(text, "");
    let mut tidy = String::with_capacity(text.len());
    for line in text.lines() {
        let unwrapped = line.starts_with("{\"log\":").then(|| docker_message(line)).flatten();
        let line = unwrapped.as_deref().unwrap_or(line);
        if line.is_ascii() {
            tidy += line;
        } else {
            let quoted = line.replace(['“', '”'], "\"").replace(['‘', '’'], "'");
            tidy += &quoted.replace(" –", " --").replace(" —", " --").replace('−', "-");
        }
        tidy.push('\n');
    }
    tidy
}

fn docker_message(line: &str) -> Option<String> {
    let entry: serde_json::Value = serde_json::from_str(line).ok()?;
    Some(entry["log"].as_str()?.trim_end().replace('\n', " "))
}

/// Whether a line is a shell prompt with its command.
pub fn is_prompt(line: &str) -> bool {
    pattern!(
        r"(?x)^\s*(\([\w.-]+\)\ )?
          ( [$%❯➜]\s | \[[^\]]*@[^\]]*\][$\#] | [\w.-]+@[\w.-]+[^=]*?[$\#%](\s|$)
          | (ba|z|a)?sh-[\d.]+[$\#] | [/~]\S*\ ?[$\#]\s | (PS\ )?[A-Z]:\\[^>]*>
          | I\ have\ no\ name! )"
    )
    .is_match(line)
}

/// Whether a line only marks a gap, a code block, or the space between `grep`'s matches.
pub fn is_filler(line: &str) -> bool {
    pattern!(r"^\s*([\[(<]?(\.{2,}|…|snip)[\])>]?,?|--|(```|~~~)\w*)?\s*$").is_match(line)
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#') || line.trim_start().starts_with("//")
}

/// The first line that is neither a comment, a prompt nor filler, and its number.
pub fn first_content(text: &str) -> Option<(usize, &str)> {
    let chatter = |line: &str| is_filler(line) || is_prompt(line) || is_comment(line);
    (1..).zip(text.lines()).find(|(_, line)| !chatter(line))
}

/// The text with its prompts and filler blanked, for a parser that would stumble on them.
pub fn without_chatter(text: &str) -> String {
    let keep = |line: &&str| {
        !is_filler(line) && (line.starts_with(' ') || !(is_prompt(line) || is_comment(line)))
    };
    text.lines().flat_map(|line| [Some(line).filter(keep).unwrap_or(""), "\n"]).collect()
}

/// Splits off what `grep`, `docker compose logs`, `kubectl logs`, journald, a service wrapper or a
/// quoting e-mail puts before a line.
pub fn split_prefix(line: &str) -> (&str, &str) {
    let prefix = pattern!(
        r"(?x)^( >+\ ?
          | \d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)\ (std(out|err)\ [FP]\ )?
          | ([A-Z]:)?[\w./\\~-]*\.(properties|log|env|conf|cfg|ya?ml|txt|out)
            (\.[\d-]+)?(:\d+:|-\d+-|:|-)
          | ([A-Z]:)?[\w.~-]*[/\\][\w./\\-]+:(\d+:)?
          | \s*\d+[:\t]
          | [\w.-]+\s*\|\ ? | \s*jvm\ \d+\s*\|[\d/:\ ]+\|\ ?
          | \[pod/[^\]]+\]\s
          | \w{3}\ [\ \d]\d\ [\d:]{8}\ \S+\ \S+\[\d+\]:\ ? )"
    );
    let mut end = 0;
    // Collectors nest, but not deeply.
    for _ in 0..4 {
        let Some(found) = prefix.find(&line[end..]) else { break };
        end += found.len();
    }
    line.split_at(end)
}

/// Lines with their numbers, each joined with those that continue it.
pub fn logical_lines(text: &str, first: usize) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
    let mut lines = (first..).zip(text.lines());
    std::iter::from_fn(move || {
        let (number, line) = lines.next()?;
        let mut joined = Cow::Borrowed(line);
        let comment = line.trim_start().starts_with('#') && !line.contains("kafka-");
        while let Some(end) = continued_at(&joined).filter(|_| !comment) {
            let Some((_, next)) = lines.next() else { break };
            let next = next.trim_start().trim_start_matches("> ").trim_start();
            let joined = joined.to_mut();
            joined.truncate(end);
            joined.extend([if next.starts_with('-') { " " } else { "" }, next]);
        }
        Some((number, joined))
    })
}

/// Where a line ends, if it ends with the continuation mark of sh, cmd or PowerShell.
fn continued_at(line: &str) -> Option<usize> {
    let line = line.trim_end();
    let continued = (line.ends_with('\\') && !line.ends_with("\\\\"))
        || line.ends_with(" ^")
        || line.ends_with(" `");
    continued.then(|| line.len() - 1)
}

/// A value without its quotes, or without a trailing comma.
pub fn unquoted(value: &str) -> &str {
    let value = value.trim().trim_end_matches([',', ';']);
    let inside = |quote| value.strip_prefix(quote)?.split_once(quote).map(|(inside, _)| inside);
    inside('"').or_else(|| inside('\'')).unwrap_or(value)
}

/// A value without the comment or remark that follows it.
pub fn uncommented(value: &str) -> &str {
    pattern!(r"\s*#|\s+(//|<-|←)").find(value).map_or(value, |comment| &value[..comment.start()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prefixes_are_split_off() {
        for prefix in [
            "",
            "server.properties:",
            "/opt/kafka/config/kraft/server.properties:105:",
            r"C:\kafka\config\server.properties:",
            "server.properties-104-",
            "105:",
            "kafka-1  | ",
            "> > ",
            "[pod/kafka-0/kafka] 2026-03-02T09:41:00.123Z ",
            "2026-03-02T09:41:00.123456789+01:00 stdout F ",
            "INFO   | jvm 1    | 2026/03/02 09:41:00 | ",
            "Mar  2 09:41:00 host kafka-server-start.sh[812]: ",
        ] {
            for line in ["log.retention.hours=1", "metadata.log.dir=/a/b:c", "#a=1"] {
                assert_eq!(split_prefix(&format!("{prefix}{line}")), (prefix, line));
            }
        }
    }

    #[test]
    fn continued_lines_keep_their_first_number() {
        let lines: Vec<_> = logical_lines("a\\\n> --b=1,\\\n  2\nc", 1).collect();
        assert_eq!(lines, [(1, "a --b=1,2".into()), (4, "c".into())]);
    }
}
