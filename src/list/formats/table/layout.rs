//! Works out what each column of a table holds: from its heading, or else from its cells.

use std::cmp::Reverse;

use itertools::{Itertools, iproduct};

use super::cells::{Cells, Separator};
use crate::core::record::Algorithm;
use crate::list::head::{Head, mostly};
use crate::list::headings::Heading;
use crate::list::{NameUse, algorithm_names, fields};
use crate::tree::FileTimes;

/// A table wider than this is no hash list.
const COLUMN_LIMIT: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Plain,
    /// deepsum's own, which puts `'` before a name that a spreadsheet would interpret.
    Guarded,
    /// A hashdeep list that a spreadsheet has saved, with names split at their commas.
    Hashdeep,
}

#[derive(Clone)]
pub struct Layout {
    pub separator: Separator,
    pub dialect: Dialect,
    pub naming: NameUse,
    /// Empty if there is no header.
    pub headings: Vec<Vec<u8>>,
    pub width: usize,
    /// Whether cells have spaces around them that are not theirs.
    pub is_padded: bool,
    /// Whether a column other than the name may hold a separator.
    pub has_free_text: bool,
    pub digests: Vec<(usize, Option<Algorithm>)>,
    pub algorithm: Option<usize>,
    pub size: Option<usize>,
    pub offset: Option<usize>,
    pub name: Option<usize>,
    pub folder: Option<usize>,
    pub label: Option<usize>,
    /// The columns of domains and addresses, in a table of indicators.
    pub addresses: Vec<usize>,
    /// Why the table cannot be used, if its header leaves a doubt.
    pub doubt: Option<String>,
}

/// The first records, split into cells.
struct Samples(Vec<Cells>);

impl Samples {
    fn new(head: &Head, separator: Separator) -> Self {
        Self(head.records.iter().filter_map(|line| Cells::of(line, separator)).collect())
    }

    /// Whether most of a column's cells that are not empty pass a test.
    fn mostly(&self, column: usize, test: impl Fn(&[u8]) -> bool) -> bool {
        mostly(self.0.iter().map(|row| row.value(column)).filter(|cell| !cell.is_empty()), test)
    }

    fn has_digests(&self, column: usize) -> bool {
        self.mostly(column, |cell| fields::is_digest(fields::bare_digest(cell)))
    }

    fn has_text(&self, column: usize) -> bool {
        let is_numeric = |byte: &u8| byte.is_ascii_digit() || b" .,:/+-TZAPM".contains(byte);
        let is_text =
            |cell: &[u8]| !cell.iter().all(is_numeric) && algorithm_names::named(cell).is_none();
        self.mostly(column, is_text) && !self.has_digests(column)
    }

    /// Whether a `Path` column names files rather than their folders. Beside such a column, `Name`
    /// repeats the last component, or is a title or a name without its extension.
    fn is_whole_path(&self, path: usize, name: usize) -> bool {
        // A folder may end in a version number.
        let ends_in_word = |cell: &[u8]| {
            has_extension(cell)
                && cell.rsplit(|&byte| byte == b'.').next().and_then(fields::number).is_none()
        };
        let repeats_name = |row: &Cells| {
            let folder = row.value(path).strip_suffix(row.value(name));
            matches!(folder, Some([] | [.., b'/' | b'\\']))
        };
        mostly(&self.0, repeats_name)
            || (self.mostly(path, ends_in_word) && !self.mostly(name, has_extension))
    }
}

impl Layout {
    /// The line above the records that reads best as a header, and the layout that it gives.
    pub fn from_header(head: &Head) -> Option<(usize, Self)> {
        let separators =
            Separator::BYTES.into_iter().chain([Separator::Spaces { columns: usize::MAX }]);
        let pairs = iproduct!(separators, &head.preamble);
        let candidates = pairs.filter_map(|(separator, &(place, line))| {
            let cells = Cells::of(line, separator)
                .filter(|cells| (1..COLUMN_LIMIT).contains(&cells.filled()))?;
            let known = cells.values().filter(|text| Heading::of(text) != Heading::Unknown).count();
            let layout = (known > 0).then(|| Self::under(&cells, separator, head))??;
            let reads_any = layout.reads_any(head);
            let is_credible = reads_any || (known > 1 && !fields::is_comment(line));
            is_credible.then_some(((Reverse((reads_any, known)), place), layout))
        });
        // Of equals the first wins, so that no record is ever passed over as a title.
        let ((_, place), layout) = candidates.min_by_key(|candidate| candidate.0)?;
        Some((place, layout))
    }

