//! Hashes the selected files whose sizes could match.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use itertools::Itertools;

use super::subject::Sink;
use crate::core::error::Result;
use crate::core::names;
use crate::core::own_file::ids_agree;
use crate::engine::{Engine, Input, Plan, Taken};
use crate::jobs::event::compare::Label;
use crate::jobs::event::{Event, NoticeKind};
use crate::jobs::intake::Intake;
use crate::tree::{Entry, Selection, Walked};

/// The sizes of the files that are worth reading.
pub enum Sizes {
    Any,
    /// Those that two files have.
    Repeated,
    Among(HashSet<u64>),
}

/// With `tells_links`, a file that is met under a second name gets a remark.
pub fn read(
    engine: &Engine,
    paths: &[PathBuf],
    selection: &Selection,
    sizes: Sizes,
    tells_links: bool,
    sink: &mut Sink,
) -> Result<()> {
    let selection = Selection { stat: !matches!(sizes, Sizes::Any), ..selection.clone() };
    let mut walk: Box<dyn Iterator<Item = Walked>> = Box::new(selection.in_paths(paths));
    let wanted = match sizes {
        Sizes::Any => None,
        Sizes::Among(sizes) => Some(sizes),
        Sizes::Repeated => {
            let files = Vec::from_iter(walk);
            let repeated = files.iter().filter_map(size).flatten().duplicates().collect();
            // A pipe or device might equal a file of any size.
            let are_sized = files.iter().filter_map(size).all(|it| it.is_some());
            walk = Box::new(files.into_iter());
            are_sized.then_some(repeated)
        }
    };
    let mut alone = 0;
    let files = walk.filter(|walked| {
        let is_alone = size(walked)
            .flatten()
            .zip(wanted.as_ref())
            .is_some_and(|(size, it)| !it.contains(&size));
        alone += u64::from(is_alone);
        !is_alone
    });
    let plan = Plan::whole([sink.algorithm].into_iter().collect());
    let Sink { algorithm, listener, take } = sink;
    let mut intake = Intake::new(&selection.log, listener);
    let mut first_names = HashMap::new();
    engine.run(&plan, files.map(Input::from), &mut |walked, outcome| {
        let Taken::Read(entry, hashed) = intake.take(walked, outcome)? else { return Ok(()) };
        let label = Label { name: names::bytes(&*entry.name.path).into(), list: None };
        if let Some(id) = hashed.stat.map(|stat| stat.id)
            && (tells_links && ids_agree(id, id) && !entry.is_link)
            && let first = first_names.entry(id).or_insert_with(|| entry.name.path.clone())
            && *first != entry.name.path
        {
            let kind = if selection.follow_links { "a hard or symbolic" } else { "a hard" };
            let text = format!("is {kind} link to {}, and no copy", names::shown(&**first));
            (intake.listener)(Event::about(&label.name, NoticeKind::Remark(&text)))?;
        }
        let mut sink = Sink { algorithm: *algorithm, listener: intake.listener, take: *take };
        sink.add(label, Some(hashed.record.size), hashed.record.digests.get(0))
    })?;
    intake.finish()?;
    if alone == 0 {
        intake.require_files()?;
    }
    match intake.left_out {
        0 => Ok(()),
        count => {
            listener(Event::message(None, &format!("links and special files skipped: {count}")))
        }
    }
}

/// For what is to be read, its size. Only a regular file's is known beforehand.
fn size(walked: &Walked) -> Option<Option<u64>> {
    walked.as_ref().ok().filter(|entry| entry.left_out.is_none()).map(Entry::size)
}
