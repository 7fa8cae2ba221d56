//! Packages go both ways between deepsum and the formats' own programs.

use std::process::Command;

use crate::support::{Ran, Scratch};
use crate::{assert_has_line, card, change_last_byte};

fn run(scratch: &Scratch, line: &str) -> Ran {
    let mut words = line.split_whitespace();
    Ran::of(Command::new(words.next().unwrap()).args(words).current_dir(scratch.root()))
}

fn card_with_odd_names() -> Scratch {
    let scratch = card();
    for name in ["café 日本.mov", "100% \"sure\"", "a'b#c"] {
        scratch.write(format!("card/{name}"), name);
    }
    scratch
}

#[test]
#[ignore = "needs bagit.py, from PyPI's bagit"]
fn bagit_python_agrees() {
    let scratch = card_with_odd_names();
    scratch.write("card/line\nfeed", "");
    scratch
        .run("deepsum copy card --to ours --package bag -c md5,sha512 --info Contact-Name=Ann")
        .exits(0);
    run(&scratch, "bagit.py --validate ours").exits(0);

    run(&scratch, "bagit.py --sha1 --sha256 card").exits(0);
    scratch.run("deepsum audit card").exits(0);
    change_last_byte(&scratch.path("card/data/clips/a.mov"));
    assert_has_line(&scratch.run("deepsum audit card").exits(1), "changed", "data/clips/a.mov");
}

#[test]
#[ignore = "needs ascmhl, from PyPI"]
fn ascmhl_agrees() {
    let scratch = card_with_odd_names();
    for algorithm in ["xxh64", "md5", "sha512"] {
        scratch
            .run(&format!("deepsum copy card --to {algorithm} --package mhl -c {algorithm}"))
            .exits(0);
        run(&scratch, &format!("ascmhl-debug verify {algorithm}")).exits(0);
        run(&scratch, &format!("ascmhl-debug verify -dh {algorithm}")).exits(0);
    }

    run(&scratch, "ascmhl create -h xxh128 card/clips").exits(0);
    run(&scratch, "ascmhl create -h c4 card").exits(0);
    scratch.run("deepsum audit card").exits(0);
    scratch.run("deepsum copy card --to next --package mhl").exits(0);
    run(&scratch, "ascmhl-debug verify next").exits(0);
    run(&scratch, "ascmhl flatten md5 flat").exits(0);
    let mut flat = crate::contents(&scratch.path("flat")).into_keys();
    let list = flat.find(|name| name.ends_with(".mhl")).unwrap();
    scratch.run(&format!("deepsum audit flat/{list} md5")).exits(0);
    scratch.run("deepsum copy md5 --to xxh64/inner --package mhl --info author=Ann").exits(0);
    scratch.run("deepsum copy xxh64 --to nested --package mhl").exits(0);
    for folder in ["nested", "nested/inner"] {
        run(&scratch, &format!("ascmhl-debug verify {folder}")).exits(0);
    }
    run(&scratch, "ascmhl create nested").exits(0);
    scratch.run("deepsum audit nested").exits(0);
    change_last_byte(&scratch.path("card/clips/a.mov"));
    assert_has_line(&scratch.run("deepsum audit card").exits(1), "changed", "clips/a.mov");
}
