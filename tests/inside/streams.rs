//! Compressed streams and pipes.

use std::collections::BTreeMap;
use std::io::Write;

use super::packing::{gzip, tar, with_links, zip};
use super::support::{Ran, Scratch};
use super::{digests, fixture, inside, sha256, written};

/// More than a stream keeps, in no order, and of every size that the engine treats in its own way.
fn scattered_files() -> Vec<(String, Vec<u8>)> {
    let mut rng = fastrand::Rng::with_seed(1);
    let sizes = [0, 1, 511, 70_000, 256 << 10, 300_000, 1 << 20, 7 << 20].into_iter();
    let sizes = Vec::from_iter(sizes.chain((0..40).map(|number| number * 3001)));
    let mut noise = vec![0; 8 << 20];
    rng.fill(&mut noise);
    let file = |(number, size)| (format!("f{number}"), noise[number..][..size].to_vec());
    let mut files = Vec::from_iter(sizes.into_iter().enumerate().map(file));
    rng.shuffle(&mut files);
    files
}

/// As gzip, and far quicker for noise.
fn stored(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

fn piped(input: &[u8], flags: &str) -> Ran {
    Scratch::new().pipe(input, &format!("deepsum --inside -c sha256 --format json {flags}"))
}

fn piped_digests(ran: &Ran) -> BTreeMap<String, String> {
    let within = |(path, digest): (String, _)| (path["din/".len()..].into(), digest);
    digests(ran).into_iter().map(within).collect()
}

#[test]
fn a_stream_lists_as_the_plain_tar_does_however_it_is_read() {
    let (scratch, plain) = (Scratch::new(), with_links(tar(scattered_files()), "f6", ["a".into()]));
    scratch.write("plain/x", &plain);
    scratch.write("packed/x", stored(&plain));
    for flags in ["", "-j1", "--memory 2m", "-p 1m", "--exclude f6", "--nested"] {
        let [plain, packed] = ["plain", "packed"].map(|folder| {
            scratch
                .run(&format!("deepsum --inside -b -c crc32 {flags} {folder}/x"))
                .exits(0)
                .lines()
        });
        assert!(plain.len() >= 48);
        assert_eq!(plain, packed, "{flags}");
    }
}

#[test]
#[cfg(target_os = "linux")]
#[cfg_attr(emulated, ignore = "a shell cannot start a binary that needs an emulator")]
fn each_job_decodes_a_stream_once_or_a_few_times() {
    let (scratch, mut files) = (Scratch::new(), scattered_files());
    let sidecar = |(name, bytes): &(String, Vec<u8>)| {
        (format!("{name}.sfv"), format!("{name} {:08x}\n", crc32fast::hash(bytes)).into_bytes())
    };
    files.extend(Vec::from_iter(files.iter().map(sidecar)));
    fastrand::Rng::with_seed(2).shuffle(&mut files);
    let archive = stored(&tar(files));
    scratch.write("x", &archive);
    scratch.write("good", format!("{}  empty\n", "d41d8cd98f00b204e9800998ecf8427e"));
    for (command, most) in [
        ("--inside -c crc32 x", 1),
        ("update -c crc32 m x", 1),
        ("update m x", 1),
        ("audit m x", 1),
        ("diff m x", 1),
        ("triage -c md5 --good good --inside x", 1),
        ("audit --sidecars x", 3),
        ("--inside -o ef -c crc32 x", 5),
    ] {
        // A shell's count of bytes read includes those of its children.
        let script = format!("\"$0\" {command} > /dev/null && cat /proc/$$/io");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, super::support::BINARY]).current_dir(scratch.root());
        let counts = Ran::of(shell.env("DEEPSUM_CONFIG", "absent")).exits(0).text();
        let read: f64 = counts.split_whitespace().nth(1).unwrap().parse().unwrap();
        let passes = read / archive.len() as f64;
        assert!((1.0..f64::from(most) + 0.5).contains(&passes), "{command}: {passes}");
    }
}

#[test]
fn any_container_may_come_through_a_pipe() {
    for name in ["tar-gnu", "tar-gzip", "tar-bzip2", "tar-xz", "tar-zstd", "zip-deflate"] {
        let found = piped_digests(&piped(&fixture(name), "").exits(0));
        assert_eq!(found, written("archives", false), "{name}");
    }
    for container in [fixture("gpt-512"), fixture("image-qcow2"), gzip(&fixture("gpt-512"))] {
        assert_eq!(
            piped_digests(&piped(&container, "").exits(0))["p3/a.txt"],
            sha256("first file\n")
        );
    }
    let archive = fixture("tar-gzip");
    piped(&archive[..archive.len() - 2], "").exits(2).mentions("cut short");
}

