//! Copies between mounted volumes, and by users who are not root.

use crate::support::{Ran, Scratch};
use crate::{SAFE, assert_has_line, assert_unsafe, card, shell};

/// `user` runs the binary without root's power over permissions, and `disk SIZE MKFS...` leaves a
/// formatted device in `$loop`.
const PRELUDE: &str = r#"D=$0; mkdir drive pool
    trap 'umount -q pool || true; umount -q drive || true; [ -z "$loop" ] || losetup -d $loop' EXIT
    less=-dac_override,-dac_read_search,-fowner
    user() { setpriv --bounding-set=$less --inh-caps=$less "$D" "$@"; }
    disk() { truncate -s $1 image; shift; "$@" image >/dev/null 2>&1; loop=$(losetup -f --show image); }
    spoil() { at=$(grep -abo "$1" image | head -n 1 | cut -d: -f1); printf X | dd of=image bs=1 seek=$at conv=notrunc status=none; }
"#;

fn mounted(scratch: &Scratch, script: &str) -> Ran {
    shell(scratch, &format!("{PRELUDE}{script}"))
}

#[test]
#[ignore = "needs root, to mount an overlay"]
fn a_view_of_the_source_is_no_copy() {
    for (from, to) in [("card", "pool"), ("pool", "card")] {
        let script = format!(
            "mkdir upper work; mount -t overlay none -o lowerdir=card,upperdir=upper,workdir=work pool
            $D copy {from}/clips --to {to}/clips"
        );
        assert_has_line(&mounted(&card(), &script).exits(1), "conflict", "clips/a.mov");
    }
}

#[test]
#[ignore = "needs root and setpriv"]
fn read_only_cards_go_into_one_folder() {
    let scratch = card();
    scratch.write("other/clips/z.mov", "more");
    let script = "chmod -R a-w card other; user copy card --to day; user copy other --to day
        stat -c %a day/clips; $D audit day.manifest day";
    assert!(mounted(&scratch, script).exits(0).lines().contains(&"555".into()));
}

#[test]
#[ignore = "needs root, setpriv and mkfs.ext4"]
fn a_closed_lost_and_found_is_passed_over_only_if_it_is_unused() {
    // fsck adds files as debugfs does, leaving the folder's times alone.
    let by_fsck = "for n in 1 2; do debugfs -w -R \"write card/empty.txt lost+found/$n\" $loop >/dev/null 2>&1; done";
    for (before, after, status) in
        [(":", ":", 0), (":", "touch drive/lost+found/x", 2), (by_fsck, ":", 2)]
    {
        let script = format!(
            "disk 8M mkfs.ext4 -d card; {before}; mount $loop drive; {after}
            chown 1 drive/lost+found; mount -o remount,ro drive; user copy drive --to day"
        );
        let ran = mounted(&card(), &script).exits(status);
        assert_eq!(ran.lines().last().unwrap() == SAFE, status == 0);
    }
}

#[test]
#[ignore = "needs root, mkfs.exfat, exfat-fuse and setfattr"]
fn what_exfat_cannot_hold_is_named_on_every_run() {
    let script = "disk 8M mkfs.exfat; mount.exfat-fuse $loop drive >&2; truncate -s 1M card/sparse; rm card/clips/b*
        touch -d 1975-01-01 card/empty.txt card/unused; setfattr -n user.a -v b card/clips card/clips/a.mov
        $D copy card --to drive/day || true; $D copy card --to drive/day";
    let ran = mounted(&card(), script).exits(2);
    for name in ["empty.txt", "unused", "clips", "a.mov", "sparse"] {
        let is_it = |line: &&String| line.starts_with("incomplete") && line.ends_with(name);
        assert_eq!(ran.lines().iter().filter(is_it).count(), 2, "{name}:\n{}", ran.text());
    }
    assert_unsafe(&ran);
}

#[test]
#[ignore = "needs root, mkntfs and ntfs-3g"]
fn a_stream_too_large_to_read_is_named() {
    let script =
        "disk 8M mkntfs -FQ; ntfs-3g -o streams_interface=windows $loop drive; cp -r card drive
        for name in clips empty.txt; do head -c 99999 /dev/zero >drive/card/$name:big; done
        umount drive; ntfs-3g $loop drive; $D copy drive/card --to day";
    let ran = mounted(&card(), script).exits(2);
    assert_has_line(&ran, "incomplete", "day/clips");
    assert_has_line(&ran, "incomplete", "day/empty.txt");
}

#[test]
#[ignore = "needs root, mkfs.ext4, bindfs and xfs_io"]
fn a_copy_through_fuse_outlives_a_power_cut() {
    let script =
        "disk 16M mkfs.ext4; mount $loop drive; bindfs drive pool; $D copy card --to pool/day
        xfs_io -x -c shutdown drive; umount pool; until umount drive; do sleep 0.1; done
        mount $loop drive; diff -r card drive/day; $D audit drive/day.manifest drive/day";
    mounted(&card(), script).exits(0).mentions("a FUSE server has a cache");
}

