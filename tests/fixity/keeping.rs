//! The proofs for accepting and pruning, a manifest that is itself at fault, and the advice.

use crate::*;

const ROUTINE: &str = "update m tree --accept --prune";

/// `a`, and 120 files in `d`, with a `replica`.
fn large() -> Scratch {
    let scratch = Scratch::with_files(&[("tree/a", "alpha\n")]);
    (0..120)
        .for_each(|number| scratch.write(format!("tree/d/{number}"), format!("picture {number}")));
    shell(&scratch, "deepsum update m tree; cp -Rp tree replica").exits(0);
    scratch
}

#[test]
fn a_time_that_is_not_later_or_an_emptied_file_is_no_edit() {
    for damage in [
        ": > tree/a",
        "echo al > tree/a; touch -t 197001020000 tree/a",
        "echo alphb > x; touch -r tree/a x; tar --format=ustar -cf t x; tar xf t; mv x tree/a",
        "echo alphb > x; touch -r tree/a x; touch -r x -d '+1 hour' x 2> /dev/null; mv x tree/a",
        "echo 'an old copy' > x; sleep 0.1; deepsum audit m tree; mv x tree/a",
    ] {
        let scratch = recorded();
        shell(&scratch, damage).exits(0);
        let before = scratch.read("m");
        let commands = advice(&scratch.run(&format!("deepsum {ROUTINE}")).exits(1));
        assert_eq!(scratch.read("m"), before, "{damage}");
        assert!(commands[0].contains("--repair-from REPLICA --restore a"), "{commands:?}");
        shell(&scratch, &commands[1]).exits(0);
    }
}

#[test]
fn a_moved_file_with_an_older_time_is_no_edit() {
    let scratch = recorded();
    shell(&scratch, "mv tree/e tree/g; echo foxtrou > tree/g/f; touch -t 200101010000 tree/g/f")
        .exits(0);
    scratch.finds(ROUTINE, 1, &["missing e/f !needs-accept-file", "new g/f !needs-accept-file"]);
}

#[test]
fn a_mass_change_records_nothing_and_stays_held_when_most_of_it_is_restored() {
    for (attack, held) in [
        ("for f in tree/d/*; do echo noise $f > $f; done", 10),
        ("for f in tree/d/*; do echo noise $f > $f.locked; rm $f; done", 130),
        ("rm -r tree/d", 10),
    ] {
        let scratch = large();
        let before = scratch.read("m");
        shell(&scratch, &format!("{attack}; echo new > tree/n")).exits(0);
        scratch.run(&format!("deepsum {ROUTINE}")).exits(1).mentions("120 records");
        assert_eq!(scratch.read("m"), before);
        shell(&scratch, "mkdir -p tree/d; cp -p replica/d/?? replica/d/??? tree/d; rm tree/n")
            .exits(0);
        for limit in ["", "--max-changes 100"] {
            let ran = scratch.run(&format!("deepsum {ROUTINE} {limit}")).exits(1);
            assert_eq!(ran.text().matches("needs --accept-file").count(), held, "{attack}");
            assert_eq!(scratch.read("m"), before);
        }
        scratch.run(&format!("deepsum {ROUTINE} --max-changes 120")).exits(0);
        scratch.finds(ROUTINE, 0, &[]);
    }
}

#[test]
fn files_renamed_by_ransomware_are_not_recorded_by_a_run_that_does_not_prune() {
    for (options, to) in [("--accept", "$f.locked"), ("", "tree/locked-${f##*/}")] {
        let scratch = large();
        let before = scratch.read("m");
        shell(&scratch, &format!("for f in tree/d/*; do echo ENC $f > {to}; rm $f; done")).exits(0);
        let night = format!(
            "deepsum update m tree {options}; deepsum audit m tree --for 6h --repair-from replica"
        );
        let nights = [(); 2].map(|()| shell(&scratch, &night).exits(1));
        assert_eq!(scratch.read("m"), before);
        let commands = advice(&nights[1]);
        shell(&scratch, &commands[commands.len() - 2]).exits(0);
        shell(&scratch, &format!("diff -r tree replica && {night}")).exits(0);
    }
}

