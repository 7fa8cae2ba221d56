//! Rolling audits and repair.

use std::collections::BTreeSet;
use std::process::Stdio;

use crate::*;

fn with_status(ran: &Ran, status: &str) -> Vec<String> {
    let objects = objects(ran).into_iter().filter(|it| it["status"] == status);
    objects.map(|it| it["path"].as_str().unwrap().into()).collect()
}

fn history(scratch: &Scratch) -> Vec<Value> {
    objects(&scratch.run("deepsum audit m tree --history --format json").exits(0))
}

fn equal_files(count: usize) -> Scratch {
    let scratch = Scratch::new();
    (0..count).for_each(|number| scratch.write(format!("tree/{number}"), format!("{number:100}")));
    scratch.run("deepsum update m tree").exits(0);
    scratch
}

fn replicated() -> Scratch {
    let scratch = recorded();
    FILES.iter().for_each(|(name, content)| scratch.write(format!("replica/{name}"), content));
    scratch
}

fn kill_within(scratch: &Scratch, line: &str, time: Duration) {
    let mut command = scratch.command("deepsum");
    command.args(line.split(' ')).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    std::thread::sleep(time);
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn portions_take_turns_and_dates_follow_moves_and_new_algorithms() {
    let scratch = equal_files(6);
    let night = || with_status(&scratch.finds("audit m tree --portion 1/3", 0, &[]), "ok");
    assert_eq!([night(), night()], [["0", "1"], ["2", "3"]]);
    let before = history(&scratch);
    assert_eq!((&before[3]["status"], &before[4]["verified"]), (&"ok".into(), &"".into()));
    scratch.rename("tree/0", "tree/00");
    scratch.run("deepsum update m tree -c sha512").exits(0);
    assert_eq!(history(&scratch)[0]["verified"], before[0]["verified"]);
    assert_eq!([night(), night()], [["4", "5"], ["00", "1"]]);
    let text = scratch.run("deepsum audit m tree --portion 1/3").exits(0).text();
    assert!(
        text.starts_with("summary: 2 ok, 4 unchecked (a partial audit; oldest verification 2"),
        "{text}"
    );

    scratch.edit("tree/1", "a new version");
    scratch.run("deepsum update m tree --accept").exits(0);
    assert_eq!(history(&scratch)[1]["verified"], "");
    scratch.run("deepsum audit m tree").exits(0);
    assert_ne!(history(&scratch)[1]["verified"], "");
}

#[test]
fn a_time_that_is_over_still_reads_the_oldest_file() {
    let scratch = equal_files(3);
    for expected in ["0", "1", "2", "0"] {
        assert_eq!(with_status(&scratch.finds("audit m tree --for 0s", 0, &[]), "ok"), [expected]);
    }
    assert_eq!(count(&scratch.finds("audit m tree --for 1h", 0, &[]), "ok"), 3);
    for wrong in ["--for 2", "--for=-1h", "--portion 0/3", "--portion 4/3", "--portion 1/0"] {
        scratch.run(&format!("deepsum audit m tree {wrong}")).exits(2);
    }
}

#[test]
fn neither_a_flood_of_new_files_nor_a_failure_holds_the_old_ones_up() {
    let scratch = equal_files(5);
    scratch.rot("tree/0");
    scratch.run("deepsum audit m tree").exits(1);
    let mut read = BTreeSet::new();
    for night in 0..4 {
        (0..5).for_each(|n| {
            scratch.write(format!("tree/new/{night}{n}"), format!("{night:50}{n:50}"))
        });
        scratch.run("deepsum update m tree").exits(1);
        read.extend(with_status(
            &scratch.finds("audit m tree --portion 1/1000", 1, &["corrupt 0"]),
            "ok",
        ));
    }
    assert_eq!(Vec::from_iter(read), ["1", "2", "3", "4"]);
}

#[test]
fn a_rolling_audit_follows_a_move_and_dates_each_root_apart() {
    let scratch = replicated();
    scratch.rename("tree/e/f", "tree/z");
    scratch.finds("audit m tree --portion 1/100", 1, &["moved z <e/f"]);
    let ran = scratch.run("deepsum audit m replica --history").exits(0).mentions("another root");
    assert!(ran.lines().iter().all(|line| line.starts_with("never")));
}

#[test]
fn repair_restores_rot_and_losses_and_leaves_edits() {
    let scratch = replicated();
    let times = ["tree/a", "tree/e/f"].map(|name| scratch.modified(name));
    scratch.rot("tree/a");
    scratch.edit("tree/d/b", "BRAVO\n");
    scratch.rot("tree/d/c");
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
    scratch.rot("tree/z");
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
    scratch.rot("disk/tree/a");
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
    #[cfg(unix)]
    {
        scratch.remove("tree/e");
        std::os::unix::fs::symlink("../bare", scratch.path("tree/e")).unwrap();
        scratch.finds("audit m tree --repair-from replica", 1, &["new e", "missing e/f"]);
        assert_eq!(fs::read_dir(scratch.path("bare")).unwrap().count(), 0);
    }
}

#[test]
fn a_manifest_within_its_tree_does_not_see_the_damaged_files() {
    let scratch = replicated();
    scratch.run("deepsum update tree/m tree").exits(0);
    scratch.rot("tree/a");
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
    let (repair, mut duration) = ("audit m tree --repair-from replica", Duration::ZERO);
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
#[cfg(unix)]
#[test]
fn a_repair_that_cannot_write_changes_nothing_and_says_so() {
    let scratch = Scratch::new();
    for name in ["tree/a", "tree/d/b", "tree/c", "replica/a", "replica/d/b"] {
        scratch.write(name, name.rsplit('/').next().unwrap().repeat(100_000));
    }
    scratch.run("deepsum update m tree").exits(0);
    scratch.rot("tree/a");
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
fn a_month_of_nights_verifies_every_file_and_repairs_all_the_rot() {
    let (scratch, mut rng) = (Scratch::new(), fastrand::Rng::with_seed(2));
    let (mut paths, mut rotted, mut repaired) = (Vec::<String>::new(), 0, 0);
    let audit = "audit m tree --portion 1/5 --repair-from replica";
    for night in 0..30 {
        for _ in 0..if night == 0 { 30 } else { usize::from(night < 24) * 2 } {
            let path = format!("{}/{}", night % 4, paths.len());
            let content = path.repeat(if paths.len() == 7 { 20_000 } else { rng.usize(100..2000) });
            ["tree", "replica"]
                .iter()
                .for_each(|root| scratch.write(format!("{root}/{path}"), &content));
            paths.push(path);
        }
        let is_sound = |path: &str| {
            scratch.read(format!("tree/{path}")) == scratch.read(format!("replica/{path}"))
        };
        let moved = rng.usize(..paths.len());
        if is_sound(&paths[moved]) {
            let (from, to) = (&paths[moved], format!("moved/{night}"));
            ["tree", "replica"].iter().for_each(|root| {
                scratch.rename(&format!("{root}/{from}"), &format!("{root}/{to}"))
            });
            paths[moved] = to;
        }
        if night % 5 == 2 {
            kill_within(&scratch, "update m tree", Duration::from_millis(rng.u64(..50)));
        }
        let updated = scratch.run("deepsum update m tree --accept --prune");
        assert!(matches!(updated.status, Some(0 | 1)), "{}", updated.stderr);
        let victim = &paths[rng.usize(..paths.len())];
        if night < 22 && is_sound(victim) {
            scratch.rot(&format!("tree/{victim}"));
            rotted += 1;
        }
        if night % 5 == 4 {
            kill_within(
                &scratch,
                "audit m tree --portion 1/5",
                Duration::from_millis(rng.u64(..20)),
            );
        }
        let ran = scratch.run(&format!("deepsum {audit} --format json")).exits(0);
        assert!(count(&ran, "unchecked") > 0);
        repaired += count(&ran, "repaired");
    }
    assert!(rotted > 15 && repaired == rotted, "{repaired} of {rotted}");
    assert_eq!(history(&scratch).iter().filter(|it| it["verified"] != "").count(), paths.len());
    assert_eq!(count(&scratch.finds("audit m tree", 0, &[]), "ok"), paths.len() as u64);
}

#[test]
fn the_history_names_each_file_in_every_format() {
    let scratch = recorded();
    scratch.rot("tree/a");
    scratch.finds("audit m tree --portion 1/1", 1, &["corrupt a"]);
    let report = scratch.run("deepsum audit m tree --history --format junit").exits(0).text();
    assert!(report.contains(r#"name="a"><failure type="corrupt""#), "{report}");
    assert!(report.contains(r#"name="d/b"/>"#), "{report}");
    let page = scratch.run("deepsum audit m tree --history --format html").exits(0).text();
    assert!(page.contains(r#"<th>ok</th><td><div class="path">d/b</div>"#), "{page}");
}
