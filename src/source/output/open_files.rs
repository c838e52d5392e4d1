//! The files that a broker has open, from `ls -l /proc/PID/fd` or `lsof`.

use crate::base::pattern;
use crate::format::names::DirName;
use crate::model::attachment::OpenFiles;

/// The descriptors in a paste, or `None` if it lists none.
pub fn parse(text: &str) -> Option<OpenFiles> {
    let descriptor = pattern!(
        r"^l[-rwx]{9}.*\s\d+ -> |^java\s+\d+\s+\S+\s+(\d+[rwu]\w?|DEL)\s+(REG|IPv[46]|unix|sock|FIFO|a_inode|CHR|DIR)\s"
    );
    let segment = pattern!(r"/([^/\s]+)/\d{20}\.[\w.]+");
    let mut found = OpenFiles::default();
    for line in text.lines().filter(|line| descriptor.is_match(line)) {
        found.descriptors += 1;
        let Some(name) = segment.captures(line) else { continue };
        let Some(dir) = DirName::parse(&name[1]) else { continue };
        *found.by_topic.entry(dir.topic.to_string()).or_default() += 1;
        found.deleted += u64::from(line.contains("(deleted)"));
    }
    (!found.by_topic.is_empty()).then_some(found)
}
