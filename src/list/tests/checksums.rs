//! Checksums, and the other digests that lists seldom use.

use super::*;
use crate::core::record::Algorithm;

/// The name, algorithms and digits of each digest.
fn digests(name: &str, hint: &[Algorithm], template: &str) -> Result<Vec<String>> {
    let mut list = List::read(Cursor::new(filled(template)), Path::new(name), hint)?;
    let mut all = Vec::new();
    while let Some(entry) = list.next_entry()? {
        let name = String::from_utf8_lossy(entry.name.unwrap_or_default());
        all.extend(entry.digests().map(|ListedDigest { column, bytes }| {
            let likely = itertools::join(column.likely(), "|");
            format!("{name} {likely} {}", const_hex::encode(&bytes[..4]))
        }));
    }
    Ok(all)
}

#[test]
fn each_spelling_gives_the_same_bytes() {
    for (text, expected) in [
        ("0a0b0c0d  a\n", "a xxh32|crc32|crc32c"),
        ("0a0b0c0d01020304 *a\n", "a xxh64|xxh3"),
        ("XXH3_0a0b0c0d01020304  a\n", "a xxh3"),
        ("XXH64 (a) = 0a0b0c0d01020304\n", "a xxh64"),
        ("XXH64_LE (a) = 040302010d0c0b0a\n", "a xxh64"),
        ("XXH128_LE (a) = 0000000000000000000000000d0c0b0a\n", "a xxh128"),
        ("CRC32C (a) = 0a0b0c0d\n", "a crc32c"),
        ("; made on 20240102\r\n#1 a b.txt \t0A0B0C0D\r\n", "#1 a b.txt crc32"),
        ("Name;CRC32\na;0A0B0C0D\n", "a crc32"),
        ("{\"path\":\"a\",\"xxh32\":\"0a0b0c0d\"}", "a xxh32"),
    ] {
        assert_eq!(digests("list", &[], text).unwrap(), [format!("{expected} 0a0b0c0d")]);
    }
    reads("BLAKE2B-512(a)= <sha512:a>\n", &["a||blake2b:a"]);
    reads("SHA2-512/256(a)= <sha256:a>\n", &["a||sha512-256:a"]);
}

#[test]
fn a_number_is_a_checksum_only_if_something_says_so() {
    assert!(digests("list", &[], "20240102  a\n").is_err());
    assert!(digests("list", &[], "a 20240102\n").is_err());
    assert!(digests("list", &[], "cafe0102\n").is_err());
    assert_eq!(digests("a.xxh32", &[], "20240102  a\n").unwrap(), ["a xxh32 20240102"]);
    assert_eq!(digests("a.SFV", &[], "a 20240102\n").unwrap(), ["a crc32 20240102"]);
    complains("<md5:a>  a\n0a0b0c0d  b\n", "line 2");
}

#[test]
fn a_secondary_digest_is_passed_over_beside_another() {
    for text in [
        "CRC32 (a) = 0a0b0c0d\nMD5 (a) = <md5:a>\n",
        "name,crc32,md5\na,1.2E+07,<md5:a>\n",
        "{\"path\":\"a\",\"crc32\":12,\"md5\":\"<md5:a>\"}",
    ] {
        reads(text, &["a||md5:a"]);
    }
    let strong = "MD5 (a) = <md5:a>\nBLAKE2b (a) = <sha512:a>\nSHA512/256 (a) = <sha256:a>\n";
    reads(strong, &["a||blake2b:a md5:a sha512-256:a"]);
    let twice = digests("list", &[], "CRC32 (a) = 0a0b0c0d\nCRC32 (a) = 0a0b0c0e\n");
    assert_eq!(twice.unwrap().len(), 2);
}

#[test]
fn only_a_name_or_an_option_makes_a_secondary_digest_likely() {
    let likely = |name, hint: &[_], text| {
        digests(name, hint, text).map(|all| all[0].split(' ').nth(1).unwrap().to_owned())
    };
    assert_eq!(likely("list", &[], "<md5:a>  a").unwrap(), "md5");
    assert!(open_text("<md5:a>  a").columns()[0].is_settled());
    assert_eq!(likely("list", &["xxh128".parse().unwrap()], "<md5:a>  a").unwrap(), "xxh128");
    assert_eq!(likely("XXH128SUMS", &[], "<md5:a>  a").unwrap(), "xxh128");
    assert_eq!(likely("B2SUMS", &[], "<sha512:a>  a").unwrap(), "blake2b");
    assert_eq!(
        likely("shelf-b2.txt", &[], "<sha512:a>  a").unwrap(),
        "sha512|whirlpool|sha3-512|blake2b"
    );
    assert_eq!(likely("B2SUMS", &[], "<sha256:a>  a").unwrap(), "blake2b-256");
    assert!(likely("a.md4", &[], "<md5:a>  a").unwrap_err().to_string().contains("MD4"));
    assert_eq!(likely("a.md4", &["md5".parse().unwrap()], "<md5:a>  a").unwrap(), "md5");
}

#[test]
fn mhl_has_three_spellings_of_xxhash() {
    let list =
        |fields: &str| format!("<hashlist><hash><file>a&amp;b</file>{fields}</hash></hashlist>");
    let (little, big) =
        ("<xxhash64>040302010d0c0b0a</xxhash64>", "<xxhash64be>0A0B0C0D01020304</xxhash64be>");
    for (fields, expected) in [
        ("<xxhash>0168496141</xxhash>", "xxh32"),
        (little, "xxh64"),
        (big, "xxh64"),
        (&[little, big].concat(), "xxh64"),
    ] {
        assert_eq!(
            digests("a.mhl", &[], &list(fields)).unwrap(),
            [format!("a&b {expected} 0a0b0c0d")]
        );
    }
    reads(&list("<size>1</size><md5 bit='128'><md5:a></md5>"), &["a&b|1|md5:a"]);
    complains(&list("<size>1</size><null/>"), "by size alone");
    let start = b"<?xml version='1.0' encoding='iso-8859-15'?><hashlist><hash><file>\xa4</file>";
    let end = filled("<md5><md5:a></md5></hash></hashlist>");
    assert_eq!(items([start, end.as_bytes()].concat()), ["€||md5:a"]);
}
