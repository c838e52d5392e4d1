//! Findings and their fixes, grouped by code.

use super::escape;
use crate::base::text::count;
use crate::doc::findings::grouped;
use crate::findings::{Finding, Fix};

/// So many findings of one code are in plain view, and so many in all.
const SHOWN_PER_CODE: usize = 2;
const LISTED_PER_CODE: usize = 25;

/// A badge for each kind of finding, which leads to its place in `body` if it has one.
pub fn pills(findings: &[Finding], body: &str) -> String {
    let pill = |group: Vec<&Finding>| {
        let (first, id) = (group[0], anchor(group[0]));
        let times = if group.len() > 1 { format!(" × {}", group.len()) } else { String::new() };
        let is_shown = body.contains(&format!("<article id={id} "));
        let link = if is_shown { format!(" href=\"#{id}\"") } else { String::new() };
        let (severity, code) = (first.severity.name(), first.code.name);
        format!("<a class=\"pill {severity}\" title={severity}{link}>{code}{times}</a>")
    };
    let pills = match findings {
        [] => "<span class=\"pill fine\">no findings</span>".to_owned(),
        _ => grouped(findings).into_iter().map(pill).collect(),
    };
    format!("<p class=pills>{pills}</p>")
}

/// One element for each kind of finding, the gravest first.
pub fn articles(findings: &[Finding]) -> impl Iterator<Item = String> {
    grouped(findings).into_iter().map(|group| article(&group))
}

fn anchor(finding: &Finding) -> String {
    format!("{}-{}", finding.severity.name(), finding.code.name)
}

fn article(group: &[&Finding]) -> String {
    let (code, severity) = (group[0].code, group[0].severity.name());
    let mut markup = format!(
        "<article id={} class={severity}><h3><span class=\"pill \
         {severity}\">{severity}</span>{}<code>{}</code></h3>\n",
        anchor(group[0]),
        escape(code.summary),
        code.name
    );
    let (shown, rest) = group.split_at(group.len().min(SHOWN_PER_CODE));
    markup.extend(shown.iter().map(|finding| one(finding)));
    if !rest.is_empty() {
        let (listed, unlisted) = rest.split_at(rest.len().min(LISTED_PER_CODE - SHOWN_PER_CODE));
        markup += &format!("<details><summary>{}</summary>", count(rest.len(), "more finding"));
        markup.extend(listed.iter().map(|finding| one(finding)));
        if !unlisted.is_empty() {
            let more = count(unlisted.len(), "more finding");
            markup += &format!("<p class=note>And {more}; --json has every one.</p>");
        }
        markup += "</details>";
    }
    let (meaning, action) = (escape(code.meaning), escape(code.action));
    markup
        + &format!(
            "<details><summary>What this \
             means</summary><p>{meaning}</p><p>{action}</p></details></article>"
        )
}

fn one(finding: &Finding) -> String {
    let subject = finding.subject().map(|name| format!("<b>{}</b>: ", escape(&name)));
    let position = finding.position.map_or(String::new(), |at| format!(", position {at}"));
    let place = finding
        .file
        .as_ref()
        .map(|file| format!("<span class=note>{}{position}</span>", escape(file)));
    let (subject, place) = (subject.unwrap_or_default(), place.unwrap_or_default());
    let fixes: String = finding.fixes.iter().map(fix).collect();
    format!("<p>{subject}{}{place}</p>\n{fixes}", escape(&finding.message))
}

/// One way out, with its commands.
pub fn fix(fix: &Fix) -> String {
    let code = |code: &String| {
        format!("<pre>{}</pre>", code.lines().map(escape).collect::<Vec<_>>().join("\n"))
    };
    let command = fix.command.as_ref().map(code).unwrap_or_default();
    let strimzi = fix.strimzi.as_ref().map_or(String::new(), |patch| {
        format!("<details><summary>The same under Strimzi</summary>{}</details>", code(patch))
    });
    format!("<div class=fix><p>{}</p>{command}{strimzi}</div>\n", escape(&fix.summary))
}
