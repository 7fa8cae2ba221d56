//! Tuning changes speed and never output, and shortages never fail a file.

#[path = "../support/mod.rs"]
mod support;

use sha2::{Digest, Sha256};
use support::{Ran, Scratch};

/// A tree with files on each side of the threshold, and what `--format sum` should say of it.
fn varied_tree() -> (Scratch, Vec<String>) {
    let (scratch, mut rng) = (Scratch::new(), fastrand::Rng::with_seed(6));
    let mut lines = Vec::new();
    for number in 0..400 {
        let length = match number {
            7 => 3 << 20,
            _ if number % 10 == 0 => rng.usize(60_000..90_000),
            _ => rng.usize(..300),
        };
        let mut data = vec![0; length];
        rng.fill(&mut data);
        let name: std::path::PathBuf =
            ["tree".into(), format!("{}", number / 50), format!("{number:03}")].iter().collect();
        scratch.write(&name, &data);
        lines.push(format!(
            "{}  tree/{}/{number:03}",
            const_hex::encode(Sha256::digest(&data)),
            number / 50
        ));
    }
    (scratch, lines)
}

const HASH: &str = "deepsum -rl -c sha256 --format sum tree";

#[test]
fn tuning_never_changes_the_output() {
    let (scratch, expected) = varied_tree();
    for tuning in [
        "",
        "-j0",
        "-j7",
        "--readers 0",
        "--readers 1",
        "--readers 4 --memory 200k",
        "--memory 1",
        "--parallel-threshold 0",
        "--parallel-threshold 1g",
        "-Fm",
        "--uncached",
        "--uncached -Fm --readers 0",
        "--uncached --memory 2m",
        "--seeking-disk",
        "--seeking-disk --uncached",
        "--unstable-times",
    ] {
        assert_eq!(scratch.run(&format!("{HASH} {tuning}")).exits(0).lines(), expected, "{tuning}");
    }
}

#[test]
fn the_kernels_can_be_chosen() {
    let (scratch, expected) = varied_tree();
    let with = |name| {
        Ran::of(
            scratch
                .command("deepsum")
                .args(HASH.split(' ').skip(1))
                .arg("--stats")
                .env("DEEPSUM_SIMD", name),
        )
    };
    assert_eq!(with("scalar").exits(0).mentions("sha256: scalar").lines(), expected);
    let refused = with("mmx").mentions("DEEPSUM_SIMD");
    assert!(refused.status != Some(0) && refused.stdout.is_empty());
}

#[test]
fn stats_count_the_work() {
    let scratch = Scratch::with_files(&[("a", "12345"), ("b", "678")]);
    let ran = scratch.run("deepsum --stats --parallel-threshold 2k a b").exits(0);
    ran.mentions("files     2 (")
        .mentions("bytes     8 (")
        .mentions("no pool")
        .mentions("parallel_threshold_bytes 2048");
}

#[test]
fn a_long_pipe_is_read_to_its_end() {
    let data: Vec<u8> = (0..3_000_001_u32).map(|number| (number % 251) as u8).collect();
    let ran = Scratch::new().pipe(&data, "deepsum -c sha256 --memory 64k").exits(0);
    assert_eq!(
        ran.lines(),
        [format!("3000001,{},stdin", const_hex::encode(Sha256::digest(&data)))]
    );
}

