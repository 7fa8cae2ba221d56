//! The right value where hashdeep 4.4 is wrong, numbered as in docs/coming-from-hashdeep.md.

#[cfg(unix)]
use std::fs::File;

use crate::*;

#[test]
fn b01_a_collision_fails_the_audit() {
    let scratch = sample();
    let list = text_of(&scratch, "k");
    for (right, wrong) in [("\n6,", "\n7,"), (A_SHA256, &"0".repeat(64)), (A_MD5, B_MD5)] {
        scratch.write("altered", list.replace(right, wrong));
        let lines = scratch.run("hashdeep -l -av -k altered a").exits(1).lines();
        assert_eq!(lines[..2], ["a: Hash collision with a", "hashdeep: Audit failed"]);
        assert_eq!(lines[3], "Files partially matched: 1");
    }
}

#[test]
fn b02_choosing_digests_keeps_the_mode() {
    let scratch = sample();
    assert_eq!(
        scratch.run("hashdeep -l -a -c md5 -k k b").exits(1).lines(),
        ["hashdeep: Audit failed"]
    );
    assert_eq!(scratch.run("hashdeep -l -m -c md5 -k k a b").exits(0).lines(), ["a"]);
    assert_eq!(scratch.run("hashdeep -l -x -k k -c md5 a b").exits(0).lines(), ["b"]);
}

#[test]
fn b03_an_unread_input_is_a_failure() {
    let scratch = sample();
    scratch.write("folder/file", "");
    assert_eq!(scratch.run("md5deep -l missing a").exits(1).mentions("missing: ").lines().len(), 1);
    scratch.run("md5deep -l folder").exits(1).mentions("folder: Is a directory").mentions("-r");
    assert_eq!(scratch.run("md5deep -s missing").exits(1).stderr, "");
    assert_eq!(
        scratch.run("hashdeep -l -a -k k a missing").exits(1).lines(),
        ["hashdeep: Audit failed"]
    );
}

#[cfg(unix)]
#[test]
fn b04_reading_goes_on_to_the_end() {
    let scratch = sample();
    assert_eq!(
        scratch.pipe("alpha\n", "md5deep -l /dev/stdin").exits(0).lines(),
        [format!("{A_MD5}  /dev/stdin")]
    );
    if let Ok(content) = std::fs::read("/proc/version") {
        scratch.write("copy", content);
        let lines = scratch.run("md5deep -qz /proc/version copy").exits(0).lines();
        assert_eq!(lines[0], lines[1]);
    }
}

#[test]
fn b05_an_incomplete_list_cannot_pass() {
    let scratch = sample();
    scratch.write("damaged", text_of(&scratch, "k") + "5,zz,yy,q\n");
    for (lists, named) in
        [("-k missing -k k", "missing"), ("-k k -k b", "b: "), ("-k damaged", "line 4")]
    {
        let ran = scratch.run(&format!("hashdeep -l -a {lists} a")).exits(1).mentions(named);
        assert_eq!(ran.lines(), ["hashdeep: Audit failed"]);
    }
    assert_eq!(scratch.run("hashdeep -l -m -k damaged a").exits(1).lines(), ["a"]);
}

#[test]
fn b06_nul_terminated_lists_load_whole() {
    let scratch = sample();
    save(&scratch, "k0", "hashdeep -l0 a b");
    scratch.run("hashdeep -l -a -k k0 a b").exits(0);
    assert_eq!(
        scratch.run("hashdeep -l -avv -k k0 a").exits(1).lines()[0],
        "b: Known file not used"
    );
    save(&scratch, "m0", "md5deep -l0 a b");
    assert_eq!(scratch.run("md5deep -l -m m0 a b").exits(0).lines(), ["a", "b"]);
}

#[cfg(target_os = "linux")]
#[test]
fn b07_unwritten_results_are_a_failure() {
    let scratch = sample();
    let full = File::options().write(true).open("/dev/full").unwrap();
    Ran::of(scratch.command("md5deep").arg("a").stdout(full)).exits(1).mentions("No space left");
    scratch.run("md5deep -W /dev/full a").exits(1).mentions("/dev/full: No space left");
}

