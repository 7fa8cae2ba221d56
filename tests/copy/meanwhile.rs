//! What happens while a copy is under way. It is held still by a report that nobody reads.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use crate::support::{Ran, Scratch};
use crate::{assert_has_line, assert_unsafe};

/// A card whose report, with `-v`, is far longer than a pipe and a buffer hold.
fn wordy_card() -> Scratch {
    let scratch = Scratch::with_files(&[("card/0.xmp", "rating=1")]);
    let folder = format!("{0}/{0}/{0}", "f".repeat(230));
    (0..600).for_each(|number| scratch.write(format!("card/{folder}/{number}"), ""));
    scratch
}

/// Does `act` once `0.xmp` has been copied, and before the copy can end.
fn during(scratch: &Scratch, line: &str, act: impl FnOnce()) -> Ran {
    let mut command = scratch.command("deepsum");
    command.args(line.split_whitespace().skip(1)).arg("-v");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut seen = Vec::new();
    while !seen.ends_with(b"0.xmp\n") {
        seen.push(0);
        child.stdout.as_mut().unwrap().read_exact(seen.last_chunk_mut::<1>().unwrap()).unwrap();
    }
    act();
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_source_that_changes_is_not_safe_and_the_same_command_then_finishes() {
    let rewrite = |scratch: &Scratch| {
        let then = scratch.path("card/0.xmp").metadata().unwrap().modified().unwrap();
        scratch.write("card/0.xmp", "rating=5");
        File::open(scratch.path("card/0.xmp")).unwrap().set_modified(then).unwrap();
    };
    let add = |scratch: &Scratch| scratch.write("card/later.mov", "");
    for (change, name) in [(rewrite as fn(&Scratch), "0.xmp"), (add, "later.mov")] {
        let (scratch, line) = (wordy_card(), "deepsum copy card --to bag --package bag");
        let ran = during(&scratch, line, || change(&scratch)).exits(2);
        assert_has_line(&ran, "unreadable", name);
        assert_unsafe(&ran);
        scratch.run("deepsum audit bag").exits(2);
        scratch.run(line).exits(0);
        scratch.run("deepsum audit bag").exits(0);
        assert_eq!(scratch.read(format!("bag/data/{name}")), scratch.read(format!("card/{name}")));
    }
}

#[test]
fn a_copy_that_is_written_to_after_its_verification_is_not_safe() {
    for (content, keeps_time) in [("rating=5", false), ("", true)] {
        let scratch = wordy_card();
        // The first file is among the samples that are read again, and this one is not.
        scratch.write("card/0.mov", "x".repeat(100));
        let copy = scratch.path("day/0.xmp");
        let ran = during(&scratch, "deepsum copy card --to day -j1", || {
            let then = copy.metadata().unwrap().modified().unwrap();
            fs::write(&copy, content).unwrap();
            keeps_time.then(|| File::open(&copy).unwrap().set_modified(then).unwrap());
        });
        let ran = ran.exits(1);
        assert!(ran.text().contains("written to after it was read back"), "{}", ran.text());
        assert_unsafe(&ran);
        assert!(!scratch.path("day.manifest").exists());
    }
}

#[test]
fn a_link_that_is_pointed_elsewhere_is_a_change() {
    let (scratch, line) = (wordy_card(), "deepsum copy card --to day");
    let link = scratch.path("card/best");
    symlink("take1", &link).unwrap();
    let point = || fs::remove_file(&link).and_then(|()| symlink("take2", &link)).unwrap();
    assert_has_line(&during(&scratch, line, point).exits(2), "unreadable", "best");
    scratch.run(line).exits(0);
    assert_eq!(fs::read_link(scratch.path("day/best")).unwrap(), *"take2");
}

#[test]
fn two_copies_into_one_folder_stay_apart_with_or_without_locks() {
    let scratch = wordy_card();
    scratch.write("other/b.mov", "another card");
    let [first, second] =
        ["card", "other"].map(|it| format!("deepsum copy {it} --to day --package mhl"));
    let ran = during(&scratch, &first, || {
        assert!(scratch.run(&second).exits(2).text().contains("another copy is writing"));
        // The lock then keeps nobody out, as on a share where locks do nothing.
        fs::remove_file(scratch.path("day/.deepsum-drafts/lock")).unwrap();
        scratch.run(&second).exits(0);
    });
    assert!(ran.exits(2).text().contains("another copy has taken it over"));
    scratch.run(&first).exits(0);
    scratch.run("deepsum audit day").exits(0);
    assert_eq!(scratch.read("day/b.mov"), b"another card");
}
