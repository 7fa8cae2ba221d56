//! Runs the commands of the manual as written: each page's `sh` blocks, in order, in a folder
//! that holds only the samples.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::{Ran, Scratch};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/samples");

fn pages() -> Vec<PathBuf> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let listed = [top, &top.join("docs")].map(|folder| fs::read_dir(folder).unwrap());
    let paths = listed.into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// The blocks that build or install the program need the checkout, and are marked `bash`.
fn commands(page: &str) -> String {
    page.split("\n```sh\n")
        .skip(1)
        .map(|rest| format!("{}\n", rest.split("\n```").next().unwrap()))
        .collect()
}

#[test]
#[cfg_attr(emulated, ignore = "a shell cannot start a binary that needs an emulator")]
fn every_command_works_as_written() {
    let programs = Scratch::new();
    std::os::unix::fs::symlink(support::BINARY, programs.path("deepsum")).unwrap();
    let search_path = format!("{}:{}", programs.root().display(), std::env::var("PATH").unwrap());
    let mut pages_run = 0;
    for page in pages() {
        let script = commands(&fs::read_to_string(&page).unwrap());
        if script.is_empty() {
            continue;
        }
        let folder = Scratch::new();
        for sample in fs::read_dir(SAMPLES).unwrap().map(Result::unwrap) {
            fs::copy(sample.path(), folder.path(sample.file_name())).unwrap();
        }
        let mut shell = Command::new("bash");
        shell.args(["-exc", &script]).current_dir(folder.root());
        shell.env("PATH", &search_path).env("DEEPSUM_CONFIG", programs.path("settings"));
        let ran = Ran::of(shell.stdin(std::process::Stdio::null()));
        assert_eq!(ran.status, Some(0), "{}:\n{}", page.display(), ran.stderr);
        pages_run += 1;
    }
    assert!(pages_run > 0);
}

#[test]
fn every_link_leads_to_a_file() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(page.with_file_name("").join(target).exists(), "{}: {target}", page.display());
        }
    }
}
