//! Finds the files that could match, and hashes them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::subject::{Subject, Take};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithm;
use crate::engine::{Engine, Input, Origin, Outcome, Plan};
use crate::jobs::event::compare::Label;
use crate::jobs::event::{Event, Listener, NoticeKind};
use crate::jobs::unmatched::Unmatched;
use crate::sys::Kind;
use crate::tree::{self, Entry, Failure, Walk};

/// The sizes of the files that are worth reading.
pub enum Sizes {
    Any,
    /// Those that two files have.
    Repeated,
    Among(HashSet<u64>),
}

pub struct Files<'a> {
    pub engine: &'a Engine,
    pub algorithm: Algorithm,
    pub roots: &'a [PathBuf],
    pub options: tree::Options,
}

type Found = std::result::Result<Entry, Failure>;

impl Files<'_> {
    pub fn read(&self, sizes: Sizes, report: &mut Listener, take: &mut Take) -> Result<()> {
        let stat = !matches!(sizes, Sizes::Any);
        let options = tree::Options { recursive: true, stat, ..self.options.clone() };
        let (mut skipped, mut selected) = (0, false);
        let unmatched = Unmatched::new(&options.filter);
        let found = walk_once(self.roots, &options, &unmatched).filter(|found| {
            let is_wanted = is_wanted(found);
            skipped += u64::from(!is_wanted);
            selected |= is_wanted;
            is_wanted
        });
        match sizes {
            Sizes::Any => self.hash(found, report, take)?,
            Sizes::Repeated => self.hash(with_repeated_sizes(found.collect()), report, take)?,
            Sizes::Among(sizes) => {
                let agrees = |found: &Found| size(found).is_none_or(|size| sizes.contains(&size));
                self.hash(found.filter(agrees), report, take)?;
            }
        }
        if !selected {
            let advice = if skipped > 0 {
                "there are only links and special files, and --follow follows links"
            } else {
                "is the drive mounted, and do --only and --exclude leave any?"
            };
            return Err(Error::Refused(format!("found no files to compare; {advice}")));
        }
        unmatched.complaints().try_for_each(|it| report(Event::incomplete(&it)))?;
        if skipped > 0 {
            report(Event::remark(&format!("links and special files skipped: {skipped}")))?;
        }
        Ok(())
    }

    fn hash(
        &self,
        found: impl IntoIterator<Item = Found>,
        report: &mut Listener,
        take: &mut Take,
    ) -> Result<()> {
        let inputs = found.into_iter().map(|found| match found {
            Ok(entry) => Input { origin: (&entry).into(), tag: (entry.name.path, None) },
            Err(failure) => {
                Input { origin: Origin::Nothing, tag: (failure.name.path, Some(failure.error)) }
            }
        });
        let mut consumer = |(path, failure): (Arc<Path>, Option<io::Error>), outcome| match outcome
        {
            Outcome::Hashed(hashed) => {
                let label = Label { name: names::bytes(&*path).into(), list: None };
                let (size, digest) = (hashed.record.size, hashed.record.digests.get(0));
                let subject = Subject::new(label, Some(size), self.algorithm, digest, report)?;
                subject.map_or(Ok(()), |subject| take(subject, report))
            }
            Outcome::Failed(error) => {
                report(Event::about(names::bytes(&*path), NoticeKind::Unread(&error)))
            }
            Outcome::NotRead => failure.map_or(Ok(()), |error| {
                report(Event::about(names::bytes(&*path), NoticeKind::Unread(&error)))
            }),
        };
        self.engine.run(&Plan::whole([self.algorithm].into_iter().collect()), inputs, &mut consumer)
    }
}

/// A pipe or device is read only when it is named.
fn is_wanted(found: &Found) -> bool {
    found.as_ref().ok().is_none_or(|entry| entry.kind == Kind::File || entry.name.is_root())
}

/// Walks the roots. Where they overlap, a file is found once: otherwise it would be reported as
/// its own duplicate, and someone might delete it.
fn walk_once<'a>(
    roots: &'a [PathBuf],
    options: &'a tree::Options,
    unmatched: &'a Unmatched,
) -> impl Iterator<Item = Found> {
    let mut seen = HashSet::new();
    let found = roots.iter().flat_map(move |root| {
        let real_root = (roots.len() > 1).then(|| fs::canonicalize(root).ok()).flatten();
        Walk::new(root, options).map(move |found| {
            if is_wanted(&found) {
                unmatched.see(&found);
            }
            let below = found.as_ref().ok().map(|entry| entry.name.relative());
            let real_path = real_root.as_ref().zip(below);
            (real_path.map(|(root, below)| root.join(names::to_path(&below))), found)
        })
    });
    found
        .filter_map(move |(path, found)| path.is_none_or(|path| seen.insert(path)).then_some(found))
}

/// Only a regular file's size is known before it is read.
fn size(found: &Found) -> Option<u64> {
    found.as_ref().ok()?.stat.filter(|stat| stat.kind == Kind::File).map(|stat| stat.size)
}

fn with_repeated_sizes(mut found: Vec<Found>) -> Vec<Found> {
    let mut counts = HashMap::new();
    for file in found.iter().filter(|found| found.is_ok()) {
        *counts.entry(size(file)).or_insert(0u64) += 1;
    }
    // A pipe or device might equal a file of any size.
    if !counts.contains_key(&None) {
        found.retain(|found| found.is_err() || counts[&size(found)] > 1);
    }
    found
}
