//! Digital Forensics XML: a `<fileobject>` for each file.

use data_encoding::BASE64;
use quick_xml::events::BytesStart;

use super::Opener;
use super::xml::{self, Record};
use crate::core::record::{Algorithm, Algorithms, Digests, Exact};
use crate::digest::{Hasher, Kernels};
use crate::list::encoding::force_utf8;
use crate::list::entry::EntryBuffer;
use crate::list::head::Head;
use crate::list::{DigestColumn, ListFormat, algorithm_names, fields};

pub fn detect(head: &Head) -> Option<Opener> {
    head.text.trim_ascii_start().strip_prefix(b"<")?;
    [&b"dfxml"[..], b"fileobject"].iter().find_map(|word| memchr::memmem::find(head.text, word))?;
    Some(Box::new(|lines| xml::open::<FileObject>(force_utf8(lines.input.into_bytes()))))
}

/// The children of a `<fileobject>` that matter, named as their elements are.
#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
enum Field {
    Filename,
    Filesize,
    Hashdigest,
    NameType,
    Error,
}

#[derive(Default)]
struct FileObject {
    field: Option<Field>,
    /// The attribute that goes with the field.
    attribute: Option<String>,
    is_irregular: bool,
    /// Why a digest was passed over, which matters if there is no other.
    passed_over: Option<String>,
}

impl Record for FileObject {
    const FORMAT: ListFormat = ListFormat::Dfxml;
    const TAG: &str = "fileobject";

    fn enter(&mut self, child: &BytesStart) -> bool {
        self.field = child.local_name().as_ref().parse().ok();
        self.attribute = match self.field {
            Some(Field::Filename) => attribute(child, "base64"),
            Some(Field::Hashdigest) => attribute(child, "algorithm").or(attribute(child, "type")),
            _ => None,
        };
        self.field.is_some()
    }

    fn store(&mut self, text: &str, row: &mut EntryBuffer) -> Result<(), String> {
        let (value, attribute) = (text.trim().as_bytes(), self.attribute.as_deref());
        match self.field {
            Some(Field::Filename) if !row.name.is_empty() => Err("the file has two names")?,
            Some(Field::Filename) => match attribute {
                None => row.set_name(text.as_bytes(), false)?,
                Some(name) => {
                    let name = BASE64.decode(name.as_bytes());
                    row.name = name.map_err(|_| "the name's base64 attribute is damaged")?;
                }
            },
            Some(Field::Filesize) => row.size = fields::size(value)?,
            Some(Field::Hashdigest) => {
                match algorithm_names::stated_by(attribute.unwrap_or_default().as_bytes()) {
                    Ok(algorithm) => row.offer_digest(algorithm, value)?,
                    Err(foreign) => self.passed_over = Some(foreign),
                }
            }
            Some(Field::NameType) => self.is_irregular = !matches!(value, b"r" | b"-" | b""),
            Some(Field::Error) => {
                return Err(format!("the file was not read: {}", fields::excerpt(value)));
            }
            None => {}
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
        let (column, mut digests) = (row.columns.stated(algorithm), Digests::default());
        Hasher::new(algorithm, Kernels::detect()).finish_into(&mut digests);
        row.push_digest(column, digests.get(0).unwrap_or_default());
    }
}