#[cfg(unix)]
#[test]
fn b08_the_parent_of_a_link_is_its_targets() {
    let scratch = Scratch::with_files(&[("d/sub/f", ""), ("d/x", "alpha\n"), ("x", "beta\n")]);
    std::os::unix::fs::symlink("d/sub", scratch.path("s")).unwrap();
    let real = scratch.path("d/x").canonicalize().unwrap();
    assert_eq!(
        scratch.run("md5deep s/../x").exits(0).lines(),
        [format!("{A_MD5}  {}", real.display())]
    );
    scratch.run("md5deep absent/../x").exits(1).mentions("absent/../x");
}

#[cfg(unix)]
#[test]
fn b09_unreadable_standard_input_has_no_digest() {
    let scratch = sample();
    let ran = Ran::of(scratch.command("md5deep").stdin(File::open(scratch.root()).unwrap()));
    assert_eq!(ran.exits(1).mentions("stdin").text(), "");
}

#[test]
fn b10_every_name_survives_the_round_trip() {
    let scratch = Scratch::with_files(&[("t/snow☃ é😀", "1")]);
    if cfg!(unix) {
        scratch.write("t/line\nbreak", "2");
        scratch.write("t/return\r", "3");
    }
    if cfg!(target_os = "linux") {
        scratch.write(format!("t/{}f", format!("{}/", "d".repeat(200)).repeat(12)), "4");
    }
    for flags in ["-rl", "-rlu", "-rl0", "-r", "-rb"] {
        save(&scratch, "list", &format!("hashdeep {flags} t"));
        scratch.run(&format!("hashdeep {flags} -a -k list t")).exits(0);
    }
}

#[test]
fn b11_every_agreeing_entry_of_a_name_is_credited() {
    let scratch = sample();
    let list = text_of(&scratch, "k");
    scratch.write("blank", format!("{list}\n"));
    scratch.write("twice", list.repeat(2));
    save(&scratch, "sha1", "hashdeep -l -c sha1 a");
    for lists in ["-k blank", "-k k -k k", "-k twice", "-k k -k sha1"] {
        scratch.run(&format!("hashdeep -l -a {lists} a")).exits(0);
    }
    let lines = scratch.run("hashdeep -l -avv -k twice b").exits(1).lines();
    assert_eq!(lines[..3], ["b: No match", "a: Known file not used", "hashdeep: Audit failed"]);

    scratch.write("twin", "alpha\n");
    scratch.write(
        "upper",
        scratch.run("hashdeep -l a twin").text().replace(",a\n", ",A\n").replace(",twin", ",TWIN"),
    );
    scratch.run("hashdeep -l -a -k upper a twin").exits(1);
    scratch.run("hashdeep -l -E -a -k upper a twin").exits(0);
    scratch.run("hashdeep -l -E -a -k upper twin").exits(1);
}

#[test]
fn b12_pieces_are_compared_by_their_own_size_and_name() {
    let scratch = sample();
    save(&scratch, "pieces", "hashdeep -l -p4 a");
    let lines = scratch.run("hashdeep -l -p4 -avvv -k pieces a").exits(0).lines();
    assert_eq!(lines[..2], ["a offset 0-3: Ok", "a offset 4-5: Ok"]);
    scratch.write("a", "alphA\n");
    assert_eq!(scratch.run("hashdeep -l -p4 -m -k pieces a").exits(1).lines(), ["a offset 0-3"]);
    assert_eq!(scratch.run("hashdeep -l -p4 -x -k pieces a").exits(1).lines(), ["a offset 4-5"]);
}

#[test]
fn b13_digests_are_checked_and_bsd_lines_read_from_the_right() {
    let scratch = sample();
    for (line, name) in
        [(format!("{A_MD5}  x(1)=y"), "x(1)=y"), (format!("MD5 (a) = b) = {A_MD5}"), "a) = b")]
    {
        scratch.write("list", line + "\n");
        assert_eq!(
            scratch.run("md5deep -lw -m list a").exits(0).lines(),
            [format!("a matched {name}")]
        );
    }
    scratch.write("other", format!("SHA256 (a) = {A_SHA256}\n"));
    scratch.run("md5deep -m other a").exits(64).mentions("other");
    scratch.run("md5deep -a zz a").exits(64).mentions("32 hex digits");
}

