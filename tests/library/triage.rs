//! `triage`, indexes and `compare`.

use deepsum::{Class, Error, Outcome, Tree, TriageOptions};

use crate::*;

#[test]
fn files_are_sorted_by_the_lists_and_the_flagged_ones_exported() {
    let (scratch, tree) = tree();
    scratch.write("known.sha256", format!("{SHA256_OF_ABC}  evil.exe\n"));
    let list = &scratch.path("known.sha256");
    let summary = tree.triage(&TriageOptions::new().good(list), |_| {}).unwrap();
    ends(&summary, Outcome::Passed, &scratch, "triage --good known.sha256 tree");
    assert_eq!([Class::Good, Class::Unknown].map(|it| summary.count(it)), [1, 1]);

    let mut flagged = Vec::new();
    let options = TriageOptions::new().bad(list).export(scratch.path("out"));
    let summary = tree.triage(&options, |file| {
        if let (Class::Bad, [known]) = (file.class, file.matches) {
            assert_eq!((known.list, known.name), (&**list, Some(&b"evil.exe"[..])));
            flagged.push((file.path.to_owned(), file.digests().unwrap().hex("sha256").unwrap()));
        }
    });
    ends(&summary.unwrap(), Outcome::Findings, &scratch, "triage --bad known.sha256 tree");
    assert_eq!(flagged, [(scratch.path("tree/a"), SHA256_OF_ABC.to_owned())]);
    assert_eq!(scratch.read("out/a"), b"abc");
    assert!(!scratch.path("out/d").exists());
}

#[test]
fn what_was_not_looked_at_does_not_pass() {
    let (scratch, tree) = tree();
    scratch.write("bad.sha256", format!("{SHA256_OF_ABC}  evil.exe\n"));
    let options = TriageOptions::new().bad(scratch.path("bad.sha256"));
    assert!(matches!(tree.triage(&TriageOptions::new(), |_| {}), Err(Error::Refused(_))));
    assert!(matches!(tree.exclude("*").triage(&options, |_| {}), Err(Error::Refused(_))));

    let absent = Tree::new(scratch.path("absent")).triage(&options, |_| {}).unwrap();
    ends(&absent, Outcome::Incomplete, &scratch, "triage --bad bad.sha256 absent");

    scratch.write("packed/x.tar", tar("member", b"abc"));
    let packed = Tree::new(scratch.path("packed")).nested(true).triage(&options, |_| {}).unwrap();
    ends(&packed, Outcome::Findings, &scratch, "triage --bad bad.sha256 --nested packed");
}

#[test]
fn an_index_serves_as_its_lists_and_replaces_no_other_file() {
    let (scratch, tree) = tree();
    scratch.write("bad.sha256", format!("{SHA256_OF_ABC}  evil.exe\n"));
    let (list, index) = (&scratch.path("bad.sha256"), &scratch.path("index"));
    deepsum::build_index(index, [list], |_| {}).unwrap();
    assert_eq!(tree.triage(&TriageOptions::new().bad(index), |_| {}).unwrap().count(Class::Bad), 1);
    assert!(matches!(deepsum::build_index(list, [index], |_| {}), Err(Error::Refused(_))));
}

#[test]
fn compare_gives_groups_of_duplicates() {
    let (scratch, tree) = tree();
    scratch.write("tree/d/twin", "abc");
    let mut groups = Vec::new();
    assert_eq!(tree.compare(None, |it| groups.push(it.to_vec())).unwrap(), Outcome::Passed);
    assert_eq!(groups, [["tree/a", "tree/d/twin"].map(|it| scratch.path(it))]);
    assert!(matches!(
        tree.digests("md5,sha1").unwrap().compare(None, |_| {}),
        Err(Error::Refused(_))
    ));
}
