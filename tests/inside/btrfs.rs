//! Btrfs as Linux wrote it, and with damage.

use crate::{digests, find, fixture, inside, written};

#[test]
fn subvolumes_snapshots_and_compressed_files_are_what_linux_read() {
    assert_eq!(digests(&inside(&fixture("btrfs"), "").exits(0)), written("btrfs", false));
}

#[test]
fn damaged_data_fails_its_file_alone() {
    let (mut image, mut expected) = (fixture("btrfs"), written("btrfs", false));
    let at = find(&image, b"plain 00029");
    image[at] ^= 1;
    expected.remove("a/inner/innermost/plain").unwrap();
    let ran = inside(&image, "").exits(2).mentions("plain: its data fails its checksum");
    assert_eq!(digests(&ran), expected);
}

#[test]
fn a_damaged_node_loses_only_its_own_files() {
    let (mut image, all) = (fixture("btrfs"), written("btrfs", false));
    // Earlier versions of the node are still there.
    for at in Vec::from_iter(memchr::memmem::find_iter(&image, b"entry-040")) {
        image[at] ^= 1;
    }
    let files =
        digests(&inside(&image, "").exits(2).mentions("a node of a tree fails its checksum"));
    assert!(files.values().all(|digest| all.values().any(|it| it == digest)));
    assert!(files.len() > all.len() / 2 && files != all);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root and mkfs.btrfs"]
fn each_kind_of_checksum_agrees_with_linux_and_a_log_is_a_gap() {
    for kind in ["crc32c", "xxhash", "sha256", "blake2"] {
        let scratch = crate::Scratch::new();
        let script = format!(
            "set -e; truncate -s 128M x; mkfs.btrfs -q --csum {kind} x > log; mkdir m; mount -o loop x m
             trap 'umount m' EXIT
             for method in no zlib lzo zstd; do
               mount -o remount,compress=$method m; head -c 700001 {program} > m/$method; sync -f m
               dd if={program} of=m/$method bs=9000 skip=3 seek=7 count=2 conv=notrunc status=none
             done
             sync -f m; echo late > m/late; sync m/late; cp x mounted; (cd m; sha256sum *) > list",
            program = env!("CARGO_BIN_EXE_deepsum"),
        );
        let status = std::process::Command::new("sh")
            .args(["-c", &script])
            .current_dir(scratch.root())
            .status();
        assert!(status.unwrap().success());
        scratch.run("deepsum audit list x").exits(0);
        scratch.run("deepsum --inside mounted").exits(2).mentions("journal was not replayed");
    }
}
