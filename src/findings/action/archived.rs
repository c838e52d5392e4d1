//! Commands whose paths lead into an archive, where no program can open them.

use super::{Action, Fix};
use crate::base::text::shell_word;
use crate::model::{Capture, Origin};

const ON_THE_BROKER: &str = " The paths are those in the archive. Use the broker's own.";

/// Makes a command that only reads unpack its archive first. Any other gets a note.
pub fn adapt<'a>(fix: &mut Fix, captures: impl Iterator<Item = &'a Capture>) {
    for (number, capture) in (1..).zip(captures.filter(|it| it.origin == Origin::Archive)) {
        let inside = format!("{}/", capture.source);
        let Some(command) = fix.command.as_mut().filter(|it| it.contains(&inside)) else {
            continue;
        };
        if !matches!(fix.action, Some(Action::Inspect { .. })) || capture.source == "stdin" {
            fix.summary = fix.summary.trim_end_matches(ON_THE_BROKER).to_owned() + ON_THE_BROKER;
            continue;
        }
        let (archive, folder) = (shell_word(&capture.source), format!("unpacked-{number}"));
        let unpack = match capture.source.ends_with(".zip") {
            true => format!("unzip -qn {archive} -d {folder}"),
            false => format!("mkdir -p {folder} && tar -xf {archive} -C {folder}"),
        };
        let (relative, unpacked) = (format!("./{inside}"), format!("{folder}/"));
        *command = format!(
            "{unpack}\n{}",
            command.replace(&relative, &unpacked).replace(&inside, &unpacked)
        );
    }
}
