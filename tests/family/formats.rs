//! `--format`.

use crate::*;

#[test]
fn each_format_has_its_layout() {
    let scratch = sample();
    let [first, second] = A_PIECES_MD5;
    for (flags, expected) in [
        ("sum", format!("{A_SHA256}  a\n")),
        ("bsd", format!("SHA256 (a) = {A_SHA256}\n")),
        ("bsd -c md5,sha256", format!("MD5 (a) = {A_MD5}\nSHA256 (a) = {A_SHA256}\n")),
        ("csv", format!("size,md5,sha256,filename\n6,{A_MD5},{A_SHA256},a\n")),
        ("csv -c md5 -p4", format!("offset,size,md5,filename\n0,4,{first},a\n4,2,{second},a\n")),
        ("json -c md5", format!("{{\"path\":\"a\",\"size\":6,\"md5\":\"{A_MD5}\"}}\n")),
    ] {
        assert_eq!(
            scratch.run(&format!("deepsum -l a --format {flags}")).exits(0).text(),
            expected
        );
    }
    assert_eq!(scratch.pipe("alpha\n", "deepsum --format sum").text(), format!("{A_SHA256}  -\n"));
}

#[test]
fn every_format_reads_back() {
    let scratch =
        Scratch::with_files(&[("=1+1", "1"), ("'a, b", "2"), ("007", "3"), ("é (1) = &", "4")]);
    let files = ["=1+1", "'a, b", "007", "é (1) = &"];
    for format in ["hashdeep", "sum", "bsd", "csv", "json", "dfxml"] {
        for flags in [&["-l"][..], &["-l", "-p1"], &["-l", "-c", "blk-md5@1k"]] {
            let list =
                scratch.run_args(&[&["deepsum", "--format", format], flags, &files].concat());
            scratch.write("list", list.exits(0).stdout);
            let audit =
                scratch.run_args(&[&["deepsum", "-avv", "-k", "list"], flags, &files].concat());
            // DFXML lists the whole of a file beside its pieces.
            assert!(
                audit.status == Some(0) || (format, flags.len()) == ("dfxml", 2),
                "{format} {flags:?}\n{}{}",
                audit.text(),
                audit.stderr
            );
        }
    }
}

#[test]
fn a_file_too_small_for_a_digest_keeps_its_row() {
    let scratch = sample();
    let ran = scratch.run("deepsum -l -c md5,tlsh a").exits(0).mentions("a: too small");
    assert_eq!(ran.lines(), [format!("6,{A_MD5},TNULL,a")]);
    assert!(
        scratch
            .run("deepsum -c tlsh --format json a")
            .exits(0)
            .text()
            .ends_with("\"tlsh\":null}\n")
    );
}

#[test]
fn an_absent_digest_reads_back() {
    let scratch = sample();
    for format in ["hashdeep", "csv", "json", "dfxml"] {
        scratch.write("long", (0..=255).collect::<Vec<u8>>());
        save(&scratch, "list", &format!("deepsum -l -c tlsh --format {format} a long"));
        assert_eq!(scratch.run("deepsum -l -m -k list long").exits(0).lines(), ["long"]);
    }
}

#[test]
fn a_format_refuses_what_it_cannot_hold() {
    for flags in [
        "--format sum -c md5,sha1",
        "--format bsd -c ssdeep",
        "--format ssdeep -c md5",
        "-c md5,sdhash",
        "-d --format csv",
        "--format json -a -k k",
    ] {
        assert_eq!(sample().run(&format!("deepsum {flags} a")).exits(64).text(), "", "{flags}");
    }
}

#[test]
fn dfxml_has_pieces_then_the_whole_and_names_what_failed() {
    let document = sample().run("md5deep -ld -p4 a missing").exits(1).stdout;
    assert_eq!(xml_texts(&document, "hashdigest"), [A_PIECES_MD5[0], A_PIECES_MD5[1], A_MD5]);
    assert_eq!(xml_texts(&document, "filename"), ["a", "missing"]);
    assert_eq!(xml_texts(&document, "error").len(), 1);
}

#[test]
fn dfxml_gives_the_true_size_of_a_stream_too_long_to_hold() {
    let document = Scratch::new().pipe([0; 12_000], "md5deep -d -p1").exits(0).stdout;
    assert_eq!(xml_texts(&document, "filesize"), ["12000"]);
    assert_eq!(xml_texts(&document, "byte_run").len(), 12_000);
}

#[test]
fn dfxml_keeps_to_its_schema_unless_it_is_hashdeeps() {
    let scratch = sample();
    let valid = scratch.run("deepsum -l --format dfxml -c md5,blake3 -p4 a").exits(0).text();
    let order = ["<filesize>", "<byte_runs>", "</byte_runs>", "</fileobject>"];
    assert!(order.map(|tag| valid.find(tag).unwrap()).is_sorted());
    assert!(valid.contains("<hashdigest type='OTHER' deep:algorithm='BLAKE3'>"));
    let as_hashdeep = scratch.run("deepsum -l -d -c md5,blake3 -p4 a").exits(0).text();
    assert!(as_hashdeep.contains("type='BLAKE3'") && !as_hashdeep.contains("byte_runs"));
    // The size of a long stream is known only after its place has been passed.
    let stream = scratch.pipe([0; 12_000], "md5deep --format dfxml -p1").exits(0).text();
    assert!(stream.ends_with("<deep:filesize>12000</deep:filesize>\n  </fileobject>\n</dfxml>\n"));
}
