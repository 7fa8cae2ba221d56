//! Digital Forensics XML: a `<fileobject>` for each file.

use std::io::{self, BufRead, Read};

use data_encoding::BASE64;
use quick_xml::Reader;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};

use super::{OpenRest, ReadStep, RecordReader};
use crate::list::encoding::force_utf8;
use crate::list::entry::EntryBuffer;
use crate::list::head::Head;
use crate::list::input::{ListInput, Stop, ZEROED};
use crate::list::{About, ListFormat, NameUse, algorithm_names, fields};

/// How deeply elements may nest.
const DEPTH_LIMIT: usize = 256;

const STRAY_TEXT: &str = "text stands between elements; is a tag damaged?";

pub fn detect(head: &Head) -> Option<OpenRest> {
    head.text.trim_ascii_start().strip_prefix(b"<")?;
    [&b"dfxml"[..], b"fileobject"].iter().find_map(|word| memchr::memmem::find(head.text, word))?;
    Some(Box::new(|lines| {
        let input = ListInput::new(force_utf8(lines.input.into_bytes()))?;
        let mut xml = Reader::from_reader(BoundedInput { input, event_bytes: 0, stop: None });
        xml.config_mut().expand_empty_elements = true;
        let reader = DfxmlReader { xml, event: Vec::new(), document: Document::default() };
        Ok((About::new(ListFormat::Dfxml, NameUse::Paths), Box::new(reader)))
    }))
}

/// Feeds the parser, and stops it from gathering an endless element.
struct BoundedInput {
    input: ListInput,
    event_bytes: usize,
    /// The real reason for the last error.
    stop: Option<Stop>,
}

impl Read for BoundedInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl BufRead for BoundedInput {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.event_bytes > self.input.limit {
            self.stop = Some(self.input.too_long());
        } else if self.input.rest().is_empty() {
            self.stop = self.input.read_more().err();
        }
        match self.stop {
            Some(_) => Err(io::ErrorKind::InvalidData.into()),
            None => Ok(self.input.rest()),
        }
    }

    fn consume(&mut self, count: usize) {
        self.event_bytes += count;
        self.input.consume_text(count);
    }
}

struct DfxmlReader {
    xml: Reader<BoundedInput>,
    event: Vec<u8>,
    document: Document,
}

impl RecordReader for DfxmlReader {
    fn next(&mut self, row: &mut EntryBuffer) -> Result<ReadStep, Stop> {
        loop {
            self.event.clear();
            self.xml.get_mut().event_bytes = 0;
            let event = self.xml.read_event_into(&mut self.event);
            let BoundedInput { input, stop, .. } = self.xml.get_mut();
            let event = event.map_err(|error| fields::excerpt(error.to_string().as_bytes()));
            match event.and_then(|event| self.document.take(event, input.line, row)) {
                Ok(Some(step)) => return Ok(step),
                Ok(None) if self.document.file.text.len() > input.limit => {
                    return Err(input.too_long());
                }
                Ok(None) => {}
                Err(problem) => {
                    let malformed = || Stop::on(input.line, format!("malformed XML: {problem}"));
                    return Err(stop.take().unwrap_or_else(malformed));
                }
            }
        }
    }
}

#[derive(Default)]
struct Document {
    /// How many elements are open.
    depth: usize,
    /// What the innermost holds so far. DFXML never mixes the two, but a broken tag does.
    has_text: bool,
    has_elements: bool,
    file: FileObject,
}

impl Document {
    fn take(
        &mut self,
        event: Event,
        line: u64,
        row: &mut EntryBuffer,
    ) -> Result<Option<ReadStep>, String> {
        match event {
            // The parser would take the next record's tag for an attribute of this one.
            Event::Start(element) if element.contains('<') => {
                return Err("a tag is cut short".into());
            }
            Event::Start(_) if self.has_text => return Err(STRAY_TEXT.into()),
            Event::Start(_) if self.depth == DEPTH_LIMIT => {
                return Err("elements nest too deeply".into());
            }
            Event::Start(element) => {
                (self.depth, self.has_elements) = (self.depth + 1, false);
                self.file.enter(&element, self.depth, line, row);
            }
            Event::End(_) => {
                self.depth = self.depth.saturating_sub(1);
                (self.has_text, self.has_elements) = (false, true);
                return Ok(self.file.leave(self.depth + 1, row));
            }
            Event::Text(text) => self.text(&text.xml10_content())?,
            Event::CData(text) => self.text(&text.xml10_content())?,
            Event::GeneralRef(reference) => {
                let undefined = || {
                    format!("the entity {} is not defined", fields::excerpt(reference.as_bytes()))
                };
                self.text(resolve(&reference).ok_or_else(undefined)?.encode_utf8(&mut [0; 4]))?;
            }
            Event::Eof if self.depth > 0 => return Err("the document is cut short".into()),
            Event::Eof => return Ok(Some(ReadStep::End)),
            _ => {}
        }
        Ok(None)
    }

