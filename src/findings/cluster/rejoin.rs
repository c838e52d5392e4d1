//! Replicas that delete records when they rejoin, because their log has diverged from the leader's.

use crate::base::text::count;
use crate::findings::action::Inspection;
use crate::findings::{Code, Evidence, Finding, Fix, Severity};
use crate::state::cluster::{Cluster, LeaderBasis, Restart, Truncation};

/// A replica has records that its leader does not.
pub const CODE: Code = Code {
    name: "truncates-on-rejoin",
    summary: "A replica deletes records when it rejoins its leader",
    meaning: "A follower compares leader epochs with its leader, and deletes every record after \
              the point where the two logs diverge. After an unclean election those records were \
              acknowledged to producers, and this replica may be their only copy. After a plain \
              crash they are the leader's last writes, which no follower had fetched: only \
              producers with acks=0 or acks=1 were told that they were written.",
    action: "Copy the partition with klogscan salvage before the broker starts. Read the lost \
             records from the copy with klogscan dump, and produce them again if they matter.",
};

struct Rejoin<'t, 'c, 'a> {
    truncation: &'t Truncation<'c, 'a>,
    is_running: bool,
}

/// Reports each truncation of a restart.
pub fn find(cluster: &Cluster<'_>, restart: &Restart<'_, '_>) -> Vec<Finding> {
    let finding = |truncation: &Truncation<'_, '_>| {
        let Truncation { replica, offset, records, .. } = *truncation;
        let is_running = cluster.nodes[replica.node].broker.dirs.iter().any(|dir| dir.locked);
        let finding = Finding::of(&Rejoin { truncation, is_running })
            .in_partition(&replica.held.name)
            .in_file(&replica.held.path)
            .at_offset(offset)
            .with_records(records)
            .holding(bytes_from(truncation));
        Finding { broker: replica.broker, ..finding }
    };
    restart.truncations.iter().map(finding).collect()
}

/// About how many bytes are deleted, if all records have the same size.
fn bytes_from(truncation: &Truncation<'_, '_>) -> u64 {
    let all = truncation.replica.log.as_ref().map_or(0, |log| log.offsets_from(0)).max(1);
    (truncation.replica.log_bytes as f64 * truncation.records as f64 / all as f64) as u64
}

impl Evidence for Rejoin<'_, '_, '_> {
    fn code(&self) -> &'static Code {
        &CODE
    }

    fn severity(&self) -> Severity {
        if self.truncation.committed_records > 0 { Severity::Error } else { Severity::Warning }
    }

    fn message(&self) -> String {
        let Truncation { leader, basis, offset, records, committed_records, .. } = *self.truncation;
        let event = if self.is_running { "The next fetch" } else { "The broker's start" };
        let cause = match basis {
            LeaderBasis::Current => format!("The leader, broker {leader}, does not have them."),
            LeaderBasis::Elected => {
                format!("The controller will elect broker {leader}, which does not have them.")
            }
            LeaderBasis::NewestEpoch => format!(
                "Broker {leader} does not have them. It has the newest leader epoch, so it is \
                 taken to be the leader."
            ),
        };
        let state = match committed_records {
            0 => "They are above the checkpointed high watermark.".to_owned(),
            all if all == records => "All of them were committed.".to_owned(),
            some => format!("At least {} were committed.", count(some, "record")),
        };
        format!(
            "{event} deletes {}, from offset {offset}. {cause} {state}",
            count(records, "record")
        )
    }

    fn fixes(&self) -> Vec<Fix> {
        let Truncation { replica, offset, .. } = *self.truncation;
        let directory = replica.held;
        let out = format!("saved-{}-broker-{}", directory.name, replica.broker.unwrap_or_default());
        let copy = format!("{out}/{}", directory.name);
        let runs = vec![
            vec!["salvage".into(), directory.path.clone(), out],
            vec!["dump".into(), copy, "--from-offset".into(), offset.to_string()],
        ];
        let summary = "Save the records before the broker starts. The first command copies the \
                       partition, and the second prints the records at stake.";
        vec![Fix::new(summary, Inspection::Klogscan(runs))]
    }
}
