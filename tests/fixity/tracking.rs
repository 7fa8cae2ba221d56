//! `update --track`: exec bits, modes, owners and empty folders.

use std::os::unix::fs::PermissionsExt;

use crate::*;

const TRACKING: &str = include_str!("fixtures/v1-tracking.manifest");

fn chmod(scratch: &Scratch, name: &str, mode: u32) {
    fs::set_permissions(scratch.path(name), fs::Permissions::from_mode(mode)).unwrap();
}

/// `a` is executable, `d/b` is private, and `x/y` is an empty folder.
fn tracked(what: &str) -> Scratch {
    let scratch = tree();
    for ((name, _), mode) in FILES.iter().zip([0o755, 0o600, 0o644, 0o644]) {
        chmod(&scratch, &format!("tree/{name}"), mode);
    }
    fs::create_dir_all(scratch.path("tree/x/y")).unwrap();
    scratch.run(&format!("deepsum update m tree --track {what}")).exits(0);
    scratch
}

#[test]
fn attributes_are_written_and_read_as_specified() {
    let scratch = tracked("exec,mode,folders");
    assert_eq!(String::from_utf8(scratch.read("m")).unwrap(), TRACKING);
    scratch.finds("audit m tree", 0, &[]);
    scratch.write("m", TRACKING.replace("track 1", "track 2"));
    scratch.run("deepsum audit m tree").exits(2).mentions("newer");
    scratch.write("m", TRACKING.replace("mode=0600", "mode=rw"));
    scratch.run("deepsum audit m tree").exits(2).mentions("damaged");
}

#[test]
fn only_what_is_tracked_is_compared_and_a_difference_needs_accept() {
    for (what, names) in
        [("exec", &["a", "d/c"][..]), ("mode", &["a", "d/b", "d/c"]), ("owner", &[])]
    {
        let scratch = tracked(what);
        let before = scratch.read("m");
        for (name, mode) in [("tree/a", 0o644), ("tree/d/b", 0o640), ("tree/d/c", 0o744)] {
            chmod(&scratch, name, mode);
        }
        let finds = |command, status, action| {
            let lines = Vec::from_iter(names.iter().map(|name| format!("changed {name}{action}")));
            scratch.finds(command, status, &Vec::from_iter(lines.iter().map(String::as_str)));
        };
        let status = i32::from(!names.is_empty());
        ["audit m tree", "audit m tree --quick", "diff m tree", "diff tree m"]
            .iter()
            .for_each(|command| finds(command, status, ""));
        finds("update m tree", status, " !needs-accept");
        assert_eq!(scratch.read("m"), before);
        finds("update m tree --accept", 0, " !accepted");
        scratch.finds("audit m tree", 0, &[]);
        scratch.write("old", before);
        finds("diff old m", status, "");
    }
}

#[test]
fn another_owner_is_a_change() {
    let scratch = tracked("owner");
    let manifest = String::from_utf8(scratch.read("m")).unwrap();
    scratch.write("m", manifest.replacen("owner=", "owner=1", 1));
    assert!(scratch.finds("audit m tree", 1, &["changed a"]).text().contains("another owner"));
}

#[test]
fn attributes_follow_a_move_and_outlast_only_and_undo() {
    let scratch = tracked("exec,folders");
    scratch.rename("tree/a", "tree/z");
    chmod(&scratch, "tree/z", 0o644);
    scratch.finds("audit m tree --allow moved", 1, &["changed z <a"]);
    scratch.finds("update m tree", 1, &["changed z <a !needs-accept"]);
    scratch.remove("tree/d/c");
    scratch.finds("update m tree --only d --accept --prune", 0, &["missing d/c !pruned"]);
    scratch.run("deepsum update m --undo 2020-01-01").exits(0);
    scratch.remove("tree/x");
    scratch.finds("audit m tree", 1, &["missing d/c", "changed x/y", "changed z"]);
}

#[test]
fn undo_puts_back_every_tracked_attribute() {
    for what in ["exec", "mode", "exec,mode,owner,folders"] {
        let scratch = tracked(what);
        let before = String::from_utf8(scratch.read("m")).unwrap();
        for (name, mode) in [("tree/a", 0o644), ("tree/d/c", 0o744)] {
            chmod(&scratch, name, mode);
        }
        scratch.run("deepsum update m tree --accept").exits(0);
        scratch.run("deepsum update m --undo 2020-01-01").exits(0).mentions("attributes are back");
        assert_eq!(String::from_utf8(scratch.read("m")).unwrap(), before, "{what}");
        scratch.run("deepsum update m --undo 2020-01-01").exits(2).mentions("nothing");

        // A dropped record and a lost folder come back too, and a moved file keeps its new name.
        scratch.remove("tree/a");
        scratch.remove("tree/x/y");
        scratch.write("tree/x/n", "new");
        scratch.rename("tree/d/c", "tree/d/z");
        scratch.run("deepsum update m tree --accept --prune").exits(0);
        scratch.run("deepsum update m --undo 2020-01-01").exits(0);
        let after = String::from_utf8(scratch.read("m")).unwrap();
        let after = Vec::from_iter(after.lines().filter(|it| !it.ends_with("./x/n")));
        assert_eq!(after, Vec::from_iter(before.replace("./d/c", "./d/z").lines()), "{what}");
    }
}

