//! Renders sections and blocks as HTML, within the size that ticket systems accept.

use super::{anchor, area, class, escape, timeline};
use crate::base::text::count;
use crate::doc::Table;
use crate::doc::block::{Block, Emphasis, Group, Section, more};
use crate::doc::findings::Extent;

/// Ticket systems refuse attachments from about 5 MB.
const PAGE_BYTES: usize = 4_700_000;
/// Tables stop at this size of the page, to leave room for the findings.
const TABLES_BYTES: usize = 3_300_000;
const TABLE_BYTES: usize = 1_600_000;
/// The number of findings of one code that are unfolded, and the number that are on the page.
const UNFOLDED_FINDINGS: usize = 2;
const LISTED_FINDINGS: usize = 25;

/// Elements of a page.
#[derive(Default)]
pub struct Body {
    pub markup: String,
    /// Something was left out because of the page's size.
    pub is_cut: bool,
    /// The bytes of the page that come before `markup`.
    start: usize,
}

impl Body {
    /// Continues the page that `earlier` began.
    pub fn after(earlier: &Self) -> Self {
        Self { markup: String::new(), is_cut: earlier.is_cut, start: earlier.size() }
    }

    fn size(&self) -> usize {
        self.start + self.markup.len()
    }

    /// Adds a row of key figures.
    pub fn tiles(&mut self, tiles: &[(String, String)]) {
        let tile = |(name, figure): &(String, String)| {
            format!("<div><dt>{}</dt><dd>{}</dd></div>", escape(name), escape(figure))
        };
        if !tiles.is_empty() {
            self.add(&format!(
                "<dl class=tiles>{}</dl>",
                tiles.iter().map(tile).collect::<String>()
            ));
        }
    }

    /// Adds a section as a card.
    pub fn section(&mut self, section: &Section) {
        let start = format!("<section><h2>{}</h2>", escape(&section.name));
        self.enclose(&start, "</section>", |body| body.blocks(&section.blocks));
    }

    /// Adds blocks to the current element.
    pub fn blocks(&mut self, blocks: &[Block]) {
        blocks.iter().for_each(|block| self.block(block));
    }

    fn block(&mut self, block: &Block) {
        let markup = match block {
            Block::Gap => return,
            Block::Paragraph(emphasis, text) => {
                format!("<p class={}>{}</p>", emphasis_class(*emphasis), escape(text))
            }
            Block::Line { label, emphasis, text } => format!(
                "<p class=\"line {}\"><b>{}</b><span>{}</span></p>",
                emphasis_class(*emphasis),
                escape(label),
                escape(text)
            ),
            Block::Item { subject, text, detail } => {
                let subject = subject.as_ref().map(|name| format!("<b>{}</b>: ", escape(name)));
                let detail = detail.as_ref().map(|it| format!("<small>{}</small>", escape(it)));
                let (subject, detail) = (subject.unwrap_or_default(), detail.unwrap_or_default());
                format!("<p>{subject}{}{detail}</p>", escape(text))
            }
            Block::Command(code) | Block::Code { text: code, .. } => {
                format!("<pre>{}</pre>", code.lines().map(escape).collect::<Vec<_>>().join("\n"))
            }
            Block::Legend(entries) => {
                let entries = entries.iter().map(|(paint, name)| {
                    format!("<span class={}>{}</span>", class(*paint), escape(name))
                });
                format!("<p class=legend>{}</p>", entries.collect::<String>())
            }
            Block::Timeline(drawing) => timeline::markup(drawing),
            Block::Areas(drawing) => area::markup(drawing),
            Block::Table(table) => return self.table(table),
            Block::Folded { summary, blocks } => return self.fold(summary, |it| it.blocks(blocks)),
            Block::Findings(group) => return self.findings(group),
        };
        self.add(&markup);
    }

    fn table(&mut self, table: &Table) {
        let cells = |tag: &str, texts: &mut dyn Iterator<Item = &String>| -> String {
            let cell = |(column, text): (&crate::doc::table::Column, &String)| {
                let class = match () {
                    () if column.is_right_aligned => " class=r",
                    () if column.wraps => " class=w",
                    () => "",
                };
                format!("<{tag}{class}>{}</{tag}>", escape(text))
            };
            table.columns.iter().zip(texts).map(cell).collect()
        };
        let class = if table.rows.len() > 1 && !table.is_ordered { " class=sortable" } else { "" };
        let titles = cells("th", &mut table.columns.iter().map(|column| &column.title));
        let mut markup =
            format!("<div class=scroll><table{class}><thead><tr>{titles}</tr></thead><tbody>\n");
        let room = TABLES_BYTES.saturating_sub(self.size()).clamp(4096, TABLE_BYTES);
        let mut rows = table.rows.iter();
        while let Some(row) = (markup.len() < room).then(|| rows.next()).flatten() {
            markup += &format!("<tr>{}</tr>\n", cells("td", &mut row.iter()));
        }
        self.add(&(markup + "</tbody></table></div>"));
        if rows.len() > 0 {
            self.block(&Block::Paragraph(
                Emphasis::Dim,
                more(rows.len(), table.noun, "", "--json"),
            ));
        }
    }

    fn findings(&mut self, group: &Group) {
        let (code, severity) = (group.code(), group.severity().name());
        let start = format!(
            "<article id={} class={severity}><h3><span class=\"pill {severity}\">{severity}</span>\
             {}<code>{}</code></h3>",
            anchor(group),
            escape(code.summary),
            code.name
        );
        self.enclose(&start, "</article>", |body| {
            let mut each = group.each(Extent { findings: LISTED_FINDINGS, ..Extent::ALL });
            each.by_ref().take(UNFOLDED_FINDINGS).for_each(|blocks| body.blocks(&blocks));
            if group.size() > UNFOLDED_FINDINGS {
                body.fold(&count(group.size() - UNFOLDED_FINDINGS, "more finding"), |body| {
                    each.for_each(|blocks| body.blocks(&blocks));
                    body.blocks(group.rest(LISTED_FINDINGS, "--json").as_slice());
                });
            }
            body.fold("What this means", |body| {
                body.add(&format!("<p>{}</p><p>{}</p>", escape(code.meaning), escape(code.action)));
            });
        });
    }

    fn fold(&mut self, summary: &str, fill: impl FnOnce(&mut Self)) {
        self.enclose(
            &format!("<details><summary>{}</summary>", escape(summary)),
            "</details>",
            fill,
        );
    }

    /// Adds an element around whatever `fill` adds. The element is closed even if the page is full.
    fn enclose(&mut self, start: &str, end: &str, fill: impl FnOnce(&mut Self)) {
        if self.add(start) {
            fill(self);
            self.markup.extend([end, "\n"]);
        }
    }

    /// Adds escaped markup if the page has room for it, and returns whether it had.
    fn add(&mut self, markup: &str) -> bool {
        self.is_cut |= self.size() + markup.len() > PAGE_BYTES;
        if !self.is_cut {
            self.markup.extend([markup, "\n"]);
        }
        !self.is_cut
    }
}

fn emphasis_class(emphasis: Emphasis) -> &'static str {
    match emphasis {
        Emphasis::Plain => "plain",
        Emphasis::Strong => "alarm",
        Emphasis::Dim => "note",
        Emphasis::Danger => "danger",
    }
}