#[test]
fn b14_forensic_lists_give_digests_and_names() {
    let scratch = sample();
    let (md5, sha1) = (A_MD5.to_uppercase(), "0".repeat(40));
    let hashkeeper = r#""file_id","hashset_id","file_name","directory","hash","file_size","date_modified","time_modified","time_zone","comments","date_accessed","time_accessed""#;
    let nsrl =
        r#""SHA-1","MD5","CRC32","FileName","FileSize","ProductCode","OpSystemCode","SpecialCode""#;
    for list in [
        format!("{hashkeeper}\n1,1,\"known\",\"\",\"{md5}\",6,,,,,,\n"),
        format!(
            "V1Hash,HashType,SetDescription,FileName,FilePath,FileSize\n{md5},MD5,set,known,,6\n"
        ),
        format!(
            "V3Hash,HashSHA1,FileName,FilePath,FileSize,HashSHA256,HashSHA384,HashSHA512\n{md5},{sha1},known,,6,,,\n"
        ),
        format!("{nsrl}\n\"{sha1}\",\"{md5}\",\"00000000\",\"known\",6,1,\"WIN\",\"\"\n"),
    ] {
        scratch.write("list", list);
        assert_eq!(scratch.run("md5deep -lw -m list a").exits(0).lines(), ["a matched known"]);
        assert_eq!(scratch.run("md5deep -n -m list b").exits(1).lines(), ["known"]);
    }
}

#[cfg(unix)]
#[test]
fn b15_a_piped_list_keeps_its_first_entries() {
    let list = format!("{A_MD5}  a\n{B_MD5}  b\n");
    assert_eq!(sample().pipe(list, "md5deep -l -m /dev/stdin a b").exits(0).lines(), ["a", "b"]);
}

#[test]
fn b16_a_file_too_large_has_stars_and_its_size() {
    let (scratch, stars) = (sample(), "*".repeat(32));
    assert_eq!(
        scratch.run("hashdeep -l -I 1 a").exits(0).lines(),
        [format!("6,{stars},{stars}{stars},a")]
    );
    assert_eq!(
        scratch.run("md5deep -lz -I1 a").exits(0).lines(),
        [format!("         6  {stars}  a")]
    );
    assert_eq!(scratch.run("md5deep -l -I1 -p2 -x m a").exits(1).lines(), ["a"]);
    scratch.run("hashdeep -l -I1 -a -k k a").exits(1);
}

#[test]
fn b17_odd_arguments_do_not_crash() {
    let scratch = sample();
    let all = scratch.run("hashdeep -c all a").exits(0).text();
    assert!(all.contains("%%%% size,md5,sha1,sha256,tiger,whirlpool,filename\n"));
    scratch.run("md5deep -Fx a").exits(64).mentions("-F");
    if cfg!(unix) {
        let real = scratch.path("a").canonicalize().unwrap().display().to_string();
        let lines = scratch.run_args(&["md5deep", &format!("/..{real}")]).exits(0).lines();
        assert_eq!(lines, [format!("{A_MD5}  {real}")]);
    }
}

#[test]
fn b18_nothing_waits_for_ever() {
    let scratch = Scratch::with_files(&[("t/a", "alpha\n")]);
    scratch.run("md5deep -f t").exits(1).mentions("directory");
    if cfg!(unix) {
        assert!(
            std::process::Command::new("mkfifo")
                .arg(scratch.path("t/fifo"))
                .status()
                .unwrap()
                .success()
        );
        let ran = scratch.run("md5deep -rl t").exits(0).mentions("t/fifo: skipped");
        assert_eq!(ran.lines(), [format!("{A_MD5}  t/a")]);
    }
}

#[test]
fn b19_unicode_escapes_take_any_name() {
    let scratch = Scratch::with_files(&[("é☃😀", "")]);
    assert_eq!(
        scratch.run("md5deep -ul é☃😀").exits(0).lines(),
        [format!("{EMPTY_MD5}  U+00E9U+2603U+1F600")]
    );
    #[cfg(target_os = "linux")]
    {
        scratch.write(names::of(b"t/\xff\xc3\xa9"), "");
        assert!(scratch.run("md5deep -rul t").exits(0).stdout.ends_with(b"  t/\xffU+00E9\n"));
    }
}

