//! The lists of ssdeep, TLSH, sdhash and mrsh-v2. Their rows are parsed by [`crate::digest::similarity`].

use super::{LineFormat, OpenRest, ReadStep, by_line};
use crate::core::record::Similarity;
use crate::digest::similarity;
use crate::list::entry::EntryBuffer;
use crate::list::head::Head;
use crate::list::input::{Line, Stop};
use crate::list::{About, ListFormat, NameUse, fields};

/// The longest line of a digest that grows with its file.
const GROWING_LINE_LIMIT: usize = 1 << 30;

fn is_header(line: &[u8]) -> bool {
    similarity::is_ssdeep_header(fields::unindented(line).trim_ascii_end())
}

pub fn detect_by_header(head: &Head) -> Option<OpenRest> {
    let &(titles, _) = head.preamble.iter().find(|(_, line)| is_header(line))?;
    Some(by_line(About::new(ListFormat::Similarity, NameUse::Labels), titles, Similarity::Ssdeep))
}

pub fn detect_by_records(head: &Head) -> Option<OpenRest> {
    // An mrsh-v2 row begins with a name, which may begin with `#`.
    let first = head.lines.iter().copied().find(|line| !fields::is_blank(line));
    let algorithm = first.into_iter().chain(head.content()).find_map(similarity::recognise)?;
    Some(Box::new(move |mut lines| {
        if algorithm.grows() {
            lines.input.limit = GROWING_LINE_LIMIT;
        }
        by_line(About::new(ListFormat::Similarity, NameUse::Labels), 0, algorithm)(lines)
    }))
}

impl LineFormat for Similarity {
    fn parse(&mut self, line: Line, row: &mut EntryBuffer) -> Result<Option<ReadStep>, Stop> {
        let column = row.columns.stated((*self).into());
        let text = line.text.strip_prefix(fields::BOM).unwrap_or(line.text);
        // Only TLSH ends a row with a bare name, whose spaces count.
        let text = if *self == Self::Tlsh { text } else { text.trim_ascii_end() };
        let is_comment =
            fields::is_comment(text) && similarity::recognise(text) != Some(Self::MrshV2);
        if is_comment || fields::is_blank(text) || is_header(text) {
            return Ok(None);
        }
        Ok(Some(match similarity::parse_row(*self, text) {
            Ok(parsed) => {
                parsed.digest.inspect(|digest| row.push_digest(column, digest));
                row.name = parsed.name.unwrap_or_default();
                ReadStep::Entry
            }
            Err(malformed) => ReadStep::Damaged(malformed.to_string()),
        }))
    }
}
