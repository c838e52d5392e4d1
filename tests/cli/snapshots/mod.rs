//! The layout of every report, in each of its formats. There is one module for each command, and
//! the snapshots are in the folder of the same name.
//!
//! After an intended change, run `INSTA_UPDATE=always cargo test --test cli snapshots::scan` and
//! read the diff. A snapshot shows that output changed, not that it is right: the other tests check
//! the values.

mod bundle;
mod check;
mod compaction;
mod config;
mod diff;
mod dump;
mod explain;
mod groups;
mod plan;
mod producers;
mod salvage;
mod scan;
mod simulate;
mod write;

use std::fs;

use regex::Regex;
use serde_json::Value;

use crate::sandbox::Sandbox;
use crate::support::Run;

/// JSON fields whose numbers depend on the file system or on how the files are read.
const MASKED_FIELDS: [&str; 3] = ["allocated_bytes", "bytes_read", "volume"];
/// The same figures in text: "28 KiB allocated" and "Read 42.3 KiB".
const MASKED_TEXT: &str = r"[\d.]+\s\w*B(\sallocated)|(Read\s)[\d.]+\s\w*B";
/// A JSON value up to this many bytes long stays on one line.
const INLINE_JSON_BYTES: usize = 160;

/// Each method takes the snapshot's name and the arguments, which must start with the command.
impl Sandbox {
    /// Pins the exit status and both output streams.
    #[track_caller]
    fn pin(&self, name: &str, arguments: &str) -> &Self {
        let run = self.run(arguments);
        self.compare(name, arguments, &run, &run.stdout)
    }

    /// Pins the document that `--json` prints, as `name.json`.
    #[track_caller]
    fn pin_json(&self, name: &str, arguments: &str) -> &Self {
        let arguments = format!("{arguments} --json");
        let run = self.run(&arguments);
        let mut document = run.json();
        mask(&mut document, false);
        self.compare(&format!("{name}.json"), &arguments, &run, &indented(&document, ""))
    }

    /// Pins the text report and the JSON document.
    #[track_caller]
    fn pin_text_and_json(&self, name: &str, arguments: &str) -> &Self {
        self.pin(name, arguments).pin_json(name, arguments)
    }

    /// Pins the page that `--html` writes, as `name.html`, without its style sheet and script.
    #[track_caller]
    fn pin_html(&self, name: &str, arguments: &str) -> &Self {
        let name = format!("{name}.html");
        let arguments = format!("{arguments} --html {name}");
        let run = self.run(&arguments);
        let page = fs::read_to_string(self.path(&name)).unwrap_or_else(|_| panic!("{run:?}"));
        let constant =
            Regex::new(r"(?s)(<style>).*?</style>|(<script>).*?</script>|('sha256-).*?'");
        let page = constant.unwrap().replace_all(&page, "$1$2$3...").into_owned();
        let page =
            page.replace(concat!("klogscan ", env!("CARGO_PKG_VERSION")), "klogscan VERSION");
        self.compare(&name, &arguments, &run, &page)
    }

    #[track_caller]
    fn compare(&self, name: &str, arguments: &str, run: &Run, output: &str) -> &Self {
        let mut text = format!("$ klogscan {arguments}\n[exit status {}]\n{output}", run.status);
        if !run.stderr.is_empty() {
            text += &format!("\n[standard error]\n{}", run.stderr);
        }
        let root = fs::canonicalize(self.path(".")).unwrap();
        let text = text.replace(root.to_str().unwrap(), "[sandbox]");
        let text = Regex::new(MASKED_TEXT).unwrap().replace_all(&text, "${2}[varies]${1}");
        let command = arguments.split(' ').next().unwrap();
        insta::with_settings!(
            {snapshot_path => command, prepend_module_to_snapshot => false, omit_expression => true},
            { insta::assert_snapshot!(name, &*text) }
        );
        self
    }
}

/// Replaces the numbers in and under the masked fields.
fn mask(value: &mut Value, is_masked: bool) {
    match value {
        Value::Number(_) if is_masked => *value = "[varies]".into(),
        Value::Array(items) => items.iter_mut().for_each(|item| mask(item, is_masked)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| {
            mask(field, is_masked || MASKED_FIELDS.contains(&name.as_str()));
        }),
        _ => {}
    }
}

/// Indented JSON, with each short list or object on one line.
fn indented(value: &Value, indent: &str) -> String {
    let (compact, inner) = (value.to_string(), format!("{indent}  "));
    let (open, lines, close): (_, Vec<_>, _) = match value {
        _ if compact.len() <= INLINE_JSON_BYTES => return compact,
        Value::Array(items) => {
            ('[', items.iter().map(|item| indented(item, &inner)).collect(), ']')
        }
        Value::Object(fields) => {
            let line = |(name, field)| format!("{name:?}: {}", indented(field, &inner));
            ('{', fields.iter().map(line).collect(), '}')
        }
        _ => return compact,
    };
    format!("{open}\n{inner}{}\n{indent}{close}", lines.join(&format!(",\n{inner}")))
}
