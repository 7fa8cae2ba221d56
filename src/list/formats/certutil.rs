//! What `certutil -hashfile` prints: `SHA256 hash of NAME:`, the digest, then a status line.

use super::{OpenRest, ReadStep, RecordReader};
use crate::list::entry::EntryBuffer;
use crate::list::fields::{self, excerpt, strip_prefix_any_case};
use crate::list::head::Head;
use crate::list::input::{Lines, Stop, ZEROED};
use crate::list::{About, ListFormat, NameUse, algorithm_names};

/// The algorithm and the name in a record's first line.
fn opening(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (tag, rest) = fields::split_once(fields::unindented(line), b' ')?;
    let name = strip_prefix_any_case(rest, "hash of ")?.trim_ascii_end().strip_suffix(b":")?;
    (algorithm_names::stated_by(tag) != Ok(None)).then_some((tag, name))
}

fn status(line: &[u8]) -> Option<&[u8]> {
    strip_prefix_any_case(fields::unindented(line), "CertUtil:")
}

pub fn detect(head: &Head) -> Option<OpenRest> {
    let mut openings = head.content().filter_map(opening).peekable();
    if openings.peek().is_none() {
        head.content().find_map(status)?;
    }
    let says_file = openings.all(|(_, name)| name.starts_with(b"file "));
    let about = About::new(ListFormat::Certutil, NameUse::Paths);
    Some(Box::new(move |lines| {
        Ok((about, Box::new(Certutil { lines, says_file, digits: Vec::new() })))
    }))
}

struct Certutil {
    lines: Lines,
    /// Older versions say `hash of file NAME:`.
    says_file: bool,
    digits: Vec<u8>,
}

impl RecordReader for Certutil {
    fn next(&mut self, row: &mut EntryBuffer) -> Result<ReadStep, Stop> {
        let Some(line) = self.lines.next_with_content()? else { return Ok(ReadStep::End) };
        row.begin(line.number);
        let Some((tag, name)) = opening(line.text).filter(|_| !line.zeroed) else {
            return Ok(ReadStep::Damaged(match status(line.text) {
                _ if line.zeroed => ZEROED.into(),
                Some(status) if is_failure(status) => "certutil failed to hash a file here".into(),
                Some(_) => "certutil's message has no name and digest before it".into(),
                None => format!(
                    "expected `SHA256 hash of NAME:`, in English, but found {}; a title needs a # before it",
                    excerpt(line.text)
                ),
            }));
        };
        let algorithm = algorithm_names::stated_by(tag);
        row.name.extend_from_slice(name);

        self.digits.clear();
        let mut is_spaced = false;
        match self.lines.next_with_content()? {
            Some(line) if opening(line.text).is_none() && status(line.text).is_none() => {
                is_spaced = line.text.trim_ascii().contains(&b' ');
                self.digits.extend(line.text.iter().filter(|byte| !byte.is_ascii_whitespace()));
            }
            _ => self.lines.put_back(),
        }
        if (self.says_file || is_spaced) && row.name.starts_with(b"file ") {
            row.name.drain(.."file ".len());
        }

        let closing = self.lines.next_with_content()?.filter(|line| !line.zeroed);
        if closing.and_then(|line| status(line.text)).is_none_or(is_failure) {
            self.lines.put_back();
        }
        Ok(algorithm.and_then(|algorithm| row.parse_digest(algorithm, &self.digits)).into())
    }
}

fn is_failure(status: &[u8]) -> bool {
    memchr::memmem::find(&status.to_ascii_uppercase(), b"FAILED").is_some()
}
