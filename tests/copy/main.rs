//! `copy`, and the packages that it writes and `audit` validates.

#[path = "../support/mod.rs"]
mod support;

mod copying;
#[cfg(all(target_os = "linux", not(emulated)))]
mod exports;
mod histories;
#[cfg(unix)]
mod interruption;
#[cfg(unix)]
mod meanwhile;
#[cfg(unix)]
mod oracles;
mod packages;
mod proofs;
#[cfg(target_os = "linux")]
mod volumes;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use support::Scratch;

const SAFE: &str = "every file is verified in every destination: the source is safe to erase";

/// A folder `card` with three files and an empty folder.
fn card() -> Scratch {
    let scratch = Scratch::with_files(&[
        ("card/clips/a.mov", "first clip"),
        (
            if cfg!(windows) { "card/clips/b & c.mov" } else { "card/clips/b & <c>.mov" },
            "second clip",
        ),
        ("card/empty.txt", ""),
    ]);
    fs::create_dir(scratch.path("card/unused")).unwrap();
    scratch
}

/// Every path below `root`, with the content of each file.
fn contents(root: &Path) -> BTreeMap<String, Option<Vec<u8>>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(root).into_iter().flatten().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.file_type().unwrap().is_dir() {
            let inner = contents(&entry.path()).into_iter();
            found.extend(inner.map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
        }
        found.insert(name, fs::read(entry.path()).ok());
    }
    found
}

fn change_last_byte(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(path, bytes).unwrap();
}

#[track_caller]
fn assert_has_line(ran: &support::Ran, status: &str, path: &str) {
    let found = ran.lines().iter().any(|line| line.starts_with(status) && line.ends_with(path));
    assert!(found, "no {status} {path} in:\n{}{}", ran.text(), ran.stderr);
}

#[track_caller]
fn assert_unsafe(ran: &support::Ran) {
    let last = ran.lines().pop().unwrap();
    assert!(last.starts_with("the source is NOT safe to erase"), "{last}");
}

/// Runs a script in which `$0` is the binary.
#[cfg(unix)]
fn shell(scratch: &Scratch, script: &str) -> support::Ran {
    let mut command = std::process::Command::new("sh");
    command.args(["-ec", script, support::BINARY]).env("DEEPSUM_CONFIG", scratch.path("settings"));
    support::Ran::of(command.current_dir(scratch.root()))
}
