//! The catalogue of L01 and Lx01: the files that the image holds, and where their bytes are.

use std::io;
use std::str::Lines;

use super::scan::StoredDigest;
use crate::core::names;
use crate::core::record::Exact;
use crate::source::kit::{ByteRun, damaged, within};
use crate::source::{Medium, Source, exactly};

/// Room for some millions of files.
pub const LONGEST_CATALOGUE: usize = 2 << 30;
/// Paths repeat their folders' names, but not so often that they dwarf the catalogue.
const PATH_BYTES_PER_BYTE: usize = 32;
/// The most that NTFS long allowed. A forged sparse file of any size would take days to hash.
const LARGEST_FILE: u64 = 16 << 40;
const IS_SPARSE: u64 = 0x0400_0000;

#[derive(Debug, PartialEq, Eq)]
pub struct File {
    /// With `/` between its components, none of which leads out of the image.
    pub path: String,
    pub size: u64,
    pub digests: Vec<StoredDigest>,
    /// `None` if the catalogue's account of it makes no sense.
    pub(super) storage: Option<Storage>,
}

/// Where a file's bytes are among those of the image.
#[derive(Debug, PartialEq, Eq)]
pub enum Storage {
    Runs(Vec<ByteRun>),
    /// The byte at this offset, over and over.
    Repeated(u64),
}

impl File {
    /// How much of the image's data the file needs, at least.
    pub(super) fn reach(&self) -> u64 {
        let end = |run: &ByteRun| Some(run.offset?.saturating_add(run.length));
        match &self.storage {
            Some(Storage::Runs(runs)) => runs.iter().filter_map(end).max().unwrap_or(0),
            Some(Storage::Repeated(at)) => at.saturating_add(1),
            None => 0,
        }
    }

    pub(super) fn open(&self, image: &Medium) -> io::Result<Box<dyn Source>> {
        let problem = "its size or its place in the image is absurd, or its data are lost";
        let bytes: Box<dyn Source> = match self.storage.as_ref().ok_or_else(|| damaged(problem))? {
            Storage::Runs(runs) => Box::new(image.joined(runs, self.size)),
            Storage::Repeated(at) => Box::new(Filled(image.bytes(*at, 1)?[0], self.size)),
        };
        Ok(exactly(bytes, self.size, image.clone()))
    }
}

/// A byte, and how often it is repeated.
struct Filled(u8, u64);

impl Source for Filled {
    fn size(&self) -> Option<u64> {
        Some(self.1)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let part = within(buffer, offset, self.1);
        part.fill(self.0);
        Ok(part.len())
    }
}

/// The files in a catalogue, in the order of every listing.
pub fn parse(text: &str) -> io::Result<Vec<File>> {
    let mut lines = text.lines();
    // Each category follows an empty line, and begins with its name and a line of counts.
    let mut previous = "";
    lines.find(|&line| std::mem::replace(&mut previous, line).is_empty() && line == "entry");
    let mut files =
        walk(lines, text.len()).ok_or_else(|| damaged("the list of files is malformed"))?;
    files.sort_by(|left, right| names::order(left.path.as_bytes(), right.path.as_bytes()));
    Ok(files)
}

/// Entries come depth first, each as a line with its number of children and a line of values.
fn walk(mut lines: Lines, length: usize) -> Option<Vec<File>> {
    // Programs differ in which columns they write.
    let tags = lines.nth(1)?;
    let columns = CatalogueEntry::TAGS.map(|wanted| tags.split('\t').position(|tag| tag == wanted));
    let mut next = || {
        let children = lines.next()?.split_once('\t')?.1.parse::<u64>().ok()?;
        Some((children, CatalogueEntry::pick(lines.next()?, columns)))
    };
    let (mut files, mut path) = (Vec::new(), String::new());
    let mut budget = length.saturating_mul(PATH_BYTES_PER_BYTE);
    // For each open folder, the children still to come and the length of its path.
    let mut folders = vec![(next()?.0, 0)];
    while let Some((remaining, path_length)) = folders.last_mut() {
        if *remaining == 0 {
            folders.pop();
            continue;
        }
        *remaining -= 1;
        let (children, entry) = next()?;
        path.truncate(*path_length);
        push_component(&mut path, entry.name);
        if entry.is_folder != "1" {
            budget = budget.checked_sub(path.len())?;
            files.push(entry.file(&path)?);
        }
        folders.push((children, path.len()));
    }
    // Entries beyond the count would be files that nobody checks.
    lines.next().is_none_or(|line| line.trim_matches('\0').is_empty()).then_some(files)
}

/// Names are anyone's text, so whatever would make one a path of its own is spelt as in a URL.
fn push_component(path: &mut String, name: &str) {
    let is_first = path.is_empty();
    if !is_first {
        path.push('/');
    }
    if name.is_empty() {
        path.push_str("NoName");
    }
    for (at, character) in name.char_indices() {
        match character {
            '.' if matches!(name, "." | "..") => path.push_str("%2E"),
            '/' => path.push_str("%2F"),
            '\\' => path.push_str("%5C"),
            '\0' => path.push_str("%00"),
            ':' if is_first && at == 1 => path.push_str("%3A"),
            _ => path.push(character),
        }
    }
}

struct CatalogueEntry<'a> {
    is_folder: &'a str,
    name: &'a str,
    size: &'a str,
    extents: &'a str,
    duplicate_at: &'a str,
    flags: &'a str,
    md5: &'a str,
    sha1: &'a str,
}

