//! Links, special files, permissions and names that only Unix has.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::*;

const NOBODY: u32 = 65534;

fn set_mode(scratch: &Scratch, name: &str, mode: u32) {
    fs::set_permissions(scratch.path(name), fs::Permissions::from_mode(mode)).unwrap();
}

/// Runs as a user whom permissions bind, and returns the findings.
fn unprivileged(scratch: &Scratch, arguments: &str, status: i32) -> Vec<String> {
    let mut command = scratch.command("deepsum");
    if fs::metadata(scratch.root()).unwrap().uid() == 0 {
        // The build folder may be closed to other users.
        let binary = scratch.path("deepsum");
        if !binary.exists() && fs::hard_link(support::BINARY, &binary).is_err() {
            fs::copy(support::BINARY, &binary).unwrap();
        }
        let runner = std::env::var_os("DEEPSUM_TEST_RUNNER");
        command = Command::new(runner.as_deref().unwrap_or(binary.as_ref()));
        command.args(runner.map(|_| &binary)).current_dir(scratch.root()).uid(NOBODY).gid(NOBODY);
        command.env("DEEPSUM_CONFIG", scratch.path("settings"));
        set_mode(scratch, ".", 0o777);
    }
    findings(
        &Ran::of(command.args(arguments.split(' ')).args(["-v", "--format=json"])).exits(status),
    )
}

#[test]
fn unreadable_files_are_not_missing_and_keep_their_records() {
    let scratch = tree();
    unprivileged(&scratch, "update m tree", 0);
    let before = scratch.read("m");
    set_mode(&scratch, "tree/a", 0);
    for mode in [0, 0o444] {
        set_mode(&scratch, "tree/d", mode);
        for command in ["audit m tree", "audit m tree --listed", "update m tree --accept --prune"] {
            let found = unprivileged(&scratch, command, 2);
            assert_eq!(found[..3], ["unreadable a", "unreadable d/b", "unreadable d/c"]);
            assert_eq!(found.len(), 4);
        }
        assert_eq!(scratch.read("m"), before);
    }
    set_mode(&scratch, "tree/d", 0o755);
}

#[test]
fn a_file_moved_out_of_reach_is_not_pruned() {
    let scratch = tree();
    unprivileged(&scratch, "update m tree", 0);
    scratch.rename("tree/e", "tree/z");
    set_mode(&scratch, "tree/z", 0);
    let found = unprivileged(&scratch, "update m tree --prune", 2);
    assert_eq!(found[3..], ["missing e/f !needs-prune", "unreadable z"]);
    assert_eq!(unprivileged(&scratch, "audit m tree --listed", 1)[3..], ["missing e/f"]);
    set_mode(&scratch, "tree/z", 0o755);
}

#[test]
fn links_are_recorded_by_their_targets() {
    let scratch = tree();
    symlink("../a", scratch.path("tree/e/link")).unwrap();
    symlink("nowhere // \n", scratch.path("tree/dangling")).unwrap();
    scratch.run("deepsum update m tree").exits(0);
    assert_eq!(count(&scratch.finds("audit m tree", 0, &[]), "ok"), 6);
    scratch.rename("tree/e", "tree/g");
    scratch.finds("update m tree", 0, &["moved g/f <e/f", "moved g/link <e/link"]);
    scratch.remove("tree/dangling");
    symlink("a", scratch.path("tree/dangling")).unwrap();
    symlink("../a", scratch.path("tree/more")).unwrap();
    scratch.finds("audit m tree", 1, &["changed dangling", "new more"]);
    scratch.finds("update m tree --accept", 0, &["changed dangling !accepted", "new more"]);
    scratch.finds("audit m tree", 0, &[]);
}

#[test]
fn a_manifest_is_not_checked_through_links_as_a_list_is() {
    let scratch = recorded();
    scratch.write("list", sums(str::to_owned));
    for name in ["a", "e"] {
        scratch.rename(&format!("tree/{name}"), name);
        symlink(scratch.path(name), scratch.path(format!("tree/{name}"))).unwrap();
    }
    scratch.finds("audit m tree", 2, &["changed a", "unreadable e/f"]);
    scratch.finds("audit list tree --listed", 0, &[]).mentions("leads out of the root");
    scratch.finds("audit list tree --follow", 0, &[]);
}

