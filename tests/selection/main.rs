//! One table of selections, run against every command. Each must take the same files.

#[path = "../support/mod.rs"]
mod support;

#[cfg(unix)]
mod deep;

use std::collections::BTreeSet;
use std::fs::File;

use support::{Ran, Scratch};

/// Each file's last name is unique, so a report is searched for that. One folder is stored
/// decomposed (NFD) and one composed (NFC).
const FILES: [&str; 8] = [
    "tree/A.txt",
    "tree/B.tmp",
    "tree/doc/C.txt",
    "tree/doc/old/D.tmp",
    "tree/docs/E.txt",
    "tree/old/F.txt",
    "tree/cafe\u{301}/G.txt",
    "tree/th\u{e9}/H.txt",
];

/// Flags, and the letters of the files that they select.
const SELECTIONS: [(&str, &str); 24] = [
    ("", "ABCDEFGH"),
    ("--exclude *.tmp", "ACEFGH"),
    ("--exclude old", "ABCEGH"),
    ("--exclude old/", "ABCEGH"),
    ("--exclude /old", "ABCDEGH"),
    ("--exclude ./old", "ABCDEGH"),
    ("--exclude doc/*.txt", "ABDEFGH"),
    ("--exclude doc/**/*.tmp --exclude A.*", "BCEFGH"),
    ("--exclude tree", "ABCDEFGH"),
    ("--exclude caf\u{e9}", "ABCDEFH"),
    ("--exclude the\u{301}", "ABCDEFG"),
    ("--only A.txt", "A"),
    ("--only doc", "CD"),
    ("--only doc/", "CD"),
    ("--only ./doc", "CD"),
    ("--only doc//old/./D.tmp", "D"),
    ("--only .", "ABCDEFGH"),
    ("--only old --only B.tmp", "BF"),
    ("--only doc --only doc/old", "CD"),
    ("--only doc --exclude *.tmp", "C"),
    ("--only caf\u{e9}", "G"),
    ("--only cafe\u{301}/G.txt", "G"),
    ("--only th\u{e9}", "H"),
    ("--only the\u{301}/H.txt", "H"),
];

struct Subject {
    /// A command that names each file that it takes.
    line: &'static str,
    /// The flags that make it leave links alone, and those that make it follow them.
    links: [&'static str; 2],
}

const COMMANDS: [Subject; 9] = [
    Subject { line: "-rl tree", links: ["-o f", ""] },
    Subject { line: "-rl -a -vvv -k list tree", links: ["-o f", ""] },
    Subject { line: "update -v fresh tree", links: ["", "--follow"] },
    Subject { line: "update -v manifest tree", links: ["", "--follow"] },
    Subject { line: "audit -v manifest tree", links: ["", "--follow"] },
    Subject { line: "audit -v --listed manifest tree", links: ["", "--follow"] },
    Subject { line: "diff -v manifest manifest", links: ["", ""] },
    Subject { line: "triage --good list tree", links: ["", "--follow"] },
    Subject { line: "compare -c md5 --against digests tree", links: ["", "--follow"] },
];

struct Setup {
    follows: bool,
    /// Makes more of the tree, before it is listed.
    prepare: fn(&Scratch),
    /// Where standard output goes.
    report: &'static str,
}

const PLAIN: Setup = Setup { follows: false, prepare: |_| {}, report: "Z.out" };

impl Setup {
    /// Runs every command on a tree of its own, and gives its line, the letters that it named, and how it ended.
    fn run_all(&self, flags: &str) -> impl Iterator<Item = (String, String, Ran)> {
        COMMANDS.iter().map(move |subject| {
            let scratch = Scratch::with_files(&FILES.map(|name| (name, name)));
            (self.prepare)(&scratch);
            let links = |subject: &Subject| subject.links[usize::from(self.follows)];
            let hash = |more| {
                scratch.run(&format!("deepsum -rl {more} {} tree", links(&COMMANDS[0]))).exits(0)
            };
            if subject.line.contains(" list ") {
                scratch.write("list", hash("").stdout);
            } else if subject.line.contains("digests") {
                scratch.write("digests", hash("-c md5").stdout);
            } else if subject.line.contains("manifest") {
                scratch
                    .run(&format!("deepsum update manifest tree {}", links(&COMMANDS[2])))
                    .exits(0);
            }
            let line = format!("{} {} {flags}", subject.line, links(subject));
            let report = File::create(scratch.path(self.report)).unwrap();
            let ran =
                Ran::of(scratch.command("deepsum").args(line.split_whitespace()).stdout(report));
            (line, letters(&scratch.read(self.report)), ran)
        })
    }