#[test]
#[ignore = "needs root, mkntfs and ntfs-3g"]
fn damage_beneath_ntfs_3g_is_seen() {
    for check in ["copy card --to drive/day", "audit --uncached drive/day.manifest drive/day"] {
        let scratch = card();
        scratch.write("card/long", format!("needle{}", " ".repeat(9000)));
        let script = format!(
            "disk 8M mkntfs -FQ; ntfs-3g $loop drive; $D copy card --to drive/day >&2
            cat drive/day/long >/dev/null; spoil needle; $D {check}"
        );
        assert!(mounted(&scratch, &script).exits(1).lines()[0].ends_with("long"));
    }
}

#[test]
#[ignore = "needs root, mkfs.ext4 and mkfs.btrfs"]
fn files_within_metadata_get_a_notice_of_the_cache() {
    for (mkfs, notices) in [("mkfs.ext4 -O inline_data", 2), ("mkfs.btrfs", 2), ("mkfs.ext4", 0)] {
        let script = format!(
            "disk 128M {mkfs}; mount $loop drive; $D copy card --to drive/day
            $D audit --uncached drive/day.manifest drive/day"
        );
        let ran = mounted(&card(), &script).exits(0);
        assert_eq!(ran.stderr.matches("cache could not be bypassed").count(), notices, "{mkfs}");
    }
}

#[test]
#[ignore = "needs root, mkntfs and ntfs-3g"]
fn a_source_whose_streams_are_hidden_is_not_safe() {
    for (interface, is_safe) in [("xattr", true), ("windows", false), ("none", false)] {
        let script = format!(
            "disk 8M mkntfs -FQ; ntfs-3g -o streams_interface={interface} $loop drive
            cp -r card drive; $D copy drive/card --to day"
        );
        let ran = mounted(&card(), &script).exits(0);
        assert_eq!(ran.lines().last().unwrap() == SAFE, is_safe, "{interface}");
    }
}

#[test]
#[ignore = "needs root and mkfs.ext4"]
fn a_second_reading_that_differs_leaves_no_copy() {
    let scratch = card();
    scratch.write("card/long", "needle");
    // The first reading comes from the cache.
    let script = "disk 8M mkfs.ext4 -d card; mount $loop drive; cat drive/long; echo; spoil needle
        $D copy drive --to day --reread";
    assert_has_line(&mounted(&scratch, script).exits(2), "unreadable", "long");
    assert!(!scratch.path("day/long").exists());
}

#[test]
#[ignore = "needs strace"]
fn damage_to_any_part_of_a_draft_is_a_mismatch() {
    // A small file, and the first piece and the rest of a large one.
    for (size, offset) in [(100, 5), (129 << 20, 5), (129 << 20, (129 << 20) - 1)] {
        let scratch = Scratch::with_files(&[("card/clip", "x")]);
        // The copy stops at its first sync, and goes on when it is told to.
        let script = format!(
            r#"truncate -s {size} card/clip
            strace -f -o trace -e trace=syncfs -e inject=syncfs:signal=STOP:when=1 \
                sh -c 'echo $$ >pid; exec "$0" copy card --to day -c xxh128' "$0" & traced=$!
            until grep -qs 'stopped by' trace; do kill -0 $traced; sleep 0.05; done
            printf y | dd of=$(echo day/.deepsum-drafts/run-*/1) bs=1 seek={offset} conv=notrunc status=none
            while kill -CONT $(cat pid) 2>/dev/null; do sleep 0.05; done; wait $traced"#
        );
        assert_has_line(&shell(&scratch, &script).exits(1), "mismatch", "day/clip");
        assert!(!scratch.path("day/clip").exists());
    }
}

#[test]
#[ignore = "needs root and mergerfs"]
fn a_copy_into_a_pool_can_be_repeated_at_once() {
    let script =
        "mergerfs $PWD/drive pool; $D copy card --to pool/day >&2; $D copy card --to pool/day";
    assert_eq!(mounted(&card(), script).exits(0).lines().last().unwrap(), SAFE);
}

#[test]
#[ignore = "needs root, to mount"]
fn a_bind_mount_of_the_source_is_refused_and_memory_gets_a_notice() {
    let scratch = card();
    mounted(&scratch, "mount --bind card pool; $D copy card --to pool/sub")
        .exits(2)
        .mentions("overlap");
    assert!(!scratch.path("card/sub").exists());
    let script = "mount -t tmpfs none drive; $D copy card --to drive/day";
    mounted(&card(), script).exits(0).mentions("lies in memory");
}
