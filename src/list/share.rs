//! Reads one share, as `write/share.rs` lays it out. Records pass through as text.

use std::io::{BufRead, Read};
use std::path::Path;

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::list::fields;
use crate::list::formats::ending::{END, MISCOUNTED, OPENING, Trailer};
use crate::list::spelling::replaced;
use crate::list::write::share::{EMPTY, NUL_SETTING, PLACE, SETTINGS, VERSION};
use crate::tree::Shard;

const LONGEST_LINE: u64 = 16 << 20;
const BAD_LINE: &str = "this line is damaged or out of order; make the share again";
const NOT_A_SHARE: &str = "not a share; `merge` takes what `deepsum --shard I/N` writes";

/// What a share says before its records.
#[derive(Debug)]
pub struct Opening {
    /// hashdeep's two `%%%%` lines.
    pub header: Vec<u8>,
    pub shard: Shard,
    pub settings: Vec<u8>,
    pub terminator: u8,
}

/// What a share says after its records.
#[derive(Clone, Debug)]
pub struct Ending<'a> {
    pub path: &'a Path,
    pub unread: u64,
    /// A digest of the run's arguments.
    pub arguments: String,
    /// A digest of the names that its walk met. Version 1 has none.
    pub names: Option<String>,
    pub folders: Folders,
}

/// The numbers of the arguments that were folders, by what a share found in them.
#[derive(Clone, Debug, Default)]
pub struct Folders {
    /// These had no file for any share.
    pub empty: Vec<u64>,
    /// These gave it records.
    pub filled: Vec<u64>,
}

/// Where an input stands in the order of a whole run.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    argument: u64,
    /// With NUL for `/`, so that its bytes sort as [`names::order`] does.
    path: Vec<u8>,
}

pub struct Reader<'a, R> {
    pub path: &'a Path,
    pub opening: Opening,
    lines: Lines<'a, R>,
    records: u64,
    /// The place of the latest input, and whether it has yet to be taken.
    place: Place,
    is_place_new: bool,
    folders: Folders,
    ending: Option<Ending<'a>>,
}

impl<'a, R: BufRead> Reader<'a, R> {
    pub fn open(bytes: R, path: &'a Path) -> Result<Self> {
        let mut lines = Lines { bytes, path, line: Vec::new(), number: 0, terminator: b'\n' };
        let opening = lines.read_opening()?;
        let (place, folders, ending) = (Place::default(), Folders::default(), None);
        let mut reader =
            Self { path, opening, lines, records: 0, place, is_place_new: false, folders, ending };
        match reader.next_record()? {
            Some(_) => Err(reader.lines.damaged("a record has no place; make this share again")),
            None => Ok(reader),
        }
    }

    /// The place of the records that come next, once those of the last place have been read.
    pub fn take_place(&mut self) -> Option<Place> {
        std::mem::take(&mut self.is_place_new).then(|| self.place.clone())
    }

    /// `None` on reaching another place, or the end.
    pub fn next_record(&mut self) -> Result<Option<&[u8]>> {
        if self.ending.is_some() {
            return Ok(None);
        }
        self.lines.advance()?;
        while let Some(argument) =
            self.lines.line.strip_prefix(EMPTY.as_bytes()).and_then(fields::number)
        {
            self.folders.empty.push(argument);
            self.lines.advance()?;
        }
        let line = &self.lines.line;
        if matches!(line[..], [b'0'..=b'9' | b'\\', ..]) {
            self.records += 1;
            return Ok(Some(&self.lines.line));
        }
        if let Some(place) = parse_place(line).filter(|place| *place >= self.place) {
            if !place.path.is_empty() && self.folders.filled.last() != Some(&place.argument) {
                self.folders.filled.push(place.argument);
            }
            (self.place, self.is_place_new) = (place, true);
            return Ok(None);
        }
        let Trailer { records, unread, arguments, names } = (line.strip_prefix(END.as_bytes()))
            .and_then(Trailer::parse)
            .ok_or_else(|| self.lines.damaged(BAD_LINE))?;
        let (arguments, names) = (arguments.into(), names.map(String::from));
        if records != self.records
            || !self.lines.bytes.fill_buf().map_err(Error::at(self.path))?.is_empty()
        {
            return Err(self.lines.damaged(MISCOUNTED));
        }
        let folders = std::mem::take(&mut self.folders);
        self.ending = Some(Ending { path: self.path, unread, arguments, names, folders });
        Ok(None)
    }

    /// Whether the end has been reached, and counts inputs that could not be read.
    pub fn has_unread(&self) -> bool {
        self.ending.as_ref().is_some_and(|ending| ending.unread > 0)
    }

