//! The lists of ssdeep, TLSH, sdhash and mrsh-v2. Their rows are parsed by [`crate::digest::similarity`].

use super::{Opener, by_line};
use crate::core::record::Similarity;
use crate::digest::similarity;
use crate::list::head::Head;
use crate::list::{About, ListFormat, NameUse, fields};

/// The longest line of a digest that grows with its file.
const GROWING_LINE_LIMIT: usize = 1 << 30;

fn is_header(line: &[u8]) -> bool {
    similarity::is_ssdeep_header(fields::unindented(line).trim_ascii_end())
}

pub fn detect_by_header(head: &Head) -> Option<Opener> {
    let &(titles, _) = head.preamble.iter().find(|(_, line)| is_header(line))?;
    Some(open(titles, Similarity::Ssdeep))
}

pub fn detect_by_records(head: &Head) -> Option<Opener> {
    // An mrsh-v2 row begins with a name, which may begin with `#`.
    let first = head.lines.iter().copied().find(|line| !fields::is_blank(line));
    let algorithm = first.into_iter().chain(head.content()).find_map(similarity::recognise)?;
    Some(Box::new(move |mut lines| {
        if algorithm.grows() {
            lines.input.limit = GROWING_LINE_LIMIT;
        }
        open(0, algorithm)(lines)
    }))
}

fn open(titles: usize, algorithm: Similarity) -> Opener {
    by_line(About::new(ListFormat::Similarity, NameUse::Labels), titles, move |line, row| {
        let column = row.columns.stated(algorithm.into());
        let text = line.text.strip_prefix(fields::BOM).unwrap_or(line.text);
        // Only TLSH ends a row with a bare name, whose spaces count.
        let text = if algorithm == Similarity::Tlsh { text } else { text.trim_ascii_end() };
        let is_comment =
            fields::is_comment(text) && similarity::recognise(text) != Some(Similarity::MrshV2);
        if is_comment || fields::is_blank(text) || is_header(text) {
            return None;
        }
        Some(similarity::parse_row(algorithm, text).map_err(|why| why.to_string()).map(|parsed| {
            parsed.digest.inspect(|digest| row.push_digest(column, digest));
            row.name = parsed.name.unwrap_or_default();
        }))
    })
}