#[test]
fn undo_keeps_what_was_tracked_only_later() {
    let scratch = tracked("owner");
    scratch.run("deepsum update m tree --track exec").exits(0);
    scratch.run("deepsum update m --undo 2020-01-01").exits(2).mentions("nothing");
}

#[test]
fn an_attribute_that_the_tree_lacks_is_a_gap() {
    let scratch = Scratch::new();
    scratch.write("disk", include_bytes!("../images/fixtures/files.L01"));
    scratch.run("deepsum update m disk --track exec,mode").exits(0);
    scratch.finds("audit m disk", 0, &[]);
    let manifest = String::from_utf8(scratch.read("m")).unwrap();
    let path = manifest.lines().last().unwrap().split_once(",./").unwrap().1;
    for (has, what) in [("exec", "exec"), ("mode=0644", "mode")] {
        scratch.write("m", format!("{manifest}## has {has} ./{path}\n"));
        scratch.finds("audit m disk", 2, &[]).mentions("did not compare");
        scratch.finds(&format!("audit m disk --untrack {what}"), 0, &[]);
    }
}

#[test]
fn empty_folders_come_and_go() {
    let scratch = tracked("folders");
    fs::create_dir(scratch.path("tree/n")).unwrap();
    scratch.finds("audit m tree", 1, &["changed n"]);
    scratch.finds("audit m tree --listed", 0, &[]);
    scratch.finds("update m tree", 0, &["changed n !accepted"]);
    scratch.write("tree/n/file", "no longer empty");
    scratch.rename("tree/e/f", "tree/f");
    scratch.finds("update m tree", 0, &["moved f <e/f", "new n/file"]);
    scratch.finds("audit m tree --exclude file", 0, &[]);
    scratch.remove("tree/e");
    for _ in 0..2 {
        scratch.finds("update m tree", 1, &["changed e !needs-accept"]);
    }
    scratch.finds("update m tree --prune", 0, &["changed e !accepted"]);
    scratch.finds("audit m tree", 0, &[]);
    assert!(scratch.read("m.history").ends_with(b" attributes - - ./e // folder\n"));
}

#[test]
fn tracking_can_begin_and_end_on_a_manifest() {
    let scratch = recorded();
    let plain = scratch.read("m");
    chmod(&scratch, "tree/a", 0o755);
    scratch.run("deepsum update m tree --track exec --only d").exits(2);
    scratch.run("deepsum update m tree --track exec --untrack exec").exits(2).mentions("both");
    scratch.finds("update m tree --track exec", 0, &[]);
    chmod(&scratch, "tree/a", 0o644);
    scratch.finds("update m tree --track mode", 1, &["changed a !needs-accept"]);
    scratch.finds("update m tree --untrack exec,mode", 0, &[]);
    assert_eq!(scratch.read("m"), plain);
}

#[test]
#[ignore = "needs tar"]
fn an_archive_has_attributes_too() {
    let scratch = tracked("exec,mode,owner,folders");
    containers::pack(&scratch, "x.tar tree");
    assert!(!scratch.finds("audit m x.tar", 0, &[]).stderr.contains("not compare"));
    chmod(&scratch, "tree/a", 0o644);
    scratch.remove("tree/x");
    containers::pack(&scratch, "x.tar tree");
    scratch.finds("audit m x.tar", 1, &["changed a", "changed x/y"]);
}

#[test]
fn a_repair_gives_back_what_is_tracked() {
    for what in ["exec", "mode"] {
        let scratch = tracked(what);
        for ((name, content), mode) in FILES.iter().zip([0o644, 0o755]) {
            scratch.write(format!("replica/{name}"), content);
            chmod(&scratch, &format!("replica/{name}"), mode);
            scratch.remove(&format!("tree/{name}"));
        }
        scratch.run("deepsum audit m tree --repair-from replica").exits(0);
        scratch.run("deepsum audit m tree").exits(0);
    }
}
