//! Names the files that people offer as lists and that deepsum does not read.

use super::formats::{Opener, mhl};
use super::head::{Head, mostly};
use super::input::Stop;
use super::{algorithm_names, fields};
use crate::core::options::either;

const UNPACK: &str = "unpack it first";
const NO_ADVICE: &str = "docs/lists.md names the formats that it does";
const AUDIT_FOLDER: &str = "check the whole package with `deepsum audit FOLDER`";

/// Magic bytes, what begins with them, and what to do about it.
const BINARY: &[(&[u8], &str, &str)] = &[
    (b"PK\x03\x04", "a ZIP archive or a workbook", "unpack it, or save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "an Office document", "save it as CSV or plain text"),
    (b"{\\rtf", "rich text", "save it as plain text"),
    (b"%PDF-", "a PDF document", "save its text"),
    (b"\x1f\x8b", "compressed with gzip twice", UNPACK),
    (b"\xfd7zXZ\0", "compressed with xz", UNPACK),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK),
    (b"\x04\x22\x4d\x18", "compressed with LZ4", UNPACK),
    (b"BZh91AY&SY", "compressed with bzip2", UNPACK),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive", UNPACK),
    (b"Rar!\x1a\x07", "a RAR archive", UNPACK),
    (b"PAR2\0PKT", "a PAR2 recovery file", "check it with `par2 verify`"),
    (b"d8:announce", "a torrent", "check it with a BitTorrent client"),
];

/// Words that a format always has, its name, and what to do about it.
const TEXT: &[(&[&str], &str, &str)] = &[
    (&["\"digestAlgorithm\"", "\"head\""], "an OCFL inventory", AUDIT_FOLDER),
    (&["ocfl.io/"], "an OCFL inventory", AUDIT_FOLDER),
    (&[mhl::ASC_NAMESPACE], "part of an ASC MHL history", AUDIT_FOLDER),
    (&["BagIt-Version:"], "a bag's declaration", AUDIT_FOLDER),
    (&["<metalink"], "a Metalink document", NO_ADVICE),
    (&["www.loc.gov/METS"], "a METS document", NO_ADVICE),
    (&["www.loc.gov/premis"], "a PREMIS document", NO_ADVICE),
    (&["SPDXRef-"], "an SPDX document", NO_ADVICE),
    (&["CycloneDX"], "a CycloneDX document", NO_ADVICE),
    (&["file:hashes."], "a STIX bundle", "export its digests as CSV"),
    (&["\"Event\"", "\"Attribute\""], "a MISP event", "export its digests as CSV"),
    (&["Package: ", "\nFilename: "], "an apt Packages index", NO_ADVICE),
    (&["DIST ", " BLAKE2B "], "a Gentoo Manifest", "check it with gemato"),
    (&["Manifest-Version: ", "-Digest: "], "a JAR manifest", "check it with `jarsigner -verify`"),
    (&["/go.mod h1:"], "a go.sum file", "check it with `go mod verify`"),
    (&["-----BEGIN PGP "], "an OpenPGP signature or key", "give the list that was signed"),
    (&["untrusted comment: "], "a minisign signature or key", "give the list that was signed"),
    (&["<html"], "a web page", "did the download fail?"),
];

fn refusal(what: &str, advice: &str) -> Stop {
    Stop::whole(format!("this is {what}, which deepsum does not read as a hash list; {advice}"))
}

pub fn by_magic(start: &[u8]) -> Option<Stop> {
    BINARY.iter().find(|row| start.starts_with(row.0)).map(|row| refusal(row.1, row.2))
}

/// For a text in which no reader finds an entry, since any words may stand in a real list.
pub fn by_words(start: &[u8]) -> Option<Stop> {
    let has = |word: &&str| memchr::memmem::find(start, word.as_bytes()).is_some();
    TEXT.iter().find(|row| row.0.iter().all(has)).map(|row| refusal(row.1, row.2))
}

/// NIST publishes changes to its database as scripts.
pub fn detect_sql(head: &Head) -> Option<Opener> {
    let first = head.content().find(|line| !line.starts_with(b"--"))?;
    let openings = ["BEGIN TRANSACTION;", "CREATE TABLE ", "INSERT INTO ", "PRAGMA "];
    openings.iter().find(|opening| first.starts_with(opening.as_bytes()))?;
    let advice = "load it into a database with `sqlite3 rds.db < SCRIPT`, and give that";
    Some(Box::new(|_| Err(refusal("an SQL script", advice))))
}

/// A log has lines such as `MD5 hash calculated over data: HEX`, whose labels are not files.
pub fn detect_log(head: &Head) -> Option<Opener> {
    let is_labelled = |line: &&[u8]| {
        memchr::memrchr(b':', line).is_some_and(|colon| {
            let (label, digest) = (line[..colon].trim_ascii(), line[colon + 1..].trim_ascii());
            let fits = |it: &crate::core::record::Algorithm| it.length() == Some(digest.len() / 2);
            label.contains(&b' ')
                && fields::is_digest(digest)
                && algorithm_names::mentioned(label).iter().any(fits)
        })
    };
    let advice = either(
        "copy a digest from it, and give that to `deepsum compare --digest` or `--expect`",
        "copy a digest from it, and give that to `expect_digest`",
    );
    mostly(&head.records, is_labelled)
        .then(|| Box::new(move |_| Err(refusal("a log of an acquisition", advice))) as Opener)
}
