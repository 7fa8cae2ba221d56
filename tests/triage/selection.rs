//! Which files are sorted.

use crate::*;

#[test]
fn filters_prune_and_an_empty_selection_is_no_answer() {
    let scratch = tree(&["a.log", "b", "sub/c"]);
    scratch.write("tree/list", manifest(&["b"]));
    let run = |options| scratch.run(&format!("deepsum triage --good tree/list {options} tree"));
    assert_eq!(classes(&run("")), ["unknown", "good", "unknown"]);
    assert_eq!(classes(&run("--exclude *.log --exclude /sub")), ["good"]);
    assert_eq!(classes(&run("--only ./sub")), ["unknown"]);
    run("--only absent").exits(2).mentions("absent: --only matches no file");
}

#[test]
fn each_only_must_select_something() {
    let scratch = tree(&["a", "sub/b", "sub/c.log"]);
    scratch.write("other/d", "a");
    scratch.write("evil", md5("absent"));
    for command in ["triage --bad evil", "compare", "compare --against evil"] {
        let run =
            |options| scratch.run(&format!("deepsum {command} tree other --only a {options}"));
        assert_eq!(run("--only sub --only sub/b --only d").exits(0).stderr, "");
        run("--only su").exits(2).mentions("su: --only matches no file");
        run("--only sub/c.log --exclude *.log")
            .exits(2)
            .mentions("sub/c.log: --only matches no file");
    }
    let ran = scratch.run("deepsum compare tree other --only a --only d --only nope").exits(2);
    assert_eq!(ran.lines().len(), 1);
    scratch.run("deepsum compare tree tree/sub --only sub --only b").exits(0);
}

#[test]
fn a_run_with_no_file_to_read_is_no_answer() {
    let scratch = Scratch::with_files(&[("evil", &md5("a")), ("a", "a")]);
    std::fs::create_dir(scratch.path("mnt")).unwrap();
    let refuses = |words| {
        for command in ["triage --bad evil", "compare", "compare -c tlsh", "compare --against evil"]
        {
            scratch.run(&format!("deepsum {command} mnt")).exits(2).mentions(words);
        }
    };
    refuses("found no files");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../a", scratch.path("mnt/link")).unwrap();
        refuses("only links and special files");
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_that_is_named_is_read() {
    let scratch = Scratch::with_files(&[("evil", &md5("a"))]);
    let ran = scratch.pipe("a", "deepsum triage --bad evil /dev/stdin").exits(1);
    assert_eq!(classes(&ran), ["bad"]);
}

#[test]
fn a_file_that_two_paths_reach_is_sorted_once() {
    let scratch = tree(&["a", "sub/b"]);
    scratch.write("ok", md5("a"));
    let ran = scratch.run("deepsum triage --good ok tree tree/sub tree/a").exits(0);
    assert_eq!(classes(&ran), ["good", "unknown"]);
}

#[test]
fn an_empty_folder_beside_others_gets_a_notice() {
    let scratch = tree(&["a"]);
    scratch.write("evil", md5("absent"));
    std::fs::create_dir(scratch.path("mnt")).unwrap();
    for options in ["", "--only a"] {
        let ran = scratch.run(&format!("deepsum triage --bad evil {options} tree mnt")).exits(0);
        assert_eq!(ran.mentions("mnt: holds no files").stderr.lines().count(), 1);
    }
}

#[test]
fn an_unreadable_path_outranks_a_bad_file_even_when_not_shown() {
    let scratch = tree(&["a"]);
    scratch.write("evil", md5("a"));
    let ran = scratch.run("deepsum triage --bad evil --show bad absent tree").exits(2);
    assert_eq!(lines(&ran), ["bad [evil] tree/a", "2 files: 1 bad, 1 unreadable"]);
    ran.mentions("absent");
}

#[cfg(unix)]
#[test]
fn links_and_special_files_are_listed_as_skipped() {
    let scratch = tree(&["a"]);
    scratch.write("ok", md5("a"));
    std::os::unix::fs::symlink("a", scratch.path("tree/link")).unwrap();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(scratch.path("tree/pipe"))
            .status()
            .unwrap()
            .success()
    );
    let ran = scratch.run("deepsum triage --good ok tree").exits(0);
    assert_eq!(lines(&ran)[1..3], ["skipped [link] tree/link", "skipped [special file] tree/pipe"]);
    let ran = scratch.run("deepsum triage --good ok --follow tree").exits(0);
    assert_eq!(classes(&ran), ["good", "good", "skipped"]);
}

#[test]
fn a_disk_image_as_a_path_is_refused() {
    let scratch = tree(&["a"]);
    scratch.write("ok", md5("a"));
    for start in [&b"EVF\t\r\n\xff\0"[..], b"QFI\xfb\0\0\0\x03", b"\xebR\x90NTFS    "] {
        scratch.write("tree/disk", [start, &[0; 4096]].concat());
        let ran = scratch.run("deepsum triage --good ok tree/a tree/disk").exits(2);
        assert_eq!(ran.mentions("--inside").text(), "");
        for paths in ["tree", "--as-files tree/a tree/disk"] {
            let ran = scratch.run(&format!("deepsum triage --good ok {paths}")).exits(0);
            assert_eq!(classes(&ran), ["good", "unknown"]);
        }
        let ran = scratch.run("deepsum triage --good ok --image tree/disk").exits(2);
        assert!(!ran.text().contains("unknown"));
    }
}

#[test]
fn image_opens_logical_evidence_but_not_a_disk() {
    let scratch = Scratch::new();
    scratch.write("files.L01", include_bytes!("../images/fixtures/files.L01"));
    scratch.write("disk.E01", include_bytes!("../images/fixtures/encase6.E01"));
    let listed = scratch.run("deepsum --image -l files.L01").exits(0);
    scratch.write("ok", &listed.stdout);
    let ran = scratch.run("deepsum triage --good ok --image files.L01").exits(0);
    assert!(listed.lines().len() > 1);
    assert_eq!(classes(&ran), vec!["good"; listed.lines().len()]);
    let ran = scratch.run("deepsum triage --good ok --image disk.E01").exits(2);
    assert_eq!(classes(&ran.mentions("--inside")), ["unreadable"]);
}
