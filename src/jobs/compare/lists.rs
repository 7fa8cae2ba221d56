//! Digests that were computed before: in lists, or on the command line.

use std::ffi::OsStr;
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use super::stored::Stored;
use super::subject::{Subject, Take, undigested};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms, Exact};
use crate::digest::similarity;
use crate::jobs::event::Listener;
use crate::jobs::event::compare::Label;
use crate::known::no_entries;
use crate::list::{self, Entry, Kind, List, ListFile};

/// An open list. A digest on the command line is a list of one line.
pub enum Listed {
    Text {
        list: Box<List>,
        /// The line, if it came from the command line.
        typed: Option<Vec<u8>>,
    },
    Stored(Stored),
}

/// How sure it is that a list holds an algorithm.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Belief {
    Possible,
    /// Its file name says so.
    Named,
    Stated,
}

impl Listed {
    pub fn open(path: &Path, hint: Option<Algorithm>) -> Result<Self> {
        Ok(match list::open(path, hint.as_slice())? {
            ListFile::Text(list) => Self::Text { list, typed: None },
            ListFile::Index | ListFile::Database => Self::Stored(Stored::open(path, hint)?),
        })
    }

    pub fn digest(digest: &OsStr, hint: Option<Algorithm>) -> Result<Self> {
        let line = names::bytes(digest).trim_ascii();
        let kind = similarity::recognise(line).or(match hint {
            Some(Algorithm::Similarity(kind)) if !line.iter().all(u8::is_ascii_hexdigit) => {
                Some(kind)
            }
            _ => None,
        });
        let refuse = |problem: &str| Error::Refused(format!("--digest: {problem}"));
        if let Some(kind) = kind {
            let row = similarity::parse_row(kind, line).map_err(|why| refuse(&why.to_string()))?;
            row.digest.ok_or_else(|| refuse(similarity::why_absent(kind)))?;
        }
        let text = Cursor::new([line, b"\n"].concat());
        match List::read(text, Path::new("--digest"), hint.as_slice()) {
            Ok(list) if !list.kinds().is_empty() => {
                Ok(Self::Text { list: list.into(), typed: Some(line.into()) })
            }
            _ => Err(refuse(
                "malformed digest: give a whole digest in hex, or one by ssdeep, tlsh, sdhash or \
                 mrsh-v2",
            )),
        }
    }

    /// The algorithms that the list may hold, likeliest first. None if it has no digests.
    fn offers(&self) -> Vec<Algorithm> {
        match self {
            Self::Text { list, .. } => list.kinds().iter().flat_map(readings).collect(),
            Self::Stored(stored) => {
                let all: Algorithms = stored.columns().flat_map(|it| it.iter().copied()).collect();
                all.to_vec()
            }
        }
    }

    fn belief(&self, algorithm: Algorithm) -> Belief {
        match self {
            Self::Text { list, .. } => {
                let kinds = list.kinds().iter().filter(|kind| kind.algorithm() == Some(algorithm));
                let belief = |kind: &Kind| match kind.long_shots[..] {
                    [] => Belief::Stated,
                    _ => Belief::Named,
                };
                kinds.map(belief).max().unwrap_or(Belief::Possible)
            }
            Self::Stored(stored) if stored.states(algorithm) => Belief::Stated,
            Self::Stored(_) => Belief::Possible,
        }
    }

    /// For a message: the list and what it holds.
    fn describe(&self) -> String {
        let (path, held): (&Path, Algorithms) = match self {
            Self::Text { list, .. } => {
                (list.path(), list.kinds().iter().map(Kind::likeliest).collect())
            }
            Self::Stored(stored) => (&stored.path, stored.columns().map(|it| it[0]).collect()),
        };
        format!("{} holds {held}", names::shown(path))
    }
}

fn readings(kind: &Kind) -> impl Iterator<Item = Algorithm> {
    kind.candidates.iter().chain(&kind.long_shots).copied()
}

