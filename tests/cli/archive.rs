//! Archives and standard input give what the unpacked directory gives.

use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};
use tar::{Builder, EntryType, Header};
use tempfile::{TempDir, tempdir};
use zip::write::SimpleFileOptions;

use crate::support::{copy_of, findings, run, testdata};

/// When the recorded broker was stopped, in whole even seconds, which every format can hold.
const STOPPED_MS: u64 = 1_798_175_804_000;
const SEGMENT: &str = "00000000000000000100.log";

type Files = Vec<(String, Vec<u8>)>;

/// Every file below `dir`, by its path from there.
fn files_of(dir: &Path) -> Files {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            files.extend(under(&format!("{name}/"), files_of(&entry.path())));
        } else {
            files.push((name, fs::read(entry.path()).unwrap()));
        }
    }
    files.sort();
    files
}

fn under(prefix: &str, files: Files) -> Files {
    files.into_iter().map(|(name, bytes)| (format!("{prefix}{name}"), bytes)).collect()
}

/// A copy of some test data whose files have the mtime that [`tar_of`] gives.
fn dated_copy(name: &str) -> (TempDir, PathBuf) {
    let temporary = tempdir().unwrap();
    let copy = copy_of(name, temporary.path());
    for (name, _) in files_of(&copy) {
        let file = File::options().write(true).open(copy.join(name)).unwrap();
        file.set_modified(UNIX_EPOCH + Duration::from_millis(STOPPED_MS)).unwrap();
    }
    (temporary, copy)
}

fn header(kind: EntryType, size: usize) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(size as u64);
    header.set_mtime(STOPPED_MS / 1000);
    header
}

/// Adds a member under any name at all, which the `tar` crate would refuse to.
fn add(tar: &mut Builder<Vec<u8>>, mut header: Header, name: &str, bytes: &[u8]) {
    let mut long_name = self::header(EntryType::GNULongName, name.len());
    long_name.set_cksum();
    tar.append(&long_name, name.as_bytes()).unwrap();
    header.set_cksum();
    tar.append(&header, bytes).unwrap();
}

fn builder_of(files: &Files) -> Builder<Vec<u8>> {
    let mut tar = Builder::new(Vec::new());
    for (name, bytes) in files {
        add(&mut tar, header(EntryType::Regular, bytes.len()), name, bytes);
    }
    tar
}

