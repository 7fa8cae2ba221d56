//! `copy`.

use deepsum::{CopyStatus, Error, Outcome, Packaging};

use crate::*;

#[test]
fn a_copy_is_verified_in_each_destination() {
    let (scratch, tree) = tree();
    let (destinations, mut copied) = (["one", "two"].map(|it| scratch.path(it)), Vec::new());
    let summary = tree.copy(&destinations, Packaging::Manifest, |file| {
        if file.path == b"a" {
            copied.push((file.destination.unwrap().to_owned(), md5(file.digests()).unwrap()));
        }
    });
    let summary = summary.unwrap();
    copied.sort();
    assert_eq!(copied, destinations.map(|it| (it, MD5_OF_ABC.to_owned())));
    assert_eq!((summary.count(CopyStatus::Copied), summary.total()), (4, 4));
    assert_eq!(scratch.read("two/d/b"), b"other");

    // Whether this machine's disk can prove a copy is the program's to say.
    let ran = scratch.run("deepsum copy tree --to three --to four").exits(0);
    let is_safe = !ran.text().to_lowercase().contains("not safe to erase");
    assert!(summary.has_passed());
    assert_eq!((summary.is_safe_to_erase(), summary.objection().is_none()), (is_safe, is_safe));
}

#[test]
fn a_part_or_a_conflict_is_not_safe_to_erase() {
    let (scratch, tree) = tree();
    let part = tree.clone().exclude("d").copy([scratch.path("part")], Packaging::Mhl, |_| {});
    let part = part.unwrap();
    assert!(part.has_passed() && !part.is_safe_to_erase() && part.objection().is_some());

    scratch.write("taken/a", "xyz");
    let summary = tree.copy([scratch.path("taken")], Packaging::Manifest, |_| {}).unwrap();
    ends(&summary, Outcome::Findings, &scratch, "copy tree --to taken");
    assert_eq!((summary.count(CopyStatus::Conflict), summary.is_safe_to_erase()), (1, false));
    assert_eq!(scratch.read("taken/a"), b"xyz");
    assert!(matches!(tree.copy([""; 0], Packaging::Manifest, |_| {}), Err(Error::Refused(_))));
}
