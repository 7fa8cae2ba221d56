//! `--output`: what it may replace, and what a run that fails leaves there.

use crate::MD5_OF_ABC;
use crate::support::Scratch;

fn recorded() -> Scratch {
    let list = format!("{MD5_OF_ABC}  d/a\n");
    let scratch = Scratch::with_files(&[("d/a", "abc"), ("list", &list), ("photo", "\0\0")]);
    for line in ["update d.manifest d", "keygen -p pub -s key --no-password", "index list -o idx"] {
        scratch.run(&format!("deepsum {line}")).exits(0);
    }
    scratch.run("deepsum sign -s key d.manifest").exits(0);
    scratch.run("deepsum hash d --format json --output list.json").exits(0);
    scratch.run("deepsum hash d --shard 1/1 --output share").exits(0);
    scratch
}

#[test]
fn it_never_replaces_what_the_run_needs() {
    let scratch = recorded();
    for (call, file) in [
        ("audit d.manifest d", "./d.manifest"),
        ("audit d.manifest d", "d.manifest.state"),
        ("audit d.manifest d", "d/a"),
        ("audit d.manifest d --pubkey pub", "pub"),
        ("audit d.manifest d --pubkey pub", "d.manifest.minisig"),
        ("update d.manifest d", "d.manifest"),
        ("check d", "d.manifest"),
        ("check list", "d/a"),
        ("check list.json", "list.json"),
        ("diff list d.manifest", "list"),
        ("triage --good idx d", "idx"),
        ("triage --bad=list.json d", "list.json"),
        ("compare --against list.json d", "list.json"),
        ("hash d/a photo", "photo"),
        ("index list", "list"),
        ("merge share", "share"),
        ("audit d.manifest d --only b", "d/a"),
        ("audit d.manifest typo", "d/a"),
        ("audit d.manifest d", "key"),
        ("check list --bogus", "d/a"),
        ("check list --pubkey pub", "d/a"),
        ("copy d --to elsewhere", "d/a"),
        ("copy list --to d", "d/a"),
        ("diff d list", "d/a"),
        ("update other.manifest d", "d/a"),
        ("compare d", "d/a"),
        ("hash d", "d/a"),
        ("hash d/a absent", "list"),
        ("hash d", "d.manifest"),
        ("hash d", "key"),
        ("hash d", "photo"),
        ("hash --image list", "photo"),
        ("--inside list", "photo"),
        ("--verify-image list", "photo"),
        // The file was meant for the argument that is now lacking.
        ("audit d", "list"),
        ("triage --bad list --format csv", "photo"),
    ] {
        let before = scratch.read(file);
        scratch.run(&format!("deepsum {call} --output {file}")).exits(2);
        assert_eq!(scratch.read(file), before, "{call} --output {file}");
    }
    scratch.run("deepsum update new d --output new").exits(2);
    scratch.run("deepsum copy d --to c --output c.manifest").exits(2);
    assert!(!scratch.path("new").exists() && !scratch.path("c.manifest").exists());
}

#[test]
fn it_spares_a_segment_that_begins_with_text_and_not_a_list_with_nuls() {
    let scratch = Scratch::with_files(&[("a", "abc"), ("disk.002", "text")]);
    // The magic number of F2FS.
    scratch.write("disk.001", [&[0; 1024][..], b"\x10\x20\xf5\xf2", &[0; 4096]].concat());
    scratch.run("deepsum hash a --output disk.002").exits(2).mentions("no earlier list");
    scratch.run("deepsum --image a -W disk.002").exits(1).mentions("no earlier list");
    for _ in 0..2 {
        scratch.run("deepsum hash a -0 --format sum --output list.002").exits(0);
    }
}

#[test]
fn it_replaces_an_earlier_report_of_any_format_outside_the_tree() {
    let scratch = recorded();
    let calls = [
        "audit d.manifest d -v",
        "audit d.manifest d --history",
        "triage --good list d",
        "check d",
        "check list",
    ];
    for format in ["text", "json", "csv", "html", "junit", "github"] {
        for call in calls.repeat(2) {
            scratch.run(&format!("deepsum {call} --format {format} --output report")).exits(0);
        }
    }
}

#[test]
fn within_the_tree_it_replaces_only_a_proved_report_or_a_list() {
    let scratch = recorded();
    for format in ["html", "junit", "premis", "json", "json", "csv", "csv", "text"] {
        scratch
            .run(&format!("deepsum audit d.manifest d --format {format} --output d/report"))
            .exits(0);
    }
    scratch.run("deepsum audit d.manifest d --output d/report").exits(2).mentions("this run reads");
    let csv = "deepsum audit d.manifest d --format csv --exclude report --output d/csv";
    scratch.run(&format!("{csv} --bogus")).exits(2);
    scratch.run(csv).exits(0);
    for own in [scratch.read("d/csv").repeat(2), b"status,path\nerror,a\nseen,b\n".into()] {
        scratch.write("d/csv", &own);
        scratch.run(csv).exits(2).mentions("this run reads");
        assert_eq!(scratch.read("d/csv"), own);
    }
    for _ in 0..2 {
        scratch.run("deepsum hash d/a list --output list").exits(0);
    }
}

