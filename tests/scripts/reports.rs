//! `--quiet`, `--color`, and the reports for CI.

use quick_xml::events::Event;

use crate::support::Scratch;

/// Windows allows none of the worst characters.
const ODD: &str = if cfg!(unix) { "a\n::stop-commands::x,%0A<b c=\"&\">]]>\x01" } else { "a,%0A&" };

/// A manifest `m` of a folder `site`, in which one file has since changed and one has come.
fn changed_site() -> Scratch {
    let scratch = Scratch::with_files(&[("site/same", "1"), ("site/edited", "2")]);
    scratch.write("m", scratch.run("deepsum -rl site").exits(0).stdout);
    scratch.write("site/edited", "three");
    scratch.write(format!("site/{ODD}"), "4");
    scratch
}

#[test]
fn quiet_leaves_the_status_alone() {
    let scratch = changed_site();
    for (line, status) in [("audit m site", 1), ("diff m m", 0), ("audit m site --only same", 0)] {
        let ran = scratch.run(&format!("deepsum {line} --quiet")).exits(status);
        assert_eq!((ran.text(), ran.stderr), Default::default(), "{line}");
    }
    scratch.run("deepsum audit absent site --quiet").exits(2).mentions("absent");
}

#[test]
fn annotations_name_files_from_the_checkout_and_keep_names_as_text() {
    let scratch = changed_site();
    let lines = scratch.run("deepsum audit m ./site --format github").exits(1).lines();
    assert_eq!(lines.len(), 4, "{lines:?}");
    assert_eq!(lines[0].replace('\\', "/"), "::notice::m: mapped the prefix site/ to the root");
    assert!(lines.contains(&"::error file=site/edited,title=changed::changed    edited".into()));
    let odd = lines.iter().find(|line| line.contains("title=new")).unwrap();
    let (properties, message) = odd[2..].split_once("::").unwrap();
    assert_eq!(properties.matches([',', ':']).count(), 1, "{properties}");
    assert!(properties.contains("%2C%250A") && message.contains(",%250A"), "{odd}");

    let ran = scratch.run("deepsum audit m site --format github --allow new,changed").exits(0);
    assert!(!ran.text().contains("::error") && ran.text().contains("::notice file=site/edited"));
}

/// Each element's name, with the values of its attributes.
fn elements(document: &str) -> Vec<String> {
    let mut reader = quick_xml::Reader::from_str(document);
    let events =
        std::iter::from_fn(|| Some(reader.read_event().unwrap()).filter(|it| *it != Event::Eof));
    let describe = |event| match event {
        Event::Start(tag) | Event::Empty(tag) => {
            let values = tag
                .attributes()
                .map(|it| quick_xml::escape::unescape(&it.unwrap().value).unwrap().into());
            Some([vec![tag.name().as_ref().to_owned()], values.collect()].concat().join("|"))
        }
        _ => None,
    };
    events.filter_map(describe).collect()
}

#[test]
fn a_test_report_has_a_case_for_each_file() {
    let scratch = changed_site();
    let report = scratch.run("deepsum audit m site --format junit").exits(1).text();
    assert!(!report.contains('\x01'));
    let found = elements(&report);
    let odd = ODD.replace('\n', "\\n").replace('\x01', "\\x01");
    for expected in [
        "testsuite|deepsum|3|2|0|0",
        "testcase|deepsum|same",
        "failure|changed|changed    edited",
        &format!("testcase|deepsum|{odd}"),
    ] {
        assert!(found.iter().any(|it| it == expected), "{expected} in {found:#?}");
    }
    let report = scratch.run("deepsum audit m site --format junit --allow new,changed").exits(0);
    assert_eq!(elements(&report.text())[0], "testsuites|3|0|0");
}

#[test]
fn status_words_are_coloured_on_request_and_not_in_a_pipe() {
    let scratch = changed_site();
    for (line, word) in [
        ("audit m site", "\x1b[1;31mchanged\x1b[0m    edited"),
        ("audit m site -v", "\x1b[32mok\x1b[0m"),
        ("--check m", "site/same: \x1b[32mOK\x1b[0m"),
        ("-rla -k m site", "deepsum: \x1b[1;31mAudit failed\x1b[0m"),
    ] {
        let text = scratch.run(&format!("deepsum {line} --color always")).exits(1).text();
        assert!(text.replace(std::path::MAIN_SEPARATOR, "/").contains(word), "{text:?}");
        assert!(!scratch.run(&format!("deepsum {line}")).text().contains('\x1b'));
    }
    assert!(
        !scratch.run("deepsum audit m site --color always --format json").text().contains('\x1b')
    );
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs script, from util-linux"]
fn a_terminal_gets_colour_unless_it_is_unwanted() {
    let scratch = changed_site();
    for (no_color, flag, is_coloured) in
        [("", "", true), ("1", "", false), ("", "--color never", false)]
    {
        let line = format!("'{}' audit m site {flag}", crate::support::BINARY);
        let mut script = std::process::Command::new("script");
        script.args(["-qec", &line, "/dev/null"]).current_dir(scratch.root());
        let ran =
            crate::support::Ran::of(script.env("TERM", "xterm").env("NO_COLOR", no_color)).exits(1);
        assert_eq!(ran.text().contains("\x1b[1;31mchanged"), is_coloured, "{:?}", ran.text());
    }
}

#[test]
fn a_check_that_verified_nothing_is_an_error_in_a_test_report() {
    let scratch = Scratch::with_files(&[("sums", &format!("{:064}  absent\n", 0))]);
    let ran = scratch.run("deepsum --check sums --ignore-missing --format junit").exits(1);
    assert!(ran.text().contains(r#"name="sums"><error type="incomplete""#), "{}", ran.text());
}
