//! Digital Forensics XML: a `<fileobject>` for each file.

use data_encoding::BASE64;
use quick_xml::events::BytesStart;

use super::Opener;
use super::xml::{self, Field, Record};
use crate::core::record::{Algorithm, Algorithms, Exact};
use crate::digest::digest_of;
use crate::list::encoding::force_utf8;
use crate::list::entry::EntryBuffer;
use crate::list::head::Head;
use crate::list::{DigestColumn, ListFormat, algorithm_names, fields};

pub fn detect(head: &Head) -> Option<Opener> {
    head.text.trim_ascii_start().strip_prefix(b"<")?;
    [&b"dfxml"[..], b"fileobject"].iter().find_map(|word| memchr::memmem::find(head.text, word))?;
    Some(Box::new(|lines| xml::open::<FileObject>(force_utf8(lines.input.into_bytes()))))
}

#[derive(Default)]
struct FileObject {
    is_irregular: bool,
    /// Why a digest was passed over, which matters if there is no other.
    passed_over: Option<String>,
}

impl Record for FileObject {
    const FORMAT: ListFormat = ListFormat::Dfxml;
    const TAG: &str = "fileobject";
    const FIELDS: &[&str] = &["filename", "filesize", "hashdigest", "name_type", "error"];

    fn store(&mut self, field: &Field, text: &str, row: &mut EntryBuffer) -> Result<(), String> {
        let ((field, tag), value) = (field, text.trim().as_bytes());
        match *field {
            "filename" if !row.name.is_empty() => Err("the file has two names")?,
            "filename" => match attribute(tag, "base64").map(|it| BASE64.decode(it.as_bytes())) {
                None => row.set_name(text.as_bytes(), false)?,
                Some(name) => row.name = name.or(Err("the name's base64 attribute is damaged"))?,
            },
            "filesize" => row.size = fields::size(value)?,
            "hashdigest" => {
                let name = attribute(tag, "algorithm").or_else(|| attribute(tag, "type"));
                match algorithm_names::stated_by(name.unwrap_or_default().as_bytes()) {
                    Ok(algorithm) => row.offer_digest(algorithm, value)?,
                    Err(foreign) => self.passed_over = Some(foreign),
                }
            }
            "name_type" => self.is_irregular = !matches!(value, b"r" | b"-" | b""),
            _ => Err(format!("the file was not read: {}", fields::excerpt(value)))?,
        }
        Ok(())
    }

    fn finish(&mut self, row: &mut EntryBuffer) -> Option<Result<(), String>> {
        // Folders, links and devices have no content to check.
        (!self.is_irregular).then(|| match self.passed_over.take() {
            _ if row.has_digests() || row.lacks_similarity => Ok(()),
            Some(foreign) => Err(foreign),
            None if row.size == Some(0) => {
                add_digests_of_nothing(row);
                Ok(())
            }
            None => Err(fields::NO_DIGEST.into()),
        })
    }
}

fn attribute(element: &BytesStart, key: &str) -> Option<String> {
    let mut attributes = element.attributes().flatten();
    let found = attributes.find(|each| each.key.local_name().as_ref().eq_ignore_ascii_case(key));
    found.map(|found| found.value.into_owned())
}

/// fiwalk writes no digest for an empty file. It gets those that the list has had so far, or MD5.
fn add_digests_of_nothing(row: &mut EntryBuffer) {
    let listed = row.columns.all.iter().filter_map(DigestColumn::algorithm);
    let mut algorithms: Algorithms = listed.filter(|it| it.is_exact()).collect();
    if algorithms.is_empty() {
        algorithms.insert(Algorithm::Exact(Exact::Md5));
    }
    for &algorithm in algorithms.iter() {
        let column = row.columns.stated(algorithm);
        row.push_digest(column, &digest_of(algorithm, b""));
    }
}
