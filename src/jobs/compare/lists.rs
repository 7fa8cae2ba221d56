//! Digests that were computed before: in lists, or on the command line.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::subject::Sink;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{ALGORITHM, DIGEST};
use crate::core::record::{Algorithm, Algorithms, Exact};
use crate::digest::similarity;
use crate::jobs::event::compare::Label;
use crate::jobs::event::{Event, NoticeKind};
use crate::known::{KnownEntry, KnownList, no_entries};
use crate::list::{self, Basis, DigestColumn, List, ListEntry, ListFile};

/// An open list. A digest on the command line is a list of one line.
pub enum ComparedList {
    Text {
        list: Box<List>,
        /// The line, if it came from the command line.
        typed: Option<Vec<u8>>,
    },
    /// An index or database, which is searched where it lies.
    Stored(KnownList),
}

impl ComparedList {
    pub fn open(path: &Path, hint: Option<Algorithm>) -> Result<Self> {
        Ok(match list::open(path, hint.as_slice())? {
            ListFile::Text(list) => Self::Text { list, typed: None },
            stored => {
                let hint = hint.into_iter().collect();
                let list = KnownList::read(stored, path, &hint, None, &mut Err)?;
                Self::Stored(list.require_entries()?)
            }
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
        let refuse = |problem: &str| Error::Refused(format!("{DIGEST}: {problem}"));
        if let Some(kind) = kind {
            let row = similarity::parse_row(kind, line).map_err(|why| refuse(&why.to_string()))?;
            row.digest.ok_or_else(|| refuse(similarity::why_absent(kind)))?;
        }
        let text = Cursor::new([line, b"\n"].concat());
        match List::read(text, Path::new(&DIGEST.to_string()), hint.as_slice()) {
            Ok(list) if !list.columns().is_empty() => {
                Ok(Self::Text { list: list.into(), typed: Some(line.into()) })
            }
            _ => Err(refuse(
                "malformed digest: give a whole digest in hex, or one by ssdeep, tlsh, sdhash or \
                 mrsh-v2",
            )),
        }
    }

    fn path(&self) -> &Path {
        match self {
            Self::Text { list, .. } => list.path(),
            Self::Stored(list) => &list.path,
        }
    }

    /// Each column, after the number of the list within an index that has it.
    fn columns(&self) -> Vec<(usize, DigestColumn)> {
        match self {
            Self::Text { list, .. } => list.columns().iter().map(|it| (0, it.clone())).collect(),
            Self::Stored(list) => list.columns().sorted_by_key(|it| it.1.likeliest()).collect(),
        }
    }

    /// The algorithms that the list may hold, likeliest first. None if it has no digests.
    fn offers(&self) -> Vec<Algorithm> {
        self.columns().iter().flat_map(|(_, column)| column.possible()).unique().collect()
    }

    /// Why the list is thought to hold `algorithm`. An index is as sure as its least sure list.
    fn basis(&self, algorithm: Algorithm) -> Basis {
        let columns = self.columns();
        let of_source = |source| {
            let own =
                columns.iter().filter(|it| (it.0, it.1.algorithm()) == (source, Some(algorithm)));
            own.map(|(_, column)| column.basis()).max()
        };
        let least = columns.iter().map(|&(source, _)| of_source(source)).min();
        least.flatten().unwrap_or(Basis::Length)
    }

    pub fn caveat(&self) -> Option<String> {
        let Self::Text { list, .. } = self else { return None };
        Some(format!("{}: {}", names::shown(list.path()), list.about().caveat()?))
    }

    fn doubt(&self, tried: Algorithm) -> Option<String> {
        let (_, column) = self.columns().into_iter().find(|it| it.1.possible().contains(&tried))?;
        let doubt = column.doubt([tried], false)?;
        Some(format!("{}: {doubt}", names::shown(self.path())))
    }

    /// For a message: the list and what it holds.
    fn describe(&self) -> String {
        let held: Algorithms = self.columns().iter().map(|(_, it)| it.likeliest()).collect();
        format!("{} holds {held}", names::shown(self.path()))
    }
}

/// Chooses the one algorithm of a comparison, and what to say if that was a guess and nothing matches.
pub fn agree<'a>(
    lists: impl Iterator<Item = &'a ComparedList>,
    asked: Option<Algorithm>,
) -> Result<(Algorithm, Option<String>)> {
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
                Some(asked) => vec![format!("{ALGORITHM} asks for {asked}")],
                None => lists[..place].iter().map(|earlier| earlier.describe()).collect(),
            };
            return Err(Error::Refused(format!(
                "{}, but {}; digests of different algorithms cannot be compared",
                others.join(" and "),
                listed.describe(),
            )));
        }
    }
    let basis = |algorithm| lists.iter().map(|listed| listed.basis(algorithm)).max();
    // MD5 and SHA-1 have known collisions, so a longer digest decides if there is one.
    let strength = |algorithm: Algorithm| algorithm.length().map(|length| length.min(32));
    common.sort_by_key(|&algorithm| std::cmp::Reverse((basis(algorithm), strength(algorithm))));
    let is_guess = common.len() > 1 && basis(common[0]) < Some(Basis::Hint);
    Ok((common[0], lists.iter().filter(|_| is_guess).find_map(|listed| listed.doubt(common[0]))))
}

