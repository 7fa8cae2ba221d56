//! Compares two files by their own bytes.

use std::path::Path;

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::TRACK;
use crate::core::record::{Algorithms, Exact};
use crate::engine::Engine;
use crate::fixity::attributes::{Attributes, Tracked};
use crate::fixity::manifest::Fingerprint;
use crate::fixity::tracking;
use crate::fixity::verdict::{Finding, Status, Summary};
use crate::jobs::event::{Event, Listener, Standing};
use crate::jobs::named;
use crate::tree::FolderTree;

/// Sends one finding, under the later file's name.
pub fn compare(
    engine: &Engine,
    [old, new]: [&Path; 2],
    track: &Tracked,
    listener: &mut Listener,
) -> Result<()> {
    let contents = read_unless_unlike(engine, [old, new])?;
    let is_same = contents.as_ref().is_some_and(|[old, new]| old == new);
    let [record, found] = [0, 1].map(|side| contents.as_ref().map(|it| it[side].recorded()));
    let attributes = |path: &Path| {
        let found = FolderTree::at(path).find(b"", true).map(|entry| tracking::of_file(&entry));
        found.unwrap_or_default().only(track)
    };
    let [then, now]: [Attributes; 2] = [old, new].map(attributes);
    if then.lacks_any(track) || now.lacks_any(track) {
        listener(Event::incomplete(&format!("the files do not have what {TRACK} names")))?;
    }
    let note = then.difference(now).filter(|_| is_same);
    let status = if is_same && note.is_none() { Status::Ok } else { Status::Changed };
    let mut counts = Summary::default();
    counts.add(status);
    listener(Event::Finding(&Finding {
        note,
        record,
        found,
        ..Finding::new(status, names::bytes(new))
    }))?;
    // A change that is allowed proves that both were read, as a match would.
    listener(Event::Conclusion(Standing::Read))?;
    listener(Event::Summary { counts: &counts, caveat: None })
}

pub fn are_identical(engine: &Engine, paths: [&Path; 2]) -> Result<bool> {
    Ok(read_unless_unlike(engine, paths)?.is_some_and(|[old, new]| old == new))
}

/// `None` if the sizes show that the files differ.
fn read_unless_unlike(engine: &Engine, paths: [&Path; 2]) -> Result<Option<[Fingerprint; 2]>> {
    let [old, new] =
        paths.map(|path| path.metadata().ok().filter(|it| it.is_file()).map(|it| it.len()));
    // The files of /proc claim to be empty.
    if old.zip(new).is_some_and(|(old, new)| old != new && old.min(new) > 0) {
        return Ok(None);
    }
    let (algorithms, mut contents) = (Algorithms::from_iter([Exact::Blake3]), Vec::new());
    named::hash(
        engine,
        &algorithms,
        paths.into_iter(),
        |path| Some(names::bytes(*path)),
        |path, read| {
            contents.push(Fingerprint::of_record(&algorithms, &read.map_err(Error::at(path))?));
            Ok(())
        },
    )?;
    Ok(contents.try_into().ok())
}
