//! Each format as its own program writes it.

use itertools::Itertools;

use super::*;
use crate::core::record::{Algorithms, Exact};

#[test]
fn hashdeep_names_are_the_rest_of_the_line() {
    reads(
        &format!("{HASHDEEP}1,<MD5:a>, a,b \n\n# note\n\\2,<md5:b>,x\\ny\\\\\\r\n3,<md5:c>,\"c\\n"),
        &[" a,b |1|md5:a", "x\\ny\\\\r|2|md5:b", "\"c\\n|3|md5:c"],
    );
}

#[test]
fn hashdeep_headers_may_repeat_with_other_columns() {
    let second = "\u{feff}%%%% HASHDEEP-1.0\n%%%% size,SHA-1,blk-md5@1m,tlsh,ssdeep,filename\n";
    reads(
        &format!("{HASHDEEP}1,<md5:a>,a\n{second}1,<sha1:b>,<md5:b>,,3:E:E,b\n"),
        &["a|1|md5:a", "b|1|blk-md5@1m:b sha1:b ssdeep:3:E:E"],
    );
}

#[test]
fn hashdeep_comments_arrive_once_each() {
    let mut list =
        open_text(&format!("{HASHDEEP}## one\n# and this\n##  two\n1,<md5:a>,a\n## three\n"));
    assert_eq!(list.about().comments, [&b"one"[..], b"# and this", b" two"]);
    assert!(matches!(list.next_item(), Ok(Some(Item::Entry(ListEntry { line: 6, .. })))));
    assert!(matches!(list.next_item(), Ok(Some(Item::Comment(b"three")))));
    assert!(matches!(list.next_item(), Ok(None)));
}

#[test]
fn a_header_alone_gives_its_algorithms() {
    assert_eq!(open_text(HASHDEEP).columns()[0].algorithm(), Some(Exact::Md5.into()));
    reads(HASHDEEP, &[]);
    reads("size,md5,filename\n", &[]);
}

#[test]
fn records_may_end_in_nul() {
    let forging = format!("{HASHDEEP}## \n1,<md5:a>,a\n1,<md5:c>,c\x001,<md5:b>,b\r\0");
    assert_eq!(items(filled(&forging)), [&filled("a\\n1,<md5:c>,c|1|md5:a"), "b\\r|1|md5:b"]);
    reads("<md5:a>  a\\n\n\0<md5:b>  b\0", &["a\\n\\n||md5:a", "b||md5:b"]);
    reads("<md5:a>  a\n\0", &["a\\n||md5:a"]);
    reads("MD5 (a\nb) = <md5:a>\0", &["a\\nb||md5:a"]);
}

#[test]
fn a_piece_must_agree_with_its_size() {
    let records = "4,<md5:a>,a offset 4-7\n0,<md5:a>,e offset 0-0\n9,<md5:a>,x offset 0-3\n";
    let mut list = open_text(&format!("{HASHDEEP}{records}"));
    for expected in [Some(4..=7), Some(0..=0), None] {
        assert_eq!(list.next_entry().unwrap().unwrap().piece(), expected);
    }
}

#[test]
fn sums_in_every_spelling() {
    for (line, expected) in [
        ("<md5:a>   a b ", " a b ||md5:a"),
        ("<MD5:a> *a", "a||md5:a"),
        ("<md5:a>  *a", "*a||md5:a"),
        ("<md5:a> a", "a||md5:a"),
        ("<md5:a>\ta", "a||md5:a"),
        ("\\<md5:a>  a\\\\b\\n", "a\\b\\n||md5:a"),
        ("<md5:a>  a\\nb", "a\\nb||md5:a"),
        ("<md5:a>  x(1)=y", "x(1)=y||md5:a"),
        ("<md5:a>  ", "||md5:a"),
        ("<md5:a>,a, b", "a, b||md5:a"),
        ("<md5:a>,123", "123||md5:a"),
        ("        56  <md5:a>  a", "a|56|md5:a"),
        ("\\        56  <md5:a>  a\\n", "a\\n|56|md5:a"),
        ("        56, <md5:a>,a", "a|56|md5:a"),
        ("<md5:a> 2009:02:13:23:31:30  a", "a||md5:a"),
        ("<md5:a>,2009:02:13:23:31:30,a", "a||md5:a"),
        ("56\t<md5:b>\t<md5:a>\ta", "a|56|md5:a"),
    ] {
        reads(&format!("{line}\n"), &[expected]);
    }
    reads("<md5:a>  a\nSHA1 (b) = <sha1:b>\n", &["a||md5:a", "b||sha1:b"]);
}

