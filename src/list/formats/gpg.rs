//! What `gpg --print-md` and `--print-mds` write: `name: `, perhaps `SHA256 = `, and then a digest
//! in groups of digits, over as many lines as it needs.

use super::{Opener, Step, by_lines};
use crate::list::entry::EntryBuffer;
use crate::list::head::{Head, mostly};
use crate::list::input::{Lines, Stop};
use crate::list::{About, ListFormat, NameUse, algorithm_names, fields};

/// Any part of a line may be absent.
struct Parts<'a> {
    name: Option<&'a [u8]>,
    tag: Option<&'a [u8]>,
    groups: Vec<&'a [u8]>,
}

impl<'a> Parts<'a> {
    fn of(line: &'a [u8]) -> Option<Self> {
        let before = |mark, text: &'a [u8]| match memchr::memrchr(mark, text) {
            Some(at) => (Some(&text[..at]), &text[at + 1..]),
            None => (None, text),
        };
        let (name, rest) = before(b':', line.strip_prefix(fields::BOM).unwrap_or(line));
        let (tag, rest) = before(b'=', rest);
        let groups = Vec::from_iter(fields::words(rest));
        let is_group =
            |group: &&[u8]| matches!(group.len(), 2 | 4 | 8) && const_hex::check_raw(group);
        groups.iter().all(is_group).then(|| Self { name, tag: tag.map(<[u8]>::trim_ascii), groups })
    }
}

/// The first line of a digest has at least this many groups.
const FEWEST_GROUPS: usize = 3;

/// How many lines the layout is judged by.
const SAMPLES: usize = 64;

/// A name may begin with `#`. A long one has a line to itself, which ends in a space.
fn holds_nothing(line: &[u8]) -> bool {
    let begins_record = |Parts { name, groups, .. }| {
        name.is_some()
            && (groups.len() >= FEWEST_GROUPS || (groups.is_empty() && line.ends_with(b" ")))
    };
    fields::is_blank_or_comment(line) && !Parts::of(line).is_some_and(begins_record)
}

pub fn detect(head: &Head) -> Option<Opener> {
    let content = || head.lines.iter().copied().filter(|line| !holds_nothing(line));
    let lines = || content().take(SAMPLES).map(Parts::of);
    let has_groups = |parts: Parts| parts.groups.len() >= FEWEST_GROUPS;
    let is_list = mostly(lines(), |parts| parts.is_some()) && lines().flatten().any(has_groups);
    is_list.then(|| by_lines(About::new(ListFormat::Gpg, NameUse::Paths), 0, parse))
}

fn parse(lines: &mut Lines, row: &mut EntryBuffer) -> Result<Option<Step>, Stop> {
    let line = lines.current().text;
    if holds_nothing(line) {
        return Ok(None);
    }
    let Some(first) = Parts::of(line) else {
        return Ok(Some(Step::Damaged(fields::not_a_record(line))));
    };
    row.name.extend(first.name.unwrap_or_default());
    let (mut tag, mut digits) = (first.tag.map(<[u8]>::to_vec), first.groups.concat());
    let mut outcome = Ok(());
    loop {
        let line = lines.next_after(holds_nothing)?.filter(|line| !line.zeroed);
        let next = line.and_then(|line| Parts::of(line.text));
        // Without names, only its indentation shows that a line goes on with the last.
        let may_go_on = !row.name.is_empty() || line.is_some_and(|it| it.text.starts_with(b" "));
        match next {
            // A long name has a line to itself.
            Some(Parts { name: None, tag: own, groups })
                if may_go_on && (own.is_none() || digits.is_empty()) =>
            {
                tag = tag.or(own.map(<[u8]>::to_vec));
                digits.extend(groups.concat());
            }
            // `--print-mds` repeats the name for each algorithm.
            Some(next) if tag.is_some() && next.name.unwrap_or_default() == row.name => {
                outcome = outcome.and(add_digest(tag.as_deref(), &digits, row));
                (tag, digits) = (next.tag.map(<[u8]>::to_vec), next.groups.concat());
            }
            _ => break,
        }
    }
    lines.put_back();
    // No digest follows a comment such as `# Checksums: `.
    if tag.is_none() && digits.is_empty() && row.name.starts_with(b"# ") {
        return Ok(None);
    }
    Ok(Some(outcome.and(add_digest(tag.as_deref(), &digits, row)).into()))
}

fn add_digest(tag: Option<&[u8]>, digits: &[u8], row: &mut EntryBuffer) -> Result<(), String> {
    row.parse_digest(algorithm_names::stated_by(tag.unwrap_or_default())?, digits)
}
