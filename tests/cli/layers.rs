//! Imports point one way: see the layout in `man/development.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

const LAYERS: [&str; 15] = [
    "base", "format", "settings", "rules", "model", "source", "ingest", "state", "findings", "doc",
    "sim", "read", "fixture", "commands", "cli",
];

/// A module's path from the crate's root.
type Module = Vec<String>;

fn sources(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|it| it == "rs")).collect()
}

/// Each module, with the paths that its code names. Unit tests and comments are left out.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let path = Regex::new(r"\b(crate|super(?:::super)*)((?:::\w+)*)(?:::\{([^}]*)\})?").unwrap();
    let mut all = BTreeMap::new();
    for file in sources(&root) {
        let relative = file.strip_prefix(&root).unwrap().with_extension("");
        let mut module: Module =
            relative.iter().map(|it| it.to_str().unwrap().to_owned()).collect();
        module.retain(|name| name != "mod");
        if !LAYERS.contains(&&*module[0]) || module.last().unwrap() == "tests" {
            continue;
        }
        let text = fs::read_to_string(&file).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code: String = code.filter(|line| !line.trim_start().starts_with("//")).collect();
        let mut named = BTreeSet::new();
        for found in path.captures_iter(&code.replace("pub(super)", "").replace("pub(crate)", "")) {
            let above =
                if &found[1] == "crate" { module.len() } else { found[1].split("::").count() };
            let start = module[..module.len() - above].iter().map(String::as_str);
            let start: Vec<&str> = start.chain(found[2].split("::").skip(1)).collect();
            for item in found.get(3).map_or("", |it| it.as_str()).split(',') {
                let names = start.iter().copied().chain(item.trim().split("::"));
                named.insert(names.filter(|it| !it.is_empty()).map(str::to_owned).collect());
            }
        }
        all.insert(module, named);
    }
    all
}

#[test]
fn a_module_imports_only_from_its_own_layer_and_those_below() {
    let layer = |module: &Module| {
        LAYERS.iter().position(|name| module.first().is_some_and(|it| it == name))
    };
    let imports = imports();
    assert!(imports.values().flatten().count() > 1000);
    for (module, named) in &imports {
        for target in named {
            assert!(
                layer(target) <= layer(module),
                "{} imports {}",
                module.join("::"),
                target.join("::")
            );
        }
    }
}

#[test]
fn no_command_imports_another() {
    for (module, named) in imports().iter().filter(|(module, _)| module[0] == "commands") {
        for target in named.iter().filter(|it| it.first().is_some_and(|it| it == "commands")) {
            assert_eq!(
                target.get(1),
                module.get(1),
                "{} imports {}",
                module.join("::"),
                target.join("::")
            );
        }
    }
}

#[test]
fn the_modules_of_one_folder_form_no_circle() {
    let imports = imports();
    let mut uses: BTreeMap<&[String], BTreeSet<&[String]>> = BTreeMap::new();
    for (module, named) in &imports {
        for target in named {
            let shared = module.iter().zip(target).take_while(|(a, b)| a == b).count();
            let siblings = module.get(..=shared).zip(target.get(..=shared));
            if let Some((from, to)) = siblings.filter(|(_, to)| imports.contains_key(*to)) {
                uses.entry(from).or_default().insert(to);
            }
        }
    }
    // What is left after all modules that lead nowhere are removed has a circle.
    loop {
        let left: BTreeSet<_> = uses.keys().copied().collect();
        uses.retain(|_, targets| !targets.is_disjoint(&left));
        let used: BTreeSet<_> = uses.values().flatten().copied().collect();
        uses.retain(|module, _| used.contains(module));
        if uses.len() == left.len() {
            break;
        }
    }
    let name = |module: &&[String]| module.join("::");
    let within =
        |to: &BTreeSet<_>| Vec::from_iter(to.iter().filter(|it| uses.contains_key(*it)).map(name));
    let circles: Vec<_> = uses
        .iter()
        .map(|(from, to)| format!("{} -> {}", name(from), within(to).join(", ")))
        .collect();
    assert!(circles.is_empty(), "{circles:#?}");
}
