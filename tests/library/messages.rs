//! Messages name the library's methods, and the program's flags only to the program's user.
//! `tests/architecture` holds every message in the source to the same rule.

use std::fs;

use deepsum::{Packaging, Tree, TriageOptions, UpdateOptions};

use crate::*;

/// Each step is a job, what its messages must have, and the program's command and its word for that.
#[test]
fn the_library_names_methods_where_the_program_names_flags() {
    let (scratch, tree) = tree();
    let (manifest, (tree, notices)) = (&scratch.path("m"), listening(tree));
    let says = |error: Option<deepsum::Error>, method: &str, command: &str, flag: &str| {
        let notices = notices.lock().unwrap().drain(..).map(|it| it.1).collect::<Vec<_>>();
        let said =
            format!("{}\n{}", notices.join("\n"), error.map_or("".into(), |it| it.to_string()));
        let is_flag = |word: &str| word.starts_with('-') && word.len() > 1;
        assert!(said.contains(method) && !said.split([' ', '`', '(']).any(is_flag), "{said}");
        scratch.run(&format!("deepsum {command}")).mentions(flag);
    };
    tree.update(manifest, |_| {}).unwrap();
    let error = tree.clone().only("x").audit(manifest, |_| {}).err();
    says(error, "`only`", "audit m tree --only x", "--only");
    let error = tree.clone().digests("sha1").unwrap().audit(manifest, |_| {}).err();
    says(error, "`digests`", "audit m tree -c sha1", "-c names");
    let error =
        tree.clone().exclude("*").triage(&TriageOptions::new().good(manifest), |_| {}).err();
    says(error, "`exclude`", "triage --good m tree --exclude *", "--exclude");

    scratch.write("taken/a", "xyz");
    let error = tree.copy([scratch.path("taken")], Packaging::Manifest, |_| {}).err();
    says(error, "`exclude`", "copy tree --to taken", "--to");

    // The program ends a failed audit with commands to paste.
    scratch.write("tree/a", "a");
    let error = tree.audit(manifest, |_| {}).err();
    says(error, "", "audit m tree", "--repair-from");
    let options = UpdateOptions::new().accept_file("absent");
    let error = tree.update_with(manifest, &options, |_| {}).err();
    says(error, "`accept_file`", "update m tree --accept-file absent", "--accept-file");

    fs::remove_dir_all(scratch.path("tree")).unwrap();
    fs::create_dir(scratch.path("tree")).unwrap();
    says(tree.update(manifest, |_| {}).err(), "`accept_file`", "update m tree", "--accept-file");
    fs::remove_file(manifest).unwrap();
    says(tree.audit(manifest, |_| {}).err(), "rebuild", "audit m tree", "--rebuild");
}

#[test]
fn a_name_that_looks_like_a_flag_is_left_as_it_is() {
    let scratch = Scratch::with_files(&[("tree/a", "abc")]);
    let tree = Tree::new(scratch.path("tree"));
    tree.update(scratch.path("m"), |_| {}).unwrap();
    let error = tree.only("--follow").audit(scratch.path("m"), |_| {}).unwrap_err();
    assert_eq!(error.to_string(), "`only` --follow matches nothing beneath the root");
}
