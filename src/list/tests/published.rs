//! Lists as distributions, feeds and other programs publish them.

use std::io::Write;

use data_encoding::BASE64;

use super::*;

fn clearsigned(text: &str) -> String {
    format!(
        "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\n{text}\
         -----BEGIN PGP SIGNATURE-----\nVersion: 2\n\nAAAA\n=AAAA\n-----END PGP SIGNATURE-----\n"
    )
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), <_>::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_format_reads_the_same_when_signed_or_compressed() {
    for parts in samples() {
        let text = parts.concat();
        let escaped: String = text.lines().map(|line| format!("- {line}\n")).collect();
        let members = [gzipped(&parts[..2].concat()), gzipped(&parts[2..].concat())].concat();
        for wrapped in [clearsigned(&escaped).into(), gzipped(&clearsigned(&escaped)), members] {
            assert_eq!(items(wrapped), items(&*text), "{text}");
        }
    }
}

#[test]
fn only_signed_text_counts() {
    let signed = clearsigned("<md5:a>  a \t\n");
    reads(&signed, &["a||md5:a"]);
    assert!(open_text(&signed).about().caveat().is_some());
    assert!(open_text("<md5:a>  a").about().caveat().is_none());
    let forged = "<md5:b>  b\n";
    for place in ["-----BEGIN PGP SIGNED", "Hash", "=AAAA"] {
        complains(&signed.replace(place, &[forged, place].concat()), "outside the signed text");
    }
    complains(&[&signed, forged].concat(), "line 11: ");
    complains(&[signed.clone(), clearsigned(forged)].concat(), "line 11: ");
    complains(&signed[..signed.find("=AAAA").unwrap()], "stops before its signature ends");
    complains(&clearsigned("<md5:a>  a\nstray\n"), "line 5: ");
    let signify = open_text("untrusted comment: verify with a.pub\nRWQAAA==\nMD5 (a) = <md5:a>\n");
    assert!(signify.about().is_signed);
}

#[test]
fn a_gzip_stream_cut_or_changed_is_an_error() {
    for count in [1, 5000] {
        let whole = gzipped(&filled("<md5:a>  a\n").repeat(count));
        let mut flipped = whole.clone();
        flipped[whole.len() - 5] ^= 1;
        for damaged in [&whole[..whole.len() - 1], &whole[..whole.len() / 2], &flipped] {
            assert!(items(damaged).pop().unwrap().contains("gzip stream is damaged"));
        }
    }
}

#[test]
fn digests_may_be_in_base64() {
    let [md5, sha256] = [md5::Md5::digest("a").to_vec(), sha2::Sha256::digest("a").to_vec()]
        .map(|digest| BASE64.encode(&digest));
    reads(&format!("MD5 (a=) = {md5}\nSHA256 (a=) = {sha256}\n"), &["a=||md5:a sha256:a"]);
    reads(&format!("{sha256}  a\n"), &["a||sha256:a"]);
    complains(&format!("SHA256 (a) = {md5}\n"), "instead of 64");
    // As long as a SHA-384 in Base64.
    complains(&format!("<sha256:a>  a\nx{}  b\n", "0".repeat(63)), "not hexadecimal");
}

#[test]
fn a_semicolon_begins_a_comment_unless_it_separates() {
    reads(&("; a remark\n".repeat(100) + "<md5:a> *a\n;\n"), &["a||md5:a"]);
    reads("; a remark\nMD5 (a) = <md5:a>\n", &["a||md5:a"]);
    complains("<md5:a>;a\n;b\n", "line 2");
    complains(&format!("<md5:a>  a\n;{}  b\n", "0".repeat(31)), "line 2");
}

#[test]
fn debian_rows_have_a_size_before_the_path() {
    let text = "Source: x\nChanges:\n a 1 b\nChecksums-Sha256:\n <sha256:a>    1 a\nFiles:\n \
                <md5:a> 1 utils optional a\n";
    reads(text, &["a|1|sha256:a", "a|1|md5:a"]);
    complains(&format!("{text} <md5:b> b\n"), "line 8");
    complains(&format!("{text}SHA25x:\n <sha256:b> 1 b\n"), "line 9");
}

#[test]
fn a_body_file_keeps_its_names() {
    let text = "0|/d|11|d/drwxr-xr-x|0|0|512|1|1|1|0\n<md5:a>|/d/a|b|12-128-1|r/rrw-r--r--|0|0|1|1|1|1|-1\n";
    reads(text, &["/d/a|b||md5:a"]);
}

#[test]
fn rows_without_a_value_are_no_damage_if_they_say_why() {
    let table = "Path,Item type,MD5,ssdeep\nd,Folder,,\ne/,,-,\nd/a,File,<md5:a>,n/a\n";
    reads(table, &["d/a||md5:a"]);
    complains(&format!("{table}Folder,File,,\n"), "line 5");
    complains(&format!("{table}b,File,n/a,n/a\n"), "line 5");
    let empty =
        "<dfxml><fileobject><filename>e</filename><filesize>0</filesize></fileobject></dfxml>";
    let mut list = open_text(empty);
    let entry = list.next_entry().unwrap().unwrap();
    assert_eq!(entry.digests().next().unwrap().bytes, &md5::Md5::digest("")[..]);
    complains(&empty.replace('0', "1"), "no digest");
}

#[test]
fn an_inventory_may_add_columns_to_a_row() {
    let table = "Path,MD5,PUID\n\"a\",<md5:a>,fmt/1\n\"b\",<md5:b>,fmt/1,fmt/2";
    reads(table, &["a||md5:a", "b||md5:b"]);
    complains(&format!("{table},\"c\",<md5:c>"), "line 3");
}

#[test]
fn a_format_that_is_not_read_is_named() {
    for (text, name) in [
        ("{\"digestAlgorithm\":\"sha512\",\"head\":\"v1\",\"fixity\":{\"md5\":{}}}", "OCFL"),
        (
            "<hashlist xmlns='urn:ASC:MHL:v2.0'><hash><md5><md5:a></md5></hash></hashlist>",
            "ASC MHL",
        ),
        ("<!DOCTYPE html>\n<html>Not found</html>", "web page"),
        ("Case: 7\n MD5 checksum:  <md5:a>\n SHA1 checksum: <sha1:a>\n", "log of an acquisition"),
        ("MD5 hash calculated over data:\t\t<md5:a>\n", "log of an acquisition"),
    ] {
        complains(text, name);
    }
    reads("<md5:a>  <html>\n", &["<html>||md5:a"]);
}
