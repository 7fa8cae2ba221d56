//! Random calls go to the system's coreutils and to deepsum under the same name.
//!
//! `DEEPSUM_COREUTILS_CALLS` sets how many.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use fastrand::Rng;

use crate::support::{Ran, Scratch};

const PROGRAMS: [&str; 8] =
    ["md5sum", "sha1sum", "sha224sum", "sha256sum", "sha384sum", "sha512sum", "b2sum", "b2sum"];
const FILES: [&[u8]; 16] = [
    b"a",
    b"empty",
    b"large",
    b"two words",
    b" space",
    b"*star",
    b"back\\slash",
    b"line\nfeed",
    b"return\r",
    b"mid\rdle",
    b"caf\xc3\xa9",
    b"\xff\xfe",
    b"(x) = y",
    b"-dash",
    b"#hash",
    b"tab\t",
];
const NO_FILES: [&[u8]; 6] = [b"absent", b"folder", b"a/", b"dangling", b"", b"-"];
const PRINTING: [&str; 9] =
    ["-b", "-t", "--tag", "-z", "--binary", "--text", "--zero", "-bz", "--bin"];
const CHECKING: [&str; 9] = [
    "--ignore-missing",
    "--quiet",
    "--status",
    "--strict",
    "-w",
    "--warn",
    "--ign",
    "--stat",
    "--q",
];
const LENGTHS: [&str; 8] =
    ["-l8", "-l 256", "--length=160", "--len 504", "-l0", "-l512", "-l 12", "-l520"];
const WRONG: [&str; 6] = ["-x", "--st", "--tag=1", "-h", "--nothing", "-l"];

fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

