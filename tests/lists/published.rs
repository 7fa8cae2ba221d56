//! Signed lists, hash sets and categories, through every command that takes them.

use md5::{Digest, Md5};

use crate::support::Scratch;

fn scratch() -> (Scratch, String) {
    (Scratch::with_files(&[("t/a", "one")]), const_hex::encode(Md5::digest("one")))
}

#[test]
fn every_command_says_that_a_signature_was_not_checked() {
    let (scratch, md5) = scratch();
    let armour = |what| format!("-----{what}-----\n\n");
    let parts =
        ["BEGIN PGP SIGNED MESSAGE", "BEGIN PGP SIGNATURE", "END PGP SIGNATURE"].map(armour);
    scratch.write("list", format!("{}{md5}  a\n{}{}", parts[0], parts[1], parts[2]));
    for command in [
        "deepsum -r -m -k list t",
        "md5deep -r -m list t",
        "deepsum triage --good list t",
        "deepsum index -o index list",
        "deepsum compare --against list t",
        "deepsum audit list t",
        "deepsum diff list t",
        "deepsum diff t list",
        "deepsum update m t --from list",
    ] {
        scratch.run(command).exits(0).mentions("list: it is signed, but the signature was not");
    }
}

#[test]
fn a_category_reaches_every_report_also_through_an_index() {
    let (scratch, md5) = scratch();
    let record = format!(r#"{{"MediaID":1,"Category":2,"MD5":"{md5}","Comments":"seen before"}}"#);
    scratch.write("vic.json", format!(r#"{{"value":[{record}]}}"#));
    scratch.run("deepsum index -o index vic.json").exits(0);
    for list in ["vic.json", "index"] {
        for format in ["text", "json", "csv"] {
            let ran = scratch.run(&format!("deepsum triage --format {format} --bad {list} t"));
            assert!(ran.exits(1).text().contains("category 2: seen before"), "{list} {format}");
        }
    }
}

#[test]
#[cfg(feature = "nsrl")]
fn a_sleuth_kit_hash_set_is_a_list() {
    let (scratch, md5) = scratch();
    let script = format!(
        "CREATE TABLE hashes (id INTEGER PRIMARY KEY, md5, sha1, sha2_256);
         CREATE TABLE file_names (name, hash_id); CREATE TABLE comments (comment, hash_id);
         INSERT INTO hashes VALUES (7, x'{md5}', NULL, NULL);
         INSERT INTO file_names VALUES ('tool', 7); INSERT INTO comments VALUES ('case 3', 7);"
    );
    rusqlite::Connection::open(scratch.path("set.kdb")).unwrap().execute_batch(&script).unwrap();
    scratch.run("deepsum index -o index set.kdb").exits(0);
    for list in ["set.kdb", "index"] {
        let ran = scratch.run(&format!("deepsum triage --bad {list} t")).exits(1);
        assert!(ran.text().contains("tool, case 3"), "{list}");
    }
}

#[test]
#[cfg(unix)]
fn a_draft_bag_may_spell_a_name_like_an_escape() {
    let (scratch, md5) = scratch();
    scratch.write("bag/data/a%0Ab", "one");
    scratch.write("bag/bagit.txt", "BagIt-Version: 0.97\n");
    scratch.write("bag/manifest-md5.txt", format!("{md5}  data/a%0Ab\n"));
    scratch.run("deepsum audit bag/manifest-md5.txt bag/data").exits(0);
}

#[test]
#[cfg(target_os = "linux")]
#[cfg_attr(emulated, ignore = "a shell cannot start a binary that needs an emulator")]
fn a_line_too_long_for_the_memory_is_refused() {
    let (scratch, _) = scratch();
    let script = "{ printf sdbf:03:1:a:1000:sha1:256:5:7ff:160:1:10:; yes A | tr -d '\\n'; } |
        (ulimit -d 60000; exec \"$0\" triage --bad - t)";
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_deepsum")]).current_dir(scratch.root());
    crate::support::Ran::of(&mut shell).exits(2).mentions("too long for the memory");
}

#[test]
fn triage_says_how_many_indicators_were_no_digests() {
    let table =
        "type,value\ndomain,evil.example\nmd5,900150983cd24fb0d6963f7d28e17f72\nip,192.0.2.1\n";
    let scratch = Scratch::with_files(&[("tree/a", "abc"), ("iocs.csv", table)]);
    let count = "iocs.csv: 2 rows are not digests";
    assert!(
        scratch
            .run("deepsum triage --bad iocs.csv tree")
            .exits(1)
            .mentions(count)
            .text()
            .contains("tree")
    );
    scratch.run("deepsum index -o iocs.idx iocs.csv").exits(0).mentions(count);
}
