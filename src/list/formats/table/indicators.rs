//! A table of indicators of compromise, in which one column holds digests among domains, addresses
//! and much else. Another may say which each is.

use itertools::{Itertools, iproduct};

use super::cells::{Cells, Separator};
use super::{is_rule, split_row};
use crate::core::record::Algorithm;
use crate::list::entry::EntryBuffer;
use crate::list::formats::{Opener, Step, by_lines};
use crate::list::head::{Head, mostly};
use crate::list::headings::Heading;
use crate::list::input::ZEROED;
use crate::list::{About, ListFormat, NameUse, algorithm_names, fields};

const VALUES: [&str; 7] =
    ["indicator", "indicators", "indicatorvalue", "ioc", "iocs", "iocvalue", "observable"];
const TYPES: [&str; 6] =
    ["type", "kind", "indicatortype", "ioctype", "observabletype", "attributetype"];

/// Words in the types whose values look like a file's digest, and are not.
const NOT_OF_CONTENT: [&str; 13] = [
    "authentihash",
    "cert",
    "fingerprint",
    "hassh",
    "impfuzzy",
    "imphash",
    "ja3",
    "mutex",
    "pehash",
    "telfhash",
    "vhash",
    "x509",
    "yara",
];

/// How many rows a table without a header is judged by.
const SAMPLES: usize = 2000;

struct Layout {
    separator: Separator,
    header: Option<Vec<String>>,
    width: usize,
    value: usize,
    kind: Option<usize>,
    label: Option<usize>,
}

pub fn detect(head: &Head) -> Option<Opener> {
    let headers = iproduct!(&head.preamble, Separator::BYTES);
    let mut headed =
        headers.filter_map(|(&(place, line), it)| Some((place, Layout::under(line, it)?)));
    let headless =
        || Separator::BYTES.into_iter().find_map(|it| Some((0, Layout::of_rows(head, it)?)));
    let (titles, layout) = headed.next().or_else(headless)?;
    let mut cells = Cells::default();
    Some(by_lines(
        About::new(ListFormat::Indicators, NameUse::Labels),
        titles,
        move |lines, row| {
            if is_rule(lines.current().text) || fields::is_comment(lines.current().text) {
                return Ok(None);
            }
            Ok(match split_row(lines, &mut cells, layout.separator)? {
                _ if lines.current().zeroed => Some(Step::Damaged(ZEROED.into())),
                Ok(()) => layout.read(&cells, row).map(Step::from),
                Err(problem) => Some(Step::Damaged(problem)),
            })
        },
    ))
}

fn headings(cells: &Cells) -> Vec<String> {
    cells.values().map(fields::letters).collect()
}

impl Layout {
    /// The layout that a line gives, if it is the header of such a table.
    fn under(line: &[u8], separator: Separator) -> Option<Self> {
        // Some feeds put their header in a comment.
        let uncommented = fields::unindented(line).strip_prefix(b"#");
        let cells = Cells::of(uncommented.unwrap_or(line), separator)?;
        let header = headings(&cells);
        let find = |words: &[&str]| header.iter().position(|heading| words.contains(&&**heading));
        let kind = find(&TYPES);
        let value = find(&VALUES).or(kind.and(find(&["value"])))?;
        let meanings = Vec::from_iter(cells.values().map(Heading::of));
        let label = meanings.iter().rposition(|&meaning| meaning == Heading::Label);
        // One word may be a title, and a table with a column of digests is an ordinary one.
        let has_digests = meanings.iter().any(|meaning| matches!(meaning, Heading::Digest(_)));
        let width = cells.count();
        (header.len() > 1 && !has_digests).then_some(Self {
            separator,
            header: Some(header),
            width,
            value,
            kind,
            label,
        })
    }

