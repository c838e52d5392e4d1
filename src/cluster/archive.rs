//! An archive that did not arrive whole.

use crate::finding::{Code, Finding, Fix, Severity};
use crate::model::FileProblem;

/// An archive is cut off or corrupt.
pub const ARCHIVE_INCOMPLETE: Code = Code {
    name: "archive-incomplete",
    summary: "The archive is cut off or corrupt",
    meaning: "The archive ends too early, or a part of it cannot be unpacked. The report covers \
              what it does hold. Files that are missing from it may well be on the broker, so \
              sizes, log ends and verdicts can be wrong, and so can findings about missing indexes \
              or an unclean stop.",
    action: "Pack and send it again, and compare checksums at both ends. Long transfers through \
             `kubectl cp` and `kubectl exec` break off without a word. `klogscan bundle`, run where \
             the data is, makes a file that is thousands of times smaller.",
};

/// The finding for a problem of a whole capture, if it is a flaw in its archive.
pub fn incomplete_archive(problem: &FileProblem) -> Option<Finding> {
    if problem.kind.is_some() || problem.unreadable {
        return None;
    }
    let message = format!(
        "The archive is incomplete: {}. This report covers what could be read, so files and \
         records that it lacks may still be on the broker.",
        problem.why
    );
    let fix = Fix::advice("Pack it again, or send a bundle: it is far smaller.");
    let finding = Finding::new(&ARCHIVE_INCOMPLETE, Severity::Error, message);
    Some(finding.in_file(&problem.path).with_fix(fix))
}
