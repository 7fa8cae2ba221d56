//! ASC MHL: nested histories, folder hashes, chains at fault and packing lists.

use std::fs;

use crate::support::Scratch;
use crate::{assert_has_line, card, change_last_byte, contents};

/// The hash lists of a folder's history, the oldest first.
fn lists(scratch: &Scratch, folder: &str) -> Vec<String> {
    let files = contents(&scratch.path(folder).join("ascmhl")).into_iter();
    files
        .filter(|it| it.0.ends_with(".mhl"))
        .map(|it| String::from_utf8(it.1.unwrap()).unwrap())
        .collect()
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

#[test]
fn a_cards_own_history_gains_a_generation_at_each_copy() {
    let scratch = card();
    scratch.write("day/notes.txt", "notes");
    scratch.run("deepsum copy card --to day/A001 --package mhl").exits(0);
    for generations in [2, 3] {
        scratch.run("deepsum copy day --to shuttle --package mhl").exits(0);
        scratch.run("deepsum audit shuttle").exits(0);
        scratch.run("deepsum audit shuttle/A001").exits(0);
        let (inner, outer) =
            (lists(&scratch, "shuttle/A001"), lists(&scratch, "shuttle").pop().unwrap());
        assert_eq!(inner.len(), generations);
        assert!(inner[1].contains(">clips/a.mov<") && !inner[1].contains("original"));
        assert!(
            outer.contains(&format!("A001/ascmhl/000{generations}_A001_"))
                && !outer.contains("a.mov")
        );
    }
}

#[test]
fn the_root_hash_covers_the_whole_folder() {
    let scratch = card();
    for folder in ["other", "both"] {
        scratch.write(format!("{folder}/clips/z.mov"), "more");
    }
    scratch.run("deepsum copy card --to both").exits(0);
    scratch.run("deepsum copy card --to day --package mhl").exits(0);
    for folder in ["day", "both"] {
        scratch.write(format!("{folder}/stray"), "in no history");
    }
    scratch.run("deepsum copy other --to day --package mhl -c md5").exits(0);
    scratch.run("deepsum copy both --to whole --package mhl -c md5,xxh64").exits(0);
    let hashes = |folder| {
        let list = lists(&scratch, folder).pop().unwrap();
        let lines = between(&list, "<roothash>", "</roothash>")
            .lines()
            .filter(|it| it.contains("hashdate"));
        Vec::from_iter(lines.map(|line| between(line, ">", "<").to_owned()))
    };
    assert_eq!((hashes("day").len(), hashes("day")), (4, hashes("whole")));
}

#[test]
fn clips_are_checked_whatever_is_wrong_with_the_chain() {
    use sha2::Digest;
    let scratch = card();
    scratch.run("deepsum copy card --to reel --package mhl").exits(0);
    let path = "reel/ascmhl/ascmhl_chain.xml";
    let chain = String::from_utf8(scratch.read(path)).unwrap();
    let md5 = const_hex::encode(md5::Md5::digest(&lists(&scratch, "reel")[0]));
    let by_md5 = chain.replace(between(&chain, "<c4>", "</c4>"), &md5).replace("c4>", "md5>");
    scratch.write(path, &by_md5);
    scratch.run("deepsum audit reel").exits(0);
    change_last_byte(&scratch.path("reel/clips/a.mov"));
    for chain in [&*by_md5, &chain[..100], ""] {
        scratch.write(path, chain);
        let ran = scratch.run("deepsum audit reel").exits(1);
        assert_has_line(&ran, "changed", "clips/a.mov");
        assert!(!ran.text().contains("empty.txt"), "{}", ran.text());
    }
}

#[test]
fn a_packing_list_is_checked_and_its_folder_patterns_hide_no_file() {
    let record = |path| {
        format!("<hash><path>{path}</path><md5>900150983cd24fb0d6963f7d28e17f72</md5></hash>")
    };
    let list = format!(
        "<hashlist xmlns='urn:ASC:MHL:v2.0'><processinfo><process>flatten</process><ignore>\
         <pattern>proxy/</pattern></ignore></processinfo><hashes>{}{}</hashes></hashlist>",
        record("a.mov"),
        record("b/proxy")
    );
    let files = [
        ("reel/a.mov", "abc"),
        ("reel/b/proxy", "abc"),
        ("reel/proxy/a.mp4", ""),
        ("reel/list.mhl", &list),
    ];
    let scratch = Scratch::with_files(&files);
    scratch.run("deepsum audit reel/list.mhl reel").exits(0);
    change_last_byte(&scratch.path("reel/a.mov"));
    fs::remove_file(scratch.path("reel/b/proxy")).unwrap();
    let ran = scratch.run("deepsum audit reel/list.mhl reel").exits(1);
    assert_has_line(&ran, "changed", "a.mov");
    assert_has_line(&ran, "missing", "b/proxy");
}

#[test]
fn information_goes_into_the_package_as_text() {
    let scratch = card();
    let copy = |kind, info| {
        scratch.run_args(&[
            "deepsum",
            "copy",
            "card",
            "--to",
            kind,
            "--package",
            kind,
            "--info",
            info,
        ])
    };
    for (kind, info) in
        [("bag", "Payload-Oxum=1.1"), ("bag", "a:b=c"), ("mhl", "camera=A"), ("mhl", "comment")]
    {
        copy(kind, info).exits(2);
        assert!(!scratch.path(kind).exists());
    }
    copy("bag", "Note=one\nPayload-Oxum: 1.1").exits(0);
    assert!(scratch.read("bag/bag-info.txt").starts_with(b"Note: one\n  Payload-Oxum: 1.1\n"));
    scratch.run("deepsum audit bag").exits(0);
    copy("bag", "Note=another").exits(1);
    copy("mhl", "author=A & <B>").exits(0);
    assert!(lists(&scratch, "mhl")[0].contains("<author>A &amp; &lt;B&gt;</author>"));
    scratch.run("deepsum copy card --to plain --info a=b").exits(2).mentions("needs --package");
}
