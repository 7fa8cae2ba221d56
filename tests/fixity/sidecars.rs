//! What the sidecars remember: suspect bytes, lost records and mount points.

use crate::*;

#[track_caller]
fn keeps(scratch: &Scratch, content: &str) {
    assert!(String::from_utf8(scratch.read("m")).unwrap().contains(&sha256(content)), "{content}");
}

fn touch(scratch: &Scratch, name: &str) {
    scratch.set_modified(name, scratch.modified(name) + Duration::from_secs(3600));
}

#[test]
fn bytes_that_an_audit_found_corrupt_stay_suspect_under_any_name_time_and_algorithm() {
    let scratch = recorded();
    scratch.rot("tree/a");
    scratch.finds("audit m tree", 1, &["corrupt a"]);
    touch(&scratch, "tree/a");
    scratch.finds("update m tree --accept", 1, &["corrupt a !needs-accept-file"]);
    scratch.rename("tree/a", "aside");
    scratch.finds("update m tree --prune", 1, &["missing a !needs-accept-file"]);
    scratch.write("tree/a", "alpha\n");
    scratch.finds("update m tree -c blake3", 0, &[]);
    scratch.rename("aside", "tree/z");
    scratch.finds("update m tree --accept", 1, &["new z !needs-accept-file"]);
    scratch.finds("update m tree --accept-file z", 0, &["new z"]);
    scratch.write("tree/y", scratch.read("tree/z"));
    scratch.finds("update m tree", 0, &["copied y <z"]);
}

#[test]
fn a_file_emptied_under_its_own_time_does_not_put_all_empty_files_in_doubt() {
    let scratch = recorded();
    let time = scratch.modified("tree/a");
    scratch.write("tree/a", "");
    scratch.set_modified("tree/a", time);
    scratch.finds("audit m tree", 1, &["corrupt a"]);
    scratch.rename("tree/a", "tree/z");
    touch(&scratch, "tree/z");
    let expected = ["missing a !needs-accept-file", "new z !needs-accept-file"];
    scratch.finds("update m tree --accept --prune", 1, &expected);
    scratch.write("tree/a", "alpha\n");
    scratch.finds("update m tree", 0, &["new z"]);
}

#[test]
fn only_sees_damage_that_has_crossed_its_border() {
    for (only, expected) in
        [("g", "new g/f !needs-accept-file"), ("e", "missing e/f !needs-accept-file")]
    {
        let scratch = recorded();
        scratch.rot("tree/e/f");
        scratch.rename("tree/e", "tree/g");
        scratch.finds(&format!("update m tree --prune --only {only}"), 1, &[expected]);
    }
}

#[test]
fn damage_anywhere_in_a_sidecar_is_reported_and_lets_nothing_in() {
    let scratch = recorded();
    scratch.rot("tree/d/b");
    scratch.run("deepsum audit m tree").exits(1);
    scratch.edit("tree/d/b", "and then edited");
    let names = ["m.state", "m.suspects"];
    let whole = names.map(|name| scratch.read(name));
    for (name, bytes) in names.iter().zip(&whole) {
        for at in (0..bytes.len()).step_by(bytes.len() / 5).chain([bytes.len() - 1]) {
            names.iter().zip(&whole).for_each(|(name, bytes)| scratch.write(name, bytes));
            let mut damaged = bytes.clone();
            damaged[at] ^= 0x80;
            scratch.write(name, damaged);
            let held = ["changed d/b !needs-accept-file"];
            scratch
                .finds("update m tree --accept", 1, &held)
                .mentions(&format!("{name} is damaged"));
            assert!(!scratch.finds("update m tree --accept", 1, &held).stderr.contains("damaged"));
        }
    }
}

#[test]
fn a_state_that_is_cut_short_does_not_turn_truncation_into_an_edit() {
    let scratch = recorded();
    let (state, time) = (scratch.read("m.state"), scratch.modified("tree/e/f"));
    scratch.write("tree/e/f", "fox");
    scratch.set_modified("tree/e/f", time);
    // The second length is that of the first line and the first frame.
    for length in [0, 41, state.len() / 2] {
        scratch.write("m.state", &state[..length]);
        _ = fs::remove_file(scratch.path("m.suspects"));
        scratch.run("deepsum update m tree --accept").exits(1).mentions("damaged");
        keeps(&scratch, "foxtrot\n");
    }
}

#[test]
fn an_audit_says_when_it_cannot_store_what_it_found() {
    let scratch = recorded();
    scratch.rot("tree/a");
    fs::create_dir(scratch.path("m.suspects")).unwrap();
    scratch.finds("audit m tree", 1, &["corrupt a"]).mentions("cannot write the state");
}