#[test]
fn a_wrong_call_leaves_no_green_or_empty_report() {
    let scratch = recorded();
    for wrong in ["--no-such-flag", "--threads many", "--case 7"] {
        for format in ["json", "junit"] {
            let line = format!("deepsum audit d.manifest d --format {format}");
            let word = wrong.split(' ').next().unwrap();
            scratch.run(&format!("{line} --output report")).exits(0);
            scratch.run(&format!("{line} {wrong} --output report")).exits(2);
            assert!(String::from_utf8(scratch.read("report")).unwrap().contains(word), "{wrong}");
            assert!(scratch.run(&format!("{line} {wrong}")).exits(2).text().contains(word));
        }
    }
    let refused = scratch.run("deepsum check list --format junit --output list").exits(2);
    assert!(refused.text().contains("would replace list"), "{}", refused.text());
    let refused = scratch.run("deepsum check list --format junit --output absent/report").exits(2);
    assert!(refused.text().contains("absent/report"), "{}", refused.text());
}

#[test]
fn quiet_still_writes_a_report_to_its_file() {
    let scratch = recorded();
    scratch.write("d/new", "new");
    let ran = scratch.run("deepsum audit d.manifest d -q --format csv --output report").exits(1);
    assert_eq!((ran.text(), ran.stderr), Default::default());
    assert!(String::from_utf8(scratch.read("report")).unwrap().contains("new,new"));
}

#[test]
fn a_file_has_the_gaps_in_text_and_csv_too() {
    let scratch = recorded();
    scratch.write("torn", format!("{MD5_OF_ABC}  d/a\n{}  d/b\n", &MD5_OF_ABC[1..]));
    for call in ["check torn", "compare absent", "check list --bogus"] {
        scratch.run(&format!("deepsum {call} --output report")).exits(2);
        assert!(String::from_utf8(scratch.read("report")).unwrap().contains("error: "), "{call}");
        scratch.run(&format!("deepsum {call} --format csv --output report")).exits(2);
        let mut table = csv::Reader::from_path(scratch.path("report")).unwrap();
        assert!(table.records().any(|row| &row.unwrap()[0] == "error"), "{call}");
    }
}

#[cfg(unix)]
#[test]
fn a_run_that_is_killed_leaves_no_green_report() {
    let scratch = recorded();
    let line = ["check", "--format", "junit", "--output", "report"];
    scratch.run_args(&[&["deepsum"], &line[..], &["list"]].concat()).exits(0);
    let mut waiting =
        scratch.command("deepsum").args(line).stdin(std::process::Stdio::piped()).spawn().unwrap();
    while !String::from_utf8(scratch.read("report")).unwrap().contains("has not finished") {
        assert!(waiting.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    waiting.kill().unwrap();
    waiting.wait().unwrap();
    assert!(String::from_utf8(scratch.read("report")).unwrap().contains("<error "));
}

#[test]
fn a_file_that_only_looks_like_a_report_is_kept() {
    let scratch = recorded();
    scratch.write("names", "d/notes\0");
    for text in [
        "unknown soldier",
        "error: my log",
        "summary: the meeting",
        "Bob: OK",
        "status,path\nok,a",
        r#"{"status":"ok","path":"a"}"#,
        r#"{"summary":{"words":3}}"#,
        "{\"summary\":{\"unreadable\":0}}\n{\"summary\":{\"unreadable\":0}}\n",
        "<premis/>",
        "<title>deepsum report</title>",
    ] {
        scratch.write("d/notes", text);
        for call in [
            "audit d.manifest d",
            "audit list",
            "check d",
            "check",
            "triage --bad list --files0-from names",
            "hash d",
        ] {
            scratch
                .run(&format!("deepsum {call} --output d/notes"))
                .exits(2)
                .mentions("would replace");
            assert_eq!(scratch.read("d/notes"), text.as_bytes(), "{call}");
        }
    }
}

#[test]
fn a_recorded_report_is_kept() {
    let scratch = recorded();
    let line = "deepsum audit d.manifest d --format html --output d/report";
    scratch.run(line).exits(0);
    scratch.run("deepsum update d.manifest d").exits(0);
    scratch.run(line).exits(2);
    scratch.run("deepsum audit d.manifest d").exits(0);
}

#[test]
fn a_copy_never_writes_into_its_source() {
    let scratch = recorded();
    scratch.run("deepsum check list --format html --output d/old").exits(0);
    let old = scratch.read("d/old");
    for call in ["--output d/new", "--output d/old", "--bogus --output d/new"] {
        scratch.run(&format!("deepsum copy d --to c {call}")).exits(2);
        assert!(!scratch.path("d/new").exists() && scratch.read("d/old") == old, "{call}");
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs root, mkfs.exfat and exfat-fuse"]
fn another_letter_case_is_the_same_file_on_exfat() {
    let script = r#"truncate -s 8M image; mkfs.exfat image >&2; mkdir drive
        loop=$(losetup -f --show image); trap 'umount -q drive; losetup -d $loop' EXIT
        mount.exfat-fuse $loop drive >&2; mkdir drive/d; echo notes >drive/d/notes; echo a >drive/names
        for call in "compare drive/d -W drive/D/NOTES" "compare drive/names -W drive/NAMES" \
            "copy drive/d --to copy -W drive/D/new"; do
            "$0" $call || echo $?
        done
        cat drive/d/* drive/names"#;
    let (scratch, mut shell) = (Scratch::new(), std::process::Command::new("bash"));
    shell.args(["-ec", script, crate::support::BINARY]).current_dir(scratch.root());
    let ran = crate::support::Ran::of(&mut shell).exits(0);
    assert_eq!(ran.lines(), ["2", "2", "2", "notes", "a"], "{}", ran.stderr);
}
