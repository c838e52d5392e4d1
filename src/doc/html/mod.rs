//! The back end for one HTML page that needs no network: its styles, drawings and script are inline.
//!
//! Every piece of text goes through [`escape`]. As a second defence, the page's content security
//! policy loads nothing and runs only the script that sorts tables.

mod area;
mod axis;
mod body;
mod timeline;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use self::body::Body;
use super::Doc;
use super::block::{Block, Group, Section};
use super::drawing::Paint;
use super::findings::grouped;
use crate::base::text::printable;
use crate::findings::{Conclusion, Severity, Verdict};

/// The start of every page. A file that starts with it may be replaced by a newer page.
const OPENING: &str = "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"generator\" content=\"klogscan\">";
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("sort.js");

/// The line above a page's verdict.
pub struct Masthead {
    /// The command that made the page, such as `scan`.
    pub command: &'static str,
    /// What the command was given.
    pub subject: String,
    /// The time and depth of the report.
    pub stamp: String,
}

/// Whether a file that starts with `head` is a page that klogscan wrote.
pub fn is_own_page(head: &[u8]) -> bool {
    head.starts_with(OPENING.as_bytes())
}

impl Doc {
    /// Renders the report as a page: the verdict, the sections with drawings, and then the others.
    pub fn to_html(&self, masthead: &Masthead, conclusion: &Conclusion) -> String {
        let mut opening = Body::default();
        opening.blocks(&self.sections[0].blocks);
        let mut body = Body::after(&opening);
        body.tiles(&self.tiles);
        let mut sections: Vec<&Section> = self.sections[1..].iter().collect();
        sections.retain(|section| !section.is_empty());
        sections.sort_by_key(|section| {
            !section.blocks.iter().any(|it| matches!(it, Block::Timeline(_) | Block::Areas(_)))
        });
        sections.into_iter().for_each(|section| body.section(section));

        let tone = match (conclusion.verdict(), conclusion.severity()) {
            (Verdict::Pass, None | Some(Severity::Info)) if self.is_all_clear() => "fine",
            (Verdict::Pass, None) => Severity::Info.name(),
            (_, None) => Severity::Warning.name(),
            (_, Some(severity)) => severity.name(),
        };
        let cut = if body.is_cut { "This page is cut short. --json has the rest. " } else { "" };
        let (opening, body) = (opening.markup, body.markup);
        let pills: String =
            grouped(conclusion.findings(), 1).iter().map(|it| pill(it, &body)).collect();
        let (headline, command) = (escape(self.verdict_text()), masthead.command);
        let (subject, stamp) = (escape(&masthead.subject), escape(&masthead.stamp));
        // A browser normalizes line ends before it hashes the script.
        let hash = STANDARD.encode(Sha256::digest(SCRIPT.replace("\r\n", "\n")));
        let version = env!("CARGO_PKG_VERSION");
        format!(
            "{OPENING}\n<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
             style-src 'unsafe-inline'; script-src 'sha256-{hash}'\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>klogscan {command}: {subject}</title>\n<style>\n{STYLE}</style></head><body>\n\
             <header><b>klogscan {command}</b><span>{subject}</span><span>{stamp}</span></header>\n\
             <main><section id=verdict class={tone}><h1>{headline}</h1>\n{opening}\
             <p class=pills>{pills}</p></section>\n\
             {body}</main>\n<footer>{cut}Made by klogscan {version}. Times are in UTC. The page holds \
             no keys, values or headers of records.</footer>\n<script>{SCRIPT}</script></body></html>\n"
        )
    }
}

/// A badge for the findings of one code. It links to them if `body` shows them.
fn pill(group: &Group, body: &str) -> String {
    let (id, severity) = (anchor(group), group.severity().name());
    let is_shown = body.contains(&format!("<article id={id} "));
    let link = if is_shown { format!(" href=\"#{id}\"") } else { String::new() };
    format!("<a class=\"pill {severity}\" title={severity}{link}>{}</a>", group.title())
}

fn anchor(group: &Group) -> String {
    format!("{}-{}", group.severity().name(), group.code().name)
}

/// Makes text safe inside an element or a quoted attribute.
pub(super) fn escape(text: &str) -> String {
    html_escape::encode_quoted_attribute(&printable(text)).into_owned()
}

/// The class of the style sheet that gives a paint its colour.
fn class(paint: Paint) -> &'static str {
    match paint {
        Paint::Kept => "kept",
        Paint::Active => "active",
        Paint::Late => "late",
        Paint::Due => "due",
        Paint::Idle => "idle",
        Paint::Series(index) => ["s0", "s1", "s2", "s3", "s4"].get(index).unwrap_or(&"s5"),
    }
}
