//! Hashes the selected files whose sizes could match.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::subject::{Subject, Take};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithm;
use crate::engine::{Engine, Input, Outcome, Plan};
use crate::jobs::event::compare::Label;
use crate::jobs::event::{Event, Listener, NoticeKind, nothing_to_read, unmatched_only};
use crate::tree::{Entry, Failure, Selected, Selection};

/// The sizes of the files that are worth reading.
pub enum Sizes {
    Any,
    /// Those that two files have.
    Repeated,
    Among(HashSet<u64>),
}

pub fn read(
    engine: &Engine,
    algorithm: Algorithm,
    (paths, selection): (&[PathBuf], &Selection),
    sizes: Sizes,
    listener: &mut Listener,
    take: &mut Take,
) -> Result<()> {
    let selection = Selection { stat: !matches!(sizes, Sizes::Any), ..selection.clone() };
    let (mut found, mut skipped, mut unmatched) = (0, 0, Vec::new());
    let files = selection.in_paths(paths).filter(|selected| {
        match selected {
            Selected::File(_) | Selected::Failed(_) => found += 1,
            Selected::Skipped(_) => skipped += 1,
            Selected::Unmatched(only) => unmatched.push(unmatched_only(only)),
            _ => {}
        }
        matches!(selected, Selected::File(_) | Selected::Failed(_))
    });
    let files: Box<dyn Iterator<Item = Selected>> = match sizes {
        Sizes::Any => Box::new(files),
        Sizes::Repeated => Box::new(with_repeated_sizes(files.collect()).into_iter()),
        Sizes::Among(sizes) => {
            Box::new(files.filter(move |file| size(file).is_none_or(|it| sizes.contains(&it))))
        }
    };
    let inputs = files.map(|file| Input { origin: file.origin(), tag: file });
    let mut consumer = |file, outcome| match (file, outcome) {
        (Selected::File(entry), Outcome::Hashed(hashed)) => {
            let label = Label { name: names::bytes(&*entry.name.path).into(), list: None };
            let (size, digest) = (hashed.record.size, hashed.record.digests.get(0));
            let subject = Subject::new(label, Some(size), algorithm, digest, listener)?;
            subject.map_or(Ok(()), |subject| take(subject, listener))
        }
        (Selected::File(Entry { name, .. }), Outcome::Failed(error))
        | (Selected::Failed(Failure { name, error, .. }), _) => {
            listener(Event::about(names::bytes(&*name.path), NoticeKind::Unread(&error)))
        }
        _ => unreachable!("every selected file has an origin"),
    };
    engine.run(&Plan::whole([algorithm].into_iter().collect()), inputs, &mut consumer)?;
    unmatched.iter().try_for_each(|message| listener(Event::incomplete(message)))?;
    if found == 0 {
        return Err(Error::Refused(nothing_to_read(skipped > 0).into()));
    }
    if skipped > 0 {
        listener(Event::remark(&format!("links and special files skipped: {skipped}")))?;
    }
    Ok(())
}

/// Only a regular file's size is known before it is read.
fn size(file: &Selected) -> Option<u64> {
    if let Selected::File(entry) = file { entry.size() } else { None }
}

fn with_repeated_sizes(mut files: Vec<Selected>) -> Vec<Selected> {
    let mut counts = HashMap::new();
    for file in files.iter().filter(|file| matches!(file, Selected::File(_))) {
        *counts.entry(size(file)).or_insert(0u64) += 1;
    }
    // A pipe or device might equal a file of any size.
    if !counts.contains_key(&None) {
        files.retain(|file| counts.get(&size(file)) != Some(&1));
    }
    files
}
