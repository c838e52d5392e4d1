//! Feeds pasted `df` and `kafka-consumer-groups` output into the facts of the brokers.

use std::collections::HashSet;
use std::path::Path;

use crate::model::attachment::{Content, ListedCommit, Mounted};
use crate::model::{Capture, Origin};
use crate::settings::{NodeConfig, Settings};

/// Gives each log directory of a copy or a listing the volume that `df` showed for it.
pub fn add_volumes(captures: &mut [Capture], settings: &Settings) {
    for capture in captures {
        let mut settings = settings.clone();
        capture.settings.iter().for_each(|saved| settings.restore(saved));
        let is_one_node = capture.brokers.len() == 1;
        for attachment in &mut capture.attachments {
            let Content::Volumes(mounts) = &mut attachment.content else { continue };
            let is_own =
                |id: Option<i32>| is_one_node || (id.is_some() && id == attachment.node_id);
            let config = settings.node_configs().iter().find(|it| is_own(it.node_id));
            let brokers = capture.brokers.iter_mut().filter(|it| is_own(it.node_id));
            for dir in brokers.flat_map(|broker| &mut broker.dirs) {
                let listed = (capture.origin == Origin::Listing && dir.path.starts_with('/'))
                    .then_some(&*dir.path);
                let Some(path) = listed.or(config.and_then(|it| original_path(it, &dir.path)))
                else {
                    continue;
                };
                let Some((place, mount)) = mount_of(mounts, path) else { continue };
                mount.is_matched = true;
                // A directory that is read in place has fresher figures.
                if capture.origin != Origin::Directory || dir.path != path {
                    dir.volume =
                        Some(crate::model::Volume { id: Some(place as u64), ..mount.volume });
                }
            }
        }
    }
}

/// The entry of `log.dirs` that a copied directory came from: the one whose path ends most like it.
fn original_path<'a>(config: &'a NodeConfig, copy: &str) -> Option<&'a str> {
    let likeness = |dir: &&String| {
        let parts = |path| Path::new(path).components().rev();
        parts(dir.as_str()).zip(parts(copy)).take_while(|(a, b)| a == b).count()
    };
    let best = config.log_dirs.iter().max_by_key(likeness)?;
    let equals = config.log_dirs.iter().filter(|dir| likeness(dir) == likeness(&best));
    (equals.count() == 1).then_some(best)
}

fn mount_of<'a>(mounts: &'a mut [Mounted], path: &str) -> Option<(usize, &'a mut Mounted)> {
    let above = mounts.iter_mut().enumerate();
    let above = above.filter(|(_, it)| !it.counts_inodes && Path::new(path).starts_with(&it.path));
    above.max_by_key(|(_, it)| it.path.len())
}

/// Adds the pasted commits of the groups that no `__consumer_offsets` in the input has.
pub fn add_commits(captures: &mut [Capture]) {
    let brokers = || captures.iter().flat_map(|capture| &capture.brokers);
    let on_disk = brokers().filter_map(|broker| broker.offsets.as_ref()).flat_map(|it| &it.commits);
    let known: HashSet<&str> = on_disk.map(|commit| &*commit.group).collect();
    // A commit within the pasted log end, but past the files, shows only that the files are older.
    let is_newer = |it: &ListedCommit| {
        let partitions = brokers().flat_map(|broker| broker.partitions()).map(|(_, it)| it);
        let name = (Some(&*it.commit.topic), Some(it.commit.partition));
        let replicas = partitions.filter(|it| (it.topic.as_deref(), it.partition) == name);
        let end = replicas.filter_map(|it| it.log_end_offset()).max();
        it.log_end_offset >= Some(it.commit.offset) && end.is_some_and(|end| end < it.commit.offset)
    };
    let attachments = captures.iter().flat_map(|capture| &capture.attachments);
    let pasted = attachments.flat_map(|attachment| attachment.commits());
    let mut seen = HashSet::new();
    let new = pasted.rev().filter(|it| !known.contains(&*it.commit.group) && !is_newer(it));
    let new =
        new.map(|it| &it.commit).filter(|it| seen.insert((&it.group, &it.topic, it.partition)));
    let new: Vec<_> = new.cloned().collect();
    let first = captures.iter_mut().flat_map(|capture| &mut capture.brokers).next();
    if let Some(broker) = first.filter(|_| !new.is_empty()) {
        broker.offsets.get_or_insert_default().commits.extend(new);
    }
}
