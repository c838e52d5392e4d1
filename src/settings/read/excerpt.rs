//! The line that an error points at, with anything that could be a secret taken out.

use super::container::key;
use crate::base::pattern;
use crate::settings::keys::Spelling;

const HIDDEN: &str = "(hidden)";

/// Line `number` of `text`, safe to show. Only a known setting keeps its value.
pub fn redacted(text: &str, number: usize) -> String {
    let mut lines = text.lines().skip(number.saturating_sub(2));
    let before = if number > 1 { lines.next().unwrap_or("") } else { "" };
    let line = lines.next().unwrap_or("");
    let known = |name: &str| Spelling::of(&key(name).unwrap_or_else(|| name.into())).is_some();
    let pairs = pattern!(r#"([\w.]+)["']?\s*[=:]\s*["']?[\w.<>+-]*["']?"#);
    if let Some(pair) = pairs.captures_iter(line).find(|pair| known(&pair[1])) {
        let shown = pair.get_match();
        let (head, tail) = (&line[..shown.start()], &line[shown.end()..]);
        let gap = |part: &str| {
            if part.contains(char::is_alphanumeric) { " … ".into() } else { part.to_owned() }
        };
        return format!("{}{}{}", gap(head), shown.as_str(), gap(tail));
    }
    if let Some(key) = pattern!(r#"^[\s"'{\[-]*[A-Za-z_.-]{1,60}["']?\s*[=:]\s*"#).find(line) {
        let rest = if key.end() < line.len() { HIDDEN } else { "" };
        // A line of base64 can end in `=`, and look like a key without a value.
        if !line.trim_end().ends_with('=') {
            return format!("{}{rest}", key.as_str());
        }
    }
    let secret = pattern!(r"(?i)pass|pwd|secret|token|jaas|credential|key|auth|login|BEGIN|@");
    let prose = pattern!(r"^[\s\W]*([A-Za-z][a-z.]{0,40}([\s\W]+|$)|\d{1,3}\b[\s\W]*)*$");
    let plain = line.trim().contains(' ') || known(line.trim());
    if plain && prose.is_match(line) && !secret.is_match(line) && !secret.is_match(before) {
        return line.to_owned();
    }
    HIDDEN.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_settings_and_prose_are_shown() {
        for (line, shown) in [
            ("  retention.ms: soon", "  retention.ms: soon"),
            ("run -e A=s3cret -e KAFKA_LOG_ROLL_MS=x -e B=s3cret", " … KAFKA_LOG_ROLL_MS=x … "),
            ("    value: \"s3cret", "    value: (hidden)"),
            ("Dear support, please see below", "Dear support, please see below"),
            ("the password is swordfish", HIDDEN),
            ("swordfish", HIDDEN),
            ("czNjcmVa=", HIDDEN),
        ] {
            assert_eq!(redacted(&format!("a\n{line}\nb"), 2), shown);
        }
    }
}
