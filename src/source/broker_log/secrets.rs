//! Makes a log line fit to quote.

use crate::base::pattern;

const MASK: &str = "[hidden]";
/// A quoted line is cut after this many bytes.
const MAX_QUOTE_BYTES: usize = 400;

/// The line without its secrets, its logger's name and long runs of NUL bytes, cut to a length that
/// a report can show.
pub fn quotable(line: &str) -> String {
    let line = pattern!(r" \([a-z]+(\.[\w$]+)+\)( \[[^\]]*\])?$").replace(line.trim(), "");
    let line = pattern!(r"\x00{4,}").replace_all(&line, "\0\0\0...");
    let mut line = masked(&line);
    if line.len() > MAX_QUOTE_BYTES {
        line.truncate(line.floor_char_boundary(MAX_QUOTE_BYTES));
        line.push_str("...");
    }
    line
}

/// Replaces passwords, tokens and keys.
fn masked(line: &str) -> String {
    // These values contain spaces and quotes, so they are hidden to the end of the line.
    let to_the_end = pattern!(
        r#"(?i)(jaas[._]config["']?\s*(?:=|:|->|to )\s*|LoginModule\s+(?:required|requisite|sufficient|optional)\s+|-----BEGIN [A-Z ]+-----).*"#
    );
    let named = pattern!(
        r#"(?i)((?:password|passwd|pwd|passphrase|secret|token|credential|signature|authorization|(?:api|access|account|private|keystore)[._-]?key|user[._]info)[\w.-]*\\?["']?\s*(?:=|:|->| to )\s*)(?:(?:Bearer|Basic) +)?(?:\\?"[^"]*"?|'[^']*'?|\S+)"#
    );
    let for_config = pattern!(
        r"(?i)(Invalid value ).*( for configuration \S*(?:password|secret|token|jaas|key))"
    );
    // A password that is badly quoted is reported as a key, a flag or a module of the JAAS config.
    let in_jaas = pattern!(r"(?i)(').*('[^']* in JAAS config)");
    let as_flag = pattern!(
        r#"(?i)(\s--?[\w-]*(?:password|secret|token|pass)[\w-]* +)(?:"[^"]*"?|'[^']*'?|\S+)"#
    );
    let as_pair = pattern!(
        r#"(?i)(name["']?\s*[=:]\s*["']?[\w.-]*(?:password|secret|token|jaas|\.key|user\.info).{0,80}?value["']?\s*[=:]\s*).*"#
    );
    let in_url = pattern!(r"(://[^/\s:@]*:)[^\s/]+(@)");
    let by_shape = pattern!(
        r"((?:Bearer|Basic) +)[\w+/=.~-]{8,}|(?-u:\b)(?:A[KS]IA[0-9A-Z]{16}|eyJ[\w-]+\.[\w-]+\.[\w-]*)"
    );
    let replacement = format!("${{1}}{MASK}${{2}}");
    [in_jaas, to_the_end, as_pair, as_flag, for_config, named, in_url, by_shape]
        .iter()
        .fold(line.to_owned(), |line, secret| secret.replace_all(&line, &replacement).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_hidden_and_the_rest_is_kept() {
        for line in [
            r#"bad sasl.jaas.config=a.PlainLoginModule required username="u" password="hunter2 x";"#,
            r#"bad a.PlainLoginModule required user_admin="hunter2";"#,
            "bad ssl.keystore.password = hunter2",
            r#"bad {"client_secret":"hunter2"}"#,
            "bad Value not specified for key 'hunter2' in JAAS config",
            "bad command: tool --password hunter2 --verbose",
            "bad AlterableConfig(name='ssl.key.password', configOperation=0, value='hunter2')",
            "bad https://svc:hunter2@store.example/bucket",
            "bad Authorization: Bearer hunter2hunter2",
            "bad Invalid value hunter2 for configuration ssl.key.password",
        ] {
            let quoted = quotable(line);
            assert!(quoted.starts_with("bad ") && !quoted.contains("hunter2"), "{quoted}");
        }
        let plain = "java.io.IOException: No space left on device";
        assert_eq!(quotable(plain), plain);
    }
}