    fn under(header: &Cells, mut separator: Separator, head: &Head) -> Option<Self> {
        let mut texts: Vec<_> = header.values().map(<[u8]>::to_vec).collect();
        let mut headings: Vec<_> = texts.iter().map(|text| Heading::of(text)).collect();
        if let Separator::Spaces { columns } = &mut separator {
            // Only a name in the last column can hold spaces, and prose is no header.
            *columns = 1 + headings.iter().position(|heading| is_name(*heading))?;
            let ends_in_names = headings[*columns..].iter().copied().all(is_name);
            if headings.contains(&Heading::Unknown) || !ends_in_names {
                return None;
            }
            headings.truncate(*columns);
        } else if !headings.last().is_some_and(|heading| is_name(*heading)) {
            // Columns without headings at the end are still columns.
            headings.resize(header.count().min(COLUMN_LIMIT), Heading::Unknown);
            texts.resize(headings.len(), Vec::new());
        }
        // Elsewhere a URL may serve as a file's name.
        if headings.contains(&Heading::Address) {
            let urls = headings.iter_mut().zip(&texts).filter(|it| fields::letters(it.1) == "url");
            urls.for_each(|(heading, _)| *heading = Heading::Address);
        }
        if headings.len() < 2 {
            return None;
        }
        let mut layout = Self::new(separator, texts, &headings, &Samples::new(head, separator));
        layout.is_padded =
            (0..header.filled()).any(|place| header.text(place) != header.value(place));
        (!layout.digests.is_empty() || layout.doubt.is_some()).then_some(layout)
    }

    /// The layout of a table without a header. A number may be a size or a serial number, so it
    /// is left unused.
    pub fn from_records(head: &Head) -> Option<Self> {
        let layouts = Separator::BYTES.into_iter().filter_map(|separator| {
            let samples = Samples::new(head, separator);
            let widths = samples.0.iter().map(Cells::filled).sorted_unstable().collect_vec();
            let median = widths.get(widths.len().saturating_sub(1) / 2);
            let width = *median.filter(|&&width| width < COLUMN_LIMIT)?;
            let mut layout =
                Self::new(separator, Vec::new(), &vec![Heading::Unknown; width], &samples);
            layout.algorithm = (0..width).find(|&column| {
                samples.mostly(column, |cell| algorithm_names::named(cell).is_some())
            });
            if let (Separator::Byte(b'\t'), [(1, _), (2, _)], 4) =
                (separator, &layout.digests[..], width)
                && mostly(&samples.0, |row| row.value(1).len() == row.value(2).len())
            {
                // `md5deep -Z`: a size, the digest of the first 512 bytes, that of the file.
                layout.digests.remove(0);
                layout.size = Some(0);
            }
            (!layout.digests.is_empty()).then_some(layout)
        });
        layouts.rev().max_by_key(|layout| layout.width)
    }

    fn new(
        separator: Separator,
        texts: Vec<Vec<u8>>,
        headings: &[Heading],
        samples: &Samples,
    ) -> Self {
        let find = |wanted| headings.iter().position(|&heading| heading == wanted);
        let is_reference = texts.iter().any(|text| marks_a_reference_set(text));
        // PowerShell cuts paths to the width of the screen.
        let is_screen =
            matches!(separator, Separator::Spaces { .. }) && find(Heading::Algorithm).is_some();
        let mut layout = Self {
            separator,
            dialect: dialect(&texts, headings),
            naming: if is_reference || is_screen { NameUse::Labels } else { NameUse::Paths },
            headings: texts,
            width: headings.len(),
            is_padded: false,
            has_free_text: false,
            digests: Vec::new(),
            algorithm: find(Heading::Algorithm),
            size: find(Heading::Size),
            offset: None,
            name: None,
            folder: find(Heading::Folder),
            label: find(Heading::Label),
            addresses: columns(headings, Heading::Address).collect(),
            doubt: None,
        };
        layout.offset = find(Heading::Offset).filter(|_| layout.dialect == Dialect::Guarded);
        layout.find_digests(headings, samples);
        layout.find_name(headings, samples);
        let is_value = |heading| {
            use Heading::{Digest, Secondary, Size, Useless};
            matches!(heading, Digest(_) | Secondary(_) | Size | Useless)
        };
        layout.has_free_text = (0..layout.width).any(|column| {
            Some(column) != layout.name && !is_value(headings[column]) && samples.has_text(column)
        });
        layout
    }