#[test]
fn bare_digests_are_labels_at_best() {
    let base32 = data_encoding::BASE32.encode(&sha1::Sha1::digest("a"));
    reads(&format!("SHA-1\r\n{base32}\r\n<SHA1:b>\r\n"), &["||sha1:a", "||sha1:b"]);
    reads("<md5:a>\n<sha1:b> note\n<sha256:c>\n", &["||md5:a", "note||sha1:b", "||sha256:c"]);
    reads("BLAKE3\n<sha256:a>", &["||blake3:a"]);
    assert_eq!(open_text("<md5:a>\n").about().naming, NameUse::Labels);
    assert_eq!(open_text("<md5:a>  a\n").about().naming, NameUse::Paths);
}

#[test]
fn a_length_is_narrowed_by_the_hint_or_else_the_file_name() {
    for (name, hint, candidates, fallbacks) in [
        ("list", "md5", "sha256 blake3 sha3-256", "sha512-256"),
        ("SHA256SUMS", "md5", "sha256", "blake3 sha3-256 sha512-256"),
        ("sha256/photos.b3", "md5", "blake3", "sha256 sha3-256 sha512-256"),
        ("photos.sha3-256.txt", "md5", "sha3-256", "sha256 blake3 sha512-256"),
        ("md5-of-ab3.txt", "md5", "sha256 blake3 sha3-256", "sha512-256"),
        ("SHA256SUMS", "md5,blake3", "blake3", ""),
        ("list", "blk-sha256", "blk-sha256", ""),
    ] {
        let hint: Algorithms = hint.parse().unwrap();
        let list =
            List::read(Cursor::new(filled("<sha256:a>  a\n")), Path::new(name), &hint).unwrap();
        let column = &list.columns()[0];
        assert_eq!(column.likely().iter().join(" "), candidates, "{name}");
        assert_eq!(column.possible().skip(column.likely().len()).join(" "), fallbacks, "{name}");
    }
}

#[test]
fn bags_encode_by_their_version() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = folder.path().join("manifest-sha512.txt");
    std::fs::write(&manifest, filled("<sha512:a> \t data/a%0Ab%25%20\n")).unwrap();
    for (version, expected) in [("1.0", "data/a\nb%%20"), ("0.97", "data/a\nb%25%20")] {
        std::fs::write(folder.path().join("bagit.txt"), format!("BagIt-Version: {version}\n"))
            .unwrap();
        let mut list = List::open(&manifest, &[]).unwrap();
        assert_eq!(list.about().origin, PathOrigin::Bag);
        assert_eq!(list.next_entry().unwrap().unwrap().name, Some(expected.as_bytes()));
    }
}

#[test]
fn origins_follow_the_paths() {
    for (list, origin) in [
        ("<md5:a>  data/a\n", PathOrigin::Unknown),
        ("<md5:a> data/a\n", PathOrigin::Bag),
        ("<md5:a>  dir/a\n<md5:b>  odd\\b\n", PathOrigin::Unknown),
        ("MD5,FileNames\n<md5:a>,d.E01\\C [NTFS]\\[root]\\a\n", PathOrigin::Image),
    ] {
        assert_eq!(open_text(list).about().origin, origin, "{list}");
    }
    assert_eq!(image_prefix(b"d.E01\\C\\[root]\\[root]\\a"), Some(15));
    assert_eq!(image_prefix(b"my[root]\\a"), None);
}

#[test]
fn tags_are_read_from_the_right_and_merged_by_name() {
    reads(
        "CRC32 (a) = (b) = 0\nMD5   (a) = (b) = <md5:a>\nSHA2-256(a) = (b)= <sha256:a>\n\
         \\SHA3-256 (b\\n) = <sha256:b>\nANY (c) = <sha1:c>\nANY (c) = <sha1:c>\n",
        &["a) = (b||md5:a sha256:a", "b\\n||sha3-256:b", "c||sha1:c", "c||sha1:c"],
    );
    complains("BLAKE2s-256 (a) = <sha256:a>\n", "line 1: deepsum does not compute 'BLAKE2s-256'");
    complains("MD4 (a) = <md5:a>\n", "does not compute");
    complains(
        "MD5 (a) = <md5:a>\nSHA256 (a) = <md5:a>\n",
        "line 2: the sha256 digest has 32 digits",
    );
}