    /// A line for each command that fails, or takes other files than `expected`.
    fn disagreements(&self, flags: &str, expected: &str) -> Vec<String> {
        let wrong = self
            .run_all(flags)
            .filter(|(_, found, ran)| found != expected || ran.status != Some(0));
        let describe = |(line, found, ran): (_, _, Ran)| {
            format!(
                "{line}: took {found}, not {expected}; status {:?}; {}",
                ran.status,
                ran.stderr.trim()
            )
        };
        wrong.map(describe).collect()
    }
}

fn letters(report: &[u8]) -> String {
    // hashdeep's header repeats the command line.
    let lines = report.split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b"##"));
    let names = lines
        .flat_map(|line| line.windows(2))
        .filter(|pair| pair[0].is_ascii_uppercase() && pair[1] == b'.');
    names.map(|pair| char::from(pair[0])).collect::<BTreeSet<_>>().into_iter().collect()
}

#[track_caller]
fn assert_none(disagreements: impl IntoIterator<Item = String>) {
    let all = Vec::from_iter(disagreements);
    assert!(all.is_empty(), "\n{}", all.join("\n"));
}

#[test]
fn every_command_takes_the_same_files() {
    assert_none(
        SELECTIONS.iter().flat_map(|(flags, expected)| PLAIN.disagreements(flags, expected)),
    );
}

#[test]
fn an_only_that_matches_nothing_fails_and_is_named() {
    for flags in ["--only absent", "--only doc --only absent", "--only doc/absent"] {
        let silent = PLAIN
            .run_all(flags)
            .filter(|(.., ran)| ran.status == Some(0) || !ran.stderr.contains("absent"));
        assert_none(
            silent.map(|(line, _, ran)| format!("{line}: status {:?}; {}", ran.status, ran.stderr)),
        );
    }
}

#[test]
fn no_command_takes_its_own_output() {
    assert_none(Setup { report: "tree/doc/Z.out", ..PLAIN }.disagreements("--only doc", "CD"));
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_entered_only_by_following() {
    let prepare = |scratch: &Scratch| {
        scratch.write("outside/X.txt", "x");
        scratch.write("outside/Y.tmp", "y");
        std::os::unix::fs::symlink("../../outside", scratch.path("tree/doc/link")).unwrap();
    };
    let table = [
        (false, "--only doc", "CD"),
        (true, "--only doc", "CDXY"),
        (true, "--only doc/link --exclude *.tmp", "X"),
        (true, "--only doc --exclude link", "CD"),
    ];
    assert_none(table.into_iter().flat_map(|(follows, flags, expected)| {
        Setup { follows, prepare, ..PLAIN }.disagreements(flags, expected)
    }));
}

/// A link leads to the other file system, since mounting one would need root.
#[cfg(target_os = "linux")]
#[test]
fn one_file_system_enters_no_other() {
    let scratch = Scratch::with_files(&[("tree/A.txt", "a"), ("tree/doc/C.txt", "c")]);
    let elsewhere = tempfile::tempdir_in("/dev/shm").unwrap();
    std::fs::write(elsewhere.path().join("X.txt"), "x").unwrap();
    std::os::unix::fs::symlink(elsewhere.path(), scratch.path("tree/doc/link")).unwrap();
    scratch.write("list", scratch.run("deepsum -rl tree").exits(0).stdout);
    for line in ["-rl tree", "triage --follow --good list tree", "update -v --follow new tree"] {
        for (flag, expected) in [("--one-file-system", "AC"), ("", "ACX")] {
            let line = format!("deepsum {} {flag}", line.replace("new", expected));
            assert_eq!(letters(&scratch.run(&line).exits(0).stdout), expected, "{line}");
        }
    }
}
