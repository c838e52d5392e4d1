//! The back end for GitHub-flavoured Markdown, as for a comment on a pull request or a ticket.

use super::block::{Block, Emphasis, more};
use super::findings::Extent;
use super::{Doc, Table, text};
use crate::base::text::printable;

/// The number of findings of one code that are shown by default.
const FINDINGS_PER_CODE: usize = 10;

impl Doc {
    /// Renders the report as Markdown.
    pub fn to_markdown(&self) -> String {
        let mut out = Markdown { text: String::new(), in_list: false, all: self.all };
        if self.verdict.is_some() {
            out.paragraph(&emphasised(Emphasis::Strong, self.verdict_text()));
        }
        for section in self.sections.iter().filter(|section| !section.is_empty()) {
            if section.is_titled {
                out.paragraph(&format!("### {}", escape(&section.name)));
            }
            out.in_list = false;
            out.blocks(&section.blocks);
        }
        out.text
    }
}

struct Markdown {
    text: String,
    /// The last line is an item of a list.
    in_list: bool,
    all: bool,
}

impl Markdown {
    fn blocks(&mut self, blocks: &[Block]) {
        blocks.iter().for_each(|block| self.block(block));
    }

    fn block(&mut self, block: &Block) {
        match block {
            Block::Gap => {}
            Block::Paragraph(emphasis, text) => self.paragraph(&emphasised(*emphasis, text)),
            Block::Line { label, emphasis, text } => {
                let label = emphasised(Emphasis::Strong, label.trim());
                self.bullet([label, emphasised(*emphasis, text)]);
            }
            Block::Item { subject, text, detail } => self.bullet([
                subject.as_ref().map_or(String::new(), |subject| escape(subject) + ":"),
                escape(text),
                emphasised(Emphasis::Dim, detail.as_deref().unwrap_or_default()),
            ]),
            Block::Command(commands) => self.code("sh", commands),
            Block::Code { language, text } => self.code(language, text),
            Block::Table(table) => self.table(table),
            Block::Legend(_) | Block::Timeline(_) | Block::Areas(_) => {
                self.code("text", &text::plain_drawing(block));
            }
            Block::Folded { summary, blocks } => {
                let summary = super::html::escape(summary);
                self.paragraph(&format!("<details><summary>{summary}</summary>"));
                self.blocks(blocks);
                self.paragraph("</details>");
            }
            Block::Findings(group) => {
                self.paragraph(&format!(
                    "### {}: `{}`",
                    group.severity().name(),
                    group.code().name
                ));
                let extent = if self.all { Extent::ALL } else { Extent::first(FINDINGS_PER_CODE) };
                self.blocks(&group.blocks(extent));
            }
        }
    }

    fn table(&mut self, table: &Table) {
        let row = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
        let columns = || table.columns.iter();
        self.paragraph(&row(columns().map(|column| escape(&column.title)).collect()));
        let rules = columns().map(|it| if it.is_right_aligned { "--:" } else { "---" }.to_owned());
        self.line(&row(rules.collect()));
        let shown = if self.all { usize::MAX } else { table.limit };
        for cells in table.rows.iter().take(shown) {
            self.line(&row(cells.iter().map(|cell| escape(cell)).collect()));
        }
        if table.rows.len() > shown {
            let note = more(table.rows.len() - shown, table.noun, "", "--all");
            self.paragraph(&emphasised(Emphasis::Dim, &note));
        }
    }

    fn paragraph(&mut self, markdown: &str) {
        let gap = if self.text.is_empty() { "" } else { "\n" };
        self.line(&format!("{gap}{markdown}"));
        self.in_list = false;
    }

    fn line(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
    }

    fn bullet(&mut self, parts: impl IntoIterator<Item = String>) {
        let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        if parts.is_empty() {
            return;
        }
        let line = format!("- {}", parts.join(" "));
        if self.in_list {
            self.line(&line)
        } else {
            self.paragraph(&line)
        }
        self.in_list = true;
    }

    /// The fence is longer than any run of backticks in `code`, so the code cannot close it.
    fn code(&mut self, language: &str, code: &str) {
        let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        let code = code.lines().map(printable).collect::<Vec<_>>().join("\n");
        self.paragraph(&format!("{fence}{language}\n{code}\n{fence}"));
    }
}

fn emphasised(emphasis: Emphasis, text: &str) -> String {
    let mark = match emphasis {
        _ if text.is_empty() => "",
        Emphasis::Plain => "",
        Emphasis::Strong | Emphasis::Danger => "**",
        Emphasis::Dim => "_",
    };
    format!("{mark}{}{mark}", escape(text))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let mut doc = Doc::new(false);
        doc.table(&["topic", ">size"], [vec!["__a|<b>\n".into(), "1".into()]]);
        doc.command("echo '```'");
        let expected = "| topic | size |\n| --- | --: |\n| \\_\\_a\\|&lt;b&gt;\\\\n | 1 |\n\n\
                        ````sh\necho '```'\n````\n";
        assert_eq!(doc.to_markdown(), expected);
    }
}
