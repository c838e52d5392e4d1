//! What a plan is drawn on: a terminal page, or Markdown for a pull request.

use std::fmt::Write;

use anstyle::Style;

use crate::base::text::{count, printable};
use crate::doc::findings;
use crate::doc::page::{BOLD, DIM, Page};
use crate::findings::{Finding, Fix};

/// The parts that a plan is made of. Each escapes its text.
pub trait Canvas {
    /// A sentence of the opening answer that must not be missed.
    fn alarm(&mut self, text: &str);
    /// A paragraph.
    fn text(&mut self, text: &str);
    /// A paragraph on method.
    fn note(&mut self, text: &str);
    /// The start of a section.
    fn heading(&mut self, text: &str);
    /// One of a list. The label is padded by the caller, to align it with the others.
    fn item(&mut self, label: &str, text: &str);
    /// A title that starts with `>` aligns its column to the right.
    fn table(&mut self, titles: &[&str], rows: Vec<Vec<String>>);
    /// A way out, with its commands.
    fn fix(&mut self, fix: &Fix);
    /// Findings by code; without `all`, a few of each.
    fn findings(&mut self, findings: &[Finding], all: bool);
}

impl Canvas for Page {
    fn alarm(&mut self, text: &str) {
        self.styled(BOLD, 0, text);
    }

    fn text(&mut self, text: &str) {
        self.styled(Style::new(), 0, text);
    }

    fn note(&mut self, text: &str) {
        self.styled(DIM, 0, text);
    }

    fn heading(&mut self, text: &str) {
        Page::heading(self, text);
    }

    fn item(&mut self, label: &str, text: &str) {
        self.labelled(Style::new(), &format!("  {label}  "), text);
    }

    fn table(&mut self, titles: &[&str], rows: Vec<Vec<String>>) {
        Page::table(self, titles, rows);
    }

    fn fix(&mut self, fix: &Fix) {
        findings::fix(self, fix);
    }

    fn findings(&mut self, findings: &[Finding], all: bool) {
        findings::findings(self, findings, all);
    }
}

/// How many findings of one code a comment spells out, unless all are asked for.
const SHOWN_PER_CODE: usize = 10;

/// GitHub-flavoured Markdown.
#[derive(Debug, Default)]
pub struct Markdown {
    text: String,
    /// The last line is an item of a list.
    in_list: bool,
}

impl Markdown {
    /// The finished text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    fn block(&mut self, block: &str) {
        let gap = if self.text.is_empty() { "" } else { "\n" };
        self.line(&format!("{gap}{block}"));
        self.in_list = false;
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "{line}").expect("writing to a string cannot fail");
    }

    fn bullet(&mut self, markdown: &str) {
        let line = format!("- {markdown}");
        if self.in_list {
            self.line(&line)
        } else {
            self.block(&line)
        }
        self.in_list = true;
    }

    fn code(&mut self, language: &str, code: &str) {
        let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        self.block(&format!("{fence}{language}\n{code}\n{fence}"));
    }
}

/// Keeps names and messages from being read as markup, HTML or a mention.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in printable(text).chars() {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '@' => escaped += "@&#8203;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

impl Canvas for Markdown {
    fn alarm(&mut self, text: &str) {
        self.block(&format!("**{}**", escape(text)));
    }

    fn text(&mut self, text: &str) {
        self.block(&escape(text));
    }

    fn note(&mut self, text: &str) {
        self.block(&format!("_{}_", escape(text)));
    }

    fn heading(&mut self, text: &str) {
        self.block(&format!("### {}", escape(text)));
    }

    fn item(&mut self, label: &str, text: &str) {
        self.bullet(&format!("**{}** {}", escape(label.trim()), escape(text)));
    }

    fn table(&mut self, titles: &[&str], rows: Vec<Vec<String>>) {
        let row = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
        let rule = |title: &&str| if title.starts_with('>') { "--:" } else { "---" }.to_owned();
        self.block(&row(titles
            .iter()
            .map(|title| escape(title.trim_start_matches('>')))
            .collect()));
        self.line(&row(titles.iter().map(rule).collect()));
        for cells in rows {
            self.line(&row(cells.iter().map(|cell| escape(cell)).collect()));
        }
    }

    fn fix(&mut self, fix: &Fix) {
        self.text(&fix.summary);
        fix.command.iter().for_each(|command| self.code("sh", command));
        fix.strimzi.iter().for_each(|patch| self.code("yaml", patch));
    }

    fn findings(&mut self, findings: &[Finding], all: bool) {
        for group in findings::grouped(findings) {
            self.block(&format!("### {}: `{}`", group[0].severity.name(), group[0].code.name));
            let shown = if all { group.len() } else { group.len().min(SHOWN_PER_CODE) };
            for finding in &group[..shown] {
                let place =
                    finding.file.as_ref().map_or(String::new(), |file| format!(" ({file})"));
                let subject =
                    finding.partition.as_ref().map_or(String::new(), |name| format!("{name}: "));
                self.bullet(&escape(&format!("{subject}{}{place}", finding.message)));
            }
            if shown < group.len() {
                self.bullet(&format!("And {}.", count(group.len() - shown, "more finding")));
            }
            group[0].fixes.iter().for_each(|fix| self.fix(fix));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let mut markdown = Markdown::default();
        markdown.table(&["topic", ">size"], vec![vec!["__a|<b>\n".into(), "1".into()]]);
        markdown.fix(&Fix { command: Some("echo '```'".into()), ..Fix::advice("Run it.") });
        let expected = "| topic | size |\n| --- | --: |\n| \\_\\_a\\|&lt;b&gt;\\\\n | 1 |\n\n\
                        Run it.\n\n````sh\necho '```'\n````\n";
        assert_eq!(markdown.as_str(), expected);
    }
}
