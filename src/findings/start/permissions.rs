//! Files that the broker's user cannot write.

use super::{Obstacle, Outcome, PERMISSION_DENIED, StartEvidence, Starting};
use crate::base::text::{count, list};
use crate::findings::{Action, Code, Evidence, Finding, Fix, Severity};
use crate::format::names::DirName;
use crate::model::LogDir;
use crate::source::access::Denied;

/// With more entries than this, the fix is for the whole log directory.
const MAX_NAMED: usize = 4;

struct PermissionDenied<'d> {
    dir: &'d LogDir,
    denied: &'d Denied,
}

/// Reports each log directory that has such files.
pub fn find<'a>(start: &Starting<'_, 'a>) -> Vec<Obstacle<'a>> {
    let obstacle = |(dir, denied): &(&'a LogDir, Denied)| {
        let only = denied.entries.first().filter(|_| denied.entries.len() == 1);
        let partition = only.filter(|name| DirName::parse(name).is_some()).cloned();
        let place = |it: Finding| Finding { partition, ..it.in_file(&denied.example.path) };
        Obstacle::of(&PermissionDenied { dir, denied }, place).in_dir(dir)
    };
    start.denied.iter().map(obstacle).collect()
}

impl PermissionDenied<'_> {
    fn names(&self) -> String {
        match &self.denied.entries[..] {
            [] => "the log directory".to_owned(),
            entries => list(entries, 2),
        }
    }
}

impl Evidence for PermissionDenied<'_> {
    fn code(&self) -> &'static Code {
        &PERMISSION_DENIED
    }

    fn severity(&self) -> Severity {
        Severity::Error
    }

    fn message(&self) -> String {
        let Denied { user, example, paths, .. } = self.denied;
        format!(
            "The broker's user cannot use {} in {}. The first belongs to uid {}, and has the mode \
             {:03o}. The broker is taken to run as uid {user}, which owns the other files.",
            count(*paths, "path"),
            self.names(),
            example.uid,
            example.mode & 0o777,
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let Denied { user, group, ref entries, .. } = *self.denied;
        let dir = std::path::Path::new(&self.dir.path);
        let paths = match entries.len() {
            1..=MAX_NAMED => entries.iter().map(|it| dir.join(it).display().to_string()).collect(),
            _ => vec![self.dir.path.clone()],
        };
        let summary = "As root, give the files back to the broker's user.";
        vec![Fix::new(summary, Action::TakeOwnership { paths, user, group })]
    }
}

impl StartEvidence for PermissionDenied<'_> {
    fn outcome(&self) -> Outcome {
        Outcome::DirectoryOffline
    }

    fn cause(&self) -> String {
        format!("its user cannot write {}", self.names())
    }
}
