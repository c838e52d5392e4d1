//! Reads the output of `kafka-consumer-groups --describe`, as people save and paste it.
//!
//! Columns are found by their titles, which differ between releases and with `--verbose`. Prompts,
//! log lines and the tables of `--members` and `--state` are passed over.

use std::ops::Range;

use crate::base::error::{Error, Result};
use crate::base::text;
use crate::model::attachment::ListedCommit;
use crate::model::offsets::Commit;

/// Stands for the group in the output of releases before 2.3, if the paste does not name it either.
const UNNAMED_GROUP: &str = "(unnamed)";
const HOW: &str = "Save the output of: kafka-consumer-groups.sh --bootstrap-server \"$BOOTSTRAP\" \
                   --describe --all-groups";

/// Where the columns of a table are.
#[derive(Clone, Copy, Debug)]
struct Columns {
    group: Option<usize>,
    topic: usize,
    partition: usize,
    offset: usize,
    /// What parts the cells, if spaces do not.
    separator: Option<char>,
}

/// Without titles, as after `grep`, rows are taken to be those of a current release.
const USUAL: Columns =
    Columns { group: Some(0), topic: 1, partition: 2, offset: 3, separator: None };

/// The commits in the file called `name`.
pub fn parse(name: &str, bytes: &[u8]) -> Result<Vec<Commit>> {
    Ok(rows(name, &text::decode(bytes))?.into_iter().map(|row| row.commit).collect())
}

/// The commits in a text, each with its partition's log end offset.
pub fn rows(name: &str, text: &str) -> Result<Vec<ListedCommit>> {
    let (mut commits, mut columns, mut group) = (Vec::new(), None, UNNAMED_GROUP);
    let mut recognised = false;
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let span = start..start + line.trim_end().len();
        start += line.len();
        if let Some(titled) = Columns::from_titles(line) {
            (columns, recognised) = (Some(titled), true);
        } else if let Some(named) = named_group(line) {
            group = named;
            recognised |= line.contains("has no active members");
        } else {
            let row = match columns {
                Some(columns) => columns.row(line, group),
                None => untitled_row(line),
            };
            commits.extend(row.map_err(|cell| bad_offset(name, text, span, &cell))?);
        }
    }
    if commits.is_empty() && !recognised {
        let message = format_args!("{name} has no table of consumer group offsets");
        return Err(Error::new(message).with_help(HOW));
    }
    Ok(commits)
}

fn bad_offset(name: &str, text: &str, span: Range<usize>, cell: &str) -> Error {
    let message = match cell {
        "" => "a row ends before its CURRENT-OFFSET".to_owned(),
        cell => format!("`{cell}` is not an offset"),
    };
    Error::new(message).at(name, text, span, "in this row").with_help(HOW)
}

/// The group in a command line, or in the tool's notice that a group is empty or rebalancing.
fn named_group(line: &str) -> Option<&str> {
    if let Some((_, rest)) = line.split_once("onsumer group '") {
        return Some(rest.rsplit_once('\'')?.0);
    }
    let (_, rest) = line.split_once("--group")?;
    let word = rest.strip_prefix([' ', '='])?.split_whitespace().next()?;
    Some(word.trim_matches(['\'', '"']))
}

/// Without titles, only a row whose log end offset and lag bear out its commit is believed.
fn untitled_row(line: &str) -> Result<Option<ListedCommit>, String> {
    let cells = cells(line, None);
    let numbers: Vec<i64> = cells.iter().skip(3).map_while(|c| number(c)).collect();
    let (skipped, offset, end, lag) = match numbers[..] {
        // The rows of `kafka-metadata-quorum` start with a node id, and can add up by chance.
        _ if cells.first().is_some_and(|group| number(group).is_some()) => return Ok(None),
        [offset, end, lag] => (0, offset, end, lag),
        [_leader_epoch, offset, end, lag] => (1, offset, end, lag),
        _ => return Ok(None),
    };
    let columns = Columns { offset: USUAL.offset + skipped, ..USUAL };
    if end.checked_sub(offset) == Some(lag) { columns.row(line, UNNAMED_GROUP) } else { Ok(None) }
}

impl Columns {
    fn from_titles(line: &str) -> Option<Self> {
        let line = line.to_ascii_uppercase().replace("CURRENT OFFSET", "CURRENT-OFFSET");
        if !line.contains("CURRENT-OFFSET") {
            return None;
        }
        [Some('|'), Some(';'), Some(','), None].into_iter().find_map(|separator| {
            let titles = cells(&line, separator);
            let place = |title: &str| titles.iter().position(|cell| *cell == title);
            Some(Self {
                group: place("GROUP"),
                topic: place("TOPIC")?,
                partition: place("PARTITION")?,
                offset: place("CURRENT-OFFSET")?,
                separator,
            })
        })
    }

