//! The frame that all pages share, and the blocks that fill it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::{Paint, escape, findings};
use crate::base::text::count;
use crate::doc::canvas::Canvas;
use crate::findings::{Finding, Fix, Severity};

/// How every page starts. A file that does may be replaced by a newer page.
const OPENING: &str = "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"generator\" content=\"klogscan\">";
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("sort.js");
/// Ticket systems refuse attachments from about 5 MB. Tables stop well short of that, to leave room
/// for the findings.
const TABLES_BYTES: usize = 3_300_000;
const PAGE_BYTES: usize = 4_700_000;
/// No one table or list takes more than this.
const BLOCK_BYTES: usize = 1_600_000;
const VERDICT_BYTES: usize = 50_000;

/// Whether a file that starts with `head` is a page that klogscan wrote.
pub fn is_own_page(head: &[u8]) -> bool {
    head.starts_with(OPENING.as_bytes())
}

/// A page under construction. Text that comes before the first heading, table or finding is the
/// verdict, whatever sections have been drawn by then.
#[derive(Default)]
pub struct Document {
    headline: String,
    verdict: String,
    verdict_ended: bool,
    body: String,
    in_section: bool,
    /// Something was left out for the page's size.
    overflowed: bool,
}

impl Document {
    /// Adds a sentence or a paragraph to the verdict. The first is the headline.
    pub fn verdict(&mut self, text: &str) {
        if self.headline.is_empty() {
            self.headline = escape(text);
        } else if self.verdict.len() < VERDICT_BYTES {
            self.verdict += &format!("<p>{}</p>\n", escape(text));
        }
    }

    /// A row of key figures, each under its name.
    pub fn tiles(&mut self, tiles: &[(&str, String)]) {
        let tile = |(name, figure): &(&str, String)| {
            format!("<div><dt>{}</dt><dd>{}</dd></div>", escape(name), escape(figure))
        };
        self.end_section();
        self.markup(&format!(
            "<dl class=tiles>{}</dl>",
            tiles.iter().map(tile).collect::<String>()
        ));
    }

    /// Starts a card.
    pub fn section(&mut self, title: &str) {
        self.end_section();
        self.in_section = self.markup(&format!("<section><h2>{}</h2>", escape(title)));
    }

    /// A dimmed paragraph in the current card.
    pub fn remark(&mut self, text: &str) {
        self.markup(&format!("<p class=note>{}</p>", escape(text)));
    }

    /// What the colours of a drawing mean.
    pub fn legend(&mut self, entries: &[(Paint, &str)]) {
        let entry = |(paint, name): &(Paint, &str)| {
            format!("<span class={}>{}</span>", paint.class(), escape(name))
        };
        self.markup(&format!(
            "<p class=legend>{}</p>",
            entries.iter().map(entry).collect::<String>()
        ));
    }

    /// Whatever `fill` adds is folded away behind `summary`.
    pub fn folded(&mut self, summary: &str, fill: impl FnOnce(&mut Self)) {
        if self.markup(&format!("<details><summary>{}</summary>", escape(summary))) {
            fill(self);
            self.body += "</details>\n";
        }
    }

    /// A table, with as many of its rows as there is room for. A title that starts with `>` is
    /// that of a column of amounts.
    pub fn rows(
        &mut self,
        titles: &[&str],
        mut rows: impl ExactSizeIterator<Item = Vec<String>>,
        sortable: bool,
    ) {
        let cell = |tag: &str, title: &str, text: &str| {
            let class = if title.starts_with('>') { " class=r" } else { "" };
            format!("<{tag}{class}>{}</{tag}>", escape(text))
        };
        let class = if sortable { " class=sortable" } else { "" };
        let mut table = format!("<div class=scroll><table{class}><thead><tr>");
        table.extend(titles.iter().map(|title| cell("th", title, title.trim_start_matches('>'))));
        table += "</tr></thead><tbody>\n";
        let room = TABLES_BYTES.saturating_sub(self.body.len()).clamp(4096, BLOCK_BYTES);
        while let Some(row) = (table.len() < room).then(|| rows.next()).flatten() {
            table += "<tr>";
            table.extend(titles.iter().zip(&row).map(|(title, text)| cell("td", title, text)));
            table += "</tr>\n";
        }
        self.markup(&(table + "</tbody></table></div>"));
        if rows.len() > 0 {
            self.remark(&format!("And {}; --json has every one.", count(rows.len(), "more row")));
        }
    }

