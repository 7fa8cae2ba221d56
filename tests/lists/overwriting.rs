//! `-W` with a list as its target.

use crate::support::Scratch;

/// A tree `t`, its list `k`, and an empty folder `mnt`.
fn listed() -> Scratch {
    let scratch = Scratch::with_files(&[("t/a", "1")]);
    std::fs::create_dir(scratch.path("mnt")).unwrap();
    scratch.run("deepsum -rl -W k t").exits(0);
    scratch
}

#[test]
fn matching_never_replaces_its_own_list() {
    let scratch = listed();
    let old = scratch.read("k");
    for command in ["deepsum -x -k k", "deepsum -M -k k", "md5deep -x k", "md5deep -m k"] {
        let ran = scratch.run(&format!("{command} -rl -W ./k t")).mentions("known hashes");
        assert_ne!(ran.status, Some(0));
        assert_eq!(scratch.read("k"), old, "{command}");
    }
}

#[test]
fn a_run_that_finds_no_files_keeps_a_list() {
    let scratch = listed();
    scratch.run("md5deep -rl -W sums t").exits(0);
    scratch.run("deepsum index -o index k").exits(0);
    for target in ["k", "sums", "index"] {
        let old = scratch.read(target);
        scratch.run(&format!("deepsum -r -W {target} mnt")).exits(1).mentions("left as it was");
        assert_eq!(scratch.read(target), old);
    }
}

#[test]
fn other_empty_results_replace_their_target() {
    let scratch = listed();
    scratch.write("notes", "some words\n");
    scratch.write("report", scratch.read("k"));
    for (target, flags) in [("notes", "mnt"), ("report", "-x -k k t")] {
        scratch.run(&format!("deepsum -rl -W {target} {flags}")).exits(0);
        assert_eq!(scratch.read(target), b"");
    }
    scratch.run("deepsum --shard 1/2 -r -W k mnt").exits(0);
    assert!(String::from_utf8(scratch.read("k")).unwrap().contains("## end: 0 records"));
}

#[test]
fn a_list_replaces_only_a_list_within_its_folder() {
    let scratch = listed();
    scratch.run("deepsum -r -W t/a t").exits(64).mentions("files to be hashed");
    assert_eq!(scratch.read("t/a"), b"1");
    for format in
        ["hashdeep", "sum", "bsd", "csv", "json", "dfxml", "body", "tree", "ssdeep", "hashdeep"]
    {
        scratch.run(&format!("deepsum -r --format {format} -W t/list t")).exits(0);
    }
}
