//! Runs that are killed, or that race.

use std::process::{Child, Stdio};
use std::time::{Instant, SystemTime};

use crate::*;

const MANY: usize = 600;

fn many_files() -> Scratch {
    let scratch = Scratch::new();
    for number in 0..MANY {
        scratch.write(format!("tree/{}/{number}", number % 7), number.to_string().repeat(20));
    }
    scratch
}

fn start(scratch: &Scratch, arguments: &str) -> Child {
    let mut command = scratch.command("deepsum");
    command.args(arguments.split(' ')).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// The name, size and time of the manifest `tree/m` and of each file that an update keeps beside it.
fn manifest_files(scratch: &Scratch) -> Vec<(std::ffi::OsString, u64, SystemTime)> {
    let entries = fs::read_dir(scratch.path("tree")).unwrap().map(Result::unwrap);
    let own = entries.filter(|entry| entry.file_name().as_encoded_bytes()[0] == b'm');
    // A temporary file may be gone before it is looked at.
    own.filter_map(|entry| {
        entry.metadata().ok().map(|it| (entry.file_name(), it.len(), it.modified().unwrap()))
    })
    .collect()
}

#[test]
fn an_update_killed_at_any_moment_loses_nothing() {
    let (scratch, mut rng) = (many_files(), fastrand::Rng::with_seed(1));
    let began = Instant::now();
    scratch.run("deepsum update tree/m tree").exits(0);
    let duration = began.elapsed();
    let mut killed_while_writing = 0;
    for round in 0..10 {
        let before = scratch.read("tree/m");
        scratch.edit("tree/0/0", &"edit".repeat(round + 1));
        scratch.remove(&format!("tree/1/{}", 1 + 7 * round));
        scratch.write(format!("tree/new/{round}"), format!("new {round}"));
        let options = ["-c md5,sha256", "-c md5,sha1"][round / 2 % 2];
        scratch.run(&format!("deepsum update {round} tree {options} --exclude /m*")).exits(0);
        let unbroken = String::from_utf8(scratch.read(round.to_string())).unwrap();
        let unbroken = unbroken.replace("## exclude /m*\n", "").into_bytes();

        let update = format!("update tree/m tree --accept --prune {options}");
        // The first kill waits for the update to write something. The others come at random.
        for kill in 0..4 {
            let untouched = manifest_files(&scratch);
            let has_written = || manifest_files(&scratch) != untouched;
            let mut child = start(&scratch, &update);
            match kill {
                0 => while !has_written() && child.try_wait().unwrap().is_none() {},
                _ => std::thread::sleep(duration.mul_f64(rng.f64())),
            }
            child.kill().unwrap();
            killed_while_writing += usize::from(!child.wait().unwrap().success() && has_written());
            assert!([&before, &unbroken].contains(&&scratch.read("tree/m")), "round {round}");
        }
        scratch.run(&format!("deepsum {update}")).exits(0);
        assert_eq!([scratch.read("tree/m"), scratch.read("tree/m.prev")], [unbroken, before]);
        assert_eq!(manifest_files(&scratch).len(), 4);
    }
    println!("{killed_while_writing} of 40 kills came between an update's first write and its end");
    assert!(killed_while_writing >= 3, "only {killed_while_writing} kills came in mid-run");
}

#[test]
fn a_torn_journal_costs_only_the_files_after_the_tear() {
    let scratch = many_files();
    scratch.run("deepsum update m tree").exits(0);
    scratch.run("deepsum update unbroken tree -c sha1").exits(0);
    let (manifest, settled) = (scratch.read("m"), scratch.read("m.state").len());
    // A change of algorithm that cannot be written leaves its journal, as a kill does.
    scratch.rename("tree/0/0", "aside");
    scratch.run("deepsum update m tree -c sha1").exits(1);
    scratch.rename("aside", "tree/0/0");
    let state = scratch.read("m.state");
    for quarters in 0..=4 {
        scratch.write("m", &manifest);
        scratch.write("m.state", &state[..settled + (state.len() - settled) * quarters / 4]);
        let recalled = count(&scratch.finds("update m tree -c sha1", 0, &[]), "unchecked");
        assert!(recalled.abs_diff((MANY * quarters / 4) as u64) < 10, "{quarters}: {recalled}");
        assert_eq!(scratch.read("m"), scratch.read("unbroken"));
    }
}

#[test]
fn updates_that_race_leave_one_whole_manifest() {
    let scratch = many_files();
    let children: Vec<_> = (0..4).map(|_| start(&scratch, "update m tree")).collect();
    let statuses: Vec<_> = children.into_iter().map(|mut one| one.wait().unwrap().code()).collect();
    assert!(statuses.contains(&Some(0)) && !statuses.contains(&Some(1)), "{statuses:?}");
    assert_eq!(count(&scratch.finds("audit m tree", 0, &[]), "ok"), MANY as u64);
}

#[test]
fn an_interrupted_audit_names_what_it_found_and_its_progress_outlasts_an_update() {
    let scratch = recorded();
    scratch.rot("tree/d/b");
    interrupt_audit(&scratch, "m", "e/f").mentions("d/b: found corrupt");
    let progress = scratch.read("progress");
    scratch.edit("tree/d/b", "cravo\nand more");
    scratch.write("tree/n", "new");
    scratch.finds("update m tree --accept", 1, &["changed d/b !needs-accept-file", "new n"]);
    scratch.rot("tree/a");
    let ran =
        scratch.finds("audit m tree --resume progress --stats", 1, &["corrupt a", "changed d/b"]);
    let bytes = ran.stderr.lines().find_map(|line| line.trim().strip_prefix("bytes")).unwrap();
    let read = ["a", "d/b", "n"].map(|name| scratch.read(format!("tree/{name}")).len());
    assert_eq!(bytes.split_whitespace().next().unwrap(), read.iter().sum::<usize>().to_string());
    assert!(!scratch.path("progress").exists());

    scratch.write("progress", progress);
    fs::create_dir(scratch.path("other")).unwrap();
    scratch.run("deepsum audit m other --resume progress").exits(1).mentions("starting over");
}

#[test]
fn the_checkpoint_of_a_finished_audit_makes_no_pass() {
    let scratch = recorded();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = scratch.command("deepsum");
    command.args("audit m tree --resume progress".split(' '));
    Ran::of(command.stdout(writer)).exits(2);
    assert!(!scratch.path("progress").exists());

    interrupt_audit(&scratch, "m", "e/f");
    scratch.finds("audit m tree --resume progress", 0, &[]).mentions("finished audit");
}

#[test]
fn an_old_checkpoint_spares_no_reading() {
    let scratch = recorded();
    for (days, words) in [(6, "resuming after"), (8, "over a week ago; starting over")] {
        interrupt_audit(&scratch, "m", "d/b");
        let then = std::time::SystemTime::now() - std::time::Duration::from_secs(days * 86_400);
        let checkpoint = fs::File::options().write(true).open(scratch.path("progress"));
        checkpoint.unwrap().set_modified(then).unwrap();
        scratch.finds("audit m tree --resume progress", 0, &[]).mentions(words);
    }
}

#[test]
fn resume_never_overwrites_another_file() {
    let scratch = tree();
    scratch.write("tree/empty", "");
    scratch.run("deepsum update m tree").exits(0);
    for name in ["m", "m.state", "tree/a", "tree/empty"] {
        let before = scratch.read(name);
        let ran = scratch.run(&format!("deepsum audit m tree --resume {name}"));
        ran.exits(2).mentions("not a checkpoint");
        assert_eq!(scratch.read(name), before);
    }
}
