//! `--format tree`.

use sha2::{Digest, Sha256};

use crate::support::Scratch;

fn sha256(text: &str) -> String {
    const_hex::encode(Sha256::digest(text))
}

#[test]
fn a_folder_has_the_digest_of_its_list_wherever_it_lies() {
    let scratch = Scratch::with_files(&[
        ("one/a/x", "1"),
        ("one/b", "2"),
        ("far/two/a/x", "1"),
        ("far/two/b", "2"),
    ]);
    let [b, both] =
        [format!("{}  b\n", sha256("2")), format!("{}  a/x\n{}  b\n", sha256("1"), sha256("2"))];
    let lines = scratch.run("deepsum -l --format tree one far/two/ one/b").exits(0).lines();
    let [b, both] = [sha256(&b), sha256(&both)];
    assert_eq!(lines, [format!("{both}  one"), format!("{both}  far/two/"), format!("{b}  one/b")]);

    std::fs::rename(scratch.path("one/b"), scratch.path("one/c")).unwrap();
    assert!(!scratch.run("deepsum --format tree one").exits(0).text().contains(&both));
}

#[test]
fn what_was_not_read_whole_has_no_digest() {
    let scratch = Scratch::with_files(&[("good/a", "1"), ("bad/a", "1")]);
    let mut absent = vec!["absent"];
    #[cfg(unix)]
    std::os::unix::fs::symlink("nowhere", scratch.path("bad/link")).unwrap();
    absent.extend(cfg!(unix).then_some("bad"));
    for path in absent {
        let lines =
            scratch.run(&format!("deepsum -l --format tree good {path} good")).exits(1).lines();
        assert!(lines.len() == 2 && lines.iter().all(|line| line.ends_with("  good")), "{lines:?}");
    }
    scratch.run("deepsum --format tree").exits(64);
}
