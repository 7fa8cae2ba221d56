use crate::*;

#[test]
fn only_new_and_touched_files_are_read() {
    let scratch = recorded();
    let manifest = scratch.modified("m");
    assert_eq!(count(&scratch.finds("update m tree", 0, &[]), "unchecked"), 4);
    scratch.edit("tree/a", "alpha\n");
    let ran = scratch.finds("update m tree", 0, &[]);
    assert_eq!((count(&ran, "ok"), count(&ran, "unchecked")), (1, 3));
    assert_eq!(count(&scratch.finds("update m tree", 0, &[]), "unchecked"), 4);
    assert_eq!(scratch.modified("m"), manifest);
}

#[test]
fn new_and_moved_files_give_the_bytes_of_a_fresh_manifest() {
    let scratch = recorded();
    scratch.write("tree/d.n", "new");
    scratch.write("tree/d/twin", "alpha\n");
    scratch.finds("update m tree", 0, &["copied d/twin <a", "new d.n"]);
    assert!(!scratch.path("m.prev").exists());
    let before = scratch.read("m");
    scratch.rename("tree/e", "tree/b");
    scratch.finds("update m tree", 0, &["moved b/f <e/f"]);
    assert_eq!(scratch.read("m.prev"), before);
    scratch.run("deepsum update fresh tree").exits(0);
    assert_eq!(scratch.read("m"), scratch.read("fresh"));
}

#[test]
fn changed_and_missing_files_keep_their_records_until_told() {
    let scratch = recorded();
    let before = scratch.read("m");
    scratch.edit("tree/a", "ALPHA\n");
    scratch.remove("tree/e");
    for _ in 0..3 {
        let expected = ["changed a !needs-accept", "missing e/f !needs-prune"];
        assert_eq!(scratch.finds("update m tree", 1, &expected).stderr, "");
        assert_eq!(scratch.read("m"), before);
    }
    scratch.finds(
        "update m tree --accept",
        1,
        &["changed a !accepted", "missing e/f !needs-prune"],
    );
    assert_eq!(scratch.read("m.prev"), before);
    scratch.finds("update m tree --prune", 0, &["missing e/f !pruned"]);
    scratch.finds("audit m tree", 0, &[]);
}

#[test]
fn an_empty_or_wrong_root_leaves_the_manifest_alone() {
    let scratch = tree();
    scratch.write("tree/empty", "");
    scratch.run("deepsum update m tree").exits(0);
    let before = scratch.read("m");
    scratch.rename("tree", "away");
    scratch.run("deepsum update m tree --prune").exits(2);
    fs::create_dir(scratch.path("tree")).unwrap();
    // Windows knows a root by its volume and path, so a new file there is in the right folder.
    let markers = [None, Some(""), Some("not mounted")];
    for marker in markers.into_iter().take(if cfg!(windows) { 2 } else { 3 }) {
        marker.inspect(|content| scratch.write("tree/marker", content));
        scratch.run("deepsum update m tree").exits(1).mentions("mounted");
        scratch.run("deepsum update m tree --accept --prune").exits(2).mentions("mounted");
        scratch.run("deepsum update m tree --only d --prune").exits(2).mentions("mounted");
        assert_eq!(scratch.read("m"), before);
    }
    scratch.remove("tree");
    scratch.rename("away", "tree");
    assert_eq!(count(&scratch.finds("update m tree", 0, &[]), "unchecked"), 5);
}

#[test]
fn an_empty_tree_has_a_manifest() {
    let scratch = Scratch::new();
    scratch.finds("update m", 0, &[]);
    scratch.finds("audit m", 0, &[]);
    scratch.write("a", "a");
    scratch.finds("audit m", 1, &["new a"]);
    scratch.finds("update m", 0, &["new a"]);
}

#[test]
fn only_refreshes_one_part_and_keeps_the_rest() {
    let scratch = recorded();
    scratch.remove("tree/a");
    scratch.remove("tree/d");
    scratch.finds(
        "update m tree --only d --prune",
        0,
        &["missing d/b !pruned", "missing d/c !pruned"],
    );
    scratch.finds("audit m tree", 1, &["missing a"]);
}

