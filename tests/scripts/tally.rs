//! A gap, a notice and a fatal error, through every command and in every report format.

use serde_json::Value;

use crate::support::{Ran, Scratch};

/// A command line, with words that its report must have.
type Case = (&'static str, &'static str);

/// `unread.tar` has a member that is cut short, and `twice.tar` has one name twice.
const GAPS: [Case; 8] = [
    ("audit tree.manifest unread.tar", "cut"),
    ("update new.manifest unread.tar", "cut"),
    ("diff tree unread.tar", "cut"),
    ("triage --good sums --inside unread.tar", "cut"),
    ("compare --inside unread.tar", "cut"),
    ("compare tree --only typo", "typo"),
    ("copy tree --to sums/below", "cannot make"),
    ("--check absent.sums", "absent"),
];
const NOTICES: [Case; 8] = [
    ("audit tree.manifest twice.tar --allow new,copied", "have this name"),
    ("update new.manifest twice.tar", "have this name"),
    ("diff tree twice.tar --allow new,copied", "have this name"),
    ("triage --good sums --inside twice.tar", "have this name"),
    ("compare --inside twice.tar", "have this name"),
    ("check signed", "signature was not checked"),
    ("check file", "signature was not checked"),
    ("index -o index bare", "could be any of"),
];
const ERRORS: [Case; 9] = [
    ("audit lost tree", "lost"),
    ("update tree.manifest lost", "lost"),
    ("diff tree lost", "lost"),
    ("triage --good lost tree", "lost"),
    ("compare --against lost tree", "lost"),
    ("copy lost --to there", "lost"),
    ("--check lost", "lost"),
    ("index -o index lost", "lost"),
    ("index --check lost", "lost"),
];
const FORMATS: [&str; 6] = ["text", "csv", "json", "html", "junit", "github"];

fn member(name: &str, content: &[u8], size: usize) -> Vec<u8> {
    let mut block = vec![0; 512];
    let size = format!("{size:011o}");
    for (at, text) in
        [(0, name), (100, "0000644"), (124, &size), (148, "        0"), (257, "ustar\x0000")]
    {
        block[at..at + text.len()].copy_from_slice(text.as_bytes());
    }
    let sum = format!("{:06o}\0", block.iter().map(|&byte| u32::from(byte)).sum::<u32>());
    block[148..155].copy_from_slice(sum.as_bytes());
    block.extend(content);
    block.resize(1024, 0);
    block
}

fn scratch() -> Scratch {
    let scratch = Scratch::with_files(&[("tree/a", "abc"), ("bare", crate::SHA256_OF_ABC)]);
    let a = member("a", b"abc", 3);
    scratch.write("unread.tar", [&a[..], &member("cut", b"abc", 9999)].concat());
    scratch.write("twice.tar", [&a[..], &a, &[0; 1024]].concat());
    scratch.write("sums", format!("{}  tree/a\n", crate::MD5_OF_ABC));
    scratch.write("absent.sums", format!("{0}  tree/a\n{0}  absent\n", crate::MD5_OF_ABC));
    scratch.run("deepsum update tree.manifest tree").exits(0);
    let signed = format!("untrusted comment: c\nRWQAAA==\nMD5 (tree/a) = {}\n", crate::MD5_OF_ABC);
    scratch.write("signed", &signed);
    scratch.write("file", "abc");
    scratch.write("file.md5", signed.replace("tree/a", "file"));
    scratch
}

fn last_object(ran: &Ran) -> Value {
    serde_json::from_str(ran.lines().last().expect("the report is empty")).unwrap()
}

/// What a report says under `key`, or in the like place of its format.
fn section(ran: &Ran, format: &str, key: &str) -> String {
    let (text, is_gap) = (ran.text(), key == "gaps");
    let lines_with = |mark: &str| text.lines().filter(|line| line.contains(mark)).collect();
    let after = |mark: &str| text.split_once(mark).map_or(String::new(), |it| it.1.into());
    match format {
        "json" => last_object(ran)[key].to_string(),
        "html" => after(if is_gap { "Incomplete: " } else { "<h2>Notices" }),
        "junit" if is_gap => lines_with("<error "),
        "junit" => after("<system-err>"),
        "github" => lines_with(if is_gap { "::error" } else { "::notice" }),
        _ => text + &ran.stderr,
    }
}

