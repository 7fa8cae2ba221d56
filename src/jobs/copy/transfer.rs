//! Moves the source's items to the destinations, a batch at a time: write, sync, read back, name.

use std::path::Path;

use super::destination::{Destination, Placement};
use super::refusal::{Refusal, cannot, conflict, failed};
use super::source::{SourceItem, SourceListing};
use super::writer::{DraftError, DraftWriter};
use crate::core::error::{Result, describe};
use crate::core::record::{Algorithms, Record};
use crate::engine::{Engine, Input, Outcome, Plan, Sink};
use crate::fixity::package::{CopiedFile, CopiedTree};
use crate::jobs::event::copy::{CopyResult, CopyStatus};
use crate::source::Origin;
use crate::sys::Kind;
use crate::tree::FolderTree;

/// A kill loses one batch at most. Each costs a sync, and its drafts share one folder.
const FILES_PER_BATCH: usize = 8192;
const BYTES_PER_BATCH: u64 = 4 << 30;

type EachResult<'a> = dyn FnMut(CopyResult) -> Result<()> + 'a;

pub struct Transfer<'a, 'd> {
    engine: &'a Engine,
    plan: Plan,
    destinations: &'a mut [Destination<'d>],
    report: &'a mut EachResult<'a>,
    copied: CopiedTree,
    is_all_read: bool,
}

/// One item in one destination.
struct PlacedItem<'a> {
    item: &'a SourceItem,
    destination: usize,
    placement: Placement,
    draft_error: DraftError,
    /// Its place among the copied files, once it has been read.
    file: Option<usize>,
}