#[test]
fn exclusions_stay_in_the_manifest() {
    let scratch = recorded();
    scratch.write("tree/d/x.tmp", "x");
    scratch.finds("update m tree --exclude *.tmp --exclude /e", 0, &[]).mentions("kept 1 record");
    scratch.remove("tree/e");
    scratch.finds("audit m tree", 0, &[]);
    scratch.finds("update m tree --prune", 0, &[]);
    scratch.run("deepsum update fresh tree --exclude /e --exclude *.tmp").exits(0);
    assert_eq!(scratch.read("m"), scratch.read("fresh"));
    scratch.run("deepsum update m tree --exclude * --prune").exits(2).mentions("no file");
    scratch.run("deepsum update m tree --unexclude *.bak").exits(2);
    scratch.finds("update m tree --unexclude *.tmp", 0, &["new d/x.tmp"]);
}

#[test]
fn naming_a_path_that_takes_no_part_is_a_wrong_call() {
    let scratch = recorded();
    scratch.run("deepsum update m tree --exclude /e").exits(0);
    scratch.rot("tree/e/f");
    scratch.run("deepsum audit m tree --only a --only e").exits(2).mentions("e is excluded");
    scratch.run("deepsum update m tree --accept-file e/f").exits(2).mentions("e/f is excluded");
    scratch.run("deepsum update m tree --only d --accept-file a").exits(2).mentions("--only");
}

#[test]
fn new_algorithms_are_recorded_only_once_the_old_digests_hold() {
    let scratch = recorded();
    let before = scratch.read("m");
    scratch.rot("tree/a");
    let ran =
        scratch.finds("update m tree -c sha512 --accept", 1, &["corrupt a !needs-accept-file"]);
    ran.mentions("nothing was written");
    assert_eq!(scratch.read("m"), before);
    scratch.rot("tree/a");
    scratch.finds("update m tree -c sha512 --only d", 1, &[]).mentions("leave out --only");
    scratch.finds("update m tree -c sha512", 0, &[]);
    assert_eq!(scratch.read("m.prev"), before);
    assert_eq!(count(&scratch.finds("update m tree", 0, &[]), "unchecked"), 4);
    assert_eq!(count(&scratch.finds("update m tree -c sha512,ssdeep,tlsh", 0, &[]), "ok"), 4);
    scratch.write("tree/n", "new");
    scratch.finds("update m tree", 0, &["new n"]);
    scratch.run("deepsum update fresh tree -c sha512,ssdeep,tlsh").exits(0);
    assert_eq!(scratch.read("m"), scratch.read("fresh"));
    scratch.finds("audit m tree", 0, &[]);
    for algorithms in ["ssdeep", "md5,sdhash"] {
        scratch.run(&format!("deepsum update m tree -c {algorithms}")).exits(2);
    }
}

#[test]
fn the_library_fails_when_nothing_is_written() {
    let scratch = recorded();
    scratch.remove("tree/a");
    let tree = deepsum::Tree::new(scratch.path("tree"));
    let summary = tree.update(scratch.path("m"), |_| {}).unwrap();
    assert_eq!(summary.count(deepsum::Status::Missing), 1);
    let refusal = tree.digests("sha512").unwrap().update(scratch.path("m"), |_| {}).unwrap_err();
    assert!(refusal.to_string().contains("nothing was written"), "{refusal}");
}

#[test]
fn a_file_that_update_did_not_write_is_refused() {
    let scratch = tree();
    for content in [sums(str::to_owned), "a letter".into(), String::new()] {
        scratch.write("m", &content);
        scratch.run("deepsum update m tree --accept --prune").exits(2).mentions("--from");
        assert_eq!(scratch.read("m"), content.as_bytes());
        assert_eq!(fs::read_dir(scratch.root()).unwrap().count(), 2);
    }
    scratch.run("deepsum update tree").exits(2);
}

#[test]
fn from_adopts_a_list_after_checking_it() {
    let scratch = recorded();
    let list = sums(|name| format!("/old/{name}"));
    scratch.write("list", &list);
    scratch.run("deepsum update m tree --from list").exits(2).mentions("exists");
    scratch.rot("tree/a");
    scratch.finds("update adopted tree --from list --accept", 1, &["changed a !needs-accept-file"]);
    assert!(!scratch.path("adopted").exists());
    scratch.rot("tree/a");
    scratch.finds("update adopted tree --from list", 0, &[]);
    scratch.finds("update list tree --from list", 0, &[]);
    assert_eq!(
        [scratch.read("adopted"), scratch.read("list")],
        [scratch.read("m"), scratch.read("m")]
    );
    assert_eq!(scratch.read("list.prev"), list.as_bytes());
}

