//! Turns one row of a table into an entry.

use std::ops::Range;

use itertools::chain;

use super::cells::{Cells, Separator};
use super::layout::{Dialect, Layout};
use crate::list::entry::EntryBuffer;
use crate::list::head::Head;
use crate::list::{NameUse, algorithm_names, fields};

const MAYBE_A_NOTE: &str = "a damaged record, or a note that needs a # before it";

/// A row in which the name may have been split over several cells.
struct Aligned<'a> {
    cells: &'a Cells,
    name: Range<usize>,
}

impl Aligned<'_> {
    fn value(&self, column: usize) -> &[u8] {
        let shift = if column > self.name.start { self.name.len().saturating_sub(1) } else { 0 };
        self.cells.value(column + shift)
    }
}

impl Layout {
    /// Whether any of the first records can be read with this layout.
    pub fn reads_any(&self, head: &Head) -> bool {
        let mut row = EntryBuffer::default();
        let mut rows = head.records.iter().filter_map(|line| Cells::of(line, self.separator));
        !self.digests.is_empty() && rows.any(|cells| self.read(&cells, 0, &mut row).is_ok())
    }

    pub fn read(&self, cells: &Cells, line: u64, row: &mut EntryBuffer) -> Result<(), String> {
        // Empty cells at the end are padding, or else real ones that a split name pushed along.
        let surplus = |count: usize| count.saturating_sub(self.width);
        let (least, most) = (surplus(cells.filled()), surplus(cells.count()));
        let mut attempt = |surplus| {
            row.begin(line);
            self.fill(&self.align(cells, surplus)?, row)
        };
        attempt(least).or_else(|problem| {
            if most > least { attempt(most).or(Err(problem)) } else { Err(problem) }
        })
    }

    /// Whether a complete row says nothing about any file, whatever its other columns hold.
    pub fn is_vacant(&self, cells: &Cells) -> bool {
        cells.count() == self.width
            && self.name.is_some()
            && self.essential_columns().all(|column| cells.value(column).is_empty())
            && !cells.values().any(fields::holds_a_digest)
    }

    /// Whether a row gives a domain or an address, and says nothing about any file.
    pub fn is_other_indicator(&self, cells: &Cells) -> bool {
        let is_given = |column| !fields::is_placeholder(cells.value(column));
        cells.count() == self.width
            && self.addresses.iter().copied().any(is_given)
            && !self.essential_columns().any(is_given)
            && !cells.values().any(fields::is_digest)
    }

    /// Whether a row stands for a folder, as in an inventory by DROID. It has no digest, and either
    /// its path ends in a separator or a column such as `Type` says so.
    pub fn is_folder(&self, cells: &Cells) -> bool {
        let says_folder = |(column, heading): (usize, &Vec<u8>)| {
            let (heading, cell) = (fields::letters(heading), fields::letters(cells.value(column)));
            match &*heading {
                "isfolder" | "isdir" | "isdirectory" | "psiscontainer" => {
                    matches!(&*cell, "true" | "yes" | "1")
                }
                _ if ["type", "kind", "attributes"].iter().any(|end| heading.ends_with(end)) => {
                    matches!(
                        &*cell,
                        "folder" | "filefolder" | "directory" | "dir" | "inodedirectory"
                    )
                }
                _ => false,
            }
        };
        let name = self.name.map_or(&[][..], |name| cells.value(name));
        self.digests.iter().all(|digest| fields::is_placeholder(cells.value(digest.0)))
            && (matches!(name.last(), Some(b'/' | b'\\')) && cells.count() == self.width
                || self.headings.iter().enumerate().any(says_folder))
    }

    fn essential_columns(&self) -> impl Iterator<Item = usize> {
        chain!(self.name, self.size, self.digests.iter().map(|digest| digest.0))
    }

