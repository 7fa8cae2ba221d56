//! Runs the commands of the manual as written, page by page, in a folder that holds only the samples.
//!
//! Every command of an `sh` block must succeed. A `console` block also shows what its commands print:
//! `...` stands for any text, and `$ echo $?` follows each command that fails. Blocks that cannot be
//! run here, such as those that install the program, are marked `bash`.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::{Ran, Scratch};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/samples");
const SHOW_STATUS: &str = "$ echo $?";

fn pages() -> Vec<PathBuf> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let listed = [top, &top.join("docs")].map(|folder| fs::read_dir(folder).unwrap());
    let paths = listed.into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// A page as one script, whose stdout has the output of each `console` block and then a NUL.
#[derive(Default)]
struct Examples {
    script: String,
    /// What the page shows for each of those blocks.
    shown: Vec<String>,
}

impl Examples {
    fn of(page: &str) -> Self {
        let mut examples = Self::default();
        for block in page.split("\n```").skip(1).step_by(2) {
            match block.split_once('\n') {
                Some(("sh", commands)) => examples.script += &format!("{{ {commands}\n}} >&2\n"),
                Some(("console", transcript)) => examples.add_transcript(transcript),
                _ => {}
            }
        }
        examples
    }

    fn add_transcript(&mut self, transcript: &str) {
        let mut shown = String::new();
        for line in transcript.replace("\\\n", "").lines() {
            match line.strip_prefix("$ ").filter(|_| line != SHOW_STATUS) {
                Some(command) => {
                    self.script +=
                        &format!("{{ {command}\n}} 2>&1 || printf '{SHOW_STATUS}\\n%d\\n' $?\n");
                }
                None => shown += &format!("{line}\n"),
            }
        }
        self.script += "printf '\\0'\n";
        self.shown.push(shown);
    }
}

fn is_shown_as(printed: &str, shown: &str) -> bool {
    let Some((start, rest)) = shown.split_once("...") else { return printed == shown };
    printed.strip_prefix(start).is_some_and(|printed| {
        printed.char_indices().any(|(at, _)| is_shown_as(&printed[at..], rest))
    })
}

#[test]
#[cfg_attr(emulated, ignore = "a shell cannot start a binary that needs an emulator")]
fn every_command_works_and_prints_what_is_shown() {
    let programs = Scratch::new();
    std::os::unix::fs::symlink(support::BINARY, programs.path("deepsum")).unwrap();
    let search_path = format!("{}:{}", programs.root().display(), std::env::var("PATH").unwrap());
    let mut outputs_compared = 0;
    for page in pages() {
        let Examples { script, shown } = Examples::of(&fs::read_to_string(&page).unwrap());
        let folder = Scratch::new();
        for sample in fs::read_dir(SAMPLES).unwrap().map(Result::unwrap) {
            fs::copy(sample.path(), folder.path(sample.file_name())).unwrap();
        }
        let script = format!("trap 'echo failed: $BASH_COMMAND >&2' ERR\n{script}");
        let mut shell = Command::new("bash");
        shell.args(["-eo", "pipefail", "-c", &script]).current_dir(folder.root());
        shell.env("PATH", &search_path).env("DEEPSUM_CONFIG", programs.path("settings"));
        let ran = Ran::of(shell.stdin(std::process::Stdio::null()));
        let page = page.display();
        assert_eq!(ran.status, Some(0), "{page}:\n{}", ran.stderr);
        let printed = String::from_utf8(ran.stdout).unwrap();
        assert_eq!(printed.matches('\0').count(), shown.len(), "{page}");
        for (printed, shown) in printed.split('\0').zip(&shown) {
            assert!(is_shown_as(printed, shown), "{page} shows\n{shown}\nfor\n{printed}");
            outputs_compared += 1;
        }
    }
    assert!(outputs_compared > 0);
}

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let prose = text.split("\n```").step_by(2).flat_map(str::lines);
    let headings = prose.filter_map(|line| line.strip_prefix('#'));
    let words = headings.map(|it| it.trim_start_matches('#').trim().to_lowercase());
    let is_dropped = |it: char| !it.is_alphanumeric() && !"-_".contains(it);
    words.map(|it| it.replace(' ', "-").replace(is_dropped, "")).collect()
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = || anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor);
            assert!(target.exists() && has_anchor(), "{}: {link}", page.display());
        }
    }
}
