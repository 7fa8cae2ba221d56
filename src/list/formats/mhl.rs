//! Media Hash List 1.0 and 1.1: a `<hash>` for each file.

use encoding_rs::Encoding;

use super::Opener;
use super::xml::{self, Field, Record};
use crate::core::record::Exact;
use crate::list::encoding::{decode_as, force_utf8};
use crate::list::entry::EntryBuffer;
use crate::list::head::Head;
use crate::list::{ListFormat, fields};

/// The namespace of version 2, which has other elements and lies in a chain of lists.
pub const ASC_NAMESPACE: &str = "urn:ASC:MHL";

pub fn detect(head: &Head) -> Option<Opener> {
    let has = |text: &str| memchr::memmem::find(head.text, text.as_bytes()).is_some();
    head.text.trim_ascii_start().strip_prefix(b"<")?;
    let declared = declared_encoding(head.text);
    (has("<hashlist") && !has(ASC_NAMESPACE)).then(|| -> Opener {
        Box::new(move |lines| {
            let bytes = lines.input.into_bytes();
            xml::open::<Hash>(match declared {
                Some(encoding) => decode_as(encoding, bytes),
                None => force_utf8(bytes),
            })
        })
    })
}

/// A legacy encoding that the XML declaration names. The wide ones have been decoded already.
fn declared_encoding(text: &[u8]) -> Option<&'static Encoding> {
    let quick_xml::events::Event::Decl(declaration) =
        quick_xml::Reader::from_reader(text).read_event().ok()?
    else {
        return None;
    };
    let encoding = Encoding::for_label(declaration.encoding()?.ok()?.as_bytes())?;
    (encoding.output_encoding() != encoding_rs::UTF_8).then_some(encoding)
}

#[derive(Default)]
struct Hash {
    /// A file may have it in both byte orders.
    xxh64: Option<Vec<u8>>,
}

impl Hash {
    fn add_xxh64(&mut self, hex: &[u8], row: &mut EntryBuffer) -> Result<(), String> {
        if self.xxh64.replace(hex.into()).is_some_and(|other| other.eq_ignore_ascii_case(hex)) {
            return Ok(());
        }
        row.parse_digest(Some(Exact::Xxh64.into()), hex)
    }
}

impl Record for Hash {
    const FORMAT: ListFormat = ListFormat::Mhl;
    const TAG: &str = "hash";
    const FIELDS: &[&str] = &["file", "size", "md5", "sha1", "xxhash", "xxhash64", "xxhash64be"];

    fn store(&mut self, field: &Field, text: &str, row: &mut EntryBuffer) -> Result<(), String> {
        let value = text.trim().as_bytes();
        match field.0 {
            "file" if !row.name.is_empty() => Err("the file has two names".into()),
            "file" => row.set_name(text.as_bytes(), false),
            "size" => fields::size(value).map(|size| row.size = size),
            "md5" => row.parse_digest(Some(Exact::Md5.into()), value),
            "sha1" => row.parse_digest(Some(Exact::Sha1.into()), value),
            // XXH32, in decimal.
            "xxhash" => {
                let number = fields::number(value).and_then(|number| u32::try_from(number).ok());
                let number = number.ok_or_else(|| {
                    format!("the xxhash {} is not a decimal of 32 bits", fields::excerpt(value))
                })?;
                row.parse_digest(Some(Exact::Xxh32.into()), format!("{number:08x}").as_bytes())
            }
            // It is little-endian, unless its name says otherwise.
            "xxhash64" => self.add_xxh64(&fields::reversed_bytes(value), row),
            _ => self.add_xxh64(value, row),
        }
    }

    fn finish(&mut self, row: &mut EntryBuffer) -> Option<Result<(), String>> {
        let problem = "the record has no digest; was the copy checked by size alone?";
        Some(if row.has_digests() { Ok(()) } else { Err(problem.into()) })
    }
}