#[test]
fn a_wrong_accept_or_prune_is_undone_after_later_runs() {
    let scratch = recorded();
    scratch.edit("tree/a", "a mistake");
    scratch.remove("tree/e");
    scratch.run("deepsum update m tree --accept --prune").exits(0);
    let history = String::from_utf8(scratch.read("m.history")).unwrap();
    let date = history.lines().nth(1).unwrap().split(' ').nth(1).unwrap();
    scratch.edit("tree/a", "another mistake");
    scratch.edit("tree/d/b", "meant");
    touch(&scratch, "tree/d/b");
    scratch.run("deepsum update m tree --accept").exits(0);
    scratch.rename("tree/a", "tree/z");
    scratch.run("deepsum update m tree").exits(0);

    scratch.run("deepsum update m --undo 2999-01-01").exits(2).mentions("nothing to put back");
    scratch.run(&format!("deepsum update m --undo {date} --only z --only e")).exits(0);
    ["alpha\n", "foxtrot\n", "meant"].iter().for_each(|content| keeps(&scratch, content));
    let held = ["missing e/f !needs-accept-file", "changed z !needs-accept-file"];
    scratch.finds("update m tree --accept --prune", 1, &held);
    scratch.write("tree/z", "alpha\n");
    scratch.write("tree/e/f", "foxtrot\n");
    scratch.finds("update m tree", 0, &[]);
}

#[test]
fn a_bare_folder_in_place_of_a_recorded_one_is_not_pruned() {
    let scratch = recorded();
    let before = scratch.read("m");
    scratch.rename("tree/d", "away");
    fs::create_dir(scratch.path("tree/d")).unwrap();
    scratch.run("deepsum update m tree").exits(1).mentions("not mounted");
    scratch.run("deepsum update m tree --prune").exits(2).mentions("not mounted");
    assert_eq!(scratch.read("m"), before);
    let pruned = ["missing d/b !pruned", "missing d/c !pruned"];
    scratch.finds("update m tree --prune --accept-file d", 0, &pruned);
    scratch.remove("tree/e/f");
    scratch.finds("update m tree --prune", 0, &["missing e/f !pruned"]);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs root, to mount a tmpfs"]
fn a_mount_point_is_remembered_even_if_it_is_written_to_or_removed() {
    let scratch = tree();
    let disk = Tmpfs::at(scratch.path("tree/d/disk"), "1m");
    scratch.write("tree/d/disk/x/y", "on the disk");
    scratch.run("deepsum update m tree").exits(0);
    scratch.run("deepsum update own tree --one-file-system").exits(0);
    assert_eq!(count(&scratch.finds("audit own tree", 0, &[]), "ok"), 4);
    scratch.finds("update own tree", 0, &[]);
    drop(disk);
    scratch.write("tree/d/disk/stray", "written while the disk was away");
    scratch.run("deepsum update m tree").exits(1).mentions("nothing was written");
    scratch.remove("tree/d/disk");
    scratch.run("deepsum update m tree --prune").exits(2).mentions("d/disk holds none");
    keeps(&scratch, "on the disk");
}

#[test]
fn a_root_above_or_beneath_the_right_one_is_refused() {
    for has_state in [true, false] {
        let scratch = recorded();
        let before = scratch.read("m");
        for root in [".", "tree/d"] {
            _ = (!has_state).then(|| fs::remove_file(scratch.path("m.state")));
            scratch.run(&format!("deepsum update m {root}")).exits(1).mentions("right folder");
            scratch.run(&format!("deepsum update m {root} --prune")).exits(2);
            assert_eq!(scratch.read("m"), before);
        }
        scratch.run("deepsum update m . --accept-file .").exits(0);
    }
}

#[test]
fn a_root_above_the_right_one_is_refused_even_if_most_files_were_renamed() {
    let scratch = recorded();
    ["a", "d", "e"]
        .iter()
        .for_each(|it| scratch.rename(&format!("tree/{it}"), &format!("tree/x{it}")));
    scratch.remove("tree/xa");
    scratch.run("deepsum update m .").exits(1).mentions("right folder");
}

#[test]
fn a_short_checksum_alone_does_not_show_a_move() {
    let scratch =
        Scratch::with_files(&[("tree/a", "0lKfU7nb"), ("tree/b", "other"), ("tree/c", "third")]);
    let mut twin = b"twin".to_vec();
    let wanted = crc32fast::hash(b"0lKfU7nb");
    // Four chosen bytes give any CRC: run the register backwards from the wanted value.
    let unwound =
        (0..32).fold(
            !wanted,
            |crc, _| if crc >> 31 == 1 { (crc ^ 0xedb8_8320) << 1 | 1 } else { crc << 1 },
        );
    twin.extend((unwound ^ !crc32fast::hash(b"twin")).to_le_bytes());
    assert_eq!(crc32fast::hash(&twin), wanted);
    scratch.run("deepsum update m tree -c crc32").exits(0);
    scratch.remove("tree/a");
    scratch.write("tree/z", twin);
    scratch.rename("tree/b", "tree/y");
    scratch.finds("update m tree", 1, &["missing a !needs-prune", "moved y <b", "new z"]);
}

#[test]
fn a_shared_time_does_not_make_an_edit_of_another_size_suspect() {
    let (scratch, time) = (tree(), SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000));
    FILES.iter().for_each(|(name, _)| scratch.set_modified(&format!("tree/{name}"), time));
    scratch.run("deepsum update m tree").exits(0);
    scratch.write("tree/a", "an edit");
    scratch.rot("tree/d/c");
    scratch.rename("tree/d/c", "tree/z");
    let expected =
        ["changed a !accepted", "missing d/c !needs-accept-file", "new z !needs-accept-file"];
    scratch.finds("update m tree --accept --prune", 1, &expected);
}