    /// Adds a whole element whose text is already escaped, if there is room for it.
    pub fn markup(&mut self, markup: &str) -> bool {
        self.overflowed |= self.body.len() + markup.len() > PAGE_BYTES;
        if !self.overflowed {
            self.body += markup;
            self.body.push('\n');
        }
        !self.overflowed
    }

    fn end_section(&mut self) {
        if std::mem::take(&mut self.in_section) {
            self.body += "</section>\n";
        }
    }

    /// The whole page. `subject` says what the command was about, and `stamp` when.
    pub fn finish(
        mut self,
        command: &str,
        subject: &str,
        stamp: &str,
        found: &[Finding],
    ) -> String {
        self.end_section();
        let Self { headline, verdict, body, .. } = &self;
        let (subject, stamp, pills) =
            (escape(subject), escape(stamp), findings::pills(found, body));
        let gravest = found.iter().map(|finding| finding.severity).max();
        let tone = gravest.filter(|most| *most > Severity::Info).map_or("fine", Severity::name);
        let cut =
            if self.overflowed { "This page is cut short; --json has the rest. " } else { "" };
        // A browser hashes the script after it has made all line ends alike.
        let hash = STANDARD.encode(Sha256::digest(SCRIPT.replace("\r\n", "\n")));
        let version = env!("CARGO_PKG_VERSION");
        format!(
            "{OPENING}\n<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
             style-src 'unsafe-inline'; script-src 'sha256-{hash}'\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>klogscan {command}: {subject}</title>\n<style>\n{STYLE}</style></head><body>\n\
             <header><b>klogscan {command}</b><span>{subject}</span><span>{stamp}</span></header>\n\
             <main><section id=verdict class={tone}><h1>{headline}</h1>\n{verdict}{pills}</section>\n\
             {body}</main>\n<footer>{cut}Made by klogscan {version}. Times are in UTC. The page holds \
             no keys, values or headers of records.</footer>\n<script>{SCRIPT}</script></body></html>\n"
        )
    }

    fn paragraph(&mut self, tag: &str, text: &str) {
        if self.verdict_ended {
            self.markup(&format!("{tag}{}</p>", escape(text)));
        } else {
            self.verdict(text);
        }
    }

    /// Makes sure that a card is open, and that the verdict is over.
    fn enter_body(&mut self) {
        if !std::mem::replace(&mut self.verdict_ended, true) || !self.in_section {
            self.end_section();
            self.in_section = self.markup("<section>");
        }
    }
}

impl Canvas for Document {
    fn alarm(&mut self, text: &str) {
        self.paragraph("<p class=alarm>", text);
    }

    fn text(&mut self, text: &str) {
        self.paragraph("<p>", text);
    }

    fn note(&mut self, text: &str) {
        self.paragraph("<p class=note>", text);
    }

    fn heading(&mut self, text: &str) {
        self.verdict_ended = true;
        self.section(text);
    }

    fn item(&mut self, label: &str, text: &str) {
        self.enter_body();
        self.markup(&format!("<p class=item><b>{}</b> {}</p>", escape(label.trim()), escape(text)));
    }

    fn table(&mut self, titles: &[&str], rows: Vec<Vec<String>>) {
        self.enter_body();
        let sortable = rows.len() > 1;
        self.rows(titles, rows.into_iter(), sortable);
    }

    fn fix(&mut self, fix: &Fix) {
        self.enter_body();
        self.markup(&findings::fix(fix));
    }

    fn findings(&mut self, found: &[Finding], _all: bool) {
        if !found.is_empty() {
            self.heading("Findings");
            for article in findings::articles(found) {
                self.markup(&article);
            }
        }
    }
}
