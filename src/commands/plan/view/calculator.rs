//! The screen of `plan --interactive`: a form, and the figures, timeline and trade-off beside it.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Row, Table};

use super::broker::at_least;
use super::topic::{peak, trade_off_row};
use super::{opening, summary};
use crate::base::amount::Amount;
use crate::base::text::{list, printable};
use crate::commands::plan::Report;
use crate::commands::plan::topic::TopicPlan;
use crate::findings::Severity;
use crate::rules::steady::Waits;

const LABEL_WIDTH: usize = 21;
const FORM_WIDTH: u16 = 33;
/// Below this, the figures go under the form instead of beside it.
const SIDE_BY_SIDE_WIDTH: u16 = 72;
/// From this width on, the trade-off has all its columns.
const WIDE_PANEL: u16 = 76;
/// The rows that the figures keep before the timeline and the trade-off get any.
const FIGURE_ROWS: u16 = 8;
const HELP: &str = "↑↓ choose · type to replace · Ctrl-U clear · Esc leave, print the command";
/// The name, mark and colour of each wait. The marks differ, for terminals without colour.
const WAITS: [(&str, &str, Color); 4] = [
    ("roll", "▒", Color::Yellow),
    ("retention", "█", Color::Green),
    ("check", "▓", Color::Magenta),
    ("delay", "░", Color::Blue),
];

/// One line of the form.
#[derive(Debug)]
pub struct Field<'a> {
    pub label: &'a str,
    pub text: &'a str,
    /// What applies while it is empty.
    pub otherwise: &'a str,
}

/// All that is on the screen.
#[derive(Debug)]
pub struct Screen<'a> {
    pub fields: Vec<Field<'a>>,
    pub selected: usize,
    /// Why the form cannot be planned. The report is then that of the last form that could.
    pub error: Option<&'a str>,
    pub report: &'a Report,
}

/// Draws the calculator in a window of any size.
pub fn draw(frame: &mut Frame<'_>, screen: &Screen<'_>) {
    let area = frame.area();
    let footer_rows = if screen.error.is_some() { 2 } else { 1 };
    let [body, footer] =
        Layout::vertical([Fill(1), Length(footer_rows.min(area.height / 3))]).areas(area);
    let [form_area, panel] = match area.width >= SIDE_BY_SIDE_WIDTH {
        true => Layout::horizontal([Length(FORM_WIDTH), Fill(1)]).spacing(1).areas(body),
        false => Layout::vertical([Length((body.height / 3).max(1)), Fill(1)]).areas(body),
    };
    form(frame, form_area, screen);
    if let Some(topic) = screen.report.topics.first() {
        results(frame, panel, screen.report, topic);
    }
    let (text, style) =
        screen.error.map_or((HELP, Style::new().dim()), |e| (e, Style::new().red().bold()));
    frame.render_widget(Paragraph::new(wrapped(text, style, footer.width)), footer);
}

/// Escapes and wraps a paragraph. ratatui's own wrapping can panic on a wide character.
fn wrapped(text: &str, style: Style, width: u16) -> Vec<Line<'static>> {
    let text = printable(text);
    let lines = textwrap::wrap(&text, usize::from(width).max(1));
    lines.into_iter().map(|line| Line::styled(line.into_owned(), style)).collect()
}

fn section(title: &str) -> Block<'_> {
    Block::new()
        .borders(Borders::TOP)
        .border_style(Style::new().dim())
        .title(format!("{title} ").bold())
}