#[test]
fn certutil_old_and_new() {
    let spaced =
        md5::Md5::digest("a").iter().map(|byte| format!("{byte:02x} ")).collect::<String>();
    let done = "CertUtil: -hashfile command completed successfully.\r\n";
    reads(&format!("MD5 hash of file a:b:\r\n{spaced}\r\n{done}"), &["a:b||md5:a"]);
    reads(
        &format!("MD5 hash of file 1:\n<md5:a>\n{done}SHA1 hash of b:\n<sha1:b>\n"),
        &["file 1||md5:a", "b||sha1:b"],
    );
    complains(
        "MD5 hash of a:\n<md5:a>\nCertUtil: -hashfile command FAILED: 0x2\n",
        "line 3: certutil failed",
    );
    complains(&format!("MD5-Hash von a:\n<md5:a>\n{done}"), "in English");
}

#[test]
fn reference_sets_match_but_do_not_locate() {
    for (list, expected) in [
        (
            "\"SHA-1\",\"FileName\",\"FileSize\",\"ProductCode\",\"MD4\",\"MD5\",\"CRC32\"\n\
             \"<SHA1:a>\",\"a,b\",6,1,\"<MD5:c>\",\"<MD5:a>\",\"00000000\"\n",
            "a,b|6|md5:a sha1:a",
        ),
        (
            "\"file_id\",\"hashset_id\",\"file_name\",\"directory\",\"hash\",\"file_size\"\n1,1,\"a\",\"C:\",\"<MD5:a>\",\n",
            "a||md5:a",
        ),
        (
            "V1Hash,HashType,SetDescription,FileName,FilePath,FileSize\n<MD5:a>,0,set,a,\\,6\n",
            "a|6|md5:a",
        ),
        (
            "V3Hash,HashSHA1,FileName,FilePath,FileSize,HashSHA256,HashSHA384\n<MD5:a>,,a, b,\\,6,,\n",
            "a, b|6|md5:a",
        ),
        (
            "\nAlgorithm Hash     Path\n--------- ----     ----\nSHA1      <SHA1:a> D:\\a b...\n",
            "D:\\a b...||sha1:a",
        ),
    ] {
        reads(list, &[expected]);
        assert_eq!(open_text(list).about().naming, NameUse::Labels, "{list}");
    }
}

#[test]
fn our_csv_drops_one_guard_and_names_its_pieces() {
    reads(
        "size,md5,filename\n1,<md5:a>,\"''a\"\n2,<md5:b>,\"b\r\n\"\"c\"\"\n#\"\n",
        &["'a|1|md5:a", "b\\r\\n\"c\"\\n#|2|md5:b"],
    );
    reads("offset,size,md5,filename\n4,4,<md5:a>,a\n", &["a offset 4-7|4|md5:a"]);
    reads("size,ssdeep,tlsh,filename\n1,3:E:E,,a\n", &["a|1|ssdeep:3:E:E"]);
    reads("Name,MD5\n\"'a\",<md5:a>\n", &["'a||md5:a"]);
}

#[test]
fn json_lines_arrays_and_project_vic() {
    reads(
        "{\"path\":\"\\ufffd\",\"path_base64\":\"/w==\",\"size\":1,\"md5\":\"<md5:a>\",\"tlsh\":null}\n\
         {\"path\":\"b\\n\",\"offset\":2,\"size\":2,\"digests\":{\"sha1\":\"<sha1:b>\"}}\n{\"summary\":{}}\n",
        &["\\xff|1|md5:a", "b\\n offset 2-3|2|sha1:b"],
    );
    reads(
        "[{\"Hash\":\"<SHA256:a>\",\"Algorithm\":\"SHA3_256\",\"Path\":\"a\"}]",
        &["a||sha3-256:a"],
    );
    let vic = "{\"odata.metadata\":\"\",\"value\":[{\"CaseID\":\"x\",\"Media\":[\
        {\"MediaFiles\":[{\"MD5\":\"<MD5:c>\"}],\"Category\":2,\"MD5\":\"<MD5:a>\",\"SHA1\":\"\",\"MediaSize\":\"7\"},\
        {\"MD5\":\"\",\"Category\":null},{\"MD5\":\"<MD5:b>\",\"MediaSize\":0}],\"Name\":\"case\"},{\"CaseID\":\"y\"}]}";
    reads(vic, &["|7|md5:a", "||md5:b"]);
    let mut list = open_text(vic);
    assert_eq!(list.about().naming, NameUse::Labels);
    assert_eq!(list.next_entry().unwrap().unwrap().label, Some(&b"category 2"[..]));
}

