//! `--html` on `scan`, `plan` and `simulate`.
//!
//! The ignored test opens the pages in headless Chromium: `$CHROMIUM`, or `chromium` on `PATH`. It
//! leaves screenshots and a print of each in `target/tmp/pages`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{copy_tree, run, testdata};

const CAPTURED: &str = "1798175802976";
const HOSTILE: &str = "\"'><img src=x onerror=alert(1)><script>alert(1)<!--&amp;\u{202e}";
const PLAN: [&str; 9] = [
    "plan",
    "--set",
    "retention.ms=12h",
    "--rate",
    "2MiB/s",
    "--partitions",
    "9",
    "--deadline",
    "13h",
];
const SCENARIO: &str = "{duration: 8h, config: {retention.ms: 600000, segment.ms: 3600000}, \
                        traffic: [{every: 1m, value_bytes: 74}]}";

fn page_of(args: &[&str], input: &str) -> String {
    let temporary = tempdir().unwrap();
    let file = temporary.path().join("page.html");
    run(&[args, &["--html", file.to_str().unwrap()]].concat(), input.as_bytes()).exits(0);
    fs::read_to_string(file).unwrap()
}

/// The bundle that is kept as test data, as JSON.
fn recorded() -> Value {
    let bytes = fs::read(testdata("bundles/format-1.klogscan")).unwrap();
    serde_json::from_slice(&zstd::decode_all(&bytes[..]).unwrap()).unwrap()
}

/// Two brokers whose topics, groups, paths and cluster have markup for names.
fn hostile_cluster() -> String {
    let mut bundle = recorded();
    let brokers = bundle["captures"][0]["brokers"].as_array_mut().unwrap();
    brokers.push(brokers[0].clone());
    (brokers[1]["node_id"], brokers[1]["offsets"]) = (json!(2), Value::Null);
    let quoted = json!(HOSTILE).to_string();
    let names = ["device-metrics", "roll-by-size", "trimmed", "fallen-behind", "/data", "a2xvZ3"];
    names.iter().fold(bundle.to_string(), |text, name| {
        text.replace(name, &format!("{}{name}", &quoted[1..quoted.len() - 1]))
    })
}

