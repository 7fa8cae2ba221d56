//! What every verb has in common, and the verb `hash`.

use crate::support::Scratch;
use crate::{MD5_OF_ABC, SHA256_OF_ABC};

const OUTPUT: &[&str] = &["--output out", "-W out", "--quiet", "-q"];
const READING: &[&str] = &["--algorithm md5", "-c md5", "--progress", "-e"];
const REPORT: &[&str] = &["--format json", "--color never"];
const WALKING: &[&str] = &[
    "--threads 1",
    "-j 1",
    "--uncached",
    "--exclude *.tmp",
    "--follow",
    "--one-file-system",
    "--gitignore",
    "--allow-backing d",
    "-r",
];

/// Each verb in a call that passes, and the shared options that it takes.
const TABLE: [(&str, &[&[&str]]); 10] = [
    ("hash d --inside", &[OUTPUT, READING, REPORT, WALKING]),
    ("check list", &[OUTPUT, READING, REPORT, WALKING]),
    ("audit list .  --listed", &[OUTPUT, READING, REPORT, WALKING]),
    ("update m d", &[OUTPUT, READING, REPORT, WALKING]),
    ("diff d d", &[OUTPUT, READING, REPORT, WALKING]),
    ("copy d --to c", &[OUTPUT, READING, REPORT, WALKING]),
    ("triage --good list d", &[OUTPUT, READING, REPORT, WALKING]),
    ("compare d", &[OUTPUT, READING, REPORT, WALKING]),
    ("index list -o idx", &[&["--quiet", "-q"], READING, REPORT]),
    ("merge share", &[OUTPUT]),
];

#[test]
fn every_verb_takes_the_shared_options() {
    let share = Scratch::with_files(&[("d/a", "abc")]).run("deepsum hash d --shard 1/1").stdout;
    let list = format!("{MD5_OF_ABC}  d/a\n");
    for (call, groups) in TABLE {
        for option in groups.concat() {
            let scratch = Scratch::with_files(&[("d/a", "abc"), ("d/b", "abc"), ("list", &list)]);
            scratch.write("share", &share);
            let line = format!("deepsum {call} {option}");
            let ran = scratch.run(&line);
            assert_eq!(ran.status, Some(0), "{line}: {}", ran.stderr);
            let is_list = call.starts_with("hash") || call.starts_with("merge");
            let has_effect = match option {
                "--output out" | "-W out" => {
                    ran.stdout.is_empty() && !scratch.read("out").is_empty()
                }
                "--quiet" | "-q" => ran.stderr.is_empty() && ran.stdout.is_empty() != is_list,
                "--progress" | "-e" => !ran.stderr.is_empty(),
                "--format json" => ran.text().starts_with('{'),
                _ => true,
            };
            assert!(has_effect, "{line}: {}{}", ran.text(), ran.stderr);
        }
    }
}

#[test]
fn a_verb_in_first_place_is_never_a_file() {
    for verb in ["hash", "check", "copy", "audit", "help"] {
        let scratch = Scratch::with_files(&[(verb, "abc")]);
        assert!(!scratch.run(&format!("deepsum {verb}")).text().contains(MD5_OF_ABC), "{verb}");
        for line in [format!("deepsum ./{verb}"), format!("hashdeep {verb}")] {
            assert!(scratch.run(&line).exits(0).text().contains(MD5_OF_ABC), "{line}");
        }
    }
}

#[test]
fn hash_gives_the_list_of_r_and_l_with_the_statuses_of_a_verb() {
    let scratch = Scratch::with_files(&[("d/a", "abc"), ("d/e/b", "other"), ("f", "")]);
    for flags in ["", "-c sha1", "--format sum", "--format tree", "--exclude e", "-p 2"] {
        let [verb, flat] =
            ["hash", "-r -l"].map(|it| scratch.run(&format!("deepsum {it} {flags} d f")).exits(0));
        assert_eq!(verb.lines(), flat.lines(), "{flags}");
    }
    assert_eq!(scratch.run("deepsum hash absent f").exits(2).lines().len(), 1);
    scratch.run("deepsum hash --format sum -c md5,sha1 f").exits(2).mentions("one digest");
    for line in ["deepsum hash --format sum", "deepsum hash --format sum -"] {
        assert!(scratch.pipe("abc", line).exits(0).text().starts_with(SHA256_OF_ABC));
    }
}

#[test]
fn every_shell_completes_every_verb_and_check() {
    let scratch = Scratch::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = scratch.run(&format!("deepsum generate {shell}")).exits(0).text();
        let verbs = TABLE.map(|(call, _)| call.split(' ').next().unwrap());
        for word in verbs.iter().chain(&["ignore-missing", "pubkey"]) {
            assert!(script.contains(word), "{shell} lacks {word}");
        }
    }
    let script = scratch.run("deepsum generate bash").text();
    let first_words = script.lines().find(|line| line.contains("--verify-image")).unwrap();
    assert!(first_words.contains(" --check ") && first_words.contains(" --ignore-missing "));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs script"]
fn no_verb_waits_for_a_keyboard_unasked() {
    for (verb, status) in [("check", 2), ("--check", 1), ("hash", 2)] {
        let line = format!("'{}' {verb}", crate::support::BINARY);
        let mut script = std::process::Command::new("script");
        script.args(["-qec", &line, "/dev/null"]).stdin(std::process::Stdio::null());
        let text = crate::support::Ran::of(&mut script).exits(status).text();
        assert!(text.contains("name what to"), "{text}");
    }
}
