//! `update`, `audit`, `diff` and `check`.

use std::fs;
use std::time::{Duration, SystemTime};

use deepsum::{Action, Error, Outcome, Packaging, Status, Tree, UpdateOptions};

use crate::*;

/// Replaces `tree/a`, as an editor would a minute later.
fn edit(scratch: &Scratch) {
    scratch.write("tree/a", "a");
    let file = fs::File::options().write(true).open(scratch.path("tree/a")).unwrap();
    file.set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
}

#[track_caller]
fn shows_the_edit(found: &Found) {
    assert_eq!(found.line, "changed a");
    assert_eq!(md5(found.recorded.clone()).as_deref(), Some(MD5_OF_ABC));
    assert_eq!(md5(found.digests.clone()).as_deref(), Some(MD5_OF_A));
    assert_eq!(found.digests.as_ref().unwrap().size(), Some(1));
}

#[test]
fn an_update_accepts_and_prunes_only_what_it_is_told_to() {
    let (scratch, tree) = tree();
    let manifest = &scratch.path("m");
    scratch.write("tree/c", "stays");
    let (summary, found) = findings(|each| tree.update(manifest, each));
    assert!(summary.has_passed() && !summary.is_verified());
    assert_eq!(lines(&found), ["new a", "new c", "new b"]);
    assert_eq!(found[0].digests.as_ref().unwrap().hex("sha256").as_deref(), Some(SHA256_OF_ABC));
    assert_eq!(found[0].recorded, None);

    edit(&scratch);
    fs::remove_file(scratch.path("tree/d/b")).unwrap();
    let (summary, found) = findings(|each| tree.update(manifest, each));
    ends(&summary, Outcome::Findings, &scratch, "update m tree --root-name here");
    shows_the_edit(&found[0]);

    let actions = |options: UpdateOptions| {
        let mut actions = Vec::new();
        let summary = tree.update_with(manifest, &options, |it| actions.extend(it.action));
        (summary.unwrap().has_passed(), actions)
    };
    let (both, before) = (UpdateOptions::new().accept(true).prune(true), scratch.read("m"));
    assert_eq!(actions(both.dry_run(true)), (true, vec![Action::Accepted, Action::Pruned]));
    assert_eq!(scratch.read("m"), before);
    let accept = UpdateOptions::new().accept(true);
    assert_eq!(actions(accept), (false, vec![Action::Accepted, Action::NeedsPrune]));
    assert_eq!(actions(UpdateOptions::new().prune(true)), (true, vec![Action::Pruned]));
    assert!(tree.audit(manifest, |_| {}).unwrap().is_verified());
}

#[test]
fn too_many_changes_write_nothing() {
    let (scratch, tree) = tree();
    let manifest = &scratch.path("m");
    tree.update(manifest, |_| {}).unwrap();
    edit(&scratch);
    let (options, before) = (UpdateOptions::new().accept(true).max_changes(0), scratch.read("m"));
    assert!(matches!(tree.update_with(manifest, &options, |_| {}), Err(Error::Refused(_))));
    assert_eq!(scratch.read("m"), before);
    let by_name = UpdateOptions::new().accept_file("a");
    assert!(tree.update_with(manifest, &by_name, |_| {}).unwrap().has_passed());
    assert!(tree.audit(manifest, |_| {}).unwrap().is_verified());
}

#[test]
fn records_come_back_from_the_history_and_from_the_state() {
    let (scratch, tree) = tree();
    let manifest = &scratch.path("m");
    tree.update(manifest, |_| {}).unwrap();
    let records =
        || Vec::from_iter(deepsum::List::open(manifest).unwrap().map(|it| it.unwrap().digests));
    let first = records();
    fs::remove_file(manifest).unwrap();
    tree.rebuild(manifest).unwrap();
    assert_eq!(records(), first);

    edit(&scratch);
    tree.update_with(manifest, &UpdateOptions::new().accept(true), |_| {}).unwrap();
    assert_ne!(records(), first);
    assert_eq!(tree.undo(manifest, SystemTime::UNIX_EPOCH).unwrap(), Outcome::Passed);
    assert_eq!(records(), first);
}