#[test]
fn a_long_tar_in_a_pipe_needs_no_temporary_file() {
    let (scratch, files) = (Scratch::new(), scattered_files());
    let archive = with_links(tar(files.clone()), "f7", ["link".into()]);
    scratch.write("x", &archive);
    let mut command = scratch.command("deepsum");
    command.args(["--inside", "-c", "crc32", "-b", "--exclude", "f7"]).env("TMPDIR", "absent");
    let ran = Ran::of(command.stdin(std::fs::File::open(scratch.path("x")).unwrap())).exits(0);
    let row = |(name, bytes): &(String, Vec<u8>)| {
        format!("{},{:08x},{}", bytes.len(), crc32fast::hash(bytes), name.replace("f7", "link"))
    };
    let [found, expected] = [ran.lines(), files.iter().map(row).collect()].map(|mut rows| {
        rows.sort();
        rows
    });
    assert_eq!(found, expected);
    assert!(scratch.pipe(archive, "deepsum --inside -c crc32 -p 1m").exits(0).lines().len() > 55);
}

#[test]
fn a_pipe_that_holds_no_container_is_one_file() {
    for bytes in [b"text".to_vec(), gzip(b"text"), vec![7; 10 << 20]] {
        let ran = Scratch::new().pipe(&bytes, "deepsum --inside -c crc32").exits(0);
        let row = format!("{},{:08x},stdin", bytes.len(), crc32fast::hash(&bytes));
        assert_eq!(ran.mentions("taken as one file").lines(), [row]);
    }
}

#[cfg(unix)]
#[test]
fn triage_flags_a_file_within_a_pipe() {
    let scratch = Scratch::with_files(&[("bad", &format!("{}  a\n", sha256("payload")))]);
    for flag in ["--inside", "--nested"] {
        let line = format!("deepsum triage -c sha256 --bad bad {flag} /dev/stdin");
        assert!(scratch.pipe(tar([("tool", "payload")]), &line).exits(1).text().contains("tool"));
    }
}

#[test]
fn a_compressed_image_or_archive_is_read_as_the_plain_one() {
    for name in ["fat16", "zip-deflate", "image-qcow2", "image-e01"] {
        let (expected, packed) =
            (digests(&inside(&fixture(name), "").exits(0)), gzip(&fixture(name)));
        assert_eq!(digests(&inside(&packed, "").exits(0)), expected, "{name}");
        let within = expected.into_iter().map(|(path, digest)| (format!("in/{path}"), digest));
        let expected = BTreeMap::from_iter(within.chain([("in".into(), sha256(&packed))]));
        for holder in [tar([("in", &packed)]), zip([("in", &packed)])] {
            assert_eq!(digests(&inside(&holder, "--nested").exits(0)), expected, "{name}");
        }
        inside(&packed[..packed.len() - 2], "").exits(2).mentions("cut short");
    }
}

#[test]
fn image_gives_the_disk_that_is_compressed() {
    let scratch = Scratch::new();
    let hash = |packed: &[u8]| {
        scratch.write("x", packed);
        scratch.run("deepsum --image -b -c sha256 x")
    };
    for plain in ["gpt-512", "image-qcow2"].map(fixture) {
        let packed = gzip(&plain);
        assert_eq!(hash(&packed).exits(0).text(), hash(&plain).exits(0).text());
        assert_ne!(hash(&packed[..packed.len() - 2]).mentions("cut short").status, Some(0));
    }
    let long_vhd = [vec![0; 1 << 20], fixture("image-vhd")].concat();
    assert_eq!(hash(&gzip(&long_vhd)).mentions("fixed VHD").lines(), [""; 0]);
}

#[test]
fn nested_enters_a_single_compressed_file() {
    let (once, twice) = (gzip(b"program"), gzip(&gzip(b"program")));
    let found =
        digests(&inside(&zip([("tool.exe.gz", &once), ("b.GZ", &twice)]), "--nested").exits(0));
    let expected = [
        ("tool.exe.gz", &once[..]),
        ("tool.exe.gz/tool.exe", b"program"),
        ("b.GZ", &twice),
        ("b.GZ/b", &once),
        ("b.GZ/b/b", b"program"),
    ];
    assert_eq!(found, expected.map(|(path, bytes)| (path.into(), sha256(bytes))).into());
}

#[test]
fn damage_does_not_make_a_compressed_tar_pass_for_a_plain_file() {
    let mut rng = fastrand::Rng::with_seed(1);
    let text = String::from_iter((0..20_000).map(|_| rng.digit(16)));
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::best());
    encoder.write_all(&tar([("a", text)])).unwrap();
    let archive = encoder.finish().unwrap();
    for (at, flags) in (1000..9000).step_by(1000).zip(["", "--nested"].iter().cycle()) {
        let mut damaged = archive.clone();
        damaged[at] ^= 1;
        inside(&damaged, flags).exits(2).mentions("compressed stream");
    }
}
