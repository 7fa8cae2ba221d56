//! One record of a list: as callers borrow it, and as readers build it.

use std::io::Write;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use super::algorithm_names::{is_secondary, not_computed};
use super::column::{Columns, DigestColumn};
use super::fields::{self, bad_digest, is_digest};
use crate::core::error::Error;
use crate::core::names;
use crate::core::options::ALGORITHM;
use crate::core::record::{Algorithm, Similarity};
use crate::digest::similarity;

const TWO_OF_A_KIND: &str =
    "the record has two digests of one kind; remove the one that should not count";

/// One file, or one piece of a file.
#[derive(Clone, Copy)]
pub struct ListEntry<'a> {
    /// Where the record begins, counted from 1. In a binary list, its number.
    pub line: u64,
    /// The name with the format's own quoting undone, and otherwise as listed. Never empty.
    pub name: Option<&'a [u8]>,
    pub size: Option<u64>,
    /// A package, category or description.
    pub label: Option<&'a [u8]>,
    row: &'a EntryBuffer,
    list: &'a Path,
}

/// One of an entry's digests.
#[derive(Clone, Copy, Debug)]
pub struct ListedDigest<'a> {
    pub column: &'a DigestColumn,
    /// Raw bytes, or a similarity digest's text.
    pub bytes: &'a [u8],
}

impl<'a> ListEntry<'a> {
    /// The digests, in the list's order and each in another column. There is at least one, unless
    /// the list has only similarity digests and the file was too small for them.
    pub fn digests(&self) -> impl ExactSizeIterator<Item = ListedDigest<'a>> + Clone + use<'a> {
        let row = self.row;
        row.digests.iter().map(move |(column, span)| ListedDigest {
            column: &row.columns.all[*column],
            bytes: &row.digest_bytes[span.clone()],
        })
    }

    /// The name, for a caller to whom a record without one is damaged.
    pub fn path(&self) -> Result<&'a [u8], Error> {
        let problem = "the digest has no file name beside it; is the line cut short?";
        self.name.ok_or_else(|| Error::damaged(self.list, Some(self.line), problem))
    }

    /// The bytes that a name such as `FILE offset FIRST-LAST` stands for, if the size agrees.
    pub fn piece(&self) -> Option<RangeInclusive<u64>> {
        let name = self.name?;
        let (start, range) = name.split_at(memchr::memrchr(b' ', name)? + 1);
        let (first, last) = fields::split_once(range, b'-')?;
        let (first, last) = (fields::number(first)?, fields::number(last)?);
        let span = last.checked_sub(first)?;
        let agrees = self.size.is_none_or(|size| size.saturating_sub(1) == span);
        (agrees && start.ends_with(b" offset ")).then_some(first..=last)
    }
}

/// The buffers that every record of a list is read into.
#[derive(Default)]
pub struct EntryBuffer {
    pub columns: Columns,
    /// How many rows so far held an indicator of another sort, such as a domain.
    pub other_rows: u64,
    pub line: u64,
    pub name: Vec<u8>,
    pub size: Option<u64>,
    /// The label, or a comment's text.
    pub label: Vec<u8>,
    /// Whether the file was too small for a similarity digest that the record has a place for.
    pub lacks_similarity: bool,
    digests: Vec<(usize, Range<usize>)>,
    digest_bytes: Vec<u8>,
    /// The text of each digest that counts only if the record has no other.
    secondary: Vec<(Algorithm, Vec<u8>)>,
}

impl EntryBuffer {
    pub fn new(columns: Columns) -> Self {
        Self { columns, ..Self::default() }
    }

    /// Forgets the last record.
    pub fn begin(&mut self, line: u64) {
        self.line = line;
        self.name.clear();
        self.size = None;
        self.label.clear();
        self.lacks_similarity = false;
        self.digests.clear();
        self.digest_bytes.clear();
        self.secondary.clear();
    }

    /// Sets the name, undoing coreutils' escapes if its line was marked with a backslash.
    pub fn set_name(&mut self, name: &[u8], escaped: bool) -> Result<(), String> {
        if escaped {
            let problem = "the line begins with \\ but its name has an unknown escape";
            self.name = names::unescape(name).ok_or(problem)?;
        } else {
            self.name.clear();
            self.name.extend_from_slice(name);
        }
        Ok(())
    }

    /// Adds the range that hashdeep puts after the name of a piece.
    pub fn name_as_piece(&mut self, offset: u64) {
        let last = offset.saturating_add(self.size.unwrap_or(0)).saturating_sub(1);
        _ = write!(self.name, " offset {offset}-{last}");
    }