#[test]
fn an_audit_of_any_list_has_the_digests_of_both_sides() {
    for make in
        ["update list tree", "hash tree --output list", "hash tree -c md5 --format sum -W list"]
    {
        let (scratch, tree) = tree();
        scratch.run(&format!("deepsum {make}")).exits(0);
        let (summary, found) = findings(|each| tree.audit(scratch.path("list"), each));
        ends(&summary, Outcome::Passed, &scratch, "audit list tree");
        assert_eq!(md5(found[0].digests.clone()).as_deref(), Some(MD5_OF_ABC), "{make}");

        edit(&scratch);
        scratch.write("tree/c", "");
        fs::remove_file(scratch.path("tree/d/b")).unwrap();
        let (summary, found) = findings(|each| tree.audit(scratch.path("list"), each));
        ends(&summary, Outcome::Findings, &scratch, "audit list tree");
        assert_eq!(lines(&found), ["changed a", "new c", "missing b"]);
        shows_the_edit(&found[0]);
        assert_eq!(
            (&found[1].recorded, found[1].digests.as_ref().unwrap().size()),
            (&None, Some(0))
        );
        assert!(found[2].recorded.is_some() && found[2].digests.is_none());
    }
}

#[test]
fn a_signature_is_verified_or_the_job_is_refused() {
    let (scratch, tree) = tree();
    let manifest = &scratch.path("tree.manifest");
    tree.update(manifest, |_| {}).unwrap();
    scratch.run("deepsum keygen -p public -s secret --no-password").exits(0);
    let tree = tree.signed_by(scratch.path("public"));
    assert!(matches!(tree.audit(manifest, |_| {}), Err(Error::Unauthentic { .. })));
    let summary = tree.check(|_| {}).unwrap();
    ends(&summary, Outcome::Findings, &scratch, "check tree --pubkey public");

    scratch.run("deepsum sign -s secret tree.manifest").exits(0);
    assert!(tree.audit(manifest, |_| {}).unwrap().is_verified());
    assert!(tree.check(|_| {}).unwrap().is_verified());
    assert!(matches!(tree.diff(manifest, |_| {}), Err(Error::Refused(_))));
    assert!(matches!(tree.expect_digest(MD5_OF_A).audit(manifest, |_| {}), Err(Error::Refused(_))));
}

#[test]
fn diff_compares_trees_lists_and_files() {
    let (scratch, tree) = tree();
    let tree = tree.digests("md5").unwrap();
    tree.copy([scratch.path("old")], Packaging::Manifest, |_| {}).unwrap();
    let summary = tree.diff(scratch.path("old"), |_| {}).unwrap();
    ends(&summary, Outcome::Passed, &scratch, "diff old tree");

    edit(&scratch);
    for older in ["old", "old.manifest"] {
        let (summary, found) = findings(|each| tree.diff(scratch.path(older), each));
        ends(&summary, Outcome::Findings, &scratch, &format!("diff {older} tree"));
        assert_eq!(lines(&found), ["changed a", "ok b"]);
        shows_the_edit(&found[0]);
    }

    scratch.write("same-size", "abd");
    let file = Tree::new(scratch.path("same-size"));
    let (summary, found) = findings(|each| file.diff(scratch.path("old/a"), each));
    ends(&summary, Outcome::Findings, &scratch, "diff old/a same-size");
    let [then, now] = [&found[0].recorded, &found[0].digests].map(|it| it.clone().unwrap());
    assert_eq!(then.digest("blake3").unwrap(), blake3::hash(b"abc").as_bytes());
    assert_eq!(now.digest("blake3").unwrap(), blake3::hash(b"abd").as_bytes());
}