#[test]
fn from_keeps_a_complete_record_of_a_missing_file() {
    let scratch = recorded();
    let manifest = String::from_utf8(scratch.read("m")).unwrap();
    scratch.write("list", manifest.replace("## deepsum manifest 1\n", ""));
    scratch.remove("tree/a");
    scratch.finds("update adopted tree --from list", 1, &["missing a !needs-prune"]);
    assert_eq!(scratch.read("adopted"), manifest.as_bytes());
}

#[test]
fn a_damaged_manifest_is_left_as_it_is() {
    let scratch = recorded();
    let mut manifest = scratch.read("m");
    manifest.truncate(manifest.len() - 30);
    scratch.write("m", &manifest);
    scratch.run("deepsum update m tree").exits(2).mentions("line 7");
    assert_eq!(scratch.read("m"), manifest);
}

#[test]
fn a_state_from_another_manifest_vouches_for_nothing() {
    let scratch = recorded();
    let before = scratch.read("m");
    scratch.edit("tree/a", "edited");
    scratch.run("deepsum update m tree --accept").exits(0);
    scratch.write("m", before);
    scratch.finds("update m tree", 1, &["changed a !needs-accept-file"]);
}

#[test]
fn a_second_update_is_turned_away() {
    let scratch = recorded();
    let lock = fs::File::create(scratch.path("m.lock")).unwrap();
    lock.lock().unwrap();
    scratch.run("deepsum update m tree").exits(2).mentions("another update");
    drop(lock);
    scratch.finds("update m tree", 0, &[]);
    assert!(!scratch.path("m.lock").exists());
}

#[test]
fn an_unrelated_file_with_the_name_of_a_sidecar_is_left_alone() {
    for name in ["m.state", "m.lock", "m.prev"] {
        let scratch = recorded();
        let before = scratch.read("m");
        scratch.edit("tree/a", "longer than before");
        for content in ["x", "notes that someone would miss\n"] {
            scratch.write(name, content);
            scratch.run("deepsum update m tree --accept").exits(2).mentions(name);
            assert_eq!(scratch.read(name), content.as_bytes());
            assert_eq!(scratch.read("m"), before);
        }
        scratch.write(name, "");
        scratch.finds("update m tree --accept-file a", 0, &["changed a !accepted"]);
    }
}

#[test]
fn a_zeroed_state_costs_only_a_reread() {
    let scratch = recorded();
    scratch.write("m.state", vec![0; scratch.read("m.state").len()]);
    assert_eq!(count(&scratch.finds("update m tree", 0, &[]).mentions("damaged"), "ok"), 4);
}

#[test]
fn a_manifest_cut_within_its_last_line_is_damaged() {
    let scratch = recorded();
    let whole = scratch.read("m");
    for lost in [1, 3] {
        let cut = &whole[..whole.len() - lost];
        scratch.write("m", cut);
        for command in ["update m tree", "audit m tree", "diff m m"] {
            let ran = scratch.run(&format!("deepsum {command}")).exits(2).mentions("line 7");
            assert_eq!(ran.text(), "");
        }
        assert_eq!(scratch.read("m"), cut);
    }
}

#[test]
fn a_dry_run_reports_what_the_real_one_then_does_and_writes_nothing() {
    let files = |scratch: &Scratch| {
        let paths = fs::read_dir(scratch.root()).unwrap().map(|it| it.unwrap().path());
        std::collections::BTreeMap::from_iter(paths.map(|path| (path.clone(), fs::read(path).ok())))
    };
    let scratch = tree();
    for (options, status) in [("", 0), ("", 1), ("--accept --prune", 1), ("--accept-file d/b", 0)] {
        let (line, before) =
            (format!("deepsum update m tree {options} --format json"), files(&scratch));
        let dry = scratch.run(&format!("{line} --dry-run")).exits(status);
        assert_eq!(files(&scratch), before);
        // Only a dry run has the notice that it is one.
        let results = |text: String| {
            text.split(r#","notices":"#).next().unwrap().trim_end_matches(['}', '\n']).to_owned()
        };
        assert_eq!(results(dry.text()), results(scratch.run(&line).exits(status).text()));
        if before.len() == 1 {
            scratch.write("tree/a", "longer than before");
            scratch.rot("tree/d/b");
            scratch.rename("tree/d/c", "tree/z");
            scratch.remove("tree/e");
        }
    }
    assert!(scratch.run("deepsum update m tree --dry-run").text().contains("nothing was written"));
}