    /// As [`parse_digest`](Self::parse_digest), where an empty field or `n/a` means that this
    /// digest was not taken.
    pub fn parse_optional_digest(
        &mut self,
        stated: Option<Algorithm>,
        text: &[u8],
    ) -> Result<(), String> {
        // For TLSH and sdhash, an empty field means that the file was too small.
        let may_lack = matches!(stated, Some(Algorithm::Similarity(it)) if can_be_absent(it));
        if fields::is_placeholder(text) && !(may_lack && text.is_empty()) {
            return Ok(());
        }
        self.parse_digest(stated, text)
    }

    /// As [`parse_digest`](Self::parse_digest), but a [secondary](is_secondary) digest waits for
    /// [`finish`](Self::finish).
    pub fn offer_digest(&mut self, stated: Option<Algorithm>, text: &[u8]) -> Result<(), String> {
        match stated.filter(|&algorithm| is_secondary(algorithm)) {
            None => return self.parse_digest(stated, text),
            Some(it) if self.secondary.iter().any(|own| own.0 == it) => Err(TWO_OF_A_KIND)?,
            Some(algorithm) => self.secondary.push((algorithm, text.into())),
        }
        Ok(())
    }

    /// Takes up the secondary digests of a record that has no others.
    #[inline]
    pub fn finish(&mut self) -> Result<(), String> {
        if !self.digests.is_empty() || self.lacks_similarity {
            return Ok(());
        }
        let mut secondary = std::mem::take(&mut self.secondary).into_iter();
        secondary.try_for_each(|(algorithm, text)| self.parse_digest(Some(algorithm), &text))
    }

    /// Adds a digest of the algorithm that the list states, or else of any with its length.
    pub fn parse_digest(&mut self, stated: Option<Algorithm>, text: &[u8]) -> Result<(), String> {
        let column = match stated {
            Some(Algorithm::Similarity(algorithm)) => {
                return self.parse_similarity(algorithm, text);
            }
            Some(algorithm) => {
                let fits = algorithm.length().map(|bytes| 2 * bytes) == Some(text.len());
                (fits && const_hex::check_raw(text)).then(|| self.columns.stated(algorithm))
            }
            None if is_digest(text) => match self.columns.foreign(text.len() / 2) {
                Some(name) => {
                    let problem = not_computed(name.as_bytes());
                    return Err(format!("{problem}, or if its name is wrong, give {ALGORITHM}"));
                }
                None => self.columns.of_length(text.len() / 2),
            },
            None => None,
        };
        match column {
            Some(column) if self.has_column(column) => Err(TWO_OF_A_KIND.into()),
            Some(column) if self.push_hex(column, text) => Ok(()),
            _ => match fields::base64_digest(text) {
                Some(digest) => self.parse_digest(stated, const_hex::encode(digest).as_bytes()),
                None => Err(bad_digest(stated, text)),
            },
        }
    }

    fn parse_similarity(&mut self, algorithm: Similarity, text: &[u8]) -> Result<(), String> {
        let column = self.columns.stated(algorithm.into());
        if self.has_column(column) {
            return Err(TWO_OF_A_KIND.into());
        }
        if can_be_absent(algorithm) && (text.is_empty() || text == similarity::NO_TLSH.as_bytes()) {
            self.lacks_similarity = true;
        } else {
            let digest = similarity::canonical(algorithm, text)
                .map_err(|malformed| malformed.to_string())?;
            self.push_digest(column, &digest);
        }
        Ok(())
    }

    pub fn push_digest(&mut self, column: usize, bytes: &[u8]) {
        let start = self.digest_bytes.len();
        self.digest_bytes.extend_from_slice(bytes);
        self.digests.push((column, start..self.digest_bytes.len()));
    }

    /// Adds a digest if `hex` is hexadecimal. The caller has checked its length.
    #[must_use]
    pub fn push_hex(&mut self, column: usize, hex: &[u8]) -> bool {
        let start = self.digest_bytes.len();
        self.digest_bytes.resize(start + hex.len() / 2, 0);
        let valid = const_hex::decode_to_slice(hex, &mut self.digest_bytes[start..]).is_ok();
        if valid {
            self.digests.push((column, start..self.digest_bytes.len()));
        }
        valid
    }

    pub fn has_digests(&self) -> bool {
        !self.digests.is_empty() || !self.secondary.is_empty()
    }

    fn has_column(&self, column: usize) -> bool {
        self.digests.iter().any(|digest| digest.0 == column)
    }

    pub fn entry<'a>(&'a self, list: &'a Path) -> ListEntry<'a> {
        let given = |text: &'a [u8]| (!text.is_empty()).then_some(text);
        ListEntry {
            line: self.line,
            name: given(&self.name),
            size: self.size,
            label: given(&self.label),
            row: self,
            list,
        }
    }
}

fn can_be_absent(algorithm: Similarity) -> bool {
    matches!(algorithm, Similarity::Tlsh | Similarity::Sdhash)
}
