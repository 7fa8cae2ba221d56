//! `triage --export`, from evidence as it comes.

use std::collections::BTreeMap;

use super::packing::{gzip, tar};
use super::{Scratch, digests, fixture, sha256};

const TRIAGE: &str = "deepsum triage --bad bad.sha256 --export out";

fn with_bad(contents: &[&str]) -> Scratch {
    let list = String::from_iter(contents.iter().map(|it| format!("{}  bad\n", sha256(it))));
    Scratch::with_files(&[("bad.sha256", &list), ("case/keys", "other\npässword\n")])
}

/// All that lies in the folder `out`, which must agree with its manifest.
fn exported(scratch: &Scratch) -> BTreeMap<String, String> {
    scratch.run("deepsum audit out.manifest out").exits(0);
    std::fs::rename(scratch.path("out"), scratch.path("x")).unwrap();
    digests(&scratch.run("deepsum -rl -c sha256 --format json x").exits(0))
}

#[test]
fn one_command_exports_what_is_planted_on_ext4_xfs_and_btrfs_under_lvm_and_luks() {
    let scratch = with_bad(&["root\n", "srv\n", "home\n"]);
    scratch.write("disk", fixture("server"));
    let ran = scratch.run(&format!("{TRIAGE} --inside --key-file case/keys disk")).exits(1);
    assert_eq!(ran.lines().iter().filter(|line| line.starts_with("bad")).count(), 3);
    let planted = |name| (format!("p1/{name}/bin/planted"), sha256(format!("{name}\n")));
    assert_eq!(exported(&scratch), ["root", "srv", "home"].map(planted).into());
}

#[test]
fn one_command_exports_what_is_planted_on_bitlocker() {
    let lines = String::from_iter((0..1500).map(|number| format!("line {number}\n")));
    let scratch = with_bad(&[&lines]);
    scratch.write("disk", fixture("bitlocker-xts"));
    scratch.run(&format!("{TRIAGE} --inside disk")).exits(2).mentions("--key-file");
    scratch.run(&format!("{TRIAGE} --inside --key-file case/keys disk")).exits(1);
    assert_eq!(exported(&scratch), [("lines".into(), sha256(&lines))].into());
}

#[test]
fn a_key_file_among_the_evidence_is_neither_hashed_nor_exported() {
    let scratch = with_bad(&["none"]);
    scratch.write("case/disk", fixture("luks1"));
    let ran = scratch.run(&format!("{TRIAGE} --nested --key-file case/keys --show unknown case"));
    ran.exits(0).mentions("keys: is a key file, and was left out");
    assert_eq!(Vec::from_iter(exported(&scratch).into_keys()), ["disk", "disk.d/lines"]);
}

#[test]
#[cfg(unix)]
fn a_file_is_exported_whatever_its_name_and_from_a_pipe() {
    let (long, deep) = ("é".repeat(200), "folder/".repeat(700));
    let names = [format!("{long}1"), format!("{long}2"), deep + "a", ".deepsum-drafts/a".into()];
    let scratch = with_bad(&["bad"]);
    let archive = gzip(&tar(names.iter().map(|name| (name, "bad"))));
    scratch.pipe(archive, &format!("{TRIAGE} --inside /dev/stdin")).exits(1);
    let found = exported(&scratch);
    assert!(found.len() == 4 && found.values().all(|it| *it == sha256("bad")), "{found:?}");
    // Each of these has the time 0.
    let copy = scratch.path("x/%2Edeepsum-drafts/a").metadata().unwrap();
    assert_eq!(copy.modified().unwrap(), std::time::UNIX_EPOCH);
}

#[test]
fn a_disk_that_is_not_entered_is_refused_or_named() {
    let scratch = with_bad(&["none"]);
    scratch.write("case/disk.gz", gzip(&fixture("fat12")));
    scratch.run(&format!("{TRIAGE} case/disk.gz")).exits(2).mentions("add --inside");
    scratch.write("case/disk.IMG", fixture("fat12"));
    scratch.run(&format!("{TRIAGE} case")).exits(0).mentions("add --nested");
    assert!(!scratch.run(&format!("{TRIAGE} --nested case")).stderr.contains("add --nested"));
}

#[test]
fn a_program_that_is_entered_is_looked_up_itself_too() {
    let program = [b"#!/bin/sh\n", &gzip(&tar([("a", "bad")]))[..]].concat();
    let scratch = Scratch::new();
    scratch.write("bad.sha256", format!("{}  a\n{}  b\n", sha256("bad"), sha256(&program)));
    scratch.write("setup", &program);
    scratch.run(&format!("{TRIAGE} --inside setup")).exits(1);
    assert_eq!(Vec::from_iter(exported(&scratch).into_keys()), ["a", "setup"]);
}