/// Chooses the one algorithm of a comparison, and says whether that took a guess.
pub fn agree<'a>(
    lists: impl Iterator<Item = &'a Listed>,
    asked: Option<Algorithm>,
) -> Result<(Algorithm, bool)> {
    let lists: Vec<_> = lists.filter(|listed| !listed.offers().is_empty()).collect();
    let mut common = match (asked, lists.first()) {
        (Some(asked), _) => vec![asked],
        (None, Some(first)) => first.offers(),
        (None, None) => vec![Exact::Sha256.into()],
    };
    for (place, listed) in lists.iter().enumerate() {
        let offers = listed.offers();
        common.retain(|algorithm| offers.contains(algorithm));
        if common.is_empty() {
            let others = match asked {
                Some(asked) => vec![format!("-c asks for {asked}")],
                None => lists[..place].iter().map(|earlier| earlier.describe()).collect(),
            };
            return Err(Error::Refused(format!(
                "{}, but {}; digests of different algorithms cannot be compared",
                others.join(" and "),
                listed.describe(),
            )));
        }
    }
    let belief = |algorithm| lists.iter().map(|listed| listed.belief(algorithm)).max();
    // MD5 and SHA-1 have known collisions, so a longer digest decides if there is one.
    let strength = |algorithm: Algorithm| algorithm.length().map(|length| length.min(32));
    common.sort_by_key(|&algorithm| std::cmp::Reverse((belief(algorithm), strength(algorithm))));
    Ok((common[0], common.len() > 1 && belief(common[0]) != Some(Belief::Stated)))
}

/// Given the exact digests that are `wanted`, an index or database yields only their entries.
pub fn read(
    lists: Vec<Listed>,
    algorithm: Algorithm,
    wanted: Option<&[&[u8]]>,
    report: &mut Listener,
    take: &mut Take,
) -> Result<()> {
    lists.into_iter().try_for_each(|listed| match (listed, wanted) {
        (Listed::Text { mut list, typed }, _) => {
            read_text(&mut list, typed.as_deref(), algorithm, report, take)
        }
        (Listed::Stored(stored), Some(wanted)) => stored.look_up(algorithm, wanted, report, take),
        (Listed::Stored(stored), None) => stored.read(algorithm, report, take),
    })
}

fn read_text(
    list: &mut List,
    typed: Option<&[u8]>,
    algorithm: Algorithm,
    report: &mut Listener,
    take: &mut Take,
) -> Result<()> {
    let path: Arc<Path> = list.path().into();
    let mut has_digests = false;
    while let Some(entry) = list.next_entry()? {
        has_digests |= entry.digests().next().is_some();
        let digest = entry.digests().find(|held| readings(held.kind).any(|a| a == algorithm));
        let digest = digest.map(|digest| digest.bytes);
        offer(label(&entry, &path, typed), entry.size, algorithm, digest, report, take)?;
    }
    if has_digests { Ok(()) } else { Err(no_entries(&path)) }
}

/// Has an entry taken, or reports why it cannot be compared.
pub fn offer(
    label: Label,
    size: Option<u64>,
    algorithm: Algorithm,
    digest: Option<&[u8]>,
    report: &mut Listener,
    take: &mut Take,
) -> Result<()> {
    if digest.is_none() && !may_lack(algorithm) {
        return undigested(&label, report);
    }
    let subject = Subject::new(label, size, algorithm, digest, report)?;
    subject.map_or(Ok(()), |subject| take(subject, report))
}

/// Whether lists have rows for files that are too small to have this digest.
fn may_lack(algorithm: Algorithm) -> bool {
    use crate::core::record::Similarity::{Sdhash, Tlsh};
    matches!(algorithm, Algorithm::Similarity(Tlsh | Sdhash))
}

/// A digest without a name goes by what was typed, or by its place in its list.
fn label(entry: &Entry, list: &Arc<Path>, typed: Option<&[u8]>) -> Label {
    let name = match entry.name.or(typed) {
        Some(name) => name.into(),
        None => [names::bytes(&**list), format!(":{}", entry.line).as_bytes()].concat(),
    };
    Label { name, list: typed.is_none().then(|| list.clone()) }
}