#[test]
fn a_copy_with_the_name_and_size_of_a_file_that_is_gone_may_be_damage() {
    let scratch = recorded();
    shell(&scratch, "cp -R tree/d tree/z; rm -r tree/d; echo bravX > tree/z/b").exits(0);
    let held = ["missing d/b !needs-accept-file", "new z/b !needs-accept-file", "moved z/c <d/c"];
    scratch.finds(ROUTINE, 1, &held);
}

#[test]
fn the_safe_command_sets_a_moved_and_damaged_file_aside() {
    let scratch = replicated();
    scratch.rot("tree/d/b");
    let night =
        "deepsum update m tree --accept; deepsum audit m tree --for 6h --repair-from replica";
    let ran = shell(&scratch, &format!("mv tree/d tree/z; {night}"))
        .exits(1)
        .mentions("z/b: may be a damaged d/b");
    let commands = advice(&ran);
    shell(&scratch, &commands[commands.len() - 2]).exits(0);
    assert_eq!(shell(&scratch, "cat tree/d/b m.damaged/*/z/b").text(), "bravo\ncravo\n");
    shell(&scratch, night).exits(0);
}

#[test]
fn the_safe_command_moves_what_is_in_the_way_and_repeats_no_option() {
    for (mishap, name, aside) in [
        ("rm -r tree/e; echo x > tree/e", "e/f", "tree/e.aside"),
        ("rm tree/a; mkdir tree/a; echo x > tree/a/x", "a", "tree/a.aside/x"),
    ] {
        let scratch = replicated();
        shell(&scratch, &format!("{mishap}; deepsum update m tree --accept"));
        let line = format!("deepsum audit m tree --repair-from replica --restore {name}");
        let safe = &advice(&scratch.run(&line).exits(1).mentions("is in the way"))[0];
        assert_eq!(safe.matches("--restore").count(), 1, "{safe}");
        shell(&scratch, safe).exits(0);
        assert_eq!(scratch.read(aside), b"x\n");
    }
}

#[test]
fn either_command_resolves_a_mass_change() {
    let noise = "for f in tree/d/*; do echo noise $f > $f; done";
    for (command, choice) in
        [(ROUTINE, 0), (ROUTINE, 1), ("update m tree", 1), ("audit m tree", 0), ("audit m tree", 1)]
    {
        let scratch = large();
        shell(&scratch, noise).exits(0);
        let commands = advice(&scratch.run(&format!("deepsum {command}")).exits(1));
        shell(&scratch, &commands[choice].replace("REPLICA", "replica")).exits(0);
        assert_eq!(scratch.read("tree/d/7") == b"picture 7", choice == 0);
        scratch.finds("update m tree", 0, &[]);
        assert!(!scratch.path("m.pending").exists());
    }
}

#[test]
fn the_last_command_of_a_failed_audit_resolves_it() {
    for mishap in [
        "echo new > tree/n; mv tree/a tree/z",
        "echo more >> tree/a; rm -r tree/d",
        ": > tree/a; echo x > tree/d/b; touch -t 200101010000 tree/d/b",
        "touch -r tree/a t; echo alphb > tree/z; touch -r t tree/z; rm tree/a",
        "rm -r tree/d; mkdir tree/d",
        "rm -r tree/*",
        "chmod +x tree/a; rmdir tree/empty; mkdir tree/other",
        "rm tree/-odd* tree/tree/a",
    ] {
        let scratch = tree();
        ["tree/-odd 'name'\n", "tree/tree/a"].iter().for_each(|name| scratch.write(name, name));
        shell(
            &scratch,
            &format!("mkdir tree/empty; deepsum update m tree --track exec,folders; {mishap}"),
        )
        .exits(0);
        let ran = scratch.run("deepsum audit m tree").exits(1);
        let resolved = shell(&scratch, advice(&ran).last().unwrap());
        assert_eq!(resolved.status, Some(0), "{mishap}\n{}{}", ran.stderr, resolved.stderr);
        scratch.run("deepsum audit m tree").exits(0);
    }
}

