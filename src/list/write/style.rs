//! What `-0` and `-u` do to the lines of hashdeep and md5deep.

use std::borrow::Cow;
use std::io::Write;

use crate::core::error::Result;
use crate::core::text::{Output, Part, Spelling};

#[derive(Clone, Copy, Debug, Default)]
pub struct LineStyle {
    /// Lines end in NUL, so no name needs escaping.
    pub nul: bool,
    /// Characters beyond ASCII are written as `U+00E9`.
    pub ascii: bool,
}

impl LineStyle {
    pub fn terminator(self) -> u8 {
        if self.nul { 0 } else { b'\n' }
    }

    /// The name as `-u` has it. Bytes that are not UTF-8 stay as they are.
    pub fn convert(self, name: &[u8]) -> Cow<'_, [u8]> {
        if !self.ascii || name.is_ascii() {
            return name.into();
        }
        let mut converted = Vec::new();
        for chunk in name.utf8_chunks() {
            for character in chunk.valid().chars() {
                match character {
                    '\0'..='\x7f' => converted.push(character as u8),
                    _ => _ = write!(converted, "U+{:04X}", character as u32),
                }
            }
            converted.extend_from_slice(chunk.invalid());
        }
        converted.into()
    }

    /// Begins a line that will hold these names.
    pub(super) fn begin<'a>(
        self,
        out: &mut Output,
        names: impl IntoIterator<Item = &'a [u8]>,
    ) -> Spelling {
        let spelling = match Spelling::choose(out.is_terminal(), names) {
            Spelling::Escaped if self.nul => Spelling::Raw,
            spelling => spelling,
        };
        spelling.mark(out.line());
        spelling
    }

    pub(super) fn name(self, line: &mut Vec<u8>, spelling: Spelling, name: &[u8]) {
        spelling.name(line, &self.convert(name));
    }

    pub(super) fn end(self, out: &mut Output) -> Result<()> {
        out.end_with(self.terminator())
    }

    pub(super) fn report(self, out: &mut Output, parts: &[Part]) -> Result<()> {
        let spelling = self.begin(out, parts.iter().filter_map(Part::name));
        for part in parts {
            match part {
                Part::Name(name) => self.name(out.line(), spelling, name),
                _ => out.append(spelling, *part),
            }
        }
        self.end(out)
    }
}
