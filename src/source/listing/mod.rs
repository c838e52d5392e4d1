//! Pasted `ls` output, as names, sizes and mtimes.
//!
//! A paste is a terminal session: prompts and commands say which directory the lines after them are
//! in, and whatever is not understood is somebody's remark.

mod date;
mod entry;
pub mod log_dirs;
mod session;
mod size;

use std::collections::BTreeMap;
use std::path::PathBuf;

use self::date::Date;
use self::entry::Entry;
use self::session::Session;
pub use self::size::parse_size;
use crate::format::names::{DirName, FileName};
use crate::settings::paste;

/// One file of a listing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ListedFile {
    pub size_bytes: Option<u64>,
    pub mtime_ms: Option<i64>,
}

/// What a listing shows of one directory.
#[derive(Clone, Debug, Default)]
pub struct ListedDir {
    pub files: BTreeMap<String, ListedFile>,
    pub dirs: Vec<String>,
    /// It starts with `total`, and has no gap: no file seems to be left out.
    pub whole: bool,
}

/// All that a paste shows.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// By path. A directory that the paste does not name has the empty path.
    pub dirs: BTreeMap<PathBuf, ListedDir>,
    /// What `date` printed, if the paste has that, and otherwise the newest mtime.
    pub captured_ms: Option<i64>,
    /// Some size has a unit, as from `ls -h`.
    pub rounded: bool,
    /// Some date has no year.
    pub year_assumed: bool,
    /// Some date has no zone, and was taken as UTC.
    pub zone_assumed: bool,
}

impl Listing {
    /// Reads a paste. A date without a year is the last such day up to `today_ms`, unless the paste
    /// has the output of `date`.
    pub fn parse(text: &str, today_ms: i64) -> Self {
        let text = paste::tidy(text);
        let said_ms = date::printed_by_date(&text);
        let mut reader = Reader { today_ms: said_ms.unwrap_or(today_ms), ..Reader::default() };
        for (_, line) in paste::logical_lines(&text, 1) {
            reader.line(line.trim_start_matches(['>', ' ', '\t']).trim_end());
        }
        Self { captured_ms: said_ms.max(reader.listing.captured_ms), ..reader.listing }
    }
}

/// Whether a line is one of `ls -l`.
pub fn is_entry(line: &str) -> bool {
    entry::is_total(line) || Entry::parse(line).is_some()
}

#[derive(Default)]
struct Reader {
    listing: Listing,
    session: Session,
    today_ms: i64,
    /// The command above is not `ls`, so names in its output are no listing.
    foreign_output: bool,
}

impl Reader {
    fn line(&mut self, line: &str) {
        if let Some(entry) = Entry::parse(line) {
            self.add(&entry);
        } else if let Some(command) = self.session.command(line) {
            self.foreign_output = !command.lists;
            if command.lists_all {
                self.listing.dirs.remove(self.session.dir());
            }
        } else if entry::is_total(line) {
            // A directory that is listed again is shown as it was last.
            *self.dir() = ListedDir { whole: true, ..ListedDir::default() };
        } else if self.session.heading(line) {
            self.foreign_output = false;
        } else if paste::is_filler(line) && line.contains(['.', '…']) {
            self.dir().whole = false;
        } else if !self.foreign_output {
            entry::bare_names(line).iter().for_each(|entry| self.add(entry));
        }
    }

    fn dir(&mut self) -> &mut ListedDir {
        self.listing.dirs.entry(self.session.dir().to_owned()).or_default()
    }

