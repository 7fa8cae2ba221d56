//! The rules. Each returns every offence against it, as a line or paragraph for a person.

use std::collections::{BTreeMap, BTreeSet};

use crate::modules::{Crate, Dependency, Sources};

/// The folders of `src/`. Each uses only its own layer and those before it.
const LAYERS: [&str; 13] = [
    "sys core", "digest", "source", "tree", "engine", "list", "known", "fixity", "jobs", "report",
    "library", "tuning", "cli",
];

/// Folders and files that are never built together.
const TWINS: [[&str; 2]; 3] = [
    ["sys/unix/", "sys/windows/"],
    ["sys/ring.rs", "sys/no_ring.rs"],
    ["digest/lanes/x86/", "digest/lanes/arm/"],
];

/// Platform calls, and the kernels that use special instructions.
const MAY_BE_UNSAFE: [&str; 5] = [
    "sys/",
    "digest/lanes/",
    "digest/single/",
    "digest/similarity/cpu.rs",
    "digest/similarity/ssdeep/pieces.rs",
];

fn folder(file: &str) -> &str {
    file.split('/').next().unwrap().trim_end_matches(".rs")
}

/// The crate's roots come after every layer.
fn layer(file: &str) -> Option<usize> {
    let is_root = matches!(file, "lib.rs" | "main.rs");
    LAYERS
        .iter()
        .position(|layer| layer.split(' ').any(|name| name == folder(file)))
        .or(is_root.then_some(LAYERS.len()))
}

fn are_twins(one: &str, other: &str) -> bool {
    let lie_in = |a, b| one.starts_with(a) && other.starts_with(b);
    TWINS.iter().any(|&[a, b]| lie_in(a, b) || lie_in(b, a))
}

pub fn unlisted_folders(sources: &Sources) -> Vec<String> {
    let unlisted: BTreeSet<_> =
        sources.keys().filter(|file| layer(file).is_none()).map(|file| folder(file)).collect();
    unlisted.iter().map(|name| format!("src/{name} is not in the table of layers")).collect()
}

pub fn uses_of_later_layers(sources: &Sources) -> Vec<String> {
    let mut dependencies = Crate::read(sources).dependencies();
    let mut seen = BTreeSet::new();
    dependencies.retain(|it| {
        layer(it.defined_in) > layer(it.from.file) && seen.insert((it.from.file, it.name))
    });
    dependencies
        .iter()
        .map(|it| format!("{} uses {} from src/{}", it.from, it.name, it.defined_in))
        .collect()
}

/// One offence for each group of files that all reach each other, with the imports that join them.
pub fn import_circles(sources: &Sources) -> Vec<String> {
    let mut imports: BTreeMap<&str, BTreeMap<&str, BTreeSet<&str>>> = BTreeMap::new();
    for Dependency { from, name, defined_in, reexport } in Crate::read(sources).dependencies() {
        if !reexport && !are_twins(from.file, defined_in) {
            imports.entry(from.file).or_default().entry(defined_in).or_default().insert(name);
        }
    }
    let reachable_from = |start| {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(file) = pending.pop() {
            let next = imports.get(file).into_iter().flat_map(BTreeMap::keys).copied();
            pending.extend(next.filter(|&next| reached.insert(next)));
        }
        reached
    };
    let reach: BTreeMap<_, _> = imports.keys().map(|&file| (file, reachable_from(file))).collect();
    let reaches =
        |from: &str, to: &str| reach.get(from).is_some_and(|reached| reached.contains(to));
    let circles: BTreeSet<Vec<&str>> = reach
        .iter()
        .map(|(file, reached)| reached.iter().copied().filter(|to| reaches(to, file)).collect())
        .collect();
    let describe = |files: &Vec<&str>| {
        let mut text = format!("a circle of {} files:", files.len());
        for from in files {
            for (to, names) in imports[from].iter().filter(|(to, _)| files.contains(to)) {
                text += &format!(
                    "\n    src/{from} -> src/{to}: {}",
                    Vec::from_iter(names.iter().copied()).join(", ")
                );
            }
        }
        text
    };
    circles.iter().filter(|files| !files.is_empty()).map(describe).collect()
}

pub fn misplaced_unsafe(sources: &Sources) -> Vec<String> {
    let mut places = Crate::read(sources).unsafe_code;
    places.retain(|place| !MAY_BE_UNSAFE.iter().any(|allowed| place.file.starts_with(allowed)));
    places.iter().map(|place| format!("{place} is unsafe, outside sys and the kernels")).collect()
}