fn tar_of(files: &Files) -> Vec<u8> {
    builder_of(files).into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A zip file as a writer makes it that can seek, or else one that cannot.
fn zip_of(files: &Files, streamed: bool) -> Vec<u8> {
    fn fill(zip: &mut zip::ZipWriter<impl Write + std::io::Seek>, files: &Files) {
        let stopped = zip::DateTime::from_date_and_time(2026, 12, 25, 5, 16, 44).unwrap();
        for (name, bytes) in files {
            zip.start_file(name, SimpleFileOptions::default().last_modified_time(stopped)).unwrap();
            zip.write_all(bytes).unwrap();
        }
    }
    if streamed {
        let mut zip = zip::ZipWriter::new_stream(Vec::new());
        fill(&mut zip, files);
        return zip.finish().unwrap().into_inner();
    }
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    fill(&mut zip, files);
    zip.finish().unwrap().into_inner()
}

fn piped(command: &str, archive: &[u8]) -> Value {
    run(&[command, "-", "--json"], archive).json()
}

/// What must not depend on how the files came.
fn verdicts(report: &Value) -> Value {
    let fields = ["name", "broker", "log_start_offset", "log_end_offset", "config", "segments"];
    let partitions = report["partitions"].as_array().unwrap().iter();
    let partitions: Vec<_> = partitions.map(|partition| fields.map(|at| &partition[at])).collect();
    let all = report["findings"].as_array().unwrap().iter();
    let mut found: Vec<_> = all.map(|f| format!("{} {}", f["code"], f["partition"])).collect();
    found.sort();
    json!([report["now_ms"], partitions, found])
}

fn trimmed() -> Files {
    files_of(&testdata("broker-4.4/trimmed-0"))
}

#[test]
fn every_form_gives_the_directorys_verdicts() {
    let (temporary, dir) = dated_copy("broker-4.4");
    let expected = verdicts(&klogscan!(dir, "--json", "--now", "newest").exits(0).json());
    let files = under("data/", files_of(&dir));
    let mut shuffled = under("/var/lib/kafka/", files.clone());
    fastrand::Rng::with_seed(8).shuffle(&mut shuffled);
    let archives = [
        ("tar", tar_of(&under("./", files.clone()))),
        ("shuffled tar.gz", gzip(&tar_of(&shuffled))),
        ("tar.zst", zstd::encode_all(&tar_of(&files)[..], 1).unwrap()),
        ("tar of the bare log directory", tar_of(&files_of(&dir))),
        ("two tars in a row", [&files[..40], &files[40..]].map(|at| tar_of(&at.to_vec())).concat()),
        ("zip", zip_of(&files, false)),
    ];
    for (form, bytes) in archives {
        let file = temporary.path().join("no-ending");
        fs::write(&file, &bytes).unwrap();
        assert_eq!(verdicts(&klogscan!(file, "--json").exits(0).json()), expected, "{form}");
        assert_eq!(verdicts(&piped("scan", &bytes)), expected, "{form} on standard input");
    }
}

#[test]
fn group_offsets_are_replayed_from_members_in_any_order() {
    let (_temporary, dir) = dated_copy("broker-4.4");
    let mut files = files_of(&dir);
    files.reverse();
    let lags = |report: Value| {
        let groups = report["groups"].as_array().unwrap().iter();
        groups.map(|at| json!([at["group"], at["lag"], at["lost_records"]])).collect::<Vec<_>>()
    };
    let from_archive = lags(piped("groups", &tar_of(&files)));
    assert!(from_archive.contains(&json!(["fallen-behind", 170, 95])), "{from_archive:?}");
    assert_eq!(from_archive, lags(klogscan!("groups", dir, "--json").json()));
}

#[test]
fn a_scan_needs_no_temporary_folder() {
    let temporary = tempdir().unwrap();
    let file = temporary.path().join("trimmed-0.tar.gz");
    fs::write(&file, gzip(&tar_of(&trimmed()))).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_klogscan"));
    let output =
        command.arg(&file).arg("--json").env("TMPDIR", file.join("none")).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    // The bare files of a partition take its name from the archive's.
    assert_eq!(report["partitions"][0]["topic"], "trimmed");
    assert_eq!(report["partitions"][0]["segments"][1]["base_offset"], 150);
}

#[test]
fn attributes_from_macos_are_no_segments() {
    let mut files = under("trimmed-0/", trimmed());
    let expected = verdicts(&piped("scan", &tar_of(&files)));
    files.push((format!("trimmed-0/._{SEGMENT}"), b"\0\x05\x16\x07".to_vec()));
    files.push((format!("__MACOSX/trimmed-0/._{SEGMENT}"), b"\0\x05\x16\x07".to_vec()));
    assert_eq!(verdicts(&piped("scan", &tar_of(&files))), expected);
    assert_eq!(verdicts(&piped("scan", &zip_of(&files, false))), expected);
}

#[test]
fn holes_of_any_size_cost_nothing() {
    const LENGTH: u64 = 1 << 40;
    let batches = fs::read(testdata("broker-4.4/trimmed-0").join(SEGMENT)).unwrap();
    let name = format!("trimmed-0/{SEGMENT}");

    let mut pax = Builder::new(Vec::new());
    let length = LENGTH.to_string();
    let records = [
        ("GNU.sparse.major", "1"),
        ("GNU.sparse.name", &name),
        ("GNU.sparse.realsize", &length),
        ("mtime", "1798175804.976123"),
    ];
    pax.append_pax_extensions(records.map(|(key, value)| (key, value.as_bytes()))).unwrap();
    let mut content = format!("2\n0\n{}\n{LENGTH}\n0\n", batches.len()).into_bytes();
    content.resize(512, 0);
    content.extend(&batches);
    add(&mut pax, header(EntryType::Regular, content.len()), "GNUSparseFile.1/x", &content);

    let mut gnu = Builder::new(Vec::new());
    let mut sparse = header(EntryType::GNUSparse, batches.len());
    let fields = sparse.as_gnu_mut().unwrap();
    fields.set_real_size(LENGTH);
    fields.sparse[0].set_offset(0);
    fields.sparse[0].set_length(batches.len() as u64);
    add(&mut gnu, sparse, &name, &batches);

    for (tar, mtime_ms) in [(pax, STOPPED_MS + 976), (gnu, STOPPED_MS)] {
        let report = piped("scan", &tar.into_inner().unwrap());
        let segment = &report["partitions"][0]["segments"][0];
        assert_eq!(segment["size_bytes"], LENGTH);
        assert_eq!(segment["padding_bytes"], LENGTH - batches.len() as u64);
        assert_eq!(
            (&segment["last_offset"], &segment["mtime_ms"]),
            (&json!(149), &json!(mtime_ms))
        );
    }
}

#[test]
fn a_zip_files_unix_time_beats_its_local_one() {
    let mut options = zip::write::FullFileOptions::default();
    let field = [&[1][..], &1_798_175_803_u32.to_le_bytes()].concat();
    options.add_extra_field(0x5455, field, false).unwrap();
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(format!("trimmed-0\\{SEGMENT}"), options).unwrap();
    zip.write_all(&fs::read(testdata("broker-4.4/trimmed-0").join(SEGMENT)).unwrap()).unwrap();
    let report = piped("scan", &zip.finish().unwrap().into_inner());
    assert_eq!(report["partitions"][0]["name"], "trimmed-0");
    assert_eq!(report["now_ms"], 1_798_175_803_000_u64);
}

#[test]
fn a_cut_off_archive_gives_what_it_holds_and_one_finding() {
    let mut files = under("trimmed-0/", trimmed());
    files.extend(under("payments-0/", files_of(&testdata("broker-4.4/payments-0"))));
    let archives =
        [tar_of(&files), gzip(&tar_of(&files)), zip_of(&files, false), zip_of(&files, true)];
    for (form, bytes) in archives.iter().enumerate() {
        for (command, tenths) in [("scan", 6), ("scan", 7), ("scan", 9), ("check", 7)] {
            let report = piped(command, &bytes[..bytes.len() * tenths / 10]);
            let context = format!("{command} on {tenths} tenths of form {form}: {report}");
            let whole = report["partitions"].as_array().unwrap().last().unwrap();
            assert_eq!(whole["log_end_offset"], 200, "{context}");
            assert_eq!(findings(&report, "archive-incomplete").len(), 1, "{context}");
            for code in ["torn-tail", "checkpoint-corrupt", "snapshot-corrupt"] {
                assert!(findings(&report, code).is_empty(), "{context}");
            }
        }
        assert!(findings(&piped("scan", bytes), "archive-incomplete").is_empty());
    }
}

#[test]
fn reading_goes_on_after_a_corrupt_header() {
    let files = [under("a-0/", trimmed()), under("b-0/", trimmed())].concat();
    let mut tar = tar_of(&files);
    tar[1024 + 130] ^= 0x40;
    let report = piped("scan", &tar);
    assert_eq!(findings(&report, "archive-incomplete").len(), 1);
    assert_eq!(report["partitions"][1]["log_end_offset"], 200);
}

#[test]
fn a_hard_link_is_the_file_that_it_names() {
    let mut tar = builder_of(&under("a-0/", trimmed()));
    for (name, _) in trimmed() {
        let mut link = header(EntryType::Link, 0);
        link.set_link_name(format!("a-0/{name}")).unwrap();
        add(&mut tar, link, &format!("b-0/{name}"), &[]);
    }
    let tar = tar.into_inner().unwrap();
    for command in ["scan", "check"] {
        let report = piped(command, &tar);
        assert_eq!(report["partitions"][1]["segments"], report["partitions"][0]["segments"]);
    }
}

#[test]
fn nothing_is_written_outside_the_temporary_folder_or_left_in_it() {
    let root = tempdir().unwrap();
    let (outside, temporary) = (root.path().join("outside"), root.path().join("tmp"));
    [&outside, &temporary].iter().for_each(|dir| fs::create_dir(dir).unwrap());
    fs::write(outside.join(SEGMENT), "untouched").unwrap();

    let mut files = under("trimmed-0/", trimmed());
    files.iter_mut().filter(|(name, _)| name.ends_with(SEGMENT)).for_each(|(_, log)| log[100] ^= 1);
    let mut tar = builder_of(&files);
    let links = [
        (EntryType::Symlink, "link".to_owned(), outside.clone()),
        (EntryType::Link, format!("hard-0/{SEGMENT}"), outside.join(SEGMENT)),
        (EntryType::Fifo, format!("pipe-0/{SEGMENT}"), "unused".into()),
    ];
    for (kind, name, target) in links {
        let mut link = header(kind, 0);
        link.set_link_name(target).unwrap();
        add(&mut tar, link, &name, &[]);
    }
    for dir in ["../../outside", "a/../../../outside", "link", "hard-0", outside.to_str().unwrap()]
    {
        add(&mut tar, header(EntryType::Regular, 3), &format!("{dir}/{SEGMENT}"), b"bad");
    }
    let file = root.path().join("...tar");
    fs::write(&file, tar.into_inner().unwrap()).unwrap();

    let mut command = Command::new(env!("CARGO_BIN_EXE_klogscan"));
    let output = command.args(["check", "--json"]).arg(&file).env("TMPDIR", &temporary).output();
    let stdout = String::from_utf8(output.unwrap().stdout).unwrap();
    assert_eq!(files_of(&outside), [(SEGMENT.to_owned(), b"untouched".to_vec())]);
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
    assert!(!stdout.contains("klogscan-"), "{stdout}");
    let report: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!(
        findings(&report, "crc-mismatch")[0]["file"],
        json!(file.join("trimmed-0").join(SEGMENT))
    );
}

#[test]
fn a_segment_can_be_piped_and_compressed() {
    let batches = fs::read(testdata("broker-4.4/trimmed-0").join(SEGMENT)).unwrap();
    for bytes in [gzip(&batches), batches] {
        let segment = &piped("scan", &bytes)["partitions"][0]["segments"][0];
        assert_eq!((&segment["base_offset"], &segment["records"]), (&json!(100), &json!(50)));
    }
}

#[test]
fn what_cannot_be_read_says_what_to_do() {
    let garbled = [b"tar: Removing leading `/' from member names\r\n".to_vec(), tar_of(&trimmed())];
    let cases = [
        (Vec::new(), "stdin is empty"),
        (b"\xfd7zXZ\0\0\x04".to_vec(), "xz -dc"),
        (garbled.concat(), "without -t"),
        (tar_of(&vec![("notes.txt".into(), b"hello".to_vec())]), "holds nothing of Kafka's"),
        (gzip(&tar_of(&trimmed()))[..30].to_vec(), "is cut off"),
        (b"hello".to_vec(), "unrecognized input"),
    ];
    for (input, advice) in cases {
        run(&["-"], &input).exits(2).says(advice);
    }
}

#[test]
fn no_flipped_byte_makes_it_crash() {
    let mut random = fastrand::Rng::with_seed(1);
    let files = under("trimmed-0/", trimmed());
    for bytes in [tar_of(&files), zip_of(&files, false), zip_of(&files, true)] {
        for _ in 0..15 {
            let mut bytes = bytes.clone();
            let length = bytes.len();
            (0..8).for_each(|_| bytes[random.usize(..length)] = random.u8(..));
            let outcome = run(&["-"], &bytes);
            assert!([0, 2].contains(&outcome.status), "{}", outcome.stderr);
        }
    }
}
