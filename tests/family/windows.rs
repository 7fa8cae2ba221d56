//! Paths that only Windows has.

use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::process::Command;

use crate::*;

fn record(name: &str) -> String {
    format!("{A_MD5}  {name}")
}

#[test]
fn a_path_may_be_longer_than_260_characters() {
    let name = format!(r"t\{}a", format!(r"{}\", "d".repeat(100)).repeat(4));
    let scratch = Scratch::with_files(&[(&name, "alpha\n")]);
    assert_eq!(scratch.run("md5deep -rl t").exits(0).lines(), [record(&name)]);
    assert_eq!(scratch.run(&format!("md5deep -b {name}")).exits(0).lines(), [record("a")]);
    save(&scratch, "list", "hashdeep -r t");
    scratch.run("hashdeep -r -a -k list t").exits(0);
}

#[test]
#[ignore = "needs NTFS, which Wine lacks"]
fn an_unpaired_surrogate_survives_the_round_trip() {
    let scratch = Scratch::with_files(&[("t/a", "alpha\n")]);
    let name = OsString::from_wide(&[0x62, 0xd800]);
    let path = scratch.path("t").join(&name);
    let is_listed = |entry: std::io::Result<std::fs::DirEntry>| entry.unwrap().file_name() == name;
    std::fs::write(&path, "beta\n").unwrap();
    assert!(
        scratch.path("t").read_dir().unwrap().any(is_listed),
        "the file system changed the name"
    );
    save(&scratch, "list", "hashdeep -rl t");
    assert!(scratch.read("list").ends_with(b",t\\b\xed\xa0\x80\n"));
    scratch.run("hashdeep -rl -a -k list t").exits(0);
    std::fs::rename(&path, scratch.path("t").join(OsString::from_wide(&[0x62, 0xd801]))).unwrap();
    scratch.run("hashdeep -rl -a -k list t").exits(1);
}

#[test]
fn wildcards_are_expanded_in_paths_but_not_in_values() {
    let files = [("t/a.TXT", "alpha\n"), ("t/b.txt", "alpha\n"), ("t/c.tmp", "alpha\n")];
    let scratch = Scratch::with_files(&files);
    let texts = [record(r"t\a.TXT"), record(r"t\b.txt")];
    assert_eq!(scratch.run(r"md5deep -l t\*.txt").exits(0).lines(), texts);
    assert_eq!(scratch.run("md5deep -rl --exclude *.tmp ?").exits(0).lines(), texts);
    assert_eq!(scratch.run(r"md5deep -l t\*.none").exits(1).mentions("*.none").text(), "");
    for number in 1..=2 {
        save(&scratch, &format!("share.{number}"), &format!("deepsum --shard {number}/2 -r t"));
    }
    assert_eq!(scratch.run("deepsum merge share.*").exits(0).lines().len(), 3);
}

#[test]
#[ignore = "needs junctions, which Wine lacks"]
fn a_junction_loop_is_reported_and_not_followed() {
    let scratch = Scratch::with_files(&[("t/a", "alpha\n")]);
    let mut mklink = Command::new("cmd");
    _ = mklink.args(["/c", "mklink", "/J", r"t\loop", "t"]).current_dir(scratch.root()).output();
    assert!(scratch.path(r"t\loop\a").exists(), "mklink made no junction");
    let ran = scratch.run("md5deep -rl t").exits(1).mentions(r"t\loop: symlink creates cycle");
    assert_eq!(ran.lines(), [record(r"t\a")]);
    assert_eq!(scratch.run("md5deep -rl -of t").exits(0).lines(), [record(r"t\a")]);
}

#[test]
fn a_bare_drive_is_its_current_folder() {
    let scratch = Scratch::with_files(&[("a", "alpha\n")]);
    let drive = &scratch.root().to_str().unwrap()[..2];
    assert!(drive.ends_with(':'), "the temporary folder is on no drive");
    let lines = |flags| scratch.run(&format!("md5deep {flags} {drive}")).exits(0).lines();
    assert_eq!(lines("-rl"), [record(&format!("{drive}a"))]);
    assert_eq!(lines("-rb"), [record("a")]);
    assert_eq!(lines("-r"), scratch.run("md5deep a").exits(0).lines());
}

#[test]
fn an_absolute_name_does_not_depend_on_the_other_arguments() {
    let scratch = sample();
    let untidy = format!("{}/./a", scratch.root().display());
    let alone = scratch.run_args(&["md5deep", &untidy]).exits(0).lines();
    assert_eq!(alone, scratch.run_args(&["md5deep", &untidy, "b"]).exits(0).lines()[..1]);
}

#[test]
fn a_drive_that_is_absent_has_no_digest() {
    let ran = Scratch::new().run(r"md5deep \\.\PhysicalDrive999").exits(1);
    assert_eq!(ran.mentions(r"\\.\PhysicalDrive999: ").text(), "");
}