    fn align<'a>(&self, cells: &'a Cells, surplus: usize) -> Result<Aligned<'a>, String> {
        let (count, width) = (cells.count(), self.width);
        if self.naming == NameUse::Paths && self.essential_columns().max() >= Some(count) {
            return Err(format!("the row ends after {count} of {width} columns: {MAYBE_A_NOTE}"));
        }
        let surplus = if self.has_trailing_columns(cells) { 0 } else { surplus };
        let name = self.name.map_or(width..width, |name| name..name + surplus + 1);
        if surplus > 0 && self.name.is_some() && !self.is_split_name(cells, &name) {
            return Err(format!(
                "the row has {count} columns instead of {width}; put quotes around the cell that holds a separator"
            ));
        }
        Ok(Aligned { cells, name })
    }

    /// Whether any surplus cells are further columns at the end, which DROID adds for a file of
    /// several formats. The name is quoted, and a digest after it will show if it has moved.
    fn has_trailing_columns(&self, cells: &Cells) -> bool {
        let is_anchored = |name| cells.is_quoted(name) && self.digests.iter().any(|it| it.0 > name);
        cells.count() > self.width
            && self.name.is_some_and(is_anchored)
            && self.essential_columns().all(|column| column + 1 < self.width)
            && !(self.width..cells.count()).any(|place| fields::holds_a_digest(cells.text(place)))
    }

    /// Whether surplus cells can only be parts of a name whose quotes were dropped.
    fn is_split_name(&self, cells: &Cells, name: &Range<usize>) -> bool {
        let is_digits = |place, lengths: Range<usize>| {
            lengths.contains(&cells.value(place).len())
                && fields::number(cells.value(place)).is_some()
        };
        let splits_at = |place| is_digits(place - 1, 1..4) && is_digits(place, 3..4);
        let may_be_thousands = match self.size {
            Some(size) if size + 1 == name.start => splits_at(name.start),
            Some(size) if size == name.start + 1 => splits_at(name.end),
            _ => false,
        };
        let may_be_two_rows =
            name.clone().skip(1).any(|place| fields::holds_a_digest(cells.text(place)));
        let may_be_other_text = (self.has_free_text && self.naming == NameUse::Paths)
            || name.clone().any(|place| cells.is_quoted(place));
        !may_be_two_rows
            && (self.dialect == Dialect::Hashdeep || !(may_be_thousands || may_be_other_text))
    }

    fn fill(&self, cells: &Aligned, row: &mut EntryBuffer) -> Result<(), String> {
        let cell = |column: Option<usize>| column.map_or(&[][..], |column| cells.value(column));
        for &(column, algorithm) in &self.digests {
            let algorithm = match algorithm {
                None if self.algorithm.is_some() => {
                    algorithm_names::stated_by(cell(self.algorithm))?
                }
                stated => stated,
            };
            row.parse_optional_digest(algorithm, fields::bare_digest(cells.value(column)))?;
        }
        if !row.has_digests() && !row.lacks_similarity {
            return Err(format!("{}: {MAYBE_A_NOTE}", fields::NO_DIGEST));
        }
        let (escaped, size) = match self.dialect {
            Dialect::Hashdeep => fields::strip_escape_mark(cell(self.size)),
            _ => (false, cell(self.size)),
        };
        row.size = fields::size(size)?;
        row.label.extend_from_slice(cell(self.label));
        self.join_name(cell(self.folder), cells, &mut row.name);
        if escaped {
            let name = std::mem::take(&mut row.name);
            row.set_name(&name, true)?;
        }
        fields::size(cell(self.offset))?.inspect(|&offset| row.name_as_piece(offset));
        Ok(())
    }

    fn join_name(&self, folder: &[u8], row: &Aligned, name: &mut Vec<u8>) {
        let Aligned { cells, name: places } = row;
        if places.is_empty() || (places.len() == 1 && cells.text(places.start).is_empty()) {
            return;
        }
        fields::push_folder(name, folder);
        let joint = match self.separator {
            Separator::Byte(byte) if self.dialect != Dialect::Hashdeep => byte,
            _ => b',',
        };
        for place in places.clone() {
            let (mut text, is_quoted) = (cells.text(place), cells.is_quoted(place));
            if place > places.start {
                name.push(joint);
            } else if is_quoted && self.dialect == Dialect::Guarded {
                text = text.strip_prefix(b"'").unwrap_or(text);
            } else if !is_quoted && self.is_padded {
                text = text.trim_ascii_start();
            }
            let is_padded_end = place + 1 == places.end && !is_quoted && self.is_padded;
            name.extend_from_slice(if is_padded_end { text.trim_ascii_end() } else { text });
        }
    }
}