#[test]
fn every_report_has_the_gaps_the_notices_and_the_error() {
    for (cases, key) in [(&GAPS[..], "gaps"), (&NOTICES, "notices"), (&ERRORS, "gaps")] {
        for (line, words) in cases {
            let scratch = scratch();
            for format in FORMATS {
                let status =
                    if key == "notices" { 0 } else { 2 - i32::from(line.starts_with("--check")) };
                let ran = scratch.run(&format!("deepsum {line} --format {format}")).exits(status);
                let found = section(&ran, format, key);
                assert!(found.contains(words), "{line} --format {format}:\n{}", ran.text());
                let is_red = ["<error ", "<failure ", "::error", "\"gaps\"", "Incomplete: "]
                    .iter()
                    .any(|it| ran.text().contains(it));
                assert!(status != 0 || !is_red, "{line} --format {format}:\n{}", ran.text());
            }
        }
    }
}

#[test]
fn a_failure_that_is_not_shown_still_fails_the_report() {
    let scratch = scratch();
    for line in ["triage --bad sums --show good tree", "--check --status sums"] {
        scratch.write("tree/a", if line.starts_with("triage") { "abc" } else { "other" });
        let ran = scratch.run(&format!("deepsum {line} --format junit")).exits(1);
        assert!(ran.text().contains("<failure "), "{line}: {}", ran.text());
    }
}

#[test]
fn a_list_in_json_ends_with_its_gaps_and_is_then_refused() {
    let scratch = scratch();
    let whole = scratch.run("deepsum -l --format json --inside twice.tar").exits(0);
    assert!(last_object(&whole)["md5"].is_string());
    let ran = scratch.run("deepsum -l --format json tree/a lost").exits(1);
    assert_eq!(last_object(&ran)["gaps"][0]["path"], "lost");
    scratch.write("list", ran.stdout);
    scratch.run("deepsum triage --bad list tree").exits(2).mentions("incomplete");
}

#[test]
fn a_run_that_stops_replaces_an_earlier_report_and_keeps_an_earlier_list() {
    let scratch = scratch();
    for format in ["", "--format json"] {
        scratch.write("report", "ok");
        scratch.run(&format!("deepsum --verify-image -r tree -W report {format}")).exits(2);
        assert!(String::from_utf8(scratch.read("report")).unwrap().contains("found no EWF image"));
    }
    let list = scratch.read("sums");
    scratch.run("deepsum merge lost -W sums").exits(2).mentions("lost");
    assert_eq!(scratch.read("sums"), list);
}

#[test]
fn what_is_left_out_on_request_is_counted() {
    let scratch = scratch();
    scratch.write("tree/b.tmp", "");
    for line in ["audit tree.manifest tree", "triage --good sums tree", "copy tree --to there"] {
        let ran = scratch.run(&format!("deepsum {line} --exclude *.tmp --format json")).exits(0);
        assert_eq!(last_object(&ran)["left_out"], 1, "{line}");
    }
}

#[test]
fn the_library_does_not_call_a_tree_with_a_gap_verified() {
    let scratch = scratch();
    let audit =
        |root| deepsum::Tree::new(scratch.path(root)).audit(scratch.path("tree.manifest"), |_| {});
    assert!(audit("tree").unwrap().is_verified());
    assert!(!audit("unread.tar").unwrap().is_verified());
}

#[test]
fn a_text_report_in_a_file_has_the_notices() {
    let scratch = scratch();
    scratch.run("deepsum check signed --output report").exits(0);
    assert!(scratch.read("report").starts_with(b"notice: signed: it is signed, but"));
    scratch
        .run("deepsum audit --sidecars --listed .")
        .exits(0)
        .mentions("signature was not checked");
}