#[test]
fn a_list_of_names_is_taken_as_people_save_it() {
    let utf16 = "\u{feff}a\r\nd/b\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for list in [
        b"a\nd/b".to_vec(),
        b"\xef\xbb\xbfa\r\n\r\ntree/d/b\r\n".into(),
        b"./a\0d/b\0".into(),
        utf16,
    ] {
        let scratch = recorded();
        ["tree/a", "tree/d/b"].iter().for_each(|name| scratch.rot(name));
        scratch.write("names", list);
        scratch.finds(
            "update m tree --accept-files-from names --max-changes 0",
            0,
            &["corrupt a !accepted", "corrupt d/b !accepted"],
        );
    }
}

#[test]
fn a_manifest_at_fault_is_noticed_and_rebuilt_from_its_state() {
    for (fault, status) in [
        ("rm m", 2),
        ("head -c -9 m > x; mv x m", 2),
        ("echo rubbish > m", 2),
        (&format!("sed s/{}/{}/ m > x; mv x m", sha256("alpha\n"), sha256("other")), 1),
        ("grep -v e/f m > x; mv x m; rm tree/e/f", 1),
    ] {
        let scratch = tree();
        shell(&scratch, "ln -s a tree/link; deepsum update m tree --exclude '*.tmp' --track mode; cp -Rp tree replica").exits(0);
        let whole = scratch.read("m");
        shell(&scratch, fault).exits(0);
        let state = scratch.read("m.state");
        let audited = scratch.run("deepsum audit m tree --repair-from replica").exits(status);
        let updated = scratch.run(&format!("deepsum {ROUTINE}")).exits(status);
        assert!(
            scratch.read("m.state").starts_with(&state) && advice(&audited) == advice(&updated)
        );
        shell(&scratch, &advice(&updated)[0]).exits(0);
        assert_eq!(scratch.read("m"), whole, "{fault}");
        shell(&scratch, "deepsum audit m tree --repair-from replica && deepsum update m tree")
            .exits(0);
    }
}

#[test]
fn an_older_manifest_does_not_hide_rot_in_a_file_since_added_or_edited() {
    for name in ["tree/z", "tree/a"] {
        let scratch = recorded();
        let older = scratch.read("m");
        scratch.write(name, "since the backup");
        shell(&scratch, "deepsum update m tree --accept && cp -Rp tree replica").exits(0);
        assert!(scratch.decay("m", name));
        scratch.write("m", older);
        for command in ["update m tree --only d", ROUTINE, "audit m tree --portion 1/9", ROUTINE] {
            scratch.run(&format!("deepsum {command}")).exits(1).mentions("older");
        }
        shell(&scratch, "deepsum update m --rebuild && deepsum audit m tree --repair-from replica")
            .exits(0);
        assert_eq!(scratch.read(name), b"since the backup");
    }
}

#[test]
fn a_checkout_of_a_manifest_with_its_files_is_no_fault() {
    let scratch = tree();
    scratch.run("deepsum update m tree --exclude .git").exits(0);
    let older = scratch.read("m");
    shell(&scratch, "echo new > tree/n; echo more >> tree/a; deepsum update m tree --accept")
        .exits(0);
    scratch.write("m", older);
    shell(
        &scratch,
        "rm tree/n; echo alpha > tree/a; deepsum audit m tree && deepsum update m tree",
    )
    .exits(0);
}

#[test]
fn a_manifest_that_has_vanished_with_its_state_is_not_begun_again_unasked() {
    let scratch = recorded();
    shell(&scratch, "deepsum audit m tree; rm m m.state").exits(0);
    scratch.run("deepsum update m tree").exits(2).mentions("delete m.verified");
    shell(&scratch, "rm m.verified; deepsum update m tree").exits(0);
}

