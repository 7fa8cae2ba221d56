//! `audit --repair-from` and `--restore`.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Stdio;

use crate::*;

const REPAIR: &str = "audit m tree --repair-from replica";

fn kill_within(scratch: &Scratch, line: &str, time: Duration) {
    let mut command = scratch.command("deepsum");
    command.args(line.split(' ')).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    std::thread::sleep(time);
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn repair_restores_rot_and_losses_and_leaves_edits() {
    let scratch = replicated();
    let times = ["tree/a", "tree/e/f"].map(|name| scratch.modified(name));
    assert!(scratch.decay("m", "tree/a"));
    scratch.edit("tree/d/b", "BRAVO\n");
    assert!(scratch.decay("m", "tree/d/c"));
    scratch.rot("replica/d/c");
    scratch.remove("tree/e");
    let expected = ["repaired a", "changed d/b", "corrupt d/c", "repaired e/f"];
    scratch.finds("audit m tree --repair-from replica", 1, &expected).mentions("d/c: not repaired");
    scratch.finds("audit m tree", 1, &expected[1..3]);
    assert_eq!(["tree/a", "tree/e/f"].map(|name| scratch.modified(name)), times);
    let kept = fs::read_dir(scratch.path("m.damaged")).unwrap().next().unwrap().unwrap().path();
    assert_eq!(fs::read(kept.join("a")).unwrap(), b"`lpha\n");
    scratch.edit("tree/a", "edited since");
    scratch.finds("update m tree --accept --only a", 0, &["changed a !accepted"]);
}

#[test]
fn repair_finds_a_file_under_the_name_that_it_had() {
    let scratch = replicated();
    for (from, to) in [("tree/a", "tree/y"), ("tree/y", "tree/z")] {
        scratch.rename(from, to);
        scratch.run("deepsum update m tree").exits(0);
    }
    assert!(scratch.decay("m", "tree/z"));
    scratch.finds("audit m tree --repair-from replica", 0, &["repaired z"]);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs root, to mount a tmpfs"]
fn a_repair_on_a_full_disk_loses_nothing() {
    let scratch = Scratch::new();
    let disk = Tmpfs::at(scratch.path("disk"), "1m");
    for (root, name) in ["disk/tree", "replica"].iter().flat_map(|root| [(root, "a"), (root, "b")])
    {
        scratch.write(format!("{root}/{name}"), name.repeat(200_000));
    }
    scratch.run("deepsum update disk/m disk/tree").exits(0);
    assert!(scratch.decay("disk/m", "disk/tree/a"));
    let damaged = scratch.read("disk/tree/a");
    fs::write(scratch.path("disk/filler"), vec![1; 1 << 20]).unwrap_err();
    let repair = "deepsum audit disk/m disk/tree --repair-from replica";
    for spare in [0, 100_000] {
        let filler = fs::File::options().write(true).open(scratch.path("disk/filler")).unwrap();
        filler.set_len(filler.metadata().unwrap().len() - spare).unwrap();
        scratch.run(repair).exits(2).mentions("a: not repaired");
        assert_eq!(scratch.read("disk/tree/a"), damaged);
        assert_eq!(fs::read_dir(scratch.path("disk/tree")).unwrap().count(), 2);
    }
    scratch.remove("disk/filler");
    scratch.run(repair).exits(0);
    drop(disk);
}

#[test]
fn repair_writes_nothing_outside_the_root_or_into_a_bare_one() {
    let scratch = replicated();
    fs::create_dir(scratch.path("bare")).unwrap();
    scratch.run("deepsum audit m bare --repair-from replica").exits(1).mentions("mounted");
    assert_eq!(fs::read_dir(scratch.path("bare")).unwrap().count(), 0);
    scratch.run("deepsum audit m tree --repair-from tree").exits(2);
    scratch.remove("tree/e");
    std::os::unix::fs::symlink("../bare", scratch.path("tree/e")).unwrap();
    scratch.finds("audit m tree --repair-from replica", 2, &["unreadable e/f"]);
    assert_eq!(fs::read_dir(scratch.path("bare")).unwrap().count(), 0);
}

#[test]
fn a_manifest_within_its_tree_does_not_see_the_damaged_files() {
    let scratch = replicated();
    scratch.run("deepsum update tree/m tree").exits(0);
    assert!(scratch.decay("tree/m", "tree/a"));
    scratch.finds("audit tree/m tree --repair-from replica", 0, &["repaired a"]);
    scratch.finds("update tree/m tree", 0, &[]);
}

#[test]
fn a_repair_killed_at_any_moment_leaves_each_file_whole() {
    let (scratch, mut rng) = (Scratch::new(), fastrand::Rng::with_seed(1));
    let content = |number: u8| vec![number * 2; 300_000];
    for (root, number) in ["tree", "replica"].iter().flat_map(|root| (0..8).map(move |n| (root, n)))
    {
        scratch.write(format!("{root}/{number}"), content(number));
    }
    scratch.run("deepsum update m tree -c sha256").exits(0);
    let (repair, mut duration) = ("audit m tree --repair-from replica --restore .", Duration::ZERO);
    for _ in 0..8 {
        (0..6).for_each(|number| scratch.rot(&format!("tree/{number}")));
        scratch.remove("tree/6");
        let damaged = Vec::from_iter((0..6).map(|number| scratch.read(format!("tree/{number}"))));
        kill_within(&scratch, repair, duration.mul_f64(rng.f64()));
        let kept = || fs::read_dir(scratch.path("m.damaged")).unwrap().map(|it| it.unwrap().path());
        for (number, damaged) in (0..).zip(damaged) {
            let is_kept = |folder: std::path::PathBuf| {
                fs::read(folder.join(format!("{number}"))).is_ok_and(|it| it == damaged)
            };
            let now = scratch.read(format!("tree/{number}"));
            assert!(now == damaged || (now == content(number) && kept().any(is_kept)));
        }
        assert!(fs::read(scratch.path("tree/6")).ok().is_none_or(|now| now == content(6)));
        let began = std::time::Instant::now();
        scratch.run(&format!("deepsum {repair}")).exits(0);
        duration = duration.max(began.elapsed());
        scratch.finds("audit m tree", 0, &[]);
        scratch.remove("m.damaged");
    }
}

/// A limit on the size of files fails a write half way, as a full disk does.
#[test]
fn a_repair_that_cannot_write_changes_nothing_and_says_so() {
    let scratch = Scratch::new();
    for name in ["tree/a", "tree/d/b", "tree/c", "replica/a", "replica/d/b"] {
        scratch.write(name, name.rsplit('/').next().unwrap().repeat(100_000));
    }
    scratch.run("deepsum update m tree").exits(0);
    assert!(scratch.decay("m", "tree/a"));
    scratch.remove("tree/d");
    let (damaged, deepsum) = (scratch.read("tree/a"), scratch.command("deepsum"));
    let mut command = std::process::Command::new("sh");
    command.args([
        "-c",
        "trap '' XFSZ; ulimit -f 32; exec \"$@\" audit m tree --repair-from replica",
        "sh",
    ]);
    command.arg(deepsum.get_program()).args(deepsum.get_args()).current_dir(scratch.root());
    Ran::of(&mut command).exits(2).mentions("a: not repaired");
    assert_eq!(scratch.read("tree/a"), damaged);
    assert_eq!(fs::read_dir(scratch.path("tree")).unwrap().count(), 2);
    scratch.finds("audit m tree --repair-from replica", 0, &["repaired a", "repaired d/b"]);
}

#[test]
fn an_edit_that_keeps_its_time_is_never_undone_unasked() {
    let edits = [
        "(echo tag; cat tree/a) > new; touch -r tree/a new; mv new tree/a",
        "touch -r tree/a t; echo ALPHA > tree/a; touch -r t tree/a",
    ];
    for (edit, choice) in edits.into_iter().zip([0, 1]) {
        let scratch = replicated();
        shell(&scratch, edit).exits(0);
        let edited = scratch.read("tree/a");
        let commands = advice(&scratch.finds(REPAIR, 1, &["corrupt a"]));
        assert_eq!((scratch.read("tree/a"), commands.len()), (edited.clone(), 2));
        shell(&scratch, &commands[choice]).exits(0);
        assert_eq!(scratch.read("tree/a"), [b"alpha\n".to_vec(), edited][choice]);
        scratch.finds("audit m tree", 0, &[]);
    }
}

#[test]
fn each_replica_is_tried_by_path_and_then_by_content() {
    let scratch = replicated();
    ["a", "d/b", "d/c"]
        .iter()
        .for_each(|name| assert!(scratch.decay("m", &format!("tree/{name}"))));
    scratch.rot("replica/a");
    scratch.remove("replica/d");
    scratch.write("second/a", "alpha\n");
    scratch.write("second/d/b", "other\n");
    scratch.write("second/renamed", "bravo\n");
    shell(&scratch, "echo charlie > elsewhere; tar czf third.tgz elsewhere").exits(0);
    let line = format!("{REPAIR} --repair-from second --repair-from third.tgz");
    scratch.finds(&line, 0, &["repaired a", "repaired d/b", "repaired d/c"]);
}

#[test]
fn an_absent_replica_is_a_gap_and_the_advice_keeps_every_option() {
    let scratch = replicated();
    assert!(scratch.decay("m", "tree/a"));
    scratch.edit("tree/d/b", "noise, and more of it");
    scratch.rename("replica", "unplugged");
    let line = format!("{REPAIR} --restore d --portion 1/1 --exclude *.tmp");
    let ran =
        scratch.finds(&line, 2, &["corrupt a", "changed d/b"]).mentions("once replica is mounted");
    let held = ["corrupt a !needs-accept-file", "changed d/b !needs-accept-file"];
    scratch.finds("update m tree --accept", 1, &held);
    scratch.rename("unplugged", "replica");
    let [command] = &advice(&ran)[..] else { panic!("{}", ran.stderr) };
    assert!(command.contains("--restore d --portion 1/1 --exclude '*.tmp'"), "{command}");
    shell(&scratch, command).exits(0);
    scratch.finds("update m tree", 0, &[]);
}

#[test]
fn what_restore_could_not_restore_is_held() {
    let scratch = replicated();
    ["tree/a", "tree/d/b", "tree/d/c"].iter().for_each(|name| scratch.edit(name, name));
    scratch.remove("tree/e");
    scratch.remove("replica/d/b");
    scratch.finds(&format!("{REPAIR} --restore . --only d"), 1, &["changed d/b", "repaired d/c"]);
    let held =
        ["changed a", "changed d/b", "missing e/f"].map(|it| format!("{it} !needs-accept-file"));
    scratch.finds(
        "update m tree --accept --prune --max-changes 9",
        1,
        &held.each_ref().map(String::as_str),
    );
    scratch.run(&format!("deepsum {REPAIR} --restore typo")).exits(2).mentions("typo");
}

#[test]
fn restore_brings_back_a_whole_collection_with_its_links() {
    let scratch = tree();
    shell(
        &scratch,
        "ln -s a tree/link; ln -s a tree/gone; deepsum update m tree; cp -Rp tree replica",
    )
    .exits(0);
    shell(
        &scratch,
        "cd tree; echo noise > a; mv d/b moved; rm -r e gone link; ln -s d link; ln -sf ../a d/c",
    )
    .exits(0);
    let expected = [
        "repaired a",
        "repaired d/b",
        "repaired d/c",
        "repaired e/f",
        "repaired gone",
        "repaired link",
        "copied moved <d/b",
    ];
    scratch.finds(&format!("{REPAIR} --restore . --portion 1/100"), 1, &expected);
    scratch.finds("audit m tree", 1, &["copied moved <d/b"]);
    shell(
        &scratch,
        "mkdir new; deepsum audit m new --repair-from replica --restore . && diff -r new replica",
    )
    .exits(0);
}

#[test]
fn restore_does_not_fill_a_bare_mount_point() {
    let scratch = Scratch::with_files(&[("disk/a", "alpha"), ("replica/a", "alpha")]);
    fs::create_dir(scratch.path("bare")).unwrap();
    scratch.run("deepsum update m disk").exits(0);
    let ran = scratch.run("deepsum audit m bare --repair-from replica --restore .").exits(1);
    assert!(advice(&ran)[0].ends_with("--restore .") && !scratch.path("bare/a").exists());
}

#[test]
fn the_twin_of_a_copy_repairs_it() {
    let scratch = tree();
    scratch.run("deepsum copy tree --to one --to two").exits(0);
    assert!(scratch.decay("one.manifest", "one/a"));
    scratch.finds("audit one.manifest one --repair-from two", 0, &["repaired a"]);
}

#[test]
fn modes_and_times_come_back_for_folders_too() {
    for make in ["cp -Rp tree x", "tar -C tree -cf x ."] {
        let scratch = tree();
        let prepare =
            "chmod 600 tree/a; chmod 440 tree/d/b; chmod 2750 tree/d; touch -t 200102030405 tree/d";
        shell(&scratch, &format!("{prepare}; deepsum update m tree; {make}")).exits(0);
        let state =
            |name| fs::metadata(scratch.path(name)).map(|it| (it.mode(), it.mtime())).unwrap();
        let before = ["tree/a", "tree/d", "tree/d/b"].map(state);
        scratch.remove("tree/d");
        scratch.edit("tree/a", "noise");
        fs::set_permissions(scratch.path("tree/a"), PermissionsExt::from_mode(0o666)).unwrap();
        scratch.run("deepsum audit m tree --repair-from x --restore a").exits(0);
        assert_eq!(["tree/a", "tree/d", "tree/d/b"].map(state), before, "{make}");
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs root, setfattr and mke2fs"]
fn owners_and_extended_attributes_come_back_from_any_replica() {
    let describe = "cd tree; stat -c '%n %u:%g %a' a d d/b; getfattr -d a d d/b";
    for make in ["cp -a tree x", "tar --xattrs -C tree -cf x .", "mke2fs -qt ext4 -d tree x 4M"] {
        let scratch = tree();
        let prepare =
            "chown -R 1234:99 tree/a tree/d; setfattr -n user.tag -v family tree/a tree/d tree/d/b";
        shell(&scratch, &format!("set -e; {prepare}; deepsum update m tree; {make}")).exits(0);
        let before = shell(&scratch, describe).text();
        assert_eq!(before.matches("family").count(), 3);
        assert!(scratch.decay("m", "tree/a"));
        scratch.remove("tree/d");
        scratch.run("deepsum audit m tree --repair-from x").exits(0);
        assert_eq!(shell(&scratch, describe).text(), before, "{make}");
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs strace"]
fn a_file_that_its_medium_cannot_give_is_restored_but_not_a_forbidden_one() {
    for (error, expected) in [("EIO", "repaired   a"), ("EACCES", "unreadable")] {
        let scratch = replicated();
        let calls = "read,pread64,preadv,preadv2";
        let inject = format!(
            "strace -f -o trace -P $PWD/tree/a -e trace={calls} -e inject={calls}:error={error}:when=1"
        );
        let ran = shell(&scratch, &format!("{inject} deepsum {REPAIR} -j0"));
        assert!(ran.text().starts_with(expected), "{}{}", ran.text(), ran.stderr);
        assert_eq!(scratch.path("m.damaged").exists(), error == "EIO");
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs strace"]
fn bytes_that_a_failing_drive_stored_wrongly_are_held() {
    let is_miswritten = |nth: u8| {
        let scratch = replicated();
        scratch.remove("tree/a");
        let inject = format!(
            "strace -f -o trace -e trace=write -e inject=write:poke_enter=@arg2=00112233:when={nth}"
        );
        let ran = shell(&scratch, &format!("{inject} deepsum {REPAIR}"));
        fs::read(scratch.path("tree/a")).is_ok_and(|it| it != b"alpha\n") && {
            ran.exits(2);
            shell(&scratch, "deepsum update m tree; echo more >> tree/a");
            scratch.finds("update m tree --accept", 1, &["changed a !needs-accept-file"]);
            true
        }
    };
    assert!((1..5).any(is_miswritten));
}
