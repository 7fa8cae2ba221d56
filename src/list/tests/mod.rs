//! Lists are written here with placeholders: `<md5:a>` is the digest of the letter `a`, and
//! `<MD5:a>` the same in upper case. What was read is spelt the same way.

mod checksums;
mod damage;
mod formats;
mod indicators;
mod programs;
mod published;
mod saved_forms;

use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::LazyLock;

use sha2::Digest as _;

use super::entry::ListedDigest;
use super::*;
use crate::core::error::Result;

static PLACEHOLDERS: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for content in ["a", "b", "c"] {
        for (name, digest) in [
            ("sha512", sha2::Sha512::digest(content).to_vec()),
            ("sha256", sha2::Sha256::digest(content).to_vec()),
            ("sha1", sha1::Sha1::digest(content).to_vec()),
            ("md5", md5::Md5::digest(content).to_vec()),
        ] {
            let hex = const_hex::encode(digest);
            all.push((format!("<{}:{content}>", name.to_uppercase()), hex.to_uppercase()));
            all.push((format!("<{name}:{content}>"), hex));
        }
    }
    all
});

fn filled(template: &str) -> String {
    PLACEHOLDERS.iter().fold(template.into(), |text, (name, hex)| text.replace(name, hex))
}

fn open_bytes(bytes: impl Into<Vec<u8>>) -> Result<List> {
    List::read(Cursor::new(bytes.into()), Path::new("list"), &[])
}

fn open_text(template: &str) -> List {
    open_bytes(filled(template)).unwrap()
}

/// `name|size|digests`. A digest is labelled with its likeliest algorithm.
fn spelt(entry: &ListEntry) -> String {
    let digest = |ListedDigest { column, bytes }| {
        let (algorithm, hex) = (column.likeliest(), const_hex::encode(bytes));
        match PLACEHOLDERS.iter().find(|known| known.1 == hex) {
            Some((name, _)) => format!("{algorithm}:{}", &name[name.len() - 2..name.len() - 1]),
            None => format!("{algorithm}:{}", crate::core::names::printable(bytes)),
        }
    };
    let mut digests: Vec<_> = entry.digests().map(digest).collect();
    digests.sort();
    let name = crate::core::names::printable(entry.name.unwrap_or_default());
    let size = entry.size.map(|size| size.to_string()).unwrap_or_default();
    format!("{name}|{size}|{}", digests.join(" "))
}

/// Every entry, and every problem with `!` before it.
fn items(bytes: impl Into<Vec<u8>>) -> Vec<String> {
    let mut all = Vec::new();
    let read = open_bytes(bytes).and_then(|mut list| {
        while let Some(item) = list.next_item()? {
            match item {
                Item::Entry(entry) => all.push(spelt(&entry)),
                Item::Damaged(error) => all.push(format!("!{error}")),
                Item::Comment(_) => {}
            }
        }
        Ok(())
    });
    all.extend(read.err().map(|error| format!("!{error}")));
    all
}

#[track_caller]
fn reads(template: &str, expected: &[&str]) {
    assert_eq!(items(filled(template)), expected, "{template}");
}

#[track_caller]
fn complains(template: &str, words: &str) {
    let items = items(filled(template));
    let first = items.iter().find(|item| item.starts_with('!'));
    assert!(first.is_some_and(|problem| problem.contains(words)), "{template}\n{items:#?}");
}

const HASHDEEP: &str = "%%%% HASHDEEP-1.0\n%%%% size,md5,filename\n";

/// Three files in each text format: what comes before the records, one record, and what follows.
const SHAPES: [(&str, &str, &str); 21] = [
    (HASHDEEP, "1,<md5:@>,dir/@.txt\n", ""),
    ("", "<sha256:@>  dir/@.txt\n", ""),
    ("", "         1  <md5:@>  dir/@.txt\n", ""),
    ("", "<md5:@>,dir/@.txt\n", ""),
    ("", "<sha256:@>\n", ""),
    ("MD5\n", "<MD5:@>\n", ""),
    ("", "SHA256 (dir/@.txt) = <sha256:@>\n", ""),
    (
        "",
        "MD5 hash of dir\\@.txt:\n<md5:@>\nCertUtil: -hashfile command completed successfully.\n",
        "",
    ),
    ("Accession 17,,\n,,\nFile name,Size,MD5\n", "dir/@.txt,1,<md5:@>\n", ",,\n"),
    ("File name;MD5\n", "#@.txt;<md5:@>\n", ""),
    ("\"Algorithm\",\"Hash\",\"Path\"\n", "\"SHA1\",\"<SHA1:@>\",\"D:\\dir\\@.txt\"\n", ""),
    (
        "\nAlgorithm  Hash  Path\n---------  ----  ----\n",
        "MD5        <MD5:@>  D:\\dir\\@.txt\n",
        "\n",
    ),
    ("", "dir/@.txt\t1\t<md5:@>\n", ""),
    ("", "{\"path\":\"dir/@.txt\",\"size\":1,\"md5\":\"<md5:@>\"}\n", ""),
    ("{\"odata.metadata\":\"\",\"value\":[\n", "{\"MD5\":\"<MD5:@>\"},\n", "{\"MD5\":\"\"}]}\n"),
    (
        "<?xml version='1.0'?>\n<dfxml>\n",
        "<fileobject><filename>@.txt</filename><hashdigest type='MD5'><md5:@></hashdigest></fileobject>\n",
        "</dfxml>\n",
    ),
    ("", "<sha1:@> ?SHA1*dir/@.txt\n", ""),
    ("", "dir/@.txt  <md5:@>  <sha1:@>\n", ""),
    ("", "dir/@.txt,md5=<md5:@>,1\n", "a.dist-info/RECORD,,\n"),
    ("#mtree\n/set type=file\n", "./dir/@.txt size=1 md5digest=<md5:@>\n", ""),
    ("ssdeep,1.1--blocksize:hash:hash,filename\n", "3:abc@def:gh@,\"dir/@.txt\"\n", ""),
];

/// The parts of each shape's list: its start, three records and its end.
fn samples() -> impl Iterator<Item = [String; 5]> {
    SHAPES.into_iter().map(|(before, record, after)| {
        let [a, b, c] = ["a", "b", "c"].map(|content| filled(&record.replace('@', content)));
        [before.into(), a, b, c, after.into()]
    })
}
