//! `-W`, and what goes to stderr.

use crate::*;

#[test]
fn a_manifest_inside_the_tree_does_not_list_itself() {
    let scratch = Scratch::with_files(&[("t/a", "alpha\n"), ("t/list.abc123.deepsum-draft", "")]);
    for _ in 0..2 {
        scratch.run("md5deep -rb -W t/list t").exits(0);
        assert_eq!(text_of(&scratch, "t/list"), format!("{A_MD5}  a\n"));
    }
    let redirected = std::fs::File::create(scratch.path("t/list")).unwrap();
    Ran::of(scratch.command("deepsum").args(["-r", "t"]).stdout(redirected)).exits(0);
    assert!(!text_of(&scratch, "t/list").contains("list\n"));
    scratch.run("deepsum -r -a -k t/list t").exits(0);
}

#[test]
fn a_run_with_no_result_leaves_the_old_manifest() {
    let scratch = sample();
    let old = scratch.read("k");
    for (flags, status) in
        [("mistyped", 1), ("-f missing", 1), ("-lb a", 64), ("-a -k k a", 64), ("k", 64)]
    {
        scratch.run(&format!("deepsum -W k {flags}")).exits(status);
        assert_eq!(scratch.read("k"), old, "{flags}");
    }
}

#[test]
fn a_killed_run_leaves_the_old_manifest() {
    use std::io::Write;
    use std::process::Stdio;

    let scratch = sample();
    let old = scratch.read("k");
    let mut child =
        scratch.command("deepsum").args(["-p4k", "-W", "k"]).stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so the run has begun by the time this returns.
    child.stdin.as_mut().unwrap().write_all(&vec![0; 4 << 20]).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(scratch.read("k"), old);
}

#[cfg(unix)]
#[test]
fn writing_to_a_descriptors_name_reaches_its_holder() {
    let scratch = sample();
    let log = std::fs::File::options().append(true).open(scratch.path("b")).unwrap();
    Ran::of(scratch.command("md5deep").args(["-l", "-W", "/dev/stdout", "a"]).stdout(log)).exits(0);
    assert_eq!(text_of(&scratch, "b"), format!("beta\n{A_MD5}  a\n"));
}

#[test]
fn a_log_gets_progress_only_on_request_and_as_plain_lines() {
    let scratch = sample();
    assert_eq!(scratch.run("md5deep a").exits(0).stderr, "");
    let ran = scratch.run("md5deep -le a").exits(0).mentions("B/s");
    assert!(ran.stderr.ends_with('\n') && !ran.stderr.contains(['\r', '\x1b']));
    assert_eq!(ran.lines(), [format!("{A_MD5}  a")]);
}
