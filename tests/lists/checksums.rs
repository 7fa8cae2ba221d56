//! Checksums and the rarer digests, written and read back.

use crate::support::{Ran, Scratch};

const RARER: [&str; 8] =
    ["xxh32", "xxh64", "xxh3", "xxh128", "crc32", "crc32c", "blake2b", "sha512-256"];

fn scratch() -> Scratch {
    Scratch::with_files(&[("t/a", "one"), ("t/b c", "two")])
}

fn save(scratch: &Scratch, name: &str, command: &str) {
    scratch.write(name, scratch.run(command).exits(0).stdout);
}

#[test]
fn every_format_reads_back_and_shows_a_change() {
    for algorithm in RARER {
        let scratch = scratch();
        for format in ["hashdeep", "sum", "bsd", "csv", "json", "dfxml"] {
            scratch.write("t/a", "one");
            save(&scratch, "list", &format!("deepsum -rl -c {algorithm} --format {format} t"));
            let hint = if (algorithm, format) == ("xxh128", "sum") { "-c xxh128 " } else { "" };
            scratch.run(&format!("deepsum audit {hint}list t")).exits(0);
            scratch.write("t/a", "six");
            scratch.run(&format!("deepsum audit {hint}list t")).exits(1);
        }
    }
}

#[test]
fn a_checksum_flags_a_file_but_never_clears_one() {
    let scratch = scratch();
    save(&scratch, "strong", "deepsum -l t/a");
    for algorithm in ["crc32", "xxh128"] {
        save(&scratch, "weak", &format!("deepsum -rl -c {algorithm} t"));
        scratch.run("deepsum index -o alone weak").exits(0);
        for list in ["weak", "alone"] {
            scratch.run(&format!("deepsum triage --good {list} t")).exits(2).mentions("forge");
            let ran = scratch.run(&format!("deepsum triage --bad {list} t")).exits(1);
            assert!(ran.text().contains("2 bad"));
        }
        scratch.run("deepsum index -o mixed weak strong").exits(0);
        let ran = scratch.run("deepsum triage --good mixed t").exits(0);
        assert!(ran.mentions("weak: not used").text().contains("1 good, 1 unknown"));
    }
}

#[test]
fn an_option_for_the_report_hides_no_bad_file() {
    let scratch = scratch();
    for algorithm in ["md5", "xxh128"] {
        save(&scratch, "list", &format!("deepsum -l -c {algorithm} --format sum t/a"));
        scratch.run("deepsum triage -c xxh128 --bad list t").exits(1);
    }
}

#[test]
#[ignore = "needs xxhsum, rhash, b2sum and shasum"]
fn the_usual_programs_read_our_lists_and_we_read_theirs() {
    let scratch = scratch();
    let run = |line: String| {
        let mut shell = std::process::Command::new("sh");
        Ran::of(shell.args(["-c", &line]).current_dir(scratch.root())).exits(0).stdout
    };
    let programs = [
        "xxhsum -H0",
        "xxhsum -H1",
        "xxhsum -H3",
        "xxhsum -H2",
        "rhash --crc32",
        "rhash --crc32c",
        "b2sum",
        "shasum -a 512256",
    ];
    for (algorithm, program) in RARER.into_iter().zip(programs) {
        let tag = if program.starts_with("rhash") { "--bsd" } else { "--tag" };
        for (format, flag) in [("sum", ""), ("bsd", tag)] {
            save(&scratch, "list", &format!("deepsum -rl -c {algorithm} --format {format} t"));
            run(format!("{program} -c list"));
            scratch.write("list", run(format!("{program} {flag} t/*")));
            scratch.run(&format!("deepsum audit -c {algorithm} list t")).exits(0);
        }
    }
}

#[test]
#[ignore = "needs rhash"]
fn an_md4_beside_a_longer_digest_fails_no_file() {
    let scratch = Scratch::with_files(&[("a", "abc")]);
    for flags in [&["--md4", "--sha1"][..], &["--md4", "--md5", "--sha256"]] {
        let mut rhash = std::process::Command::new("rhash");
        scratch.write(
            "list",
            rhash.args(flags).arg("a").current_dir(scratch.root()).output().unwrap().stdout,
        );
        scratch.run("deepsum check list").exits(0).mentions("not labelled");
    }
}
