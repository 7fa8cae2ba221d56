//! What is printed.

use serde_json::json;

use crate::*;

fn mixed() -> Scratch {
    let scratch = tree(&["a", "b", "c"]);
    scratch.write("ok", manifest(&["a", "b"]).replace(&sha256("a"), &sha256("twin")));
    scratch.write("evil", format!("{}  =cmd, \"x\"\n", md5("b")));
    scratch
}

#[test]
fn show_selects_lines_but_not_the_summary_or_status() {
    let ran = mixed().run("deepsum triage --good ok --bad evil --show good,unknown tree").exits(1);
    assert_eq!(lines(&ran), ["unknown tree/c", "3 files: 1 bad, 1 collision, 1 unknown"]);
    mixed().run("deepsum triage --good ok --show evil tree").exits(2).mentions("collision");
}

#[test]
fn json_has_sizes_digests_and_matches() {
    let ran =
        mixed().run("deepsum triage --good ok --bad evil --format json tree/a tree/b").exits(1);
    let expected = [
        json!({"status": "collision", "path": "tree/a", "size": 1, "md5": md5("a"),
            "sha256": sha256("a"), "lists": [{"list": "ok", "role": "good", "name": "known-a",
            "match": "collision", "agrees": ["md5"], "differs": ["sha256"]}]}),
        json!({"status": "bad", "path": "tree/b", "size": 1, "md5": md5("b"),
            "sha256": sha256("b"), "conflict": true, "lists": [
            {"list": "evil", "role": "bad", "name": "=cmd, \"x\"", "match": "exact"},
            {"list": "ok", "role": "good", "name": "known-b", "match": "exact"}]}),
        json!({"summary": {"good": 0, "bad": 1, "similar": 0, "collision": 1, "unknown": 0,
            "unreadable": 0, "skipped": 0}}),
    ];
    assert_eq!(objects(&ran), expected);
}

#[test]
fn csv_is_rectangular_and_guards_formulas() {
    let line = "deepsum triage --good ok --bad evil --format csv -c sha1 tree/b tree/c absent";
    let ran = mixed().run(line).exits(2).mentions("3 files: 1 bad, 1 unknown, 1 unreadable");
    let header = "status,path,size,md5,sha1,sha256,lists,known_name,package,score,conflict,details";
    assert_eq!(ran.lines()[0], header);
    let rows: Vec<_> =
        csv::Reader::from_reader(&ran.stdout[..]).records().map(Result::unwrap).collect();
    let cells: Vec<_> = rows[0].iter().take(11).collect();
    assert_eq!(cells[..6], ["bad", "tree/b", "1", &md5("b"), &sha1("b"), &sha256("b")]);
    assert_eq!(cells[6..], ["evil; ok", "'=cmd, \"x\"", "", "", "yes"]);
    assert_eq!([&rows[1][0], &rows[2][0], &rows[2][3]], ["unknown", "unreadable", ""]);
}

#[test]
fn a_known_name_cannot_forge_a_line() {
    let scratch = tree(&["a"]);
    scratch.write("evil", format!("\\{}  x\\ngood y\n", md5("a")));
    let ran = scratch.run("deepsum triage --bad evil tree/a").exits(1);
    assert_eq!(ran.lines(), ["\\bad [evil: x\\ngood y] tree/a", "1 file: 1 bad"]);
}

#[test]
fn audit_diff_and_update_write_csv_too() {
    const HEADER: &str = "status,path,from,survives_at,note,action";
    let scratch = tree(&["a", "b", "c"]);
    scratch.run("deepsum update old tree").exits(0);
    let clean = scratch.run("deepsum audit old tree --format csv").exits(0);
    assert_eq!(lines(&clean.mentions("summary: 3 ok")), [HEADER]);

    scratch.write("tree/a", "edited");
    std::fs::rename(scratch.path("tree/b"), scratch.path("tree/=b, moved")).unwrap();
    scratch.run("deepsum update new tree").exits(0);
    for (command, action) in
        [("audit old tree", ""), ("diff old new", ""), ("update old tree", "needs-accept")]
    {
        let ran = scratch.run(&format!("deepsum {command} --format csv")).exits(1);
        let changed = format!("changed,a,,,,{action}");
        assert_eq!(lines(&ran), [HEADER, "moved,\"'=b, moved\",b,,,", &changed], "{command}");
    }
}

#[test]
fn html_has_the_case_the_lists_the_counts_and_the_files_shown() {
    let line = "deepsum triage --good ok --bad evil --show bad --format html --case 2031/7 tree";
    let page = mixed().run(line).exits(1).text();
    for part in ["<h1>deepsum report: 2031/7</h1>", line.split_once(' ').unwrap().1, &sha256("b")] {
        assert!(page.contains(part), "{part}:\n{page}");
    }
    assert!(page.contains("<th>unknown</th><td>1</td>") && page.contains("Files (1 of 3)"));
    assert!(!page.contains(&sha256("c")));
    mixed().run("deepsum triage --good ok --case 7 tree").exits(2).mentions("html");
}

#[cfg(unix)]
#[test]
fn names_stay_text_in_html() {
    let markup = "<img src=x onerror=\"f('&amp;')\">\u{202e}\x1b";
    let scratch = tree(&[markup]);
    let list = format!("{markup}.md5");
    scratch.write(&list, format!("{}  {markup}\n", md5(markup)));
    let flags = ["--format", "html", "--case", markup, "--bad", &list];
    let words = [&["deepsum", "triage"], &flags[..], &["tree", markup]].concat();
    let page = scratch.run_args(&words).exits(2).text();
    assert!(!page.contains("<img") && !page.contains(['\u{202e}', '\x1b']), "{page}");
    assert!(page.matches("&lt;img src=x").count() >= 8 && page.contains("&amp;amp;"), "{page}");
}

#[test]
fn times_appear_only_when_asked_for() {
    let scratch = mixed();
    let file = std::fs::File::options().write(true).open(scratch.path("tree/c")).unwrap();
    let time = std::time::UNIX_EPOCH + std::time::Duration::from_millis(1_600_000_000_500);
    file.set_modified(time).unwrap();
    for format in ["json", "csv", "html"] {
        for flag in ["", "--times"] {
            let ran = scratch.run(&format!(
                "deepsum triage --good ok --show unknown --format {format} {flag} tree/c"
            ));
            assert_eq!(ran.exits(0).text().contains("2020-09-13T12:26:40.5Z"), !flag.is_empty());
        }
    }
}
