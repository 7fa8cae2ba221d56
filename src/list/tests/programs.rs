//! The layouts of gpg, fsum, shasum, RHash, Python and mtree.

use itertools::Itertools;

use super::*;

/// A digest in groups, with a line break after so many.
fn grouped(digest: &str, width: usize, on_first_line: usize) -> String {
    let digest = filled(digest);
    let mut groups = digest.as_bytes().chunks(width).map(String::from_utf8_lossy);
    let first = groups.by_ref().take(on_first_line).join(" ");
    [first, groups.join(" ")].join("\n       ").trim_end().into()
}

#[test]
fn gpg_spreads_a_digest_over_lines() {
    let (md5, sha512) = (grouped("<MD5:a>", 2, 16), grouped("<SHA512:a>", 8, 8));
    reads(&format!("a: b: {sha512}\nlong: \n{md5}\n"), &["a: b||sha512:a", "long||md5:a"]);
    let sha1 = grouped("<SHA1:b>", 4, 10);
    let all = format!("a:    MD5 = {md5}\na: \nSHA512 = {sha512}\nb:   SHA1 = {sha1}\n");
    reads(&all, &["a||md5:a sha512:a", "b||sha1:b"]);
    reads(&format!("{sha512}\n{sha1}\n"), &["||sha512:a", "||sha1:b"]);
    complains(&format!("a: {sha1}\nb: {}\n", &sha1[5..]), "line 2: ");
    complains(&format!("a: {sha1}\nb: \nc: {sha1}\n"), "line 2: the digest is missing");
    complains(&format!("a: SHA512 = {}\n", sha512.lines().next().unwrap()), "instead of 128");
}

#[test]
fn a_mark_before_a_name_is_no_part_of_it() {
    reads("; fsum\n<sha256:a> ?SHA256*a\r\n<md5:b> *b\r\n", &["a||sha256:a", "b||md5:b"]);
    reads("61616161 ?CRC32*a\n", &["a||crc32:aaaa"]);
    reads("<md5:a>  ?MD4*a\n", &["?MD4*a||md5:a"]);
    complains("<md5:a> ?HAVAL*a\n", "does not compute 'HAVAL'");
    complains("<sha1:a> ^a\n", "shasum -0");
    assert_eq!(open_text("<sha1:a> Ua\n").about().respelt(b"Ua"), Some(b"a".into()));
    assert_eq!(open_text("<sha1:a>  Ua\n").about().respelt(b"Ua"), None);
    for (name, bare) in [("- a", Some("a")), ("12 a", Some("a")), (" 12 a", None)] {
        let about = open_text(&format!("<md5:a> {name}\n")).about().clone();
        assert_eq!(about.respelt(name.trim().as_bytes()), bare.map(Vec::from), "{name}");
    }
    reads("<md5:a>,a\n<md5:b>,\"b,c\"\n<md5:c>,c\n", &["a||md5:a", "b,c||md5:b", "c||md5:c"]);
}

#[test]
fn a_tag_manifest_encodes_its_paths() {
    let text = Cursor::new(filled("<md5:a>  100%25.txt\n"));
    let mut list = List::read(text, Path::new("absent/tagmanifest-md5.txt"), &[]).unwrap();
    assert_eq!(spelt(&list.next_entry().unwrap().unwrap()), "100%.txt||md5:a");
}

#[test]
fn rhash_puts_several_digests_after_a_name() {
    let text = "#a b  e8b7be43  <md5:a>  <sha1:a>\nb deadbeef  71beeff9  <md5:b>  <sha1:b>\n";
    reads(text, &["#a b||sha1:a", "b deadbeef||sha1:b"]);
    reads("; RHash\n;\na <MD5:a>\n", &["a||md5:a"]);
    reads(&format!("a  <md5:a>  {}\n", "z".repeat(39)), &["a||md5:a"]);
    reads("a  <md5:b>  <md5:a>  <sha1:a>\n", &["a||sha1:a"]);
    assert!(open_text(text).about().caveat().unwrap().contains("not labelled"));
    assert!(open_text("a  e8b7be43  <sha1:a>\n").about().caveat().is_none());
    complains("a  <md5:a>  <sha256:a>  <sha256:b>\n", "rhash --bsd");
    complains("a e8b7be43 c1d04330\n", "rhash --bsd");
    complains(&format!("{text}c  <sha1:c>\n"), "line 3");
    for other in ["a 1 <md5:a> <sha1:a>\n", "<md5:a> <sha1:a> a\n", "SHA1 <sha1:a>\n"] {
        complains(other, "not a hash list");
    }
}

#[test]
fn a_python_record_lacks_digests_only_for_itself_and_bytecode() {
    let digest = data_encoding::BASE64URL_NOPAD.encode(&sha2::Sha256::digest("a"));
    let text = format!("a.dist-info/RECORD,,\r\n\"p/a,b.py\",sha256={digest},1\r\n");
    reads(&text, &["p/a,b.py|1|sha256:a"]);
    assert!(open_text(&text).about().caveat().is_none());
    assert!(open_text(&format!("{text}p/a.pyc,,\n")).about().caveat().unwrap().contains(".pyc"));
    complains(&format!("{text}p/b.py,,\n"), "line 3: the record has no digest");
    complains(&format!("{text}p/b.py,sha256={},1\n", &digest[4..]), "line 3");
}

#[test]
fn mtree_has_defaults_folders_and_escapes() {
    let text = "# user: u\n/set type=file mode=0644\n. type=dir\n  l type=link link=a\n\
        d type=dir\n  b\\sc\\#\\M-C\\M-) \\\n    size=1 \\\n    md5=<md5:a>\n..\n\
        ./e/f\\040g sha1digest=<sha1:b>\n  c optional md5=<md5:c>\n";
    reads(text, &["./d/b c#\u{e9}|1|md5:a", "./e/f g||sha1:b", "./c||md5:c"]);
    reads("type=dir .\ntype=file md5=<md5:a> ./a\n", &["./a||md5:a"]);
    complains(&format!("{text}h size=1\n"), "line 12: the file has no digest");
    complains(&format!("{text}h type=fil md5=<md5:a>\n"), "line 12");
    complains(&text.replace("type=file", "type=dir"), "its type is not `file`");
    complains(&text.replace("\n  c ", " c "), "line 10");
}