#[test]
fn check_verifies_whatever_carries_digests() {
    let (scratch, tree) = tree();
    let path = scratch.path("tree/a");
    scratch.write("list", format!("{MD5_OF_ABC}  {}\n", path.display()));
    scratch.write("tree/a.md5", MD5_OF_ABC);
    tree.update(scratch.path("tree.manifest"), |_| {}).unwrap();
    let pinned = format!("tree/a --expect {MD5_OF_ABC}");
    let things = [
        (Tree::new(scratch.path("list")), "list"),
        (Tree::new(&path), "tree/a"),
        (tree, "tree"),
        (Tree::new(&path).expect_digest(MD5_OF_ABC), &pinned),
    ];
    for (thing, words) in &things {
        let (summary, found) = findings(|each| thing.check(each));
        ends(&summary, Outcome::Passed, &scratch, &format!("check {words}"));
        assert_eq!(md5(found[0].digests.clone()).as_deref(), Some(MD5_OF_ABC), "{words}");
    }
    edit(&scratch);
    for (thing, words) in &things {
        let (summary, found) = findings(|each| thing.check(each));
        ends(&summary, Outcome::Findings, &scratch, &format!("check {words}"));
        assert_eq!(md5(found[0].digests.clone()).as_deref(), Some(MD5_OF_A), "{words}");
        if *words != pinned {
            shows_the_edit(&found[0]);
        }
    }
}

#[test]
fn a_package_is_checked_whole() {
    let (scratch, tree) = tree();
    tree.digests("md5").unwrap().copy([scratch.path("bag")], Packaging::Bag, |_| {}).unwrap();
    let bag = Tree::new(scratch.path("bag"));
    ends(&bag.check(|_| {}).unwrap(), Outcome::Passed, &scratch, "check bag");
    scratch.write("bag/data/a", "a");
    let (summary, found) = findings(|each| bag.check(each));
    ends(&summary, Outcome::Findings, &scratch, "check bag");
    shows_the_edit(found.iter().find(|it| it.line.ends_with(" a")).unwrap());
}

#[test]
fn a_gap_fails_a_job_whose_every_finding_is_ok() {
    let (scratch, _) = tree();
    let line = format!("{MD5_OF_ABC}  {}\n", scratch.path("tree/a").display());
    scratch.write("list", format!("{line}{line}{line}not a record\n"));
    let (list, notices) = listening(Tree::new(scratch.path("list")));
    let summary = list.check(|_| {}).unwrap();
    assert_eq!((summary.count(Status::Ok), summary.total(), summary.is_verified()), (3, 3, false));
    ends(&summary, Outcome::Incomplete, &scratch, "check list");
    let notices = notices.lock().unwrap();
    assert!(notices.iter().any(|(is_gap, text)| *is_gap && text.contains("line 4")), "{notices:?}");
}

#[test]
fn a_report_is_the_program_s_and_replaces_only_a_report() {
    let (scratch, tree) = tree();
    let manifest = &scratch.path("m");
    tree.update(manifest, |_| {}).unwrap();
    fs::rename(scratch.path("tree/a"), scratch.path("tree/c")).unwrap();
    let expected = scratch.run("deepsum audit m tree --root-name here -v --format json").stdout;
    let reporting = tree.clone().report_to(scratch.path("tree/report"), "json").unwrap();
    let (summary, found) = findings(|each| reporting.audit(manifest, each));
    assert_eq!((summary.outcome(), lines(&found)), (Outcome::Findings, vec!["moved c", "ok b"]));
    assert_eq!(String::from_utf8(scratch.read("tree/report")), String::from_utf8(expected));

    let reporting = tree.clone().report_to(scratch.path("junit.xml"), "junit").unwrap();
    let has_error = || String::from_utf8(scratch.read("junit.xml")).unwrap().contains("<error");
    assert!(reporting.audit(manifest, |_| {}).is_ok() && !has_error());
    assert!(reporting.audit(scratch.path("absent"), |_| {}).is_err() && has_error());

    let before = scratch.read("m");
    let over_manifest = tree.clone().report_to(manifest, "text").unwrap();
    assert!(matches!(over_manifest.audit(manifest, |_| {}), Err(Error::Refused(_))));
    assert_eq!(scratch.read("m"), before);
    assert!(tree.report_to("report", "pdf").is_err());
}