#[test]
fn special_files_are_never_opened() {
    let scratch = recorded();
    let make_pipe =
        |name| assert!(Command::new("mkfifo").arg(scratch.path(name)).status().unwrap().success());
    make_pipe("tree/pipe");
    scratch.finds("update m tree", 0, &[]).mentions("passed over 1");
    scratch.remove("tree/a");
    make_pipe("tree/a");
    scratch.finds("audit m tree --follow", 1, &["changed a"]);
    scratch.finds("update m tree", 1, &["changed a !needs-accept"]);
}

#[test]
fn every_name_survives_a_manifest() {
    let scratch = Scratch::new();
    let mut names: Vec<&[u8]> =
        vec![b"a\nb", b"a\\b", b"a\\n\r", b" a, ", b"a offset 0-3", b"## x"];
    if cfg!(target_os = "linux") {
        names.extend([&b"\xff"[..], "\u{e9}".as_bytes(), "e\u{301}".as_bytes()]);
    }
    for name in &names {
        scratch.write(OsStr::from_bytes(&[b"tree/", *name].concat()), name);
    }
    scratch.run("deepsum update m tree").exits(0);
    assert_eq!(count(&scratch.finds("audit m tree", 0, &[]), "ok"), names.len() as u64);
    assert_eq!(count(&scratch.finds("update m tree", 0, &[]), "unchecked"), names.len() as u64);
    assert_eq!(scratch.run("deepsum audit m tree -v").text().lines().count(), names.len() + 1);
}

#[test]
fn a_backslash_in_a_name_wins_over_a_separator() {
    let scratch = Scratch::with_files(&[("tree/a\\b", "exact"), ("tree/a/b", "other")]);
    scratch.write("list", format!("{}  a\\b\n", sha256("exact")));
    scratch.finds("audit list tree", 1, &["new a/b"]);
}

#[test]
fn only_its_owner_can_read_a_secret_key() {
    let scratch = Scratch::new();
    scratch.run("deepsum keygen -p public -s secret --no-password").exits(0);
    assert_eq!(fs::metadata(scratch.path("secret")).unwrap().mode() & 0o077, 0);
}

#[test]
fn a_link_to_a_manifest_shares_its_sidecars() {
    let scratch = tree();
    symlink("m", scratch.path("tree/latest")).unwrap();
    scratch.run("deepsum update tree/latest tree").exits(0);
    assert_eq!(count(&scratch.finds("audit tree/latest tree", 0, &[]), "ok"), 4);
    scratch.run("deepsum keygen -p public -s secret --no-password").exits(0);
    scratch.run("deepsum sign -s secret tree/m").exits(0);
    scratch.rot("tree/a");
    scratch
        .finds("audit tree/latest tree --pubkey public", 1, &["corrupt a", "new m.state"])
        .mentions("no signature covers");
    let accept = "update tree/latest tree --accept-file a";
    scratch.finds(accept, 0, &["corrupt a !accepted"]).mentions("m.minisig is now stale");
    for suffix in ["state", "prev"] {
        assert!(scratch.path(format!("tree/m.{suffix}")).exists());
        assert!(!scratch.path(format!("tree/latest.{suffix}")).exists());
    }
    scratch.run("deepsum audit tree/latest tree --pubkey public").exits(1).mentions("bad");
    scratch.run("deepsum sign -s secret tree/latest").exits(0);
    assert!(scratch.path("tree/latest.minisig").exists());
    // The stale signature is as unsigned as any other side file.
    let stale = "audit tree/latest tree --pubkey public --only a --only m.minisig";
    scratch.finds(stale, 1, &["new m.minisig"]);
    scratch.finds("audit tree/latest tree --pubkey public --exclude m.*", 0, &[]);
}

#[test]
fn sidecars_are_as_private_as_their_manifest() {
    let scratch = tree();
    scratch.run("deepsum update m tree").exits(0);
    set_mode(&scratch, "m", 0o600);
    set_mode(&scratch, "m.state", 0o644);
    scratch.write("tree/a", "edited");
    scratch.run("deepsum update --accept m tree").exits(0);
    for name in ["m", "m.state", "m.prev"] {
        assert_eq!(fs::metadata(scratch.path(name)).unwrap().mode() & 0o777, 0o600, "{name}");
    }
}
