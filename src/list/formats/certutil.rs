//! What `certutil -hashfile` prints: `SHA256 hash of NAME:`, the digest, then a status line.

use super::{Opener, Step, by_lines};
use crate::list::entry::EntryBuffer;
use crate::list::fields::{self, excerpt, strip_prefix_any_case};
use crate::list::head::Head;
use crate::list::input::{Lines, Stop};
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

pub fn detect(head: &Head) -> Option<Opener> {
    let mut openings = head.content().filter_map(opening).peekable();
    if openings.peek().is_none() {
        head.content().find_map(status)?;
    }
    // Older versions say `hash of file NAME:`.
    let says_file = openings.all(|(_, name)| name.starts_with(b"file "));
    let about = About::new(ListFormat::Certutil, NameUse::Paths);
    Some(by_lines(about, 0, move |lines, row| parse(says_file, lines, row)))
}

fn parse(says_file: bool, lines: &mut Lines, row: &mut EntryBuffer) -> Result<Option<Step>, Stop> {
    let line = lines.current().text;
    let Some((tag, name)) = opening(line) else {
        return Ok(Some(Step::Damaged(match status(line) {
            _ if fields::is_blank_or_comment(line) => return Ok(None),
            Some(status) if is_failure(status) => "certutil failed to hash a file here".into(),
            Some(_) => "certutil's message has no name and digest before it".into(),
            None => format!(
                "expected `SHA256 hash of NAME:`, in English, but found {}; a title needs a # before it",
                excerpt(line)
            ),
        })));
    };
    let algorithm = algorithm_names::stated_by(tag);
    row.name.extend_from_slice(name);

    let mut digits = Vec::new();
    match lines.next_with_content()? {
        Some(line) if opening(line.text).is_none() && status(line.text).is_none() => {
            digits.extend_from_slice(line.text.trim_ascii());
        }
        _ => lines.put_back(),
    }
    if (says_file || digits.contains(&b' ')) && row.name.starts_with(b"file ") {
        row.name.drain(.."file ".len());
    }
    digits.retain(|byte| !byte.is_ascii_whitespace());

    let closing = lines.next_with_content()?.filter(|line| !line.zeroed);
    if closing.and_then(|line| status(line.text)).is_none_or(is_failure) {
        lines.put_back();
    }
    Ok(Some(algorithm.and_then(|algorithm| row.parse_digest(algorithm, &digits)).into()))
}

fn is_failure(status: &[u8]) -> bool {
    memchr::memmem::find(&status.to_ascii_uppercase(), b"FAILED").is_some()
}
