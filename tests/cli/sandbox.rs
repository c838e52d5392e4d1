//! A temporary directory in which `klogscan` gives the same output on every machine.
//!
//! Commands run inside the directory, so their paths are relative. Every file that a test copies or
//! edits gets the mtime [`CAPTURED_MS`], so `--now newest` is the time when `testdata/broker-4.4`
//! was captured. Free space and block sizes still reach a report on a log directory: for a
//! snapshot of such a report, [`Sandbox::pack`] the directory and give the archive.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tempfile::{TempDir, tempdir};

use crate::support::{self, Run, copy_tree, testdata};

/// When `testdata/broker-4.4` was captured: 2026-12-25T05:16:42.976Z.
pub const CAPTURED_MS: u64 = 1_798_175_802_976;

/// The directory. It is removed when this value is dropped.
pub struct Sandbox {
    root: PathBuf,
    _owner: TempDir,
    /// By the file system's clock, which sets the mtimes.
    created: SystemTime,
}

impl Sandbox {
    /// An empty directory.
    pub fn new() -> Self {
        let owner = tempdir().unwrap();
        // klogscan looks two levels up for a node's other volumes, and must not find other tests'.
        let root = owner.path().join("a/b");
        fs::create_dir_all(&root).unwrap();
        let created = root.metadata().unwrap().modified().unwrap();
        Self { root, _owner: owner, created }
    }

    /// The full path of a file in the sandbox.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Copies a file or directory under `testdata/` to the same name in the sandbox.
    pub fn copy(&self, name: &str) -> &Self {
        self.copy_as(name, name)
    }

    /// Copies a file or directory under `testdata/` to another name.
    pub fn copy_as(&self, source: &str, name: &str) -> &Self {
        let source = testdata(source);
        if source.is_file() {
            return self.write(name, fs::read(source).unwrap());
        }
        copy_tree(&source, &self.path(name));
        self
    }

    /// Unpacks `testdata/advice/NAME.tar.gz` to `NAME`, with the recorded mtimes.
    pub fn recorded(&self, name: &str) -> &Self {
        self.unpack(&format!("advice/{name}.tar.gz"), "")
    }

    /// Unpacks an archive under `testdata/` into the directory `name`.
    #[track_caller]
    pub fn unpack(&self, archive: &str, name: &str) -> &Self {
        let file = File::open(testdata(archive)).unwrap();
        let tar: Box<dyn std::io::Read> = match archive.ends_with(".zst") {
            true => Box::new(zstd::Decoder::new(file).unwrap()),
            false => Box::new(flate2::read::GzDecoder::new(file)),
        };
        tar::Archive::new(tar).unpack(self.path(name)).unwrap();
        self
    }

    /// Makes a log directory with some partitions of `broker-4.4` and no checkpoint files. The
    /// recorded metadata log assigns every partition to node 1.
    pub fn broker(&self, name: &str, node_id: i32, partitions: &[&str]) -> &Self {
        for partition in partitions {
            self.copy_as(&format!("broker-4.4/{partition}"), &format!("{name}/{partition}"));
        }
        let identity = fs::read_to_string(testdata("broker-4.4/meta.properties")).unwrap();
        let identity = identity.replace("node.id=1", &format!("node.id={node_id}"));
        self.write(&format!("{name}/meta.properties"), identity)
            .write(&format!("{name}/.kafka_cleanshutdown"), "")
    }

    /// Writes a scenario's log directory. Its partition is `scenario-0`, and its clock starts at
    /// 2026-01-01, unless the scenario says otherwise.
    #[track_caller]
    pub fn scenario(&self, name: &str, scenario: &str) -> &Self {
        self.write(&format!("{name}.yaml"), scenario);
        self.run(&format!("write {name}.yaml {name} --log-dir")).exits(0);
        self
    }

    /// Creates or replaces a file, and creates its parent directories.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Changes a file's bytes.
    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Vec<u8>)) -> &Self {
        support::edit(&self.path(name), change);
        self
    }

    /// Removes a file.
    pub fn remove(&self, name: &str) -> &Self {
        fs::remove_file(self.path(name)).unwrap();
        self
    }

    /// Packs the directory `name` into `name.tar`, in name order and with fixed owners and modes.
    pub fn pack(&self, name: &str) -> &Self {
        self.fix_mtimes();
        let mut archive = tar::Builder::new(Vec::new());
        for path in tree(&self.path(name)) {
            let (content, kind, mode) = if path.is_dir() {
                (Vec::new(), tar::EntryType::Directory, 0o755)
            } else {
                (fs::read(&path).unwrap(), tar::EntryType::Regular, 0o644)
            };
            let mut header = tar::Header::new_gnu();
            header.set_entry_type(kind);
            header.set_mode(mode);
            header.set_uid(1000);
            header.set_gid(1000);
            header.set_size(content.len() as u64);
            header.set_mtime(mtime(&path).duration_since(UNIX_EPOCH).unwrap().as_secs());
            let member = path.strip_prefix(&self.root).unwrap();
            archive.append_data(&mut header, member, &content[..]).unwrap();
        }
        self.write(&format!("{name}.tar"), archive.into_inner().unwrap())
    }

    /// Runs `klogscan` with `arguments`, which are split as a shell splits them.
    pub fn run(&self, arguments: &str) -> Run {
        self.run_program(support::BINARY, arguments)
    }

    /// Runs any program in the sandbox, with no environment variable but `PATH`.
    pub fn run_program(&self, program: &str, arguments: &str) -> Run {
        self.fix_mtimes();
        let mut command = Command::new(program);
        command.args(shell_words::split(arguments).unwrap()).current_dir(&self.root);
        command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "PATH"));
        support::finish(&mut command, &[])
    }

    /// Replaces the mtimes that came from the machine's clock. Those that a scenario set stay.
    fn fix_mtimes(&self) {
        let lifetime = self.created..=SystemTime::now() + Duration::from_secs(1);
        for path in tree(&self.root).iter().filter(|path| lifetime.contains(&mtime(path))) {
            let captured = UNIX_EPOCH + Duration::from_millis(CAPTURED_MS);
            File::open(path).unwrap().set_modified(captured).unwrap();
        }
    }
}

fn mtime(path: &Path) -> SystemTime {
    path.metadata().unwrap().modified().unwrap()
}

/// `path` and everything under it, in name order, without symbolic links.
fn tree(path: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut children: Vec<_> = entries.filter(|child| !child.is_symlink()).collect();
    children.sort();
    [path.to_owned()].into_iter().chain(children.iter().flat_map(|child| tree(child))).collect()
}