#[test]
fn json_loses_no_record_digest_or_folder() {
    reads(
        r#"{"name":"a","folder":"d","hash":"<md5:a>","checksum":"<sha1:a>"}"#,
        &["d/a||md5:a sha1:a"],
    );
    reads(
        r#"{"dir":"d","path":"d/a","md5":"<md5:a>","pieces":[{"md5":"<md5:b>"}]}"#,
        &["d/a||md5:a"],
    );
    let records = r#"[{"path":"a","md5":"<md5:a>"}]"#;
    reads(&format!(r#"{{"authors":[{{"name":"x"}}],"files":{records}}}"#), &["a||md5:a"]);
    for (document, words) in [
        (r#"{"files":@,"extras":@}"#, "passed over"),
        (r#"{"extras":@,"files":@}"#, "passed over"),
        (r#"{"summary":{},"results":@}"#, "passed over"),
        (r#"{"name":"all","md5":"<md5:b>","files":@}"#, "both a digest and"),
        (r#"{"path":"a","md5":"<md5:a>","path":"b"}"#, "two names"),
        (r#"{"path":"a","hash":"<md5:b>","checksum":"<md5:a>"}"#, "two digests"),
    ] {
        complains(&document.replace('@', records), words);
    }
}

#[test]
fn dfxml_takes_only_a_files_own_digests() {
    let document =
        |objects: &str| format!("<d:dfxml xmlns:d='x'><volume>\n{objects}</volume></d:dfxml>");
    reads(
        &document(
            "<d:fileobject><d:filename> a&amp;&#13;<![CDATA[<]]></d:filename><filesize> 1 </filesize>\
             <byte_run><hashdigest type='MD5'><md5:c></hashdigest></byte_run>\
             <hashdigest type='crc32'>0</hashdigest><hashdigest type=\"md5\"><MD5:a></hashdigest></d:fileobject>\
             <fileobject><filename>dir</filename><name_type>d</name_type></fileobject>\
             <fileobject><filename base64='/w=='>?</filename><hashdigest type='SHA1'><sha1:b></hashdigest></fileobject>",
        ),
        &[" a&\\r<|1|md5:a", "\\xff||sha1:b"],
    );
    let failed = document("<fileobject><error>gone</error></fileobject>");
    complains(&failed, "line 2: the file was not read");
    complains(&document("<fileobject><filename>a</filename></fileobject>"), "has no digest");
}

#[test]
fn encase_must_hold_what_its_header_promises() {
    let mut set = b"HASH\r\n\xff\0".to_vec();
    set.resize(1152, 0);
    (set[16], set[1032]) = (2, b'S');
    for content in ["a", "b"] {
        set.extend(md5::Md5::digest(content).iter().chain(&[0, 0]));
    }
    assert_eq!(items(&set[..]), ["||md5:a", "||md5:b"]);
    let mut list = open_bytes(&set[..]).unwrap();
    assert_eq!(list.next_entry().unwrap().unwrap().label, Some(&b"S"[..]));
    for length in 8..set.len() {
        assert!(items(&set[..length]).last().unwrap().starts_with('!'), "{length}");
    }
}

#[test]
fn similarity_lists_keep_their_own_quoting() {
    let header = crate::digest::similarity::SSDEEP_HEADER;
    reads(
        &format!("{header}\n3:E:E,\"a\\\"b\\c\"\n{header}\n3::,\"e\"\n"),
        &["a\"b\\c||ssdeep:3:E:E", "e||ssdeep:3::"],
    );
    let tlsh = format!("T1{}", "12".repeat(35));
    reads(&format!("TNULL\ttiny\n{tlsh}\ta \n"), &["tiny||", &format!("a ||tlsh:{tlsh}")]);
}

#[test]
fn databases_and_indexes_are_routed() {
    let route = |magic: &[u8]| {
        loader::by_content(Cursor::new(magic.to_vec()), Path::new("x"), <_>::default())
    };
    assert!(matches!(route(loader::SQLITE_MAGIC), Ok(ListFile::Database)));
    assert!(matches!(route(INDEX_MAGIC), Ok(ListFile::Index)));
    complains("SQLite format 3\0", "deepsum triage");
}