    /// The layout of a table in which a column has both digests and addresses.
    fn of_rows(head: &Head, separator: Separator) -> Option<Self> {
        let has_digest = |row: &Cells| row.values().any(fields::is_digest);
        let split = |line: &&[u8]| Cells::of(line, separator);
        let digests = Vec::from_iter(head.records.iter().filter_map(split).filter(has_digest));
        let value = digests.first()?.values().position(fields::is_digest)?;
        let others = head.lines.iter().take(SAMPLES).filter(|line| !fields::is_comment(line));
        let others = others.filter_map(split).filter(|row| !has_digest(row)).collect_vec();
        let is_headed = |row: &Cells| matches!(Heading::of(row.value(value)), Heading::Digest(_));
        let width = digests[0].count();
        let is_mixed =
            others.iter().any(|row| row.count() == width && is_address(row.value(value)));
        let says_digest = |&column: &usize| mostly(&digests, |row| says_digest(row.value(column)));
        let kind = (0..width.min(SAMPLES)).find(says_digest);
        let is_header = |row: &&Cells| {
            row.count() == width && VALUES.contains(&&*fields::letters(row.value(value)))
        };
        let header = others.first().filter(is_header).map(headings);
        ((is_mixed || header.is_some()) && !others.first().is_some_and(is_headed)).then_some(Self {
            separator,
            header,
            width,
            value,
            kind,
            label: None,
        })
    }

    /// `None` for a row that is no digest.
    fn read(&self, cells: &Cells, row: &mut EntryBuffer) -> Option<Result<(), String>> {
        let cell = |column: Option<usize>| column.map_or(&[][..], |column| cells.value(column));
        let (kind, mut value) = (cell(self.kind), fields::bare_digest(cells.value(self.value)));
        if !fields::is_digest(value) && self.header.as_ref() == Some(&headings(cells)) {
            return None;
        }
        // MISP joins a name to its digest, as the type `filename|md5` says.
        if let Some(bar) = memchr::memrchr(b'|', value).filter(|_| kind.contains(&b'|')) {
            row.name.extend_from_slice(&value[..bar]);
            value = &value[bar + 1..];
        }
        let letters = fields::letters(kind);
        let is_of_content = !NOT_OF_CONTENT.iter().any(|word| letters.contains(word));
        // A row that may have lost its digest, or have it in the wrong column, is damaged.
        let may_be_shifted = kind.is_empty() || cells.filled() > self.width;
        let is_meant = says_digest(kind)
            || resembles_a_digest(value)
            || (kind.is_empty() && value.is_empty())
            || (may_be_shifted && cells.values().any(fields::is_digest));
        if !is_meant || !is_of_content || algorithm_names::is_foreign(kind) {
            row.other_rows += 1;
            return None;
        }
        row.label.extend_from_slice(cell(self.label));
        Some(row.parse_digest(stated(kind), value))
    }
}

/// The algorithm in a type such as `FileHash-SHA256` or `md5_hash`.
fn stated(kind: &[u8]) -> Option<Algorithm> {
    algorithm_names::named(kind)
        .or_else(|| algorithm_names::mentioned(kind).into_iter().exactly_one().ok())
}

fn says_digest(kind: &[u8]) -> bool {
    stated(kind).is_some() || matches!(Heading::of(kind), Heading::Digest(_))
}

/// Digits within a domain, a URL, a path or a GUID are no digest.
fn resembles_a_digest(value: &[u8]) -> bool {
    let word = fields::words(value).next().unwrap_or_default();
    let is_part = word.iter().any(|byte| b"./\\@-".contains(byte)) && !word.ends_with(b"..");
    fields::resembles_a_digest(word) && !(is_part && fields::longest_hex_run(word) >= 12)
}

/// Whether a value is a URL, a domain, or an address of mail or IP, even with `[.]` for its dots.
fn is_address(value: &[u8]) -> bool {
    let text = String::from_utf8_lossy(value).replace(['[', ']'], "");
    let host = text.split(['/', ':']).next().unwrap_or_default();
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|it| it.is_alphanumeric() || "-_@*".contains(it))
    };
    text.contains("://")
        || text.parse::<std::net::Ipv6Addr>().is_ok()
        || (host.contains('.') && host.split('.').all(is_label))
}