#[test]
fn a_manifest_made_from_another_knows_what_that_one_did() {
    let scratch = recorded();
    scratch.rot("tree/a");
    scratch.run("deepsum audit m tree").exits(1);
    scratch.edit("tree/a", "and then edited");
    scratch.rot("tree/d/b");
    let held = ["changed a !needs-accept-file", "corrupt d/b !needs-accept-file"];
    scratch.finds("update n tree --from m --accept", 1, &held);
    scratch.finds("update n tree --accept", 1, &held);
}

#[test]
fn files_that_a_crash_has_emptied_are_each_held_under_their_own_record() {
    let scratch = recorded();
    for (name, _) in &FILES[..3] {
        let (name, time) = (format!("tree/{name}"), scratch.modified(&format!("tree/{name}")));
        scratch.write(&name, "");
        scratch.set_modified(&name, time);
    }
    scratch.finds("audit m tree", 1, &["corrupt a", "corrupt d/b", "corrupt d/c"]);
    scratch.rename("tree/d", "tree/g");
    ["tree/a", "tree/g/b", "tree/g/c"].iter().for_each(|name| touch(&scratch, name));
    let (before, held) =
        (scratch.read("m"), ["corrupt a", "missing d/b", "missing d/c", "new g/b", "new g/c"]);
    let held = held.map(|finding| format!("{finding} !needs-accept-file"));
    scratch.finds("update m tree --accept --prune", 1, &held.each_ref().map(String::as_str));
    assert_eq!(scratch.read("m"), before);
}

#[test]
fn a_copy_of_corrupt_bytes_stays_held_when_their_mark_is_lost() {
    let scratch = recorded();
    scratch.rot("tree/a");
    scratch.run("deepsum update m tree").exits(1);
    scratch.write("tree/stray", scratch.read("tree/a"));
    scratch.remove("tree/a");
    let mut suspects = scratch.read("m.suspects");
    let in_the_mark = suspects.len() - 5;
    suspects[in_the_mark] ^= 0x80;
    scratch.write("m.suspects", suspects);
    let before = scratch.read("m");
    for _ in 0..2 {
        scratch.run("deepsum update m tree --accept --prune").exits(1);
        assert_eq!(scratch.read("m"), before);
    }
}

#[test]
fn a_fresh_copy_tells_damage_from_an_edit() {
    let scratch = tree();
    scratch.write("card/z", "zulu\n");
    for source in ["tree", "card"] {
        scratch.run(&format!("deepsum copy {source} --to day")).exits(0);
    }
    assert_eq!(count(&scratch.finds("update day.manifest day", 0, &[]), "unchecked"), 5);
    let time = scratch.modified("day/a");
    scratch.write("day/a", "al");
    scratch.set_modified("day/a", time);
    scratch.edit("day/z", "ZULU\n");
    let expected = ["corrupt a !needs-accept-file", "changed z !accepted"];
    scratch.finds("update day.manifest day --accept", 1, &expected);
}

#[test]
fn hashdeeps_audit_leaves_the_side_files_out() {
    let scratch = tree();
    scratch.write("tree/m.damaged/20260101T000000Z/a", "rotten");
    scratch.run("deepsum update tree/m tree").exits(0);
    scratch.edit("tree/a", "edited");
    scratch.run("deepsum update tree/m tree --accept").exits(0);
    let audit = || {
        Ran::of(
            scratch
                .command("deepsum")
                .current_dir(scratch.path("tree"))
                .args(["-rla", "-k", "m", "."]),
        )
    };
    audit().exits(0);
    scratch.write("tree/m.notes", "no side file");
    audit().exits(1);
}

#[test]
fn every_command_takes_only_as_a_shell_completes_it() {
    let scratch = recorded();
    scratch.write("tree/d/twin", "bravo\n");
    for command in
        ["-rl", "audit -v m", "update -v --dry-run m", "triage --good m", "compare", "diff -v m"]
    {
        let text = scratch.run(&format!("deepsum {command} tree --only tree/d")).text();
        assert!(
            text.contains("twin") && !text.replace('\\', "/").contains("e/f"),
            "{command}: {text}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs strace"]
fn a_share_without_a_lock_service_is_no_obstacle() {
    let scratch = tree();
    for line in ["update m tree", "audit m tree --resume progress"] {
        let mut command = std::process::Command::new("strace");
        command.args(["-f", "-o", "trace", "-e", "trace=flock", "-e", "inject=flock:error=ENOLCK"]);
        command.arg(support::BINARY).args(line.split(' ')).current_dir(scratch.root());
        Ran::of(&mut command).exits(0);
        assert!(String::from_utf8_lossy(&scratch.read("trace")).contains("INJECTED"));
    }
}
