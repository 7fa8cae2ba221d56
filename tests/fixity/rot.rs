//! `--accept` never blesses damage.

use crate::*;

/// However often it is asked, `--accept` leaves the record of `d/b`; `--accept-file` replaces it.
#[track_caller]
fn needs_accept_file(scratch: &Scratch, status: &str) {
    let before = scratch.read("m");
    for _ in 0..2 {
        let expected = format!("{status} d/b !needs-accept-file");
        scratch.finds("update m tree --accept --prune", 1, &[&expected]);
        assert_eq!(scratch.read("m"), before);
    }
    scratch.finds("update m tree --accept-file d/b", 0, &[&format!("{status} d/b !accepted")]);
    scratch.finds("audit m tree", 0, &[]);
}

/// Writes the files again with new times, as `cp -r` does.
fn copy_in(scratch: &Scratch, folder: &str) {
    for (name, content) in FILES.iter().filter(|file| file.0.starts_with(folder)) {
        scratch.write(format!("tree/{name}"), content);
        scratch.edit(&format!("tree/{name}"), content);
    }
}

#[test]
fn a_corrupt_file() {
    let scratch = recorded();
    scratch.rot("tree/d/b");
    scratch.finds("audit m tree --allow changed", 1, &["corrupt d/b"]);
    needs_accept_file(&scratch, "corrupt");
}

#[test]
fn a_corrupt_file_that_is_then_edited() {
    let scratch = recorded();
    scratch.rot("tree/d/b");
    scratch.run("deepsum update m tree").exits(1);
    scratch.edit("tree/d/b", "cravo\nand more\n");
    needs_accept_file(&scratch, "changed");
}

#[test]
fn a_corrupt_file_that_is_restored_needs_nothing() {
    let scratch = recorded();
    scratch.rot("tree/d/b");
    scratch.run("deepsum update m tree").exits(1);
    scratch.edit("tree/d/b", "bravo\n");
    scratch.finds("update m tree", 0, &[]);
    scratch.edit("tree/d/b", "BRAVO\n");
    scratch.finds("update m tree --accept", 0, &["changed d/b !accepted"]);
}

#[test]
fn a_same_size_change_when_the_state_is_lost() {
    for state in [None, Some("deepsum sta"), Some("deep\0\0\0\0"), Some("deepsum state 37\nlater")]
    {
        let scratch = recorded();
        scratch.remove("m.state");
        state.inspect(|content| scratch.write("m.state", content));
        scratch.rot("tree/d/b");
        scratch.finds("audit m tree", 1, &["changed d/b"]);
        needs_accept_file(&scratch, "changed");
    }
}

#[test]
fn a_change_of_size_is_an_edit_even_then() {
    let scratch = recorded();
    scratch.remove("m.state");
    scratch.edit("tree/a", "longer than before");
    scratch.finds("update m tree --accept", 0, &["changed a !accepted"]).mentions("m.state");
}

#[test]
fn a_same_size_change_in_a_copied_tree() {
    let scratch = recorded();
    scratch.rename("tree", "original");
    copy_in(&scratch, "");
    scratch.rot("tree/d/b");
    needs_accept_file(&scratch, "changed");
}

#[test]
fn a_same_size_change_in_a_tree_restored_in_place() {
    let scratch = recorded();
    copy_in(&scratch, "");
    scratch.rot("tree/d/b");
    needs_accept_file(&scratch, "changed");
}

#[test]
fn a_same_size_change_in_a_file_that_was_missing() {
    let scratch = recorded();
    scratch.rename("tree/d/b", "b");
    scratch.run("deepsum update m tree").exits(1);
    scratch.rename("b", "tree/d/b");
    scratch.edit("tree/d/b", "cravo\n");
    needs_accept_file(&scratch, "changed");
}

#[test]
fn a_corrupt_file_in_a_moved_folder() {
    let scratch = recorded();
    scratch.rename("tree/e", "tree/g");
    scratch.rot("tree/g/f");
    for _ in 0..2 {
        let expected = ["missing e/f !needs-accept-file", "new g/f !needs-accept-file"];
        scratch.finds("update m tree --accept --prune", 1, &expected);
    }
    scratch.finds(
        "update m tree --accept-file g/f --prune",
        0,
        &["missing e/f !pruned", "new g/f"],
    );
}

