//! Rolling audits and their dates.

use std::collections::BTreeSet;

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