    fn text(&mut self, text: &str) -> Result<(), &'static str> {
        self.has_text |= !text.trim_matches([' ', '\t', '\n', '\r', '\u{feff}']).is_empty();
        if text.contains('\0') {
            return Err(ZEROED);
        }
        if self.has_text && self.has_elements {
            return Err(STRAY_TEXT);
        }
        if self.file.field.is_some() {
            self.file.text.push_str(text);
        }
        Ok(())
    }
}

fn resolve(reference: &BytesRef) -> Option<char> {
    let predefined = || resolve_predefined_entity(reference)?.chars().next();
    reference.resolve_char_ref().ok()?.or_else(predefined)
}

/// The children of a `<fileobject>` that matter, named as their elements are.
#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
enum FileField {
    Filename,
    Filesize,
    Hashdigest,
    NameType,
    Error,
    Fileobject,
}

/// The `<fileobject>` being read. Only its own children count: digests further down are those of
/// pieces, or of other files.
#[derive(Default)]
struct FileObject {
    depth: Option<usize>,
    field: Option<FileField>,
    /// The field's content, and the attribute that goes with it.
    text: String,
    attribute: String,
    has_attribute: bool,
    is_regular: bool,
    problem: Option<String>,
    /// Why a digest was passed over, which matters if there is no other.
    passed_over: Option<String>,
}

impl FileObject {
    fn enter(&mut self, element: &BytesStart, depth: usize, line: u64, row: &mut EntryBuffer) {
        let name = element.local_name();
        if self.depth.is_none() && name.as_ref().eq_ignore_ascii_case("fileobject") {
            row.begin(line);
            (self.depth, self.is_regular) = (Some(depth), true);
            (self.problem, self.passed_over) = (None, None);
        } else if self.depth == Some(depth - 1) {
            self.text.clear();
            self.field = name.as_ref().parse().ok();
            match self.field {
                Some(FileField::Filename) => self.keep(element, "base64"),
                Some(FileField::Hashdigest) => self.keep(element, "type"),
                Some(FileField::Fileobject) => {
                    (self.field, self.problem) =
                        (None, Some("the <fileobject> has another inside it".into()));
                }
                _ => {}
            }
        }
    }

    fn keep(&mut self, element: &BytesStart, key: &str) {
        let mut attributes = element.attributes().flatten();
        let found =
            attributes.find(|each| each.key.local_name().as_ref().eq_ignore_ascii_case(key));
        self.attribute.clear();
        self.has_attribute = found.inspect(|found| self.attribute.push_str(&found.value)).is_some();
    }

    /// Closes the element at `depth`, which may complete the record.
    fn leave(&mut self, depth: usize, row: &mut EntryBuffer) -> Option<ReadStep> {
        if depth == self.depth? + 1 {
            let field = self.field.take()?;
            let problem = self.store(field, row).err();
            self.problem = self.problem.take().or(problem);
        }
        self.depth.take_if(|own| *own == depth)?;
        let has_no_digest = !row.has_digests() && !row.lacks_similarity;
        let no_digest = || self.passed_over.take().unwrap_or(fields::NO_DIGEST.into());
        let problem = self.problem.take().or(has_no_digest.then(no_digest));
        // Folders, links and devices have no content to check.
        self.is_regular.then(|| problem.map_or(ReadStep::Entry, ReadStep::Damaged))
    }

    fn store(&mut self, field: FileField, row: &mut EntryBuffer) -> Result<(), String> {
        let value = self.text.trim().as_bytes();
        match field {
            FileField::Filename if !row.name.is_empty() => {
                return Err("the file has two names".into());
            }
            FileField::Filename if !self.has_attribute => {
                row.set_name(self.text.as_bytes(), false)?
            }
            FileField::Filename => {
                let name = BASE64.decode(self.attribute.as_bytes());
                row.name = name.map_err(|_| "the name's base64 attribute is damaged")?;
            }
            FileField::Filesize => row.size = fields::size(value)?,
            FileField::Hashdigest => match algorithm_names::stated_by(self.attribute.as_bytes()) {
                Ok(algorithm) => row.parse_digest(algorithm, value)?,
                Err(foreign) => self.passed_over = Some(foreign),
            },
            FileField::NameType => self.is_regular = matches!(value, b"r" | b"-" | b""),
            FileField::Fileobject => {}
            FileField::Error => {
                return Err(format!("the file was not read: {}", fields::excerpt(value)));
            }
        }
        Ok(())
    }
}