/// However often it is asked, `--prune` does not trade the record of `e/f` for one of `to`.
#[track_caller]
fn move_needs_accept_file(scratch: &Scratch, to: &str) {
    scratch.rename("tree/e/f", &format!("tree/{to}"));
    let (before, new) = (scratch.read("m"), format!("new {to} !needs-accept-file"));
    for _ in 0..2 {
        let expected = ["missing e/f !needs-accept-file", &new];
        scratch.finds("update m tree --accept --prune", 1, &expected);
        assert_eq!(scratch.read("m"), before);
    }
    let accept = format!("update m tree --accept-file {to} --prune");
    scratch.finds(&accept, 0, &["missing e/f !pruned", &format!("new {to}")]);
}

#[test]
fn a_corrupt_file_moved_in_a_copied_or_restored_tree() {
    for is_other_root in [true, false] {
        let scratch = recorded();
        if is_other_root {
            scratch.rename("tree", "original");
        }
        copy_in(&scratch, "");
        scratch.rot("tree/e/f");
        move_needs_accept_file(&scratch, "g/f");
    }
}

#[test]
fn a_corrupt_file_moved_when_the_state_is_lost() {
    let scratch = recorded();
    scratch.rot("tree/e/f");
    scratch.remove("m.state");
    move_needs_accept_file(&scratch, "g/f");
}

#[test]
fn a_file_found_corrupt_and_then_renamed() {
    let scratch = recorded();
    scratch.rot("tree/e/f");
    scratch.run("deepsum update m tree").exits(1);
    move_needs_accept_file(&scratch, "z");
}

#[test]
fn a_corrupt_file_renamed_before_any_update_saw_it() {
    for was_missing in [false, true] {
        let scratch = recorded();
        if was_missing {
            scratch.rename("tree/e/f", "aside");
            scratch.finds("update m tree", 1, &["missing e/f !needs-prune"]);
            scratch.rename("aside", "tree/e/f");
        }
        scratch.rot("tree/e/f");
        move_needs_accept_file(&scratch, "z");
    }
}

#[test]
fn a_file_moved_over_another_is_suspect_only_if_corrupt() {
    let scratch = recorded();
    scratch.rename("tree/e/f", "tree/a");
    let expected = ["changed a !accepted", "missing e/f @a !pruned"];
    scratch.finds("update m tree --accept --prune", 0, &expected);

    let scratch = recorded();
    let before = scratch.read("m");
    scratch.rot("tree/e/f");
    scratch.rename("tree/e/f", "tree/a");
    for _ in 0..2 {
        let expected = ["changed a !needs-accept-file", "missing e/f !needs-accept-file"];
        scratch.finds("update m tree --accept --prune", 1, &expected);
        assert_eq!(scratch.read("m"), before);
    }
    scratch.rot("tree/a");
    scratch.finds("update m tree --prune --accept-file a --accept-file e/f", 0, &expected);
}

#[test]
fn either_path_of_a_damaged_move_may_be_named() {
    let scratch = recorded();
    scratch.rot("tree/e/f");
    scratch.rename("tree/e/f", "tree/z");
    scratch.finds("update m tree --accept-file e/f --prune", 0, &["missing e/f !pruned", "new z"]);
}

#[test]
fn a_file_that_is_moved_and_edited_is_no_suspect() {
    let scratch = recorded();
    scratch.rename("tree/e", "tree/g");
    scratch.edit("tree/g/f", "FOXTROT\n");
    scratch.finds("update m tree --prune", 0, &["missing e/f !pruned", "new g/f"]);
}

#[test]
fn a_corrupt_file_that_an_older_manifest_takes_for_edited() {
    let scratch = recorded();
    let older = scratch.read("m");
    scratch.edit("tree/d/b", "longer than before");
    scratch.run("deepsum update m tree --accept").exits(0);
    scratch.rot("tree/d/b");
    scratch.write("m", older);
    needs_accept_file(&scratch, "changed");
}

#[test]
fn accept_file_takes_only_the_file_that_it_names() {
    let scratch = recorded();
    scratch.rot("tree/a");
    scratch.rot("tree/d/b");
    for path in ["typo", "d", "../m"] {
        scratch.run(&format!("deepsum update m tree --accept-file {path}")).exits(2);
    }
    let expected = ["corrupt a !needs-accept-file", "corrupt d/b !accepted"];
    scratch.finds("update m tree --accept-file tree/d/b", 1, &expected);
}

#[test]
fn a_write_straight_after_an_update_is_noticed() {
    let scratch = Scratch::new();
    for round in 0..10 {
        scratch.write("tree/a", format!("{round}"));
        scratch.run("deepsum update m tree --accept").exits(0);
        assert!(
            String::from_utf8(scratch.read("m")).unwrap().contains(&sha256(format!("{round}")))
        );
    }
}
