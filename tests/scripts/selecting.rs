//! `--gitignore` and `--files0-from`.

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