fn form(frame: &mut Frame<'_>, area: Rect, screen: &Screen<'_>) {
    let block = if area.height > 3 { section("klogscan plan") } else { Block::new() };
    let inner = block.inner(area);
    frame.render_widget(block, area);
    let first = (screen.selected + 1).saturating_sub(inner.height.into());
    let room = usize::from(inner.width).saturating_sub(LABEL_WIDTH + 1);
    for ((index, field), row) in screen.fields.iter().enumerate().skip(first).zip(inner.rows()) {
        let text = printable(field.text);
        let tail: String = text.chars().skip(text.chars().count().saturating_sub(room)).collect();
        let label = Span::from(format!("{:1$}", field.label, LABEL_WIDTH - 1));
        let value = if tail.is_empty() { field.otherwise.dim() } else { tail.as_str().bold() };
        let label = if index == screen.selected { label.reversed() } else { label };
        frame.render_widget(Line::from(vec![label, " ".into(), value]), row);
        let column = (LABEL_WIDTH + tail.chars().count()) as u16;
        if index == screen.selected && column < row.width {
            frame.set_cursor_position((row.x + column, row.y));
        }
    }
}

fn results(frame: &mut Frame<'_>, area: Rect, report: &Report, topic: &TopicPlan) {
    let bars = timeline(topic, area.width);
    let mut spare = area.height.saturating_sub(FIGURE_ROWS);
    let mut rows_for = |content: usize, titles: u16| {
        let rows = content as u16 + titles;
        let fits = content > 0 && rows <= spare;
        spare -= rows * u16::from(fits);
        Length(rows * u16::from(fits))
    };
    let heights = [Fill(1), rows_for(bars.len(), 1), rows_for(report.trade_off.len(), 2)];
    let [top, middle, bottom] = Layout::vertical(heights).areas(area);
    let text = Paragraph::new(figures(report, topic, area.width));
    frame.render_widget(text.block(section("Figures")), top);
    frame.render_widget(Paragraph::new(bars).block(section("Timeline of a record")), middle);
    frame.render_widget(trade_off(report, area.width).block(section("Trade-off")), bottom);
}

fn figures(report: &Report, topic: &TopicPlan, width: u16) -> Vec<Line<'static>> {
    let (figures, broker) = (&topic.partition, &report.broker);
    let (life, roll, counted) = (figures.lifetime_ms, &figures.roll, broker.counted);
    let labelled = |label: &str, text: String| {
        let mut lines = wrapped(&text, Style::new(), width.saturating_sub(8));
        for (line, label) in lines.iter_mut().zip([label].into_iter().chain(std::iter::repeat("")))
        {
            line.spans.insert(0, format!("{label:8}").dim());
        }
        lines
    };
    let rolls = match roll.trigger {
        Some(trigger) => format!(
            "by {} every {}, at {}",
            trigger.label(),
            roll.every_ms.duration(),
            roll.segment_bytes.size()
        ),
        None if figures.traffic.is_some() => "never, as nothing is written".into(),
        None => "at a time that depends on the rate".into(),
    };
    let holds = match figures.segments_per_partition.max.get() {
        Some(_) => format!(
            "{}, {} segments",
            figures.log_bytes_per_partition.shown(Amount::size),
            figures.segments_per_partition.shown(Amount::number)
        ),
        None => peak(figures.outlook, Amount::UNBOUNDED, Amount::size),
    };
    let needs = [
        (counted.disk_bytes, Amount::size as fn(_) -> _),
        (counted.file_descriptors, Amount::number),
        (counted.memory_maps, Amount::number),
    ];
    let [disk, files, maps] = needs.map(|(amount, show)| at_least(broker, amount, show));
    let mut lines = [
        labelled(
            "Life",
            format!(
                "{}; at worst {}",
                life.steady.shown(Amount::duration),
                life.worst_case.duration()
            ),
        ),
        labelled("Rolls", rolls),
        labelled("Log", holds),
        labelled("Broker", format!("{disk}, {files} files, {maps} maps")),
        labelled("Indexes", format!("{} preallocated", broker.preallocated_index_bytes.size())),
    ]
    .concat();
    lines.extend(remarks(report, topic, width));
    lines
}