#[test]
fn b20_dfxml_is_well_formed_and_where_it_was_sent() {
    let scratch = sample();
    assert_eq!(scratch.run("hashdeep -l -d -W out a").exits(0).text(), "");
    assert_eq!(xml_texts(&scratch.read("out"), "hashdigest"), [A_MD5, A_SHA256]);
    let audit = scratch.run("hashdeep -l -d -a -k k a").exits(0).stdout;
    assert_eq!(xml_texts(&audit, "deep:report"), ["hashdeep: Audit passed"]);
    let matches = scratch.run("hashdeep -l -d -m -k k a b").exits(0).stdout;
    assert_eq!(xml_texts(&matches, "deep:report"), ["a"]);
    assert_eq!(
        xml_texts(&scratch.pipe("alpha\n", "md5deep -d").exits(0).stdout, "filesize"),
        ["6"]
    );
    #[cfg(target_os = "linux")]
    {
        scratch.write(names::of(b"t/\xff\x01"), "");
        assert_eq!(
            xml_texts(&scratch.run("md5deep -rld t").exits(0).stdout, "filename"),
            ["t/\u{fffd}\u{fffd}"]
        );
    }
}

#[test]
fn b21_a_whole_audit_goes_to_the_output_file() {
    let scratch = sample();
    assert_eq!(scratch.run("hashdeep -l -avv -W out -k k b").exits(1).text(), "");
    assert!(
        text_of(&scratch, "out")
            .starts_with("b: No match\na: Known file not used\nhashdeep: Audit failed\n")
    );
}

#[test]
fn b22_inputs_and_entries_are_counted() {
    let lines = sample().run("hashdeep -l -avv -k k a b").exits(1).lines();
    assert_eq!(lines[2..4], ["   Input files examined: 2", "  Known files expecting: 1"]);
}

#[test]
fn b23_pieces_end_with_their_input() {
    let scratch = sample();
    let lines = scratch.pipe("abcdef", "md5deep -p3").exits(0).lines();
    assert_eq!(
        lines.iter().map(|line| &line[34..]).collect::<Vec<_>>(),
        ["stdin offset 0-2", "stdin offset 3-5"]
    );
    scratch.write("empty", "");
    assert_eq!(scratch.run("md5deep -l -p4 -x m empty").exits(1).lines(), ["empty offset 0-0"]);
}

#[test]
fn b24_values_are_read_whole_or_refused() {
    let scratch = sample();
    scratch.write("big", [0; 1025]);
    assert!(scratch.run("md5deep -l -p 1kb big").exits(0).lines()[1].ends_with("offset 1024-1024"));
    for flags in ["-p 1.5k", "-p -1", "--threads x", "-p 99e"] {
        assert_eq!(
            scratch
                .run(&format!("md5deep {flags} a"))
                .exits(64)
                .mentions(flags.split(' ').next().unwrap())
                .text(),
            ""
        );
        assert_eq!(
            scratch
                .run(&format!("hashdeep {flags} a"))
                .exits(1)
                .mentions(flags.split(' ').next().unwrap())
                .text(),
            ""
        );
    }
    scratch.run_args(&["hashdeep", "-c", "", "a"]).exits(1).mentions("at least one algorithm");
}

/// Quadratic work would keep this from finishing: 20,000 equal pieces, under as many names and one.
#[test]
fn b25_equal_content_is_indexed_by_name() {
    let scratch = Scratch::new();
    scratch.write("zeros", [0; 20_000]);
    save(&scratch, "list", "hashdeep -l -c md5 -p1 zeros");
    let lines = scratch.run("hashdeep -l -p1 -av -k list zeros").exits(0).lines();
    assert_eq!(lines[1], "          Files matched: 20000");

    scratch.write("e", "");
    scratch.write("names", "e\n".repeat(20_000));
    save(&scratch, "list", "hashdeep -c md5 -f names");
    scratch.run("hashdeep -a -k list -f names").exits(0);
}