    fn add(&mut self, entry: &Entry<'_>) {
        let mtime_ms = entry.date.and_then(|date: Date| {
            self.listing.year_assumed |= date.year.is_none();
            self.listing.zone_assumed |= date.offset_ms.is_none();
            date.epoch_ms(self.today_ms)
        });
        self.listing.captured_ms = self.listing.captured_ms.max(mtime_ms);
        let (dir, name) = self.session.locate(entry.path);
        if matches!(name, "" | "." | "..") {
            return;
        }
        let dir = self.listing.dirs.entry(dir).or_default();
        let named_as_dir = || FileName::parse(name).is_none() && DirName::parse(name).is_some();
        if entry.is_dir.unwrap_or_else(named_as_dir) {
            return dir.dirs.push(name.to_owned());
        }
        self.listing.rounded |= entry.rounded;
        let file = dir.files.entry(name.to_owned()).or_default();
        file.size_bytes = entry.size_bytes.or(file.size_bytes);
        file.mtime_ms = mtime_ms.or(file.mtime_ms);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::units::parse_time;

    const LOG: &str = "00000000000000000064.log";

    fn parsed(text: &str) -> Listing {
        Listing::parse(&text.replace("LOG", LOG), parse_time("2026-04-01").unwrap())
    }

    #[test]
    fn every_style_of_line_gives_size_and_time() {
        for (line, size_bytes, time) in [
            ("-rw-r--r-- 1 kafka kafka 150 Mar  2 09:41 LOG", 150, "2026-03-02T09:41"),
            ("-rw-r--r-- 1 1001 1001 10 Dec 12 09:41 LOG", 10, "2025-12-12T09:41"),
            ("-rw-r--r-- 1 1001 1001 10 Mar 12  2024 LOG", 10, "2024-03-12"),
            ("-rw-r--r-- 1 k k 10 Feb 29 01:00 LOG", 10, "2024-02-29T01:00"),
            ("-rw-r--r--. 1 ... 1.5K 2026-03-02 09:41 LOG   <-- closed", 1536, "2026-03-02T09:41"),
            ("-rw-r--r-- 1 k k 7 2026-03-02 09:41:07.5 +0100 LOG", 7, "2026-03-02T08:41:07.5"),
            ("-rw-r--r-- 1 k k 7 03-02 09:41 LOG", 7, "2026-03-02T09:41"),
            ("-rw-r--r-- 1 k k 7 2024-03-02  LOG", 7, "2024-03-02"),
            ("-rw-r--r--@ 1 me  staff   150B Mar  2 09:41:07 2026 LOG", 150, "2026-03-02T09:41:07"),
            ("-rw-r--r-- 1 k k 15 Mon Mar  2 09:41:07 2026 LOG", 15, "2026-03-02T09:41:07"),
            ("-rw-r--r-- 1 me staff 15  2 Mar 09:41 LOG", 15, "2026-03-02T09:41"),
            ("-rw-r--r-- 1 k k 1,5K  2. Mär 09:41 LOG aktiv", 1536, "2026-03-02T09:41"),
            ("-rw-r--r-- 1 k k 1,0G févr.  2 09:41 LOG", 1 << 30, "2026-02-02T09:41"),
            ("-rw-r--r-- 1 k k 1,048,576 3月   2 09:41 LOG", 1 << 20, "2026-03-02T09:41"),
            ("-rw-r--r-- 1 k k 15 1772444460 LOG", 15, "2026-03-02T09:41"),
            ("1312 4 -rw-r--r-- 1 k domain users 15 Mar 2 09:41 'LOG'", 15, "2026-03-02T09:41"),
            ("... 10M 2026-03-02 09:41 LOG", 10 << 20, "2026-03-02T09:41"),
            ("-a----   3/2/2026   9:41 PM   150 LOG", 150, "2026-03-02T21:41"),
        ] {
            let file = parsed(line).dirs.values().find_map(|dir| dir.files.get(LOG).copied());
            let wanted =
                ListedFile { size_bytes: Some(size_bytes), mtime_ms: parse_time(time).ok() };
            assert_eq!(file, Some(wanted), "{line}");
        }
    }

    #[test]
    fn what_is_not_shown_is_unknown() {
        let file = |text| parsed(text).dirs[&PathBuf::new()].files[LOG];
        let undated = ListedFile { size_bytes: Some(1_500_000_000), mtime_ms: None };
        assert_eq!(file("-rw-r--r-- 1 1001 1001 1500000000 LOG"), undated);
        assert_eq!(file("00000000000000000064.index  LOG"), ListedFile::default());
    }

    #[test]
    fn the_session_names_the_directory() {
        for (text, dir) in [
            ("bash-5.1$ ls -lah \\\n   /data/a-3/\n-rw-r--r-- 1 k k 1 LOG", "/data/a-3"),
            ("$ cd /data\n$ ls -l a-3/*.log\n-rw-r--r-- 1 k k 1 a-3/LOG", "/data/a-3"),
            ("root@k1:/data/a-3# ll\nLOG", "/data/a-3"),
            ("[kafka@k1 a-3]$ ls\nLOG", "a-3"),
            ("/data $ ls -R\n.:\na-3\n\n./a-3:\nLOG", "/data/a-3"),
            ("$ kubectl exec k-0 -- sh -c 'ls -l /data/a-3 | head'\nLOG", "/data/a-3"),
            ("ls -l --time-style long-iso a-3\nLOG", "a-3"),
            ("    Directory: C:\\kafka\\a-3\nLOG", "C:/kafka/a-3"),
        ] {
            let listing = parsed(text);
            let found = listing.dirs.iter().find(|(_, listed)| listed.files.contains_key(LOG));
            assert_eq!(found.map(|(path, _)| path.clone()), Some(dir.into()), "{text}");
        }
    }

    #[test]
    fn no_jumble_of_columns_gives_a_file_newer_than_the_capture() {
        const WORDS: &[&str] = &[
            "\n",
            "-rw-r--r--",
            "drwxr-xr-x",
            "...",
            "LOG",
            "a-0/LOG",
            "../..:",
            "/:",
            "1",
            "31",
            "9,1K",
            "99999999999999999999",
            "9E",
            "Feb",
            "Mon",
            "13月",
            "é",
            "9:41",
            "25:61",
            "PM",
            "+9999",
            "-",
            "2026",
            "9999-12-31",
            "0000-01-01T00:00Z",
            "9999999999",
            "$ cd ..",
            "$ ls",
            "total 1",
            "UTC",
        ];
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..1000 {
            let words: Vec<_> =
                (0..random.usize(1..12)).map(|_| WORDS[random.usize(..WORDS.len())]).collect();
            let listing = parsed(&words.join(" "));
            let mut files = listing.dirs.values().flat_map(|dir| dir.files.values());
            assert!(files.all(|file| file.mtime_ms <= listing.captured_ms), "{words:?}");
        }
    }

    #[test]
    fn the_output_of_date_gives_the_time_and_the_year() {
        let listing = parsed(
            "$ date\nTue Mar  3 10:00:00 CET 2020\n$ ls -l\n-rw-r--r-- 1 k k 1 Mar 2 09:41 LOG",
        );
        assert_eq!(listing.captured_ms, parse_time("2020-03-03T10:00").ok());
        assert_eq!(
            listing.dirs[&PathBuf::new()].files[LOG].mtime_ms,
            parse_time("2020-03-02T09:41").ok()
        );
    }
}