/// The findings by name, then the answers to the stresses and limits, then the findings in full.
fn remarks(report: &Report, topic: &TopicPlan, width: u16) -> Vec<Line<'static>> {
    let mut findings: Vec<_> =
        report.findings.iter().filter(|f| f.severity > Severity::Info).collect();
    findings.sort_by_key(|finding| finding.rank());
    let names = findings.iter().map(|finding| {
        let colour = if finding.severity == Severity::Error { Color::Red } else { Color::Yellow };
        (format!("{}: {}", finding.severity.name(), finding.code.name), Style::new().fg(colour))
    });
    let passes = findings.iter().all(|finding| finding.severity < Severity::Error);
    let has_limits = report.goals.limits().next().is_some();
    let verdict = (passes && has_limits).then(|| opening::passing_verdict(report, &[]));
    let sentences = verdict.into_iter().chain(summary::special_cases(topic).map(|(_, text)| text));
    let advice =
        report.recommendation.iter().flat_map(|recommendation| &recommendation.topics).map(
            |advice| {
                format!(
                    "Recommended: {}",
                    list(advice.config.iter().map(|(key, value)| format!("{key}={value}")), 9)
                )
            },
        );
    let sentences = sentences.chain(advice).map(|text| (text, Style::new()));
    let messages = findings.iter().map(|finding| (finding.message.clone(), Style::new().dim()));
    names
        .chain(sentences)
        .chain(messages)
        .flat_map(|(text, style)| wrapped(&text, style, width))
        .collect()
}

/// The longest life at this rate and the worst case, as bars on one scale.
fn timeline(topic: &TopicPlan, width: u16) -> Vec<Line<'static>> {
    let life = topic.partition.lifetime_ms;
    let total = |waits: &Waits| waits.readable_ms() + waits.delete_delay;
    let cases = [("Longest", life.parts), ("Worst", Some(life.worst_case_parts))];
    let cases: Vec<_> =
        cases.into_iter().filter_map(|(name, waits)| Some((name, waits?))).collect();
    let Some(scale_ms) = cases.iter().filter_map(|(_, waits)| total(waits).get()).max() else {
        return Vec::new();
    };
    // Each wait that is not zero gets one cell more than its share.
    let cells = u64::from(width).saturating_sub(8 + 9 + WAITS.len() as u64);
    let bar = |(name, waits): &(&str, Waits)| {
        let mut spans = vec![format!("{name:8}").dim()];
        let parts = [waits.roll_wait, waits.retention, waits.check_interval, waits.delete_delay];
        for (ms, (_, mark, colour)) in
            parts.into_iter().zip(WAITS).filter(|_| total(waits).is_bounded())
        {
            let length = ms.scaled_down(cells, scale_ms.max(1)) + u64::from(ms > Amount::ZERO);
            spans.push(mark.repeat(length.long() as usize).fg(colour));
        }
        spans.push(format!(" {}", total(waits).duration()).into());
        Line::from(spans)
    };
    let legend = WAITS
        .iter()
        .flat_map(|(name, mark, colour)| [mark.fg(*colour), format!(" {name}  ").dim()]);
    cases.iter().map(bar).chain([legend.collect()]).collect()
}

fn trade_off(report: &Report, width: u16) -> Table<'static> {
    let key = report.trade_off.first().map_or("", |row| row.key);
    let titles = [key, "rolls", "overshoot", "disk", "files", "maps", "load", "recovery"];
    let widths = [14, 8, 9, 8, 7, 7, 7, 9];
    let columns: &[usize] =
        if width >= WIDE_PANEL { &[0, 1, 2, 3, 4, 5, 6, 7] } else { &[0, 2, 3, 4, 5] };
    let widths = columns
        .iter()
        .map(|column| if *column < 4 { Length(widths[*column]) } else { Fill(widths[*column]) });
    let pick = |cells: Vec<String>| Row::new(columns.iter().map(|column| cells[*column].clone()));
    let rows = report.trade_off.iter().map(|row| {
        pick(trade_off_row(row)).style(if row.current { Style::new().bold() } else { Style::new() })
    });
    Table::new(rows, widths).header(pick(titles.map(String::from).to_vec()).dim())
}
