//! A folder's manifest against its archives and images.

use super::packing::{gzip, tar, zip};
use super::support::Scratch;
use super::{find, fixture, written};

const FILES: [(&str, &str); 3] = [("a.txt", "first file\n"), ("d/b", "second"), ("d/empty", "")];

#[test]
fn it_passes_against_each_archive_and_one_changed_byte_names_the_file() {
    let scratch = Scratch::new();
    FILES.iter().for_each(|(name, content)| scratch.write(format!("tree/{name}"), content));
    scratch.run("deepsum update manifest tree").exits(0);
    let mut changed = FILES;
    changed[1].1 = "sekond";
    for (files, status) in [(FILES, 0), (changed, 1)] {
        let in_folder = files.map(|(name, content)| (format!("tree/{name}"), content));
        for archive in [tar(files), gzip(&tar(files)), zip(files), tar(in_folder)] {
            scratch.write("x", archive);
            let report = scratch.run("deepsum audit manifest x").exits(status).text();
            assert_eq!(report.contains("d/b"), status == 1, "{report}");
            assert!(!report.contains("a.txt"), "{report}");
        }
    }
}

#[test]
fn a_byte_that_changes_on_the_medium_names_the_file() {
    // A zip member that fails its own CRC has no digest to compare.
    for (name, list, status) in [
        ("tar-gnu", "archives", 1),
        ("zip-stored", "archives", 2),
        ("hfsplus", "hfsplus", 1),
        ("apfs", "apfs", 1),
        ("ext4-bigalloc", "linux", 1),
        ("iso-rock-ridge", "linux", 1),
        ("xfs5", "linux", 1),
    ] {
        let (content, names): (&[u8], _) = match list {
            "linux" => (b"large 00700", ["large.bin", "linked.bin"]),
            _ => (b"first file", ["a.txt", "second"]),
        };
        let (scratch, mut container) = (Scratch::new(), fixture(name));
        let lines = written(list, false).into_iter().map(|(path, hex)| format!("{hex}  {path}\n"));
        scratch.write("SHA256SUMS", String::from_iter(lines));
        scratch.write("x", &container);
        scratch.run("deepsum audit --listed SHA256SUMS x").exits(0);

        let at = find(&container, content);
        container[at] ^= 1;
        scratch.write("x", &container);
        let report = scratch.run("deepsum audit --listed SHA256SUMS x").exits(status).text();
        assert!(names.iter().any(|it| report.contains(it)), "{name}: {report}");
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_is_restored_from_an_archive_is_as_private_as_it_was_there() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = Scratch::with_files(&[("tree/folder/file", "file\n"), ("tree/twin", "file\n")]);
    scratch.write("tree/folder/other", "other");
    scratch.write("x", fixture("tar-marked"));
    scratch.run("deepsum update manifest tree").exits(0);
    std::fs::remove_file(scratch.path("tree/folder/file")).unwrap();
    scratch.run("deepsum audit manifest tree --repair-from x").exits(0);
    let restored = scratch.path("tree/folder/file").metadata().unwrap();
    assert_eq!(restored.permissions().mode() & 0o777, 0o640);
}

#[test]
fn the_finders_folder_does_not_hide_the_root_but_nothing_can_hide_in_it() {
    let scratch = crate::Scratch::with_files(&[("box/a", "text")]);
    scratch.run("deepsum update m box").exits(0);
    for (name, status) in [("__MACOSX/box/._a", 0), ("__MACOSX/box/a", 1)] {
        scratch.write("x.zip", crate::packing::zip([("box/a", "text"), (name, "attributes")]));
        scratch.run("deepsum audit m x.zip").exits(status);
    }
}