impl<'a, 'd> Transfer<'a, 'd> {
    pub fn new(
        engine: &'a Engine,
        destinations: &'a mut [Destination<'d>],
        algorithms: Algorithms,
        report: &'a mut EachResult<'a>,
    ) -> Self {
        let (plan, copied) =
            (Plan::whole(algorithms.clone()), CopiedTree { algorithms, ..CopiedTree::default() });
        Self { engine, plan, destinations, report, copied, is_all_read: true }
    }

    /// What was read, and whether that is all of the source.
    pub fn finish(self) -> (CopiedTree, bool) {
        (self.copied, self.is_all_read)
    }

    pub fn copy_all(&mut self, listing: &SourceListing) -> Result<()> {
        listing
            .failures
            .iter()
            .try_for_each(|(path, why)| self.leave_behind(path, CopyStatus::Unreadable, why))?;
        let mut rest = &listing.items[..];
        while !rest.is_empty() && !self.destinations.is_empty() {
            let mut bytes = 0_u64;
            let has_room = |item: &&SourceItem| {
                let before = bytes;
                bytes = bytes.saturating_add(item.entry.size().unwrap_or(0));
                before < BYTES_PER_BATCH
            };
            let batch;
            (batch, rest) =
                rest.split_at(rest.iter().take(FILES_PER_BATCH).take_while(has_room).count());
            let placed = self.write(batch)?;
            self.verify(placed)?;
            self.destinations.iter().for_each(Destination::clear_drafts);
        }
        Ok(())
    }

    fn leave_behind(&mut self, path: &[u8], status: CopyStatus, why: &str) -> Result<()> {
        self.is_all_read = false;
        (self.report)(CopyResult { status, path, destination: None, note: Some(why) })
    }

    /// Makes the folders and links, and reads each file into its drafts.
    fn write<'i>(&mut self, batch: &'i [SourceItem]) -> Result<Vec<PlacedItem<'i>>> {
        let mut inputs = Vec::with_capacity(batch.len());
        for (number, item) in batch.iter().enumerate() {
            match item.entry.kind {
                Kind::File => {}
                Kind::Directory => {
                    self.copied.folders.push((item.path.clone(), item.stat().modified))
                }
                Kind::Symlink => match item.entry.link_target() {
                    Ok(target) => self.copied.links.push((item.path.clone(), target)),
                    Err(error) => {
                        self.leave_behind(&item.path, CopyStatus::Unreadable, &describe(&error))?;
                        continue;
                    }
                },
                _ => {
                    self.leave_behind(&item.path, CopyStatus::Skipped, "a device, pipe or socket")?;
                    continue;
                }
            }
            let mut writer = DraftWriter::default();
            let places = self.destinations.iter_mut().enumerate().map(|(index, destination)| {
                let placement = destination.place(item, number);
                let draft_error = if let Placement::Draft(path) = &placement {
                    writer.add(path.clone())
                } else {
                    DraftError::default()
                };
                PlacedItem { item, destination: index, placement, draft_error, file: None }
            });
            let tag = (item, Vec::from_iter(places));
            let origin =
                if item.entry.kind == Kind::File { item.entry.origin() } else { Origin::Nothing };
            inputs.push((Input { origin, tag }, Some(Box::new(writer) as Box<dyn Sink>)));
        }
        let (engine, plan, mut placed) = (self.engine, self.plan.clone(), Vec::new());
        engine.run_with_sinks(
            &plan,
            inputs,
            &mut |(item, places): (&SourceItem, Vec<PlacedItem<'i>>), outcome| {
                let file = match outcome {
                    Outcome::Failed(error) => {
                        return self.leave_behind(
                            &item.path,
                            CopyStatus::Unreadable,
                            &describe(&error),
                        );
                    }
                    Outcome::NotRead => None,
                    Outcome::Hashed(hashed) => {
                        self.copied.files.push(CopiedFile {
                            path: item.path.clone(),
                            modified: item.stat().modified,
                            record: hashed.record,
                        });
                        Some(self.copied.files.len() - 1)
                    }
                };
                placed.extend(places.into_iter().map(|place| PlacedItem { file, ..place }));
                Ok(())
            },
        )?;
        Ok(placed)
    }

    /// Reads every copy back from its medium, and names the drafts that prove right.
    fn verify(&mut self, placed: Vec<PlacedItem>) -> Result<()> {
        let sync_errors: Vec<_> =
            self.destinations.iter().map(|it| it.sync().err().map(failed)).collect();
        let inputs = placed.into_iter().map(|mut place| {
            let error = place.draft_error.get().map(|error| (CopyStatus::Failed, describe(error)));
            if let (Some(refusal), Placement::Draft(_)) =
                (error.or(sync_errors[place.destination].clone()), &place.placement)
            {
                place.placement = Placement::Refused(refusal);
            }
            let origin = match &place.placement {
                Placement::Draft(path) | Placement::Existing(path) => origin_of(path),
                _ => Origin::Nothing,
            };
            Input { origin, tag: place }
        });
        self.engine.uncached().run(&self.plan, inputs, &mut |place: PlacedItem, outcome| {
            let destination = &mut self.destinations[place.destination];
            let source = place.file.map(|file| &self.copied.files[file].record);
            let (path, given) = (&place.item.path[..], destination.given);
            match settle(destination, &place, source, outcome) {
                Ok(None) => Ok(()),
                Ok(Some(status)) => {
                    (self.report)(CopyResult { status, path, destination: Some(given), note: None })
                }
                Err((status, why)) => {
                    destination.refused.insert(path.into());
                    (self.report)(CopyResult::at(given, path, status, &why))
                }
            }
        })
    }
}

fn origin_of(path: &Path) -> Origin {
    FolderTree::at(path).find(b"", false).map_or(Origin::Nothing, |entry| entry.origin())
}

/// What became of an item in a destination, given what was read back from there.
fn settle(
    destination: &Destination,
    place: &PlacedItem,
    source: Option<&Record>,
    read_back: Outcome,
) -> std::result::Result<Option<CopyStatus>, Refusal> {
    let is_equal = match (&place.placement, read_back) {
        (Placement::Done(status), _) => return Ok(*status),
        (Placement::Refused(refusal), _) => return Err(refusal.clone()),
        (_, Outcome::Hashed(copy)) => Some(&copy.record) == source,
        (_, Outcome::Failed(error)) => return Err(cannot("read it back", error)),
        (_, Outcome::NotRead) => {
            return Err((CopyStatus::Failed, "it vanished before it was read back".into()));
        }
    };
    match &place.placement {
        Placement::Draft(draft) if is_equal => {
            destination.commit(place.item, draft).map(|()| Some(CopyStatus::Copied))
        }
        Placement::Draft(_) => {
            Err((CopyStatus::Mismatch, "other bytes were read back than were written".into()))
        }
        _ if is_equal => Ok(Some(CopyStatus::Present)),
        _ => Err(conflict("a file with other content has this name")),
    }
}
