//! Hashes the selected files whose sizes could match.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::subject::SubjectSink;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::ids_agree;
use crate::engine::{Engine, Input, Outcome, Plan};
use crate::jobs::event::compare::Label;
use crate::jobs::event::{Event, NoticeKind, nothing_to_read, unmatched_only};
use crate::sys::FileId;
use crate::tree::{Entry, Failure, Selected, Selection};

/// The sizes of the files that are worth reading.
pub enum Sizes {
    Any,
    /// Those that two files have.
    Repeated,
    Among(HashSet<u64>),
}

/// The first name under which each file was met.
#[derive(Default)]
pub struct HardLinks(HashMap<FileId, Arc<Path>>);

impl HardLinks {
    /// `None` unless the file has been met before.
    fn first_name(&mut self, entry: &Entry, id: FileId) -> Option<Arc<Path>> {
        (ids_agree(id, id) && !entry.is_link).then_some(())?;
        let first = self.0.entry(id).or_insert_with(|| entry.name.path.clone());
        (*first != entry.name.path).then(|| first.clone())
    }
}

/// With `links`, a file that is met under a second name gets a remark.
pub fn read(
    engine: &Engine,
    paths: &[PathBuf],
    selection: &Selection,
    sizes: Sizes,
    mut links: Option<HardLinks>,
    sink: &mut SubjectSink,
) -> Result<()> {
    let selection = Selection { stat: !matches!(sizes, Sizes::Any), ..selection.clone() };
    let (mut found, mut skipped, mut unmatched) = (0, 0, Vec::new());
    let mut remarks = Vec::new();
    let files = selection.in_paths(paths).filter(|selected| {
        match selected {
            Selected::File(_) | Selected::Failed(_) => found += 1,
            Selected::Skipped(_) => skipped += 1,
            Selected::Unmatched(only) => unmatched.push(unmatched_only(only)),
            Selected::Remark(name, text) => {
                remarks.push(format!("{}: {text}", names::shown(&*name.path)))
            }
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
    let plan = Plan::whole([sink.algorithm].into_iter().collect());
    let mut consumer = |file, outcome| match (file, outcome) {
        (Selected::File(entry), Outcome::Hashed(hashed)) => {
            let label = Label { name: names::bytes(&*entry.name.path).into(), list: None };
            if let Some(first) =
                links.as_mut().and_then(|it| it.first_name(&entry, hashed.stat?.id))
            {
                let kind = if selection.follow_links { "a hard or symbolic" } else { "a hard" };
                let text = format!("is {kind} link to {}, and no copy", names::shown(&*first));
                (sink.listener)(Event::about(&label.name, NoticeKind::Remark(&text)))?;
            }
            sink.add(label, Some(hashed.record.size), hashed.record.digests.get(0))
        }
        (Selected::File(Entry { name, .. }), Outcome::Failed(error))
        | (Selected::Failed(Failure { name, error, .. }), _) => {
            (sink.listener)(Event::about(names::bytes(&*name.path), NoticeKind::Unread(&error)))
        }
        _ => unreachable!("every selected file has an origin"),
    };
    engine.run(&plan, inputs, &mut consumer)?;
    remarks.iter().try_for_each(|message| (sink.listener)(Event::remark(message)))?;
    unmatched.iter().try_for_each(|message| (sink.listener)(Event::incomplete(message)))?;
    if found == 0 {
        return Err(Error::Refused(nothing_to_read(skipped > 0).into()));
    }
    if skipped > 0 {
        (sink.listener)(Event::remark(&format!("links and special files skipped: {skipped}")))?;
    }
    Ok(())
}

/// Only a regular file's size is known before it is read.
fn size(file: &Selected) -> Option<u64> {
    if let Selected::File(entry) = file { entry.size() } else { None }
}

fn with_repeated_sizes(mut files: Vec<Selected>) -> Vec<Selected> {
    let counts = files.iter().filter(|file| matches!(file, Selected::File(_))).counts_by(size);
    // A pipe or device might equal a file of any size.
    if !counts.contains_key(&None) {
        files.retain(|file| counts.get(&size(file)) != Some(&1));
    }
    files
}