fn flags(random: &mut Rng, program: &str, usual: &[&'static str], most: usize) -> Vec<OsString> {
    let one = |_| match random.u8(..30) {
        0 => pick(random, &WRONG),
        1 => pick(random, &[PRINTING, CHECKING].concat()),
        2..10 if program == "b2sum" => pick(random, &LENGTHS),
        _ => pick(random, usual),
    };
    (0..most).map(one).flat_map(str::split_whitespace).map(OsString::from).collect()
}

fn names(random: &mut Rng, most: usize) -> Vec<OsString> {
    let count = random.usize(..=most);
    let one = |_| if random.u8(..8) == 0 { pick(random, &NO_FILES) } else { pick(random, &FILES) };
    (0..count).map(one).map(|name| OsStr::from_bytes(name).into()).collect()
}

/// Spoils a line as editors, other programs and accidents do.
fn spoil(random: &mut Rng, line: &mut Vec<u8>) {
    let place = random.usize(..=line.len());
    let replace = |line: &mut Vec<u8>, old: &[u8], new: &[u8]| {
        if let Some(at) = memchr::memmem::find(line, old) {
            line.splice(at..at + old.len(), new.iter().copied());
        }
    };
    match random.u8(..14) {
        0 => line.truncate(place),
        1 | 2 => line.insert(place, pick(random, b" \t*\\()=-#0g\r\0")),
        3 => line.drain(place..line.len().min(place + 1)).for_each(drop),
        4 => line.insert(0, pick(random, b" \t\\#")),
        5 => line.push(pick(random, b"\r\r ")),
        6 => line.make_ascii_uppercase(),
        7 => replace(line, b"  ", pick(random, &[b" " as &[u8], b"\t", b"\t*", b"   "])),
        8 => replace(line, b" (", pick(random, &[b"(" as &[u8], b"  (", b"\t("])),
        9 => replace(line, b") = ", pick(random, &[b")= " as &[u8], b")=", b") \t=  "])),
        10 => replace(line, b"3", b"4"),
        11 => replace(line, b"  a", b"  absent"),
        12 => line.splice(0..0, *b"\xef\xbb\xbf").for_each(drop),
        _ => line.clear(),
    }
}

fn list(random: &mut Rng, scratch: &Scratch, program: &str) -> Vec<u8> {
    let mut list = Vec::new();
    for _ in 0..random.usize(1..=2) {
        let maker = if random.u8(..12) == 0 { pick(random, &PROGRAMS) } else { program };
        let count = random.usize(..2);
        let flags = flags(random, maker, &["-b", "--tag"], count);
        let words = [flags, vec!["--".into()], names(random, 4)].concat();
        let made = run(Command::new(maker), scratch, &words, "a");
        for line in made.stdout.split_inclusive(|&byte| byte == b'\n') {
            let mut line = line.strip_suffix(b"\n").unwrap_or(line).to_vec();
            if random.u8(..4) == 0 {
                spoil(random, &mut line);
            }
            list.extend(line.into_iter().chain([b'\n']));
        }
    }
    list.truncate(list.len().saturating_sub(random.usize(..8) / 7));
    list
}

fn run(mut command: Command, scratch: &Scratch, words: &[OsString], stdin: &str) -> Ran {
    let stdin = File::open(scratch.path(stdin)).unwrap();
    Ran::of(command.args(words).current_dir(scratch.root()).env("LC_ALL", "C").stdin(stdin))
}

#[test]
#[ignore = "needs GNU coreutils 9.1"]
fn output_and_status_agree() {
    let scratch = Scratch::new();
    for name in FILES {
        let copies = match name {
            b"empty" => 0,
            b"large" => 15_000,
            _ => 1,
        };
        scratch.write(OsStr::from_bytes(name), name.repeat(copies));
    }
    fs::create_dir(scratch.path("folder")).unwrap();
    std::os::unix::fs::symlink("nowhere", scratch.path("dangling")).unwrap();

    let calls = std::env::var("DEEPSUM_COREUTILS_CALLS").map_or(600, |it| it.parse().unwrap());
    let (mut outcomes, mut differences) = ([[0; 2]; 2], Vec::new());
    for seed in 0..calls {
        let random = &mut Rng::with_seed(seed);
        let (program, is_check, count) =
            (pick(random, &PROGRAMS), random.u8(..4) > 0, random.usize(..3));
        let (mut words, mut stdin) =
            (flags(random, program, if is_check { &CHECKING } else { &PRINTING }, count), "a");
        let operands = if is_check {
            words.insert(0, pick(random, &["-c", "--check", "--c"]).into());
            ["one", "two"]
                .iter()
                .for_each(|name| scratch.write(name, list(random, &scratch, program)));
            stdin = pick(random, &["a", "two"]);
            let lists = pick(
                random,
                &["one", "one", "one", "one two", "", "one - -", "absent one", "folder"],
            );
            lists.split_whitespace().map(OsString::from).collect()
        } else {
            names(random, 4)
        };
        let words = match random.u8(..5) {
            0 => [operands, words].concat(),
            _ => [words, vec!["--".into()], operands].concat(),
        };
        let theirs = run(Command::new(program), &scratch, &words, stdin);
        let ours = run(scratch.command(program), &scratch, &words, stdin);
        outcomes[usize::from(is_check)][usize::from(theirs.status == Some(0))] += 1;
        if (ours.status, &ours.stdout) != (theirs.status, &theirs.stdout) {
            let shown = |ran: &Ran| {
                format!("{:?} {} {}", ran.status, ran.stdout.escape_ascii(), ran.stderr)
            };
            let [one, two] =
                ["one", "two"].map(|it| fs::read(scratch.path(it)).unwrap_or_default());
            differences.push(format!(
                "seed {seed}: {program} {words:?} <{stdin}\none: {}\ntwo: {}\ntheirs: {}\nours: {}\n",
                one.escape_ascii(), two.escape_ascii(), shown(&theirs), shown(&ours)
            ));
        }
    }
    let count = differences.len();
    assert!(count == 0, "{count} calls differ:\n{}", differences[..count.min(6)].join("\n"));
    assert!(
        outcomes.as_flattened().iter().all(|&it| it > calls / 20),
        "too few of a kind: {outcomes:?}"
    );
}