#[test]
fn holes_give_the_digest_of_written_zeros() {
    use std::io::{Seek, SeekFrom, Write};
    let scratch = Scratch::new();
    let mut sparse = std::fs::File::create(scratch.path("sparse")).unwrap();
    for offset in [5, 700_000, 2 << 20, (5 << 20) - 1] {
        sparse.seek(SeekFrom::Start(offset)).and_then(|_| sparse.write_all(b"data")).unwrap();
    }
    sparse.set_len((7 << 20) + 3).unwrap();
    scratch.write("full", scratch.read("sparse"));
    for tuning in ["", "--seeking-disk", "--uncached", "-p 3m"] {
        let digests = |name| {
            scratch
                .run(&format!("deepsum -b -c blk-sha256,sha1 {tuning} {name}"))
                .exits(0)
                .lines()
                .concat()
        };
        assert_eq!(digests("sparse").replace("sparse", "full"), digests("full"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn few_descriptors_narrow_the_run() {
    let (scratch, expected) = varied_tree();
    for (limit, tuning) in [
        (32, "-j4"),
        (12, "-j16"),
        (20, "-j2 --readers 8 --uncached"),
        (16, "-j4 --parallel-threshold 0"),
    ] {
        let ran =
            in_shell(&scratch, &format!("ulimit -n {limit}"), &format!("{} {tuning}", &HASH[8..]));
        assert_eq!(ran.exits(0).lines(), expected, "{limit} {tuning}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn files_that_misstate_their_size_are_read_to_the_end() {
    for path in ["/proc/version", "/sys/devices/system/cpu/online"] {
        let data = std::fs::read(path).unwrap();
        let expected =
            format!("{},{},{path}", data.len(), const_hex::encode(Sha256::digest(&data)));
        for tuning in [
            "",
            "--seeking-disk",
            "--uncached",
            "--parallel-threshold 0",
            "-Fm --parallel-threshold 0",
        ] {
            let ran = Scratch::new().run(&format!("deepsum -c sha256 {tuning} {path}")).exits(0);
            assert_eq!(ran.lines(), [expected.as_str()], "{tuning}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_closed_standard_stream_is_an_error() {
    let scratch = Scratch::with_files(&[("a", "alpha")]);
    for rest in ["a >&-", "<&-"] {
        let ran = in_shell(&scratch, "true", rest).exits(1).mentions("Bad file descriptor");
        assert_eq!(ran.text(), "");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_thread_that_cannot_start_is_an_error_and_a_small_job_needs_none() {
    let (scratch, _) = varied_tree();
    // No address space holds a stack of this size.
    let no_threads = "export RUST_MIN_STACK=4000000000000000000";
    assert_eq!(in_shell(&scratch, no_threads, "-c md5 tree/0/001").exits(0).lines().len(), 1);
    let ran = in_shell(&scratch, no_threads, "-c md5 tree/0/007").mentions("cannot start a thread");
    assert!(matches!(ran.status, Some(1 | 2)) && ran.lines().is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn standard_input_may_begin_in_the_middle_of_a_file() {
    let scratch = Scratch::with_files(&[("a", "skipped\nabc")]);
    let lines = in_shell(&scratch, "exec <a && read line", "-c md5").exits(0).lines();
    assert_eq!(lines, ["3,900150983cd24fb0d6963f7d28e17f72,stdin"]);
}

/// Runs the binary with `rest` as its command line, after `first` in the same shell.
#[cfg(target_os = "linux")]
fn in_shell(scratch: &Scratch, first: &str, rest: &str) -> Ran {
    let runner = std::env::var("DEEPSUM_TEST_RUNNER").unwrap_or_default();
    let script = format!("{first} && exec {runner} \"$0\" {rest}");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script, support::BINARY]).env("DEEPSUM_CONFIG", "/dev/null");
    Ran::of(shell.current_dir(scratch.root()))
}

#[cfg(target_os = "linux")]
#[test]
fn a_pipe_after_an_uncached_file_is_still_a_pipe() {
    let scratch = Scratch::with_files(&[("cold", "cold")]);
    let evict = "sync cold && dd if=cold iflag=nocache count=0 2>/dev/null";
    let first = format!("{evict} && mkfifo pipe && {{ (sleep 0.2; printf abc) > pipe & }}");
    let lines = in_shell(&scratch, &first, "-l -c md5 cold pipe").exits(0).lines();
    assert_eq!(lines[1], "3,900150983cd24fb0d6963f7d28e17f72,pipe");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs losetup, and the right to attach a loop device"]
fn a_block_device_hashes_as_its_content_whoever_reads_it() {
    use std::process::Command;

    struct Attached(String);
    impl Drop for Attached {
        fn drop(&mut self) {
            _ = Command::new("losetup").args(["--detach", &self.0]).status();
        }
    }

    let (scratch, mut content) = (Scratch::new(), vec![0; (3 << 20) + 512]);
    fastrand::Rng::with_seed(9).fill(&mut content);
    scratch.write("disk", content);
    let mut losetup = Command::new("losetup");
    let attached = losetup.args(["--find", "--show", "--read-only"]).arg(scratch.path("disk"));
    let attached = attached.output().unwrap();
    assert!(attached.status.success(), "{}", String::from_utf8_lossy(&attached.stderr));
    let device = Attached(String::from_utf8_lossy(&attached.stdout).trim().into());
    for work in ["", "-p 100k"] {
        let expected = scratch.run(&format!("md5deep -q {work} disk")).exits(0).text();
        for readers in ["", "--readers 0", "--seeking-disk", "--readers 3", "--uncached"] {
            let ran = scratch.run(&format!("md5deep -q {work} {readers} {}", device.0));
            assert_eq!(ran.exits(0).text(), expected, "{work} {readers}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs mkfs.ext4, and the right to mount"]
fn uncached_reads_find_what_the_cache_hides() {
    // With journalled data, ext4 accepts direct reads and serves them from the cache.
    for options in ["loop", "loop,data=journal"] {
        let scratch = Scratch::new();
        scratch.write("small", [b"MARK".to_vec(), vec![1; 5000]].concat());
        scratch.write("large", [vec![1; 700_000], b"MARK".to_vec(), vec![1; 9]].concat());
        let script = format!(
            "mkdir mnt && truncate -s 16M disk && mkfs.ext4 -q -b 4096 disk && mount -o {options} disk mnt \
             && trap 'umount mnt' EXIT && cp small large mnt && umount mnt \
             && mount -o {options} disk mnt && cat mnt/small mnt/large > /dev/null \
             && for at in $(grep -abo MARK disk | cut -d: -f1); do \
                printf ROT! | dd of=disk bs=1 seek=$at conv=notrunc status=none; done \
             && sed -i 's/MARK/ROT!/' small large && md5sum small large > rotten && cd mnt \
             && ! md5sum -c --status ../rotten && \"$0\" -l -c md5 --format sum --uncached small large > ../found; \
             cd .. && cmp found rotten"
        );
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, support::BINARY]).env("DEEPSUM_CONFIG", "/dev/null");
        Ran::of(shell.current_dir(scratch.root())).exits(0);
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs mkfs.ext4, losetup, and the right to mount"]
fn sectors_that_cannot_be_read_fail_their_files_and_no_others() {
    let (scratch, mut rng) = (Scratch::new(), fastrand::Rng::with_seed(1));
    for number in 0..200 {
        let size = if number % 10 == 0 { rng.usize(100_000..900_000) } else { rng.usize(1..9000) };
        let bytes: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(size).collect();
        scratch.write(format!("tree/{number:03}"), bytes);
    }
    for tuning in ["", "--uncached", "--uncached --seeking-disk", "--readers 0"] {
        // The disk shrinks beneath its file system, so the sectors of the later files fail.
        let script = format!(
            "mkdir -p mnt && rm -f disk && mkfs.ext4 -q -b 4096 -O ^has_journal -d tree disk 24M \
             && device=$(losetup -f --show disk) && trap 'cd ..; umount mnt; losetup -d $device' EXIT \
             && mount -o ro $device mnt && cd mnt && ls -l > /dev/null \
             && truncate -s 7M ../disk && losetup -c $device || exit 9; \
             \"$0\" -l -c md5 --format sum {tuning} [0-9]* > ../found 2> ../failed; \
             status=$?; md5sum [0-9]* > ../expected; exit $status"
        );
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, support::BINARY]).env("DEEPSUM_CONFIG", "/dev/null");
        Ran::of(shell.current_dir(scratch.root())).exits(1);
        let text = |name| String::from_utf8(scratch.read(name)).unwrap();
        assert_eq!(text("found"), text("expected"), "{tuning}");
        let (read, failed) = (text("found").lines().count(), text("failed"));
        assert!((20..180).contains(&read), "{read} files were read");
        assert_eq!(failed.matches("Input/output error").count(), 200 - read, "{tuning}: {failed}");
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs root, to act as another user"]
fn another_users_file_does_not_end_the_keeping_of_access_times() {
    use std::fs::{self, File, FileTimes};
    use std::os::unix::fs::{PermissionsExt, chown};
    use std::os::unix::process::CommandExt;

    const USER: u32 = 4321;
    let scratch = Scratch::with_files(&[("roots", "a"), ("own", "b")]);
    fs::set_permissions(scratch.root(), PermissionsExt::from_mode(0o755)).unwrap();
    fs::copy(support::BINARY, scratch.path("deepsum")).unwrap();
    chown(scratch.path("own"), Some(USER), Some(USER)).unwrap();
    let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 29);
    let own = File::open(scratch.path("own")).unwrap();
    own.set_times(FileTimes::new().set_accessed(long_ago)).unwrap();
    let mut command = std::process::Command::new(scratch.path("deepsum"));
    command.args(["-l", "roots", "own"]).env("DEEPSUM_CONFIG", "/dev/null").uid(USER).gid(USER);
    Ran::of(command.current_dir(scratch.root())).exits(0);
    assert_eq!(own.metadata().unwrap().accessed().unwrap(), long_ago);
}
