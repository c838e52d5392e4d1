//! Which directory a line of a paste is about, from the prompts, commands and headings above it.

use std::path::{Path, PathBuf};

use crate::base::pattern;
use crate::format::names::DirName;
use crate::settings::paste;

/// No real path has more parts, and a made-up one must not cost a step for each.
const MAX_PARTS: usize = 64;

/// What a command line does.
pub struct Command {
    /// Its output names files.
    pub lists: bool,
    /// It lists all of one directory.
    pub lists_all: bool,
}

/// The shell, as far as a paste shows it.
#[derive(Default)]
pub struct Session {
    /// The working directory, or only its name, or empty.
    cwd: PathBuf,
    /// The directory being listed.
    dir: PathBuf,
}

impl Session {
    /// The directory being listed.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The directory and the name of an entry. One that has a path has it from the command line.
    pub fn locate<'a>(&self, path: &'a str) -> (PathBuf, &'a str) {
        match path.rfind(['/', '\\']) {
            Some(slash) => (joined(&self.cwd, &path[..=slash]), &path[slash + 1..]),
            None => (self.dir.clone(), path),
        }
    }

    /// Follows a line if it is a command, with or without a prompt.
    pub fn command(&mut self, line: &str) -> Option<Command> {
        let unprompted =
            pattern!(r"^(# )?(sudo |kubectl |oc |docker |podman |ssh |(ls|ll|cd)( |$))");
        if !paste::is_prompt(line) && !unprompted.is_match(line) {
            return None;
        }
        let shown = pattern!(
            r"(?x)^(?: \[\S+@\S+\ ([^\]]+)\] | [^\s:]+:([^\s$\#]+)\ ? | ([/~]\S*?)\ ?
              | \S+@\S+\ (\S+)\s | (?:PS\ )?([A-Z]:[^>]*) ) [$\#%>]"
        );
        if let Some(cwd) =
            shown.captures(line).and_then(|found| found.iter().skip(1).flatten().next())
        {
            let cwd = joined(Path::new(""), cwd.as_str());
            // A prompt may show only the end of the path that `cd` gave.
            if !self.cwd.ends_with(&cwd) {
                self.cwd = cwd;
            }
        }
        for cd in pattern!(r#"(?:^|[\s'"$#;])cd +['"]?([^\s;&'"]+)"#).captures_iter(line) {
            self.cwd = joined(&self.cwd, &cd[1]);
        }
        self.dir.clone_from(&self.cwd);
        let Some(ls) =
            pattern!(r#"(?:^|[\s'"$#;>/])(?:ls|ll|dir)(?:$|\s([^|;&>#]*)|['"])"#).captures(line)
        else {
            return Some(Command { lists: line.contains("find "), lists_all: false });
        };
        let arguments = ls.get(1).map_or("", |arguments| arguments.as_str());
        let arguments = pattern!(r#"--time-style[= ]('[^']*'|"[^"]*"|\S+)"#).replace(arguments, "");
        let words = arguments.split_whitespace().map(|word| word.trim_matches(['\'', '"']));
        let paths: Vec<&str> =
            words.filter(|word| !word.starts_with('-') && !word.is_empty()).collect();
        let is_file = |path: &str| {
            let name = path.rsplit('/').next().unwrap_or(path);
            name.contains('*') || (name.starts_with("0000") && DirName::parse(name).is_none())
        };
        match paths[..] {
            [path] if !is_file(path) => self.dir = joined(&self.cwd, path),
            // People shorten the paths in what a pattern matched to the names.
            [path] => self.dir = self.locate(path).0,
            _ => {}
        }
        let lists_all =
            paths.len() <= 1 && !paths.iter().any(|path| is_file(path)) && !line.contains('|');
        Some(Command { lists: true, lists_all })
    }

    /// Follows a line if it is the heading of a directory: `ls -R`'s, Windows', or a typed name.
    pub fn heading(&mut self, line: &str) -> bool {
        let windows =
            line.strip_prefix("Directory: ").or_else(|| line.strip_prefix("Directory of "));
        let is_path = |path: &&str| {
            path.starts_with(['/', '.', '\''])
                || (!path.contains(' ') && (path.contains('/') || DirName::parse(path).is_some()))
        };
        let Some(path) = windows.or(line.strip_suffix(':').filter(is_path)) else { return false };
        self.dir = joined(&self.cwd, path.trim_matches('\''));
        true
    }
}

/// `path` as seen from `base`, without `.` and `..`, and with forward slashes.
fn joined(base: &Path, path: &str) -> PathBuf {
    let mut joined = match path.as_bytes() {
        [b'/', ..] => PathBuf::from("/"),
        [b'~', ..] | [_, b':', ..] => PathBuf::new(),
        _ => base.to_owned(),
    };
    let mut parts = joined.components().count();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." | "~" => {}
            ".." => parts -= usize::from(joined.pop()),
            _ if parts < MAX_PARTS => {
                joined.push(part);
                parts += 1;
            }
            _ => {}
        }
    }
    joined
}