    /// The commit in a line, if it is a row and has one. The error is the cell at fault.
    fn row(&self, line: &str, named: &str) -> Result<Option<ListedCommit>, String> {
        let cells = cells(line, self.separator);
        // A group's name may have spaces, which move every later cell to the right.
        let most = if self.group.is_some() && self.separator.is_none() { cells.len() } else { 0 };
        let partition = |shift: usize| {
            let topic = cells.get(self.topic + shift).filter(|cell| is_topic(cell));
            topic.and(cells.get(self.partition + shift)?.parse::<i32>().ok().filter(|n| *n >= 0))
        };
        let is_offset = |cell: &&str| number(cell).is_some() || matches!(*cell, "-" | "unknown");
        let is_row = |shift: &usize| {
            let numbers = cells.iter().skip(self.offset + shift).take(3);
            partition(*shift).is_some() && numbers.copied().filter(is_offset).count() == 3
        };
        let shift = (0..=most).find(is_row).unwrap_or(0);
        let Some(partition) = partition(shift) else { return Ok(None) };
        let cell = cells.get(self.offset + shift).copied().unwrap_or_default();
        let Some(offset) = number(cell) else {
            // Prose can have a number in the partition's place, but no more numbers after it.
            let rest = cells.get(self.offset + 1..).unwrap_or_default();
            let broken = !is_offset(&cell) && rest.iter().take(1).all(is_offset);
            return if broken { Err(cell.to_owned()) } else { Ok(None) };
        };
        let group = self.group.and_then(|at| cells.get(at..=at + shift)).map(|name| name.join(" "));
        let commit = Commit {
            group: group.unwrap_or_else(|| named.to_owned()).into(),
            topic: cells[self.topic + shift].into(),
            partition,
            offset,
            ..Commit::default()
        };
        let log_end_offset = cells.get(self.offset + shift + 1).and_then(|cell| number(cell));
        Ok((offset >= 0).then_some(ListedCommit { commit, log_end_offset }))
    }
}

fn cells(line: &str, separator: Option<char>) -> Vec<&str> {
    let line = line.trim_start_matches(['>', ' ', '\t']);
    match separator {
        Some(separator) => line.split(separator).map(|c| c.trim().trim_matches('"')).collect(),
        None => line.split_whitespace().collect(),
    }
}

fn number(cell: &str) -> Option<i64> {
    cell.parse().ok()
}

fn is_topic(cell: &str) -> bool {
    let legal = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    !cell.is_empty() && cell != "-" && cell.chars().all(legal)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let commits = parse("pasted", text.as_bytes()).unwrap();
        commits
            .iter()
            .map(|c| format!("{}/{}/{}/{}", c.group, c.topic, c.partition, c.offset))
            .collect()
    }

    #[test]
    fn rows_are_found_among_prompts_logs_and_other_tables() {
        let text = "$ kafka-consumer-groups.sh --describe --all-groups\r\n\
            [2026-01-01 10:00:00,000] WARN Connection to node 1 failed\r\n\
            GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID\r\n\
            billing orders 0 5 9 4 c-1 /10.0.0.1 c\r\n\
            billing orders 1 - 9 - c-1 /10.0.0.1 c\r\n\
            billing - - - - - c-2 /10.0.0.2 c\r\n\
            night job 2 orders 3 7 9 2 - - -\r\n\
            Processed in 3 seconds or so\r\n\
            GROUP COORDINATOR (ID) ASSIGNMENT-STRATEGY STATE #MEMBERS\r\n\
            billing host:9092 (1) range Stable 2\r\n";
        assert_eq!(read(text), ["billing/orders/0/5", "night job 2/orders/3/7"]);
    }

    #[test]
    fn columns_are_found_by_their_titles() {
        let verbose = "GROUP TOPIC PARTITION LEADER-EPOCH CURRENT-OFFSET LOG-END-OFFSET LAG\n\
                       g t 0 3 50 60 10\ng t 1 - 51 60 9";
        assert_eq!(read(verbose), ["g/t/0/50", "g/t/1/51"]);
        let old = "$ kafka-consumer-groups --describe --group 'etl'\n\
                   TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG\nt 2 8 9 1";
        assert_eq!(read(old), ["etl/t/2/8"]);
        let markdown =
            "| GROUP | TOPIC | PARTITION | CURRENT-OFFSET |\n|-|-|-|-|\n| a b | t | 1 | 4 |";
        assert_eq!(read(markdown), ["a b/t/1/4"]);
    }

    #[test]
    fn rows_without_titles_must_add_up() {
        assert_eq!(read("g t 0 30 200 170 - - -\ng t 1 30 200 5 - - -"), ["g/t/0/30"]);
    }

    #[test]
    fn a_mangled_offset_and_a_foreign_file_are_errors() {
        let error = |text: &str| parse("f", text.as_bytes()).unwrap_err().to_string();
        let titles = "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG\n";
        assert_eq!(error(&format!("{titles}g t 0 1.2E+09 5 5")), "`1.2E+09` is not an offset");
        assert_eq!(error(&format!("{titles}g t 0")), "a row ends before its CURRENT-OFFSET");
        assert_eq!(error("retention.ms=5"), "f has no table of consumer group offsets");
    }
}