/// Given the exact digests that are `wanted`, an index or database yields only their entries.
pub fn read(lists: Vec<ComparedList>, wanted: Option<&[&[u8]]>, sink: &mut Sink) -> Result<()> {
    lists.into_iter().try_for_each(|listed| match (listed, wanted) {
        (ComparedList::Text { mut list, typed }, _) => read_text(&mut list, typed.as_deref(), sink),
        (ComparedList::Stored(list), Some(wanted)) => look_up(&list, wanted, sink),
        (ComparedList::Stored(list), None) => {
            let path = Arc::from(&*list.path);
            list.scan(|_, entry| {
                sink.add(
                    stored_label(&list, &path, entry),
                    entry.size,
                    entry.digest(sink.algorithm),
                )
            })
        }
    })
}

fn look_up(list: &KnownList, digests: &[&[u8]], sink: &mut Sink) -> Result<()> {
    let (path, algorithm) = (Arc::<Path>::from(&*list.path), sink.algorithm);
    for source in list.sources() {
        if !source.columns.iter().any(|column| column.contains(&algorithm)) {
            let name = names::bytes(&*source.name).into();
            sink.undigested(&Label { name, list: Some(path.clone()) })?;
        }
    }
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    list.look_up(algorithm, digests, |place, digest, entry| {
        let label = stored_label(list, &path, entry);
        // A database repeats a file for each package that has it.
        if seen.insert((digest.to_vec(), label.name.clone())) {
            found.push((place, label, entry.size, digest.to_vec()));
        }
    })?;
    found.sort_by_key(|&(place, ..)| place);
    found.into_iter().try_for_each(|(_, label, size, digest)| sink.add(label, size, Some(&digest)))
}

/// An entry without a name goes by the list that it came from.
fn stored_label(list: &KnownList, path: &Arc<Path>, entry: KnownEntry<'_>) -> Label {
    let source = || names::bytes(&*list.sources()[entry.source()].name);
    Label { name: entry.name.unwrap_or_else(source).into(), list: Some(path.clone()) }
}

fn read_text(list: &mut List, typed: Option<&[u8]>, sink: &mut Sink) -> Result<()> {
    let (path, algorithm) = (Arc::from(list.path()), sink.algorithm);
    let mut has_digests = false;
    while let Some(entry) = list.next_entry()? {
        has_digests |= entry.digests().next().is_some();
        let digest = entry.digests().find(|held| held.column.possible().any(|a| a == algorithm));
        sink.add(label(&entry, &path, typed), entry.size, digest.map(|digest| digest.bytes))?;
    }
    if let Some(text) = list.other_rows() {
        (sink.listener)(Event::about(names::bytes(&*path), NoticeKind::Remark(&text)))?;
    }
    if has_digests { Ok(()) } else { Err(no_entries(&path)) }
}

/// A digest without a name goes by what was typed, or by its place in its list.
fn label(entry: &ListEntry, list: &Arc<Path>, typed: Option<&[u8]>) -> Label {
    let name = match entry.name.or(typed) {
        Some(name) => name.into(),
        None => [names::bytes(&**list), format!(":{}", entry.line).as_bytes()].concat(),
    };
    Label { name, list: typed.is_none().then(|| list.clone()) }
}