#[test]
fn comments_keep_their_places() {
    let scratch = recorded();
    let text = String::from_utf8(scratch.read("m")).unwrap();
    let commented = text
        .replace("manifest 1\n", "manifest 1\n## accession 17\n##\n")
        .replace("./a\n", "./a\n## box 2\n");
    scratch.write("m", format!("{commented}# the end\n"));
    scratch.write("tree/0", "first");
    scratch.finds("update m tree", 0, &["new 0"]);
    let text = String::from_utf8(scratch.read("m")).unwrap();
    for part in ["manifest 1\n## accession 17\n##\n5,", "./a\n## box 2\n", "./e/f\n## # the end\n"]
    {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn a_manifest_stores_how_far_the_walk_reaches() {
    for (make, option) in [("ln -s ../disk tree/x", "follow"), ("tar cf tree/x disk", "nested")] {
        let scratch = tree();
        scratch.write("disk/film", "a film");
        shell(&scratch, &format!("{make}; deepsum update m tree --{option}")).exits(0);
        let before = String::from_utf8(scratch.read("m")).unwrap();
        scratch.finds(ROUTINE, 0, &[]);
        scratch.finds("audit m tree", 0, &[]);
        // As the first release wrote it.
        scratch.write("m", before.replace(&format!("## {option}\n"), ""));
        scratch.run(&format!("deepsum {ROUTINE}")).exits(1);
        assert!(String::from_utf8(scratch.read("m")).unwrap().contains(&sha256("a film")));
    }
}

#[test]
fn damage_in_a_replica_says_nothing_of_the_original() {
    let scratch = recorded();
    shell(&scratch, "cp -Rp tree replica").exits(0);
    scratch.rot("replica/a");
    let ran = scratch.finds("audit m replica", 1, &["corrupt a"]);
    assert!(advice(&ran).iter().all(|command| command.contains("--restore a")));
    scratch.edit("tree/a", "an edit");
    scratch.finds(ROUTINE, 0, &["changed a !accepted"]);
    scratch.write("tree/z", scratch.read("replica/a"));
    scratch.finds(ROUTINE, 1, &["new z !needs-accept-file"]);
}

#[test]
fn a_named_root_has_its_own_dates_and_must_still_hold_the_files() {
    let scratch = tree();
    scratch.run("deepsum update m tree --root-name one").exits(0);
    scratch.run("deepsum audit m tree --root-name one").exits(0);
    let history =
        |name| scratch.run(&format!("deepsum audit m tree --history --root-name {name}")).text();
    assert!(!history("one").contains("never") && history("two").starts_with("never"));
    scratch.write("other/a", "alpha\n");
    scratch.run("deepsum update m other --root-name one --prune").exits(2).mentions("too few");
}

#[test]
fn a_rolling_audit_fails_while_known_damage_waits() {
    let scratch = large();
    assert!(scratch.decay("m", "tree/a"));
    scratch.rot("tree/d/99");
    scratch.run("deepsum audit m tree").exits(1);
    scratch
        .finds("audit m tree --for 0s --repair-from replica", 1, &["repaired a"])
        .mentions("holds 1 file");
}

#[test]
fn the_history_has_digests_and_the_last_failure_and_repair() {
    let scratch = replicated();
    assert!(scratch.decay("m", "tree/a"));
    shell(
        &scratch,
        "rm tree/d/b; deepsum audit m tree --repair-from replica && deepsum audit m tree",
    )
    .exits(0);
    // A move restates the dates, as a compaction does.
    shell(&scratch, "mv tree/a tree/b; deepsum update m tree").exits(0);
    let history = objects(&scratch.run("deepsum audit m tree --history --format json").exits(0));
    for (file, failure) in history.iter().zip(["corrupt", "missing", ""]) {
        assert_eq!((&file["status"], &file["failure"]), (&"ok".into(), &failure.into()));
        assert_eq!([file["failed"] == "", file["repaired"] == ""], [failure.is_empty(); 2]);
    }
    assert_eq!(history[0]["digests"]["sha256"], sha256("alpha\n"));
    for format in ["text", "csv"] {
        let text = scratch.run(&format!("deepsum audit m tree --history --format {format}")).text();
        assert!(
            text.contains(&format!("sha256:{}", sha256("alpha\n"))) && text.contains("corrupt")
        );
    }
}

#[test]
fn premis_has_an_object_for_each_file_and_then_an_event_for_each_check() {
    let scratch = replicated();
    assert!(scratch.decay("m", "tree/a"));
    scratch.write("tree/<new> & \u{1}", "new");
    let text =
        scratch.run("deepsum audit m tree --repair-from replica --format premis").exits(1).text();
    let (objects, events) = text.split_once("<event>").unwrap();
    assert_eq!((objects.matches("\"file\"").count(), events.matches("<object ").count()), (5, 0));
    assert!(objects.contains(&format!(
        "SHA-256</messageDigestAlgorithm><messageDigest>{}",
        sha256("alpha\n")
    )));
    assert!(objects.contains("&lt;new&gt; &amp; \\x01"), "{objects}");
    let counts = [">recovery<", ">fixity check<", ">failure<"].map(|it| events.matches(it).count());
    assert_eq!(counts, [1, 4, 1], "{events}");
    let text = scratch.run("deepsum audit m tree --history --format premis").exits(0).text();
    assert_eq!([">recovery<", ">failure<"].map(|it| text.matches(it).count()), [1, 1]);
}

/// The fixtures are of [`FILES`] and a link. `e/f` was edited and accepted, and `a` found corrupt.
#[test]
fn the_side_files_of_the_first_release_open_whole() {
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixity/fixtures/0.1.0");
    let scratch = tree();
    let prepare = "ln -s a tree/link; TZ=UTC touch -t 200109090146.40 tree/a tree/d/*; echo edited > tree/e/f";
    shell(&scratch, &format!("cp '{fixtures}'/* .; {prepare}")).exits(0);
    let manifest = scratch.read("m");
    assert!(!scratch.run("deepsum audit m tree --history").exits(0).stderr.contains("damaged"));
    shell(&scratch, "rm m; deepsum update m --rebuild").exits(0);
    assert_eq!(scratch.read("m"), manifest);
    // The state alone says that `a` was corrupt, and the suspects alone which bytes it had.
    scratch.rot("tree/a");
    scratch.rename("tree/a", "tree/z");
    scratch.edit("tree/z", "`lpha\n");
    let held = ["missing a !needs-accept-file", "new z !needs-accept-file"];
    scratch.finds(&format!("{ROUTINE} --dry-run"), 1, &held);
    shell(&scratch, "rm m.suspects tree/z").exits(0);
    (0..2).for_each(|_| _ = scratch.finds(ROUTINE, 1, &held[..1]));
    scratch.run("deepsum update m --undo 2020-01-01").exits(0);
    assert_eq!(scratch.read("m"), scratch.read(format!("{fixtures}/m.prev")));
}

#[test]
fn the_fixtures_of_bulk_marks_pending_names_and_walk_options_are_read() {
    let scratch = recorded();
    scratch.write("m.suspects", include_bytes!("fixtures/v1-bulk.suspects"));
    scratch.edit("tree/a", "noise\n");
    scratch.remove("tree/e");
    scratch.finds(
        &format!("{ROUTINE} --max-changes 1"),
        1,
        &["changed a !needs-accept-file", "missing e/f !needs-accept-file"],
    );
    scratch.finds(
        &format!("{ROUTINE} --max-changes 2"),
        0,
        &["changed a !accepted", "missing e/f !pruned"],
    );

    let scratch = tree();
    scratch.write("m", include_bytes!("fixtures/v1-walk.manifest"));
    scratch.write("names", include_bytes!("fixtures/v1.pending"));
    scratch.write("tree/line\nbreak", "new");
    scratch.rot("tree/a");
    scratch.finds(
        "update m tree --accept-files-from names",
        0,
        &["changed a !accepted", "new line\nbreak"],
    );
    assert!(
        String::from_utf8(scratch.read("m"))
            .unwrap()
            .contains("## follow\n## nested\n## deleted\n")
    );
}