fn pages() -> [(&'static str, String); 5] {
    let recorded = recorded().to_string();
    [
        ("scan", page_of(&["-"], &recorded)),
        ("plan", page_of(&PLAN, "")),
        ("simulate", page_of(&["simulate", "-"], SCENARIO)),
        ("hostile-scan", page_of(&["-"], &hostile_cluster())),
        ("hostile-plan", page_of(&["plan", "-"], &hostile_cluster())),
    ]
}

#[test]
fn each_page_opens_with_its_verdict_and_stands_alone() {
    for (name, page) in pages() {
        let place = |part: &str| page.find(part).unwrap_or_else(|| panic!("no {part} in {name}"));
        assert!(place("<h1>") < place("<svg") && place(">Disk ") > 0, "{name}");
        assert!(!page.contains("<h1></h1>") && !page.contains("NaN"), "{name}");
        for outside in ["http:", "https:", "<link", "<img", "url(", "@import", "\u{202e}"] {
            assert!(!page.contains(outside), "{name} has {outside}");
        }
        assert_eq!(page.matches("<script").count(), 1, "{name}");
    }
}

#[test]
fn a_scan_marks_the_window_and_the_blocking_record_and_gives_fixes() {
    let page = page_of(&["-", "--topic", "device-metrics"], &recorded().to_string());
    let parts = [
        "class=window",
        "Blocked by offset 24, stamped 2036-12-22",
        "future-timestamp",
        "<pre>kafka-",
    ];
    parts.iter().for_each(|part| assert!(page.contains(part), "no {part} in {page}"));
}

#[test]
fn a_simulation_says_what_the_text_report_says() {
    let text = run(&["simulate", "-"], SCENARIO.as_bytes()).stdout;
    let headline = format!("<h1>{}</h1>", text.lines().next().unwrap());
    assert!(page_of(&["simulate", "-"], SCENARIO).contains(&headline), "{headline}");
}

#[test]
fn four_thousand_troubled_partitions_stay_under_five_megabytes() {
    let mut bundle = recorded();
    let partitions = &mut bundle["captures"][0]["brokers"][0]["dirs"][0]["partitions"];
    let mut all = partitions.as_array().unwrap().iter();
    let sample = all.find(|partition| partition["name"] == "slow-audit-0").unwrap().to_string();
    let copy = |number| sample.replace("slow-audit", &format!("{number:x<249}"));
    *partitions = json!("COPIES");
    let copies = format!("[{}]", (0..4000).map(copy).collect::<Vec<_>>().join(","));
    let bundle = bundle.to_string().replace("\"COPIES\"", &copies);
    let page = page_of(&["-", "--set", "retention.ms=6h"], &bundle);
    assert!(page.len() < 5_000_000, "{}", page.len());
    assert!(
        page.contains("<article id=warning-expired-records-retained")
            && page.ends_with("</html>\n")
    );
}

#[test]
fn a_page_replaces_only_a_page() {
    let temporary = tempdir().unwrap();
    let (dir, file) = (temporary.path().join("trimmed-0"), temporary.path().join("page.html"));
    copy_tree(&testdata("broker-4.4/trimmed-0"), &dir);
    klogscan!(dir, "--html", file, "--now", "0").exits(0);
    klogscan!(dir, "--html", file, "--now", CAPTURED).exits(0);
    assert!(fs::read_to_string(&file).unwrap().contains("As of 2026-12-25 05:16:42 UTC"));

    fs::write(&file, "<!DOCTYPE html>somebody else's").unwrap();
    klogscan!(dir, "--html", file).exits(2).says("already exists");
    assert_eq!(fs::read_to_string(&file).unwrap(), "<!DOCTYPE html>somebody else's");
}

/// Runs in the page, after the page's own script, and leaves what it saw in the title.
const PROBE: &str = r#"<script>
const title = [...document.querySelectorAll("th")].find((th) => th.textContent === "size");
const first = () => (title?.click(), title?.closest("table").tBodies[0].rows[0].cells[0].textContent);
document.title = "PROBE" + JSON.stringify({
  sorted: title && [first(), first()],
  injected: document.querySelectorAll("img, [onerror]").length + document.scripts.length - 2,
  overflow: document.documentElement.scrollWidth > innerWidth,
  background: getComputedStyle(document.body).backgroundColor,
}) + "PROBE";
</script>"#;

fn chromium(page: &Path, flags: &[&str]) -> String {
    let profile = tempdir().unwrap();
    let mut command = Command::new(std::env::var("CHROMIUM").unwrap_or("chromium".into()));
    command.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--hide-scrollbars",
    ]);
    #[cfg(unix)]
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    command.arg(format!("--user-data-dir={}", profile.path().display()));
    let output = command.args(flags).arg(page).output().expect("Chromium is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn chromium_shows_sorts_and_prints_the_pages() {
    const DARK: &str = "--blink-settings=preferredColorScheme=0";
    let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pages");
    fs::create_dir_all(&out).unwrap();
    for (name, page) in pages() {
        let [plain, probed, shot] =
            ["html", "probe.html", "png"].map(|ending| out.join(format!("{name}.{ending}")));
        fs::write(&plain, &page).unwrap();
        let screenshot = format!("--screenshot={}", shot.display());
        let dom = chromium(&plain, &["--window-size=1100,2000", &screenshot, "--dump-dom"]);
        assert!(dom.contains("<button>"), "the policy of {name} lets its script run");

        // Without its policy, only the escaping stands between the names and the browser.
        fs::write(&probed, page.replace("Content-Security-Policy", "none") + PROBE).unwrap();
        let dom = chromium(&probed, &["--window-size=500,800", DARK, "--dump-dom"]);
        let seen: Value = serde_json::from_str(dom.split("PROBE").nth(1).unwrap()).unwrap();
        assert_eq!((&seen["injected"], &seen["overflow"]), (&json!(0), &json!(false)), "{name}");
        assert_eq!(seen["background"], "rgb(16, 20, 27)", "{name}");
        if name == "scan" {
            assert_eq!(seen["sorted"][0], "device-metrics", "3.42 MiB is more than 293 KiB");
            assert_ne!(seen["sorted"][1], seen["sorted"][0]);
            let print = out.join("scan.pdf");
            chromium(&plain, &[DARK, &format!("--print-to-pdf={}", print.display())]);
            assert!(fs::read(print).unwrap().starts_with(b"%PDF"));
        }
    }
}