impl<'a> CatalogueEntry<'a> {
    /// The catalogue's name for each field.
    const TAGS: [&'static str; 8] = ["p", "n", "ls", "be", "du", "opr", "ha", "sha"];

    fn pick(line: &'a str, columns: [Option<usize>; 8]) -> Self {
        let values: Vec<_> = line.split('\t').collect();
        let [is_folder, name, size, extents, duplicate_at, flags, md5, sha1] =
            columns.map(|column| column.and_then(|at| values.get(at).copied()).unwrap_or(""));
        Self { is_folder, name, size, extents, duplicate_at, flags, md5, sha1 }
    }

    fn file(&self, path: &str) -> Option<File> {
        let size = if self.size.is_empty() { 0 } else { self.size.parse().ok()? };
        let mut digests = Vec::new();
        for (algorithm, text) in [(Exact::Md5, self.md5), (Exact::Sha1, self.sha1)] {
            if text.bytes().any(|digit| digit != b'0') {
                let value =
                    const_hex::decode(text).ok().filter(|it| it.len() == algorithm.length())?;
                digests.extend(StoredDigest::new(algorithm, &value));
            }
        }
        Some(File { path: path.into(), size, digests, storage: self.storage(size) })
    }

    fn storage(&self, size: u64) -> Option<Storage> {
        match size {
            0 => return Some(Storage::Runs(Vec::new())),
            LARGEST_FILE.. => return None,
            _ => {}
        }
        let (runs, stored) = self.runs_up_to(size)?;
        let is_sparse = self.flags.parse::<u64>().is_ok_and(|flags| flags & IS_SPARSE != 0);
        // A duplicate or a run of one byte is stored as a single byte.
        match (self.duplicate_at.parse(), &runs[..]) {
            (Ok(at), _) if is_sparse || stored < size => {
                Some(Storage::Runs(vec![ByteRun { offset: Some(at), length: size }]))
            }
            _ if stored == size => Some(Storage::Runs(runs)),
            (_, &[ByteRun { offset, length: 1 }]) if is_sparse => offset.map(Storage::Repeated),
            _ => None,
        }
    }

    /// Reads a count, then for each extent an optional `S` (sparse), an offset and a length, in hex.
    /// Also gives their length in all.
    fn runs_up_to(&self, size: u64) -> Option<(Vec<ByteRun>, u64)> {
        let hex = |word| u64::from_str_radix(word, 16).ok();
        let mut words = self.extents.split_whitespace().skip(1).peekable();
        let (mut runs, mut stored) = (Vec::new(), 0);
        while words.peek().is_some() {
            let is_hole = words.next_if_eq(&"S").is_some();
            let (at, length) = (hex(words.next()?)?, hex(words.next()?)?.min(size - stored));
            runs.extend(
                (length > 0).then_some(ByteRun { offset: (!is_hole).then_some(at), length }),
            );
            stored += length;
        }
        Some((runs, stored))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row is a number of children, then the values of p, n, ls, be, du and opr.
    fn catalogue(top: usize, rows: &[(usize, &str)]) -> String {
        let entry = |(children, row): &(usize, &str)| format!("0\t{children}\n{row}\n");
        let rows = rows.iter().map(entry).collect::<String>().replace('|', "\t");
        let head = "5\nrec\ntb\n9\n\nentry\n0\t1\np\tn\tls\tbe\tdu\topr";
        format!("{head}\n0\t{top}\n1\n{rows}\n")
    }

    #[test]
    fn names_stay_inside_the_image_and_come_in_order() {
        let rows =
            [(1, "1|.."), (0, "|/etc\\x"), (1, "|a"), (0, "|stream"), (0, "|C:"), (0, "|a.b")];
        let files = parse(&catalogue(4, &rows)).unwrap();
        let paths: Vec<_> = files.iter().map(|file| &*file.path).collect();
        assert_eq!(paths, ["%2E%2E/%2Fetc%5Cx", "C%3A", "a", "a/stream", "a.b"]);
    }

    #[test]
    fn every_way_of_storing_a_file_is_understood() {
        let run = |&(offset, length): &_| ByteRun { offset, length };
        let runs = |pairs: &[_]| Some(Storage::Runs(pairs.iter().map(run).collect()));
        for (row, expected) in [
            ("|f|0|1 5 1", runs(&[])),
            ("|f|20|1 a 14|-1", runs(&[(Some(10), 20)])),
            ("|f|7|3 0 2 S 0 3 10 9", runs(&[(Some(0), 2), (None, 3), (Some(16), 2)])),
            ("|f|900|1 5 1||67108864", Some(Storage::Repeated(5))),
            ("|f|900|1 5 1|33|67108864", runs(&[(Some(33), 900)])),
            ("|f|900|1 5 1", None),
            ("|f|9|1 5", None),
            ("|f|999999999999999999|1 5 1||67108864", None),
        ] {
            assert_eq!(parse(&catalogue(1, &[(0, row)])).unwrap()[0].storage, expected, "{row}");
        }
    }

    #[test]
    fn counts_must_match_the_entries() {
        let rows = [(0, "|a"), (0, "|b")];
        assert!(parse(&catalogue(1, &rows)).is_err());
        assert!(parse(&catalogue(3, &rows)).is_err());
    }
}