    /// Checks whatever has not been read.
    pub fn read_through(mut self) -> Result<Ending<'a>> {
        loop {
            match self.ending {
                Some(ending) => return Ok(ending),
                None => _ = self.next_record()?,
            }
        }
    }
}

fn parse_place(line: &[u8]) -> Option<Place> {
    let (argument, path) = fields::split_once(line.strip_prefix(PLACE.as_bytes())?, b' ')?;
    let path = replaced(&names::unescape(path)?, b"/", b"\0");
    Some(Place { argument: fields::number(argument)?, path })
}

struct Lines<'a, R> {
    bytes: R,
    path: &'a Path,
    /// The latest line, less its terminator.
    line: Vec<u8>,
    number: u64,
    terminator: u8,
}

impl<R: BufRead> Lines<'_, R> {
    /// Every line has a terminator and the last one says so, so running out is an error.
    fn advance(&mut self) -> Result<()> {
        self.line.clear();
        self.number += 1;
        let mut limited = self.bytes.by_ref().take(LONGEST_LINE);
        limited.read_until(self.terminator, &mut self.line).map_err(Error::at(self.path))?;
        if self.line.pop_if(|last| *last == self.terminator).is_some() {
            Ok(())
        } else if limited.limit() == 0 {
            Err(self.damaged("the line is longer than 16 MiB"))
        } else {
            Err(Error::damaged(self.path, None, "the share is unfinished; make it again"))
        }
    }

    fn damaged(&self, problem: &str) -> Error {
        Error::damaged(self.path, Some(self.number), problem)
    }

    /// Moves to the next line, which must begin with `start`, and gives the rest of it.
    fn expect(&mut self, start: &str) -> Result<&[u8]> {
        self.advance()?;
        self.line
            .strip_prefix(start.as_bytes())
            .ok_or_else(|| Error::damaged(self.path, None, NOT_A_SHARE))
    }

    fn read_opening(&mut self) -> Result<Opening> {
        let mut header = Vec::new();
        for start in ["%%%% HASHDEEP-1.0", "%%%% size,"] {
            self.expect(start)?;
            header.extend(names::printable(&self.line).bytes().chain([b'\n']));
        }
        while !self.line.starts_with(OPENING.as_bytes()) {
            self.expect("##")?;
        }
        let text = String::from_utf8_lossy(&self.line[OPENING.len()..]);
        let Some(("1" | VERSION, shard)) = text.split_once(": ") else {
            return Err(self.damaged("a later deepsum made this share; merge with that release"));
        };
        let shard = shard.parse().map_err(|problem| self.damaged(problem))?;
        let settings = self.expect(SETTINGS)?.to_vec();
        if settings.split(|&byte| byte == b' ').next() == Some(NUL_SETTING.as_bytes()) {
            self.terminator = 0;
        }
        Ok(Opening { header, shard, settings, terminator: self.terminator })
    }
}

/// Reads `bytes` as a share, and checks that whatever it accepts is in order and adds up.
/// Returns whether the header was accepted.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) -> bool {
    let Ok(mut reader) = Reader::open(bytes, Path::new("share")) else { return false };
    let (mut last, mut records) = (Place::default(), 0);
    while let Some(place) = reader.take_place() {
        assert!(place >= last);
        last = place;
        loop {
            match reader.next_record() {
                Ok(Some(_)) => records += 1,
                Ok(None) => break,
                Err(_) => return true,
            }
        }
    }
    assert!(reader.ending.is_some() && reader.records == records);
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHARE: &[u8] = include_bytes!("../../tests/family/fixtures/share-v1-2-of-2");

    fn is_accepted(bytes: &[u8]) -> bool {
        Reader::open(bytes, Path::new("share")).and_then(Reader::read_through).is_ok()
    }

    #[test]
    fn a_share_cut_anywhere_is_refused() {
        assert!(is_accepted(SHARE));
        assert!((0..SHARE.len()).all(|length| !is_accepted(&SHARE[..length])));
    }

    #[test]
    fn mutated_shares_keep_the_invariants() {
        let mut rng = fastrand::Rng::with_seed(1);
        crate::core::mutation::assert_past_header(50, 5_000, || {
            let mut bytes = SHARE.to_vec();
            for _ in 0..rng.usize(1..4) {
                let start = rng.usize(..bytes.len());
                let end = (start + rng.usize(..12)).min(bytes.len());
                bytes.splice(start..end, rng.choice(*b"\n\0\\ #0129a\xff"));
            }
            exercise(&bytes)
        });
    }
}
