//! A verified copy: the source is read once and written to every destination, and each file is
//! read back from its medium before it gets its name.

mod destination;
mod lists;
mod packaging;
mod refusal;
mod source;
mod transfer;
mod writer;

use std::path::{Path, PathBuf};

pub use packaging::Packaging;

use super::event::copy::{CopyResult, CopyStatus, CopyTotals};
use super::event::{Event, Listener, Standing};
use super::intake;
use crate::core::atomic::once_created;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::engine::Engine;
use crate::fixity::package::{Claims, PackageFiles, mhl};
use crate::fixity::verdict::Status;
use crate::tree::{FolderTree, Selection};
use destination::Destination;
use source::SourceListing;
use transfer::Transfer;

pub struct CopyJob<'a> {
    pub source: &'a Path,
    pub destinations: &'a [PathBuf],
    pub selection: Selection,
    pub packaging: Packaging,
    /// If empty, those that suit the packaging.
    pub algorithms: Algorithms,
}

impl CopyJob<'_> {
    pub fn run(self, engine: &Engine, listener: &mut Listener) -> Result<()> {
        self.require_apart()?;
        let is_partial = self.selection.is_partial();
        let selection = Selection { stat: true, folders: true, ..self.selection.clone() };
        let listing = SourceListing::of(self.source, &selection)?;
        let has_history = self.packaging == Packaging::Mhl
            && listing.items.iter().any(|it| it.path.ends_with(mhl::FOLDER.as_bytes()));
        let source = if has_history {
            PackageFiles::of(FolderTree::at(self.source), selection.again())
        } else {
            PackageFiles::default()
        };
        let mut history = Claims::by(mhl::read, &source);
        let damage = mhl::damage(&mut history);
        let algorithms =
            self.packaging.algorithms(&self.algorithms, &history, self.destinations)?;

        listener(Event::CopyStarted)?;
        intake::send_log(&selection.log, listener)?;
        let mut totals = CopyTotals::default();
        let mut report = |result: CopyResult| {
            totals.add(result.status);
            listener(Event::Copied(&result))
        };
        let mut destinations = Vec::new();
        for path in self.destinations {
            match Destination::open(path, self.packaging, &listing) {
                Ok(destination) => destinations.push(destination),
                Err((status, why)) => report(CopyResult::at(path, b"", status, &why))?,
            }
        }
        let mut transfer = Transfer::new(engine, &mut destinations, algorithms, &mut report);
        transfer.copy_all(&listing)?;
        let (copied, mut is_sound) = transfer.finish();
        let difference = || {
            let (status, path) = copied.first_difference(&history.inventory(&copied.algorithms))?;
            let path = names::printable(&path);
            Some(match status {
                Status::Missing => format!("the source's history lists {path}, which is absent"),
                _ => format!("{path} is not as its history has it, in the source already"),
            })
        };
        let damage = damage.map(|problem| format!("the source's history is damaged: {problem}"));
        if is_sound
            && !destinations.is_empty()
            && let Some(why) = damage.or_else(difference)
        {
            is_sound = false;
            report(CopyResult::at(self.source, b"", CopyStatus::Conflict, &why))?;
        }

        for mut destination in destinations {
            let finished = destination.finish(&listing, &copied, is_sound);
            for (path, status, why) in finished {
                report(CopyResult::at(destination.given, &path, status, &why))?;
            }
        }
        if let Some(path) = listing.first_difference(&SourceListing::of(self.source, &selection)?) {
            let note = Some("the source changed during the copy; run it again");
            report(CopyResult {
                status: CopyStatus::Unreadable,
                path: &path,
                destination: None,
                note,
            })?;
        }

        totals.objection = if totals.has_failures() {
            Some("not everything is copied and verified")
        } else if copied.files.is_empty() {
            listener(Event::Conclusion(Standing::Gap))?;
            Some("it holds no files; is it mounted?")
        } else {
            is_partial.then_some("you asked for only a part of it")
        };
        listener(Event::CopyEnded(&totals))
    }

    /// No copy may write into the source, or into another copy.
    fn require_apart(&self) -> Result<()> {
        let real = |path: &Path| {
            std::path::absolute(path).map(|it| once_created(&it)).map_err(Error::at(path))
        };
        let mut earlier =
            vec![(self.source, self.source.canonicalize().map_err(Error::at(self.source))?)];
        for path in self.destinations {
            let own = real(path)?;
            // A file is copied into the destination, which may hold other files.
            let overlaps = |other: &&(&Path, PathBuf)| match other.1.is_file() {
                true => other.1 == own || other.1.parent() == Some(&own),
                false => own.starts_with(&other.1) || other.1.starts_with(&own),
            };
            if let Some((other, _)) = earlier.iter().find(overlaps) {
                let (path, other) = (names::shown(path), names::shown(other));
                return Err(Error::Refused(format!(
                    "{path} and {other} overlap; each destination must lie outside the source and the others"
                )));
            }
            earlier.push((path, own));
        }
        Ok(())
    }
}
