//! Reads XML in which one element stands for each file, and its children for the fields.

use std::io::{self, BufRead, Read};

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};

use super::{Reader, Step};
use crate::list::entry::EntryBuffer;
use crate::list::input::{Bytes, Input, Stop, ZEROED};
use crate::list::{About, ListFormat, NameUse, fields};

/// How deeply elements may nest.
const DEPTH_LIMIT: usize = 256;

const STRAY_TEXT: &str = "text stands between elements; is a tag damaged?";

/// A name among [`Record::FIELDS`], and the tag that has it.
pub type Field = (&'static str, BytesStart<'static>);

/// What a format has gathered of one file's element.
pub trait Record: Default + Send + 'static {
    const FORMAT: ListFormat;
    const TAG: &str;
    /// The children whose content matters.
    const FIELDS: &[&str];

    /// Takes the content of the child that is one of those.
    fn store(&mut self, field: &Field, text: &str, row: &mut EntryBuffer) -> Result<(), String>;

    /// `None` if the element is not that of a regular file.
    fn finish(&mut self, row: &mut EntryBuffer) -> Option<Result<(), String>>;
}

pub fn open<R: Record>(utf8: Bytes) -> Result<(About, Reader), Stop> {
    let input = BoundedInput { input: Input::new(utf8)?, event_bytes: 0, stop: None };
    let mut xml = quick_xml::Reader::from_reader(input);
    xml.config_mut().expand_empty_elements = true;
    let (mut buffer, mut document) = (Vec::new(), Document::<R>::default());
    let next = move |row: &mut EntryBuffer| loop {
        buffer.clear();
        xml.get_mut().event_bytes = 0;
        let event = xml.read_event_into(&mut buffer);
        let BoundedInput { input, stop, .. } = xml.get_mut();
        let event = event.map_err(|error| fields::excerpt(error.to_string().as_bytes()));
        match event.and_then(|event| document.take(event, input.line, row)) {
            Ok(Some(step)) => return Ok(step),
            Ok(None) if document.text.len() > input.limit => return Err(input.too_long()),
            Ok(None) => {}
            Err(problem) => {
                let malformed = || Stop::on(input.line, format!("malformed XML: {problem}"));
                return Err(stop.take().unwrap_or_else(malformed));
            }
        }
    };
    Ok((About::new(R::FORMAT, NameUse::Paths), Box::new(next)))
}

/// Feeds the parser, and stops it from gathering an endless element.
struct BoundedInput {
    input: Input,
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

#[derive(Default)]
struct Document<R> {
    /// How many elements are open.
    depth: usize,
    /// What the innermost holds so far. A list never mixes the two, but a broken tag does.
    has_text: bool,
    has_elements: bool,
    /// The depth of the record being read. Only its own children count: digests further down are
    /// those of pieces, or of other files.
    record_depth: Option<usize>,
    record: R,
    /// The child being read, if it matters, and its content.
    field: Option<Field>,
    text: String,
    problem: Option<String>,
}

impl<R: Record> Document<R> {
    fn take(
        &mut self,
        event: Event,
        line: u64,
        row: &mut EntryBuffer,
    ) -> Result<Option<Step>, String> {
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
                self.enter(&element, line, row);
            }
            Event::End(_) => {
                self.depth = self.depth.saturating_sub(1);
                (self.has_text, self.has_elements) = (false, true);
                return Ok(self.leave(self.depth + 1, row));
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
            Event::Eof => return Ok(Some(Step::End)),
            _ => {}
        }
        Ok(None)
    }

    fn enter(&mut self, element: &BytesStart, line: u64, row: &mut EntryBuffer) {
        let is_called = |name: &&str| element.local_name().as_ref().eq_ignore_ascii_case(name);
        let is_record = is_called(&R::TAG);
        if self.record_depth.is_none() && is_record {
            row.begin(line);
            (self.record_depth, self.record) = (Some(self.depth), R::default());
        } else if self.record_depth == Some(self.depth - 1) {
            self.text.clear();
            let name = R::FIELDS.iter().copied().find(is_called);
            self.field = name.map(|name| (name, element.clone().into_owned()));
            if is_record {
                self.problem = Some(format!("the <{}> has another inside it", R::TAG));
            }
        }
    }

    /// Closes the element at `depth`, which may complete the record.
    fn leave(&mut self, depth: usize, row: &mut EntryBuffer) -> Option<Step> {
        let is_child = depth == self.record_depth? + 1;
        if let Some(field) = self.field.take_if(|_| is_child) {
            let problem = self.record.store(&field, &self.text, row).err();
            self.problem = self.problem.take().or(problem);
        }
        self.record_depth.take_if(|own| *own == depth)?;
        let (problem, outcome) = (self.problem.take(), self.record.finish(row)?);
        Some(problem.map_or(outcome.into(), Step::Damaged))
    }

    fn text(&mut self, text: &str) -> Result<(), &'static str> {
        self.has_text |= !text.trim_matches([' ', '\t', '\n', '\r', '\u{feff}']).is_empty();
        if text.contains('\0') {
            return Err(ZEROED);
        }
        if self.has_text && self.has_elements {
            return Err(STRAY_TEXT);
        }
        if self.field.is_some() {
            self.text.push_str(text);
        }
        Ok(())
    }
}

pub fn resolve(reference: &BytesRef) -> Option<char> {
    let predefined = || resolve_predefined_entity(reference)?.chars().next();
    reference.resolve_char_ref().ok()?.or_else(predefined)
}