    fn find_digests(&mut self, headings: &[Heading], samples: &Samples) {
        let has_stated = headings.iter().any(|heading| matches!(heading, Heading::Digest(Some(_))));
        for (column, &heading) in headings.iter().enumerate() {
            if let Heading::Digest(algorithm) = heading
                && (algorithm.is_some() || !has_stated || samples.has_digests(column))
            {
                self.digests.push((column, algorithm));
            }
        }
        if self.digests.is_empty() {
            for column in columns(headings, Heading::Unknown).filter(|&it| samples.has_digests(it))
            {
                let texts = self.headings.get(column).into_iter();
                let mentioned = texts.flat_map(|text| algorithm_names::mentioned(text));
                self.digests.push((column, mentioned.exactly_one().ok()));
            }
        }
        if self.digests.is_empty() {
            for (column, heading) in headings.iter().enumerate() {
                if let &Heading::Secondary(algorithm) = heading {
                    self.digests.push((column, Some(algorithm)));
                }
            }
        }
        if self.digests.is_empty() {
            let foreign = columns(headings, Heading::Useless).next();
            self.doubt =
                foreign.map(|column| algorithm_names::not_computed(&self.headings[column]));
        }
    }

    fn find_name(&mut self, headings: &[Heading], samples: &Samples) {
        let best = |is_wanted: fn(&Heading) -> bool| {
            headings.iter().positions(is_wanted).min_by_key(|&column| headings[column])
        };
        let path = best(|heading| matches!(heading, Heading::Path { .. }));
        let name = best(|heading| matches!(heading, Heading::Name { .. }));
        (self.name, self.folder) = match (path, name) {
            (Some(path), Some(name)) if !samples.is_whole_path(path, name) => {
                (Some(name), Some(path))
            }
            (Some(path), _) => (Some(path), None),
            (None, Some(name)) => (Some(name), self.folder),
            (None, None) if !self.addresses.is_empty() => (None, None),
            (None, None) => (guess_name(headings, samples), self.folder),
        };
        match self.name.map(|name| (name, headings[name])) {
            None => self.naming = NameUse::Labels,
            Some((name, heading)) if is_name(heading) && columns(headings, heading).count() > 1 => {
                let heading = fields::excerpt(&self.headings[name]);
                let advice = "rename the one that is not the file's";
                self.doubt = Some(format!("two columns are called {heading}; {advice}"));
            }
            Some(_) => {}
        }
        self.folder = self.folder.filter(|_| self.naming == NameUse::Paths);
    }
}

fn columns(headings: &[Heading], wanted: Heading) -> impl Iterator<Item = usize> {
    (0..headings.len()).filter(move |&column| headings[column] == wanted)
}

fn is_name(heading: Heading) -> bool {
    matches!(heading, Heading::Path { .. } | Heading::Name { .. })
}

fn has_extension(name: &[u8]) -> bool {
    let ending = memchr::memrchr(b'.', name).map_or(&[][..], |dot| &name[dot + 1..]);
    (1..=5).contains(&ending.len()) && ending.iter().all(u8::is_ascii_alphanumeric)
}

/// The only unexplained column of text, or else the only one of file names.
fn guess_name(headings: &[Heading], samples: &Samples) -> Option<usize> {
    let mut texts: Vec<_> =
        columns(headings, Heading::Unknown).filter(|&column| samples.has_text(column)).collect();
    if texts.len() > 1 {
        let is_path =
            |cell: &[u8]| has_extension(cell) || memchr::memchr2(b'/', b'\\', cell).is_some();
        texts.retain(|&column| samples.mostly(column, is_path));
    }
    (texts.len() == 1).then(|| texts[0])
}

fn dialect(texts: &[Vec<u8>], headings: &[Heading]) -> Dialect {
    let is_stated =
        |heading: &Heading| matches!(heading, Heading::Digest(Some(_)) | Heading::Secondary(_));
    let is_time = |column: usize| {
        texts
            .get(column)
            .is_some_and(|text| FileTimes::columns(true).iter().any(|it| it.as_bytes() == text))
    };
    let headings =
        (0..headings.len()).filter(|&it| !is_time(it)).map(|it| headings[it]).collect_vec();
    match headings.strip_prefix(&[Heading::Offset]).unwrap_or(&headings) {
        _ if texts.iter().any(|text| text.starts_with(b"%%%%")) => Dialect::Hashdeep,
        [Heading::Size, digests @ .., Heading::Name { rank: 0 }]
            if digests.iter().all(is_stated) =>
        {
            Dialect::Guarded
        }
        _ => Dialect::Plain,
    }
}

/// Whether only reference sets have this heading. Their names lack folders.
fn marks_a_reference_set(heading: &[u8]) -> bool {
    let letters = fields::letters(heading);
    let codes = ["productcode", "opsystemcode", "specialcode", "packageid", "hashsetid"];
    codes.iter().chain(&["v1hash", "v3hash", "v4hash"]).any(|known| *known == letters)
}
