//! `--gitignore` and `--files0-from`.

use std::collections::BTreeSet;
use std::process::Command;

use crate::support::{Ran, Scratch};

fn checkout() -> Scratch {
    Scratch::with_files(&[
        ("r/.git/HEAD", "ref"),
        ("r/.git/info/exclude", "notes\n"),
        ("r/.gitignore", "*.o\r\n/target/\r\n"),
        ("r/notes", "1"),
        ("r/target/out", "2"),
        ("r/src/.gitignore", "!keep.o\n"),
        ("r/src/keep.o", "3"),
        ("r/src/main.c", "4"),
        ("r/src/main.o", "5"),
    ])
}

/// The names in a `sum` list of MD5.
fn listed(ran: Ran) -> Vec<String> {
    ran.exits(0).lines().iter().map(|line| line[34..].into()).collect()
}

#[test]
fn the_rules_above_a_root_count_too() {
    let ran = checkout().run("deepsum -rl -c md5 --format sum --gitignore r/src r/target");
    assert_eq!(listed(ran), ["r/src/.gitignore", "r/src/keep.o", "r/src/main.c", "r/target/out"]);
}

#[test]
fn a_list_and_its_tree_lose_the_same_files() {
    let scratch = checkout();
    scratch.write("all", scratch.run("deepsum -r r").exits(0).stdout);
    scratch.write("r/src/main.o", "rebuilt");
    scratch.write("r/target/more", "");
    scratch.run("deepsum audit all r").exits(1);
    assert!(scratch.run("deepsum audit all r --gitignore").exits(0).text().contains("4 ok"));
    assert!(scratch.run("deepsum diff all r --gitignore").exits(0).text().contains("4 ok"));
}

#[test]
fn a_manifest_stores_the_setting_and_no_new_rule_hides_a_record() {
    let scratch = checkout();
    scratch.write("r/lib/code.c", "good");
    scratch.run("deepsum update m r --gitignore").exits(0);
    scratch.write("r/src/new.o", "");
    assert!(scratch.run("deepsum update m r").exits(0).text().contains("summary: 5 "));
    assert!(scratch.run("deepsum audit m r").exits(0).text().contains("5 ok"));

    scratch.write("r/lib/code.c", "evil");
    scratch.write("r/lib/.gitignore", "*\n");
    for line in ["audit m r", "audit m r --gitignore", "diff m r"] {
        assert!(
            scratch.run(&format!("deepsum {line}")).exits(1).text().contains("lib/code.c"),
            "{line}"
        );
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs git"]
fn git_ignores_the_same_files() {
    const NAMES: [&str; 5] = ["a", "b", "a.o", "b c", "#d"];
    const RULES: [&str; 16] = [
        "a", "/a", "a/", "*.o", "!*.o", "!a", "a/b", "**/b", "a/**", "*", "!*/", "#d", "\\#d",
        "[ab]", "b c ", "/*/a*",
    ];
    let mut left_out = 0;
    for seed in 0..60 {
        let (mut random, scratch) = (fastrand::Rng::with_seed(seed), Scratch::new());
        let git = |words: &str| {
            let mut git = Command::new("git");
            Ran::of(git.args(words.split(' ')).current_dir(scratch.root())).exits(0).text()
        };
        git("init -q");
        let mut files = BTreeSet::new();
        for _ in 0..25 {
            let mut parts =
                Vec::from_iter((0..random.usize(1..4)).map(|_| NAMES[random.usize(..5)]));
            let rules = Vec::from_iter((0..3).map(|_| RULES[random.usize(..RULES.len())]));
            if random.u8(..6) == 0 {
                *parts.last_mut().unwrap() = ".gitignore";
            }
            let path = scratch.path(parts.join("/"));
            _ = std::fs::create_dir_all(path.parent().unwrap());
            files.extend(std::fs::write(&path, rules.join("\n")).ok().map(|()| path));
        }
        let theirs = git("ls-files -z --others --exclude-standard");
        let theirs = BTreeSet::from_iter(theirs.split_terminator('\0').map(|it| format!("./{it}")));
        let ours = listed(scratch.run("deepsum -rl -c md5 --format sum --gitignore ."));
        assert_eq!(BTreeSet::from_iter(ours), theirs, "seed {seed}");
        left_out += files.len() - theirs.len();
    }
    assert!(left_out > 100, "only {left_out} files were ignored");
}

#[test]
fn names_that_end_in_nul_choose_the_files_of_every_command() {
    let odd = if cfg!(unix) { "line\nfeed\r" } else { "odd" };
    let scratch = Scratch::with_files(&[("a", "same"), (odd, "same"), ("left out", "same")]);
    scratch.write("known", scratch.run("deepsum -rl .").exits(0).stdout);
    for line in [
        "",
        "triage --good known",
        "compare",
        "audit -v known",
        "diff -v known known",
        "update -v fresh",
    ] {
        let ran = scratch
            .pipe(format!("a\0{odd}\0"), &format!("deepsum {line} --files0-from -"))
            .exits(0);
        assert!(
            ran.text().contains(&odd[..3]) && !ran.text().contains("left out"),
            "{line}: {}",
            ran.text()
        );
    }
    scratch.pipe("", "deepsum audit known --files0-from -").exits(2).mentions("names no file");
    scratch.pipe("absent\0", "deepsum --files0-from -").exits(1).mentions("absent");
}
