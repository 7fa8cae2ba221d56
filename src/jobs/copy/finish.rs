//! The end of a copy: checks the source again, then records and closes each destination.

use std::path::{Path, PathBuf};

use super::destination::COLLIDES;
use super::earlier::EarlierRecord;
use super::packaging::{Packaging, refusal};
use super::report::{Attempt, cannot, conflict};
use super::run::CopyRun;
use super::source::Review;
use super::survey::Stage;
use super::{lists, metadata};
use crate::core::atomic::folder_of;
use crate::core::error::Result;
use crate::fixity::verdict::Status;
use crate::jobs::event::copy::CopyStatus;
use crate::sys::Kind;

impl CopyRun<'_, '_, '_> {
    /// Holds the source to the manifests, bags and histories that it came with.
    pub(super) fn check_source(&mut self, came_with: Vec<EarlierRecord>) -> Result<()> {
        let follows_links = self.source.selection().is_some_and(|it| it.follow_links);
        let expects_all = self.proofs.is_whole_source
            && self.proofs.is_all_listed
            && self.source.path().is_some_and(Path::is_dir);
        self.proofs.agrees_with_records = true;
        for record in came_with {
            let (name, advice) = (&record.name, format!("see `deepsum audit {}`", record.audit));
            let damage =
                record.damage.iter().map(|it| (Vec::new(), format!("{name} is damaged: {it}")));
            let differences = record.differences(&self.tree, follows_links).into_iter();
            let differences = differences.filter_map(|(status, path)| match status {
                Status::Missing => {
                    expects_all.then(|| (path, format!("{name} lists it, but it is absent")))
                }
                _ => Some((path, format!("in the source already, it is not as {name} has it"))),
            });
            for (path, why) in damage.chain(differences) {
                self.proofs.agrees_with_records = false;
                self.report.trouble(
                    None,
                    &path,
                    &(CopyStatus::Conflict, format!("{why}; {advice}")),
                )?;
            }
        }
        Ok(())
    }

    fn review_source(&mut self) -> Result<Review> {
        let review =
            self.source.review(&self.tree, &self.left_behind, self.engine.settings.unstable_times);
        self.proofs.is_unchanged = review.changes.is_empty();
        let why =
            (CopyStatus::Unreadable, "the source changed during the copy; run it again".into());
        review.changes.iter().try_for_each(|(path, _)| self.report.trouble(None, path, &why))?;
        Ok(review)
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        let review = self.review_source()?;
        let mut recorded = 0;
        for index in self.live() {
            self.check_destination(index, &review)?;
            let has_all = self.progress[index].stages.iter().all(|stage| stage.is_placed());
            let is_recorded = self.proofs.is_source_sound() && has_all;
            let written = if is_recorded { self.write_record(index) } else { Ok(()) };
            match self.close(index, &review, is_recorded && written.is_ok())?.and(written) {
                Ok(()) => recorded += usize::from(is_recorded),
                Err(why) => self.report.trouble(Some(self.destinations[index].given), b"", &why)?,
            }
        }
        // Syncing may have taken long.
        if self.proofs.is_unchanged && recorded > 0 {
            self.review_source()?;
        }
        self.proofs.is_recorded = recorded == self.request.destinations.len();
        self.proofs.add_destinations(self.request.destinations.len(), &self.progress);
        Ok(())
    }

    /// Checks the names, sizes and times, and gives folders and links their attributes.
    fn check_destination(&mut self, index: usize, review: &Review) -> Result<()> {
        let (destination, progress) = (&self.destinations[index], &mut self.progress[index]);
        let (items, given) = (&self.tree.items, Some(destination.given));
        for row in review.changes.iter().filter_map(|change| change.1) {
            // It would be in the way of the next run. Until then it is kept, in case it is the good one.
            if progress.stages[row] == Stage::Written && items.detail(row).kind != Kind::Directory {
                _ = std::fs::rename(
                    destination.path_of(items.path(row)),
                    destination.drafts.set_aside(row),
                );
                progress.stages[row] = Stage::Lacking;
            }
        }
        let (is_placed, mut changed) = (|row: usize| progress.stages[row].is_placed(), Vec::new());
        let lost = destination.lost_names(&self.tree, is_placed, |row, now| {
            let is_resized = self.tree.records.get(row).is_some_and(|it| it.0 != now.size);
            if progress.times.is_noted(row)
                && (is_resized || progress.times.has_changed(row, now.modified))
            {
                changed.extend(is_placed(row).then_some(row));
            }
        });
        let written_to = (CopyStatus::Mismatch, "it was written to after it was read back".into());
        for (rows, why) in [(lost, conflict(COLLIDES)), (changed, written_to)] {
            for row in rows {
                progress.stages[row] = Stage::Lacking;
                self.report.trouble(given, items.path(row), &why)?;
            }
        }
        for (row, entry) in review.others.iter().filter(|it| progress.stages[it.0].is_placed()) {
            let (path, stat) = (items.path(*row), items.detail(*row));
            let is_inner_folder = stat.kind == Kind::Directory && !path.is_empty();
            let mut kept =
                metadata::keep_attributes(entry, &destination.path_of(path), is_inner_folder)
                    .map(drop);
            if is_inner_folder {
                kept = kept.and_then(|()| destination.require_time(stat.modified, stat.modified));
            }
            if let Err(why) = kept {
                progress.is_incomplete = true;
                self.report.trouble(given, path, &why)?;
            }
        }
        Ok(())
    }

    fn write_record(&mut self, index: usize) -> Attempt {
        let (destination, tree, info) = (&self.destinations[index], &self.tree, &self.request.info);
        // No record may outlive a file that it lists.
        destination.sync()?;
        let written = match (self.manifests[index].take(), self.request.packaging) {
            (Some(manifest), _) => lists::write_manifest(destination, manifest, tree),
            (None, Packaging::Bag) => lists::write_bag(destination, tree, info),
            (None, _) => lists::write_generations(self.engine, destination, tree, info),
        };
        written.map_err(refusal)
    }

    /// Removes the drafts, gives the folders their times and permissions, and syncs.
    fn close(&mut self, index: usize, review: &Review, has_record: bool) -> Result<Attempt> {
        self.destinations[index].drafts.release();
        let (destination, progress) = (&self.destinations[index], &mut self.progress[index]);
        let folders = review.others.iter().rev().filter(|it| it.1.kind == Kind::Directory);
        for (row, entry) in folders.filter(|it| progress.stages[it.0].is_placed()) {
            let path = self.tree.items.path(*row);
            // The root may be someone else's mount point.
            if let Err(error) = destination.finish_folder(path, entry)
                && !path.is_empty()
            {
                progress.is_incomplete = true;
                let why = metadata::not_kept(&cannot("set its time", error).1);
                self.report.trouble(Some(destination.given), path, &why)?;
            }
        }
        let folders =
            self.tree.rows_of(Kind::Directory).filter(|&row| progress.stages[row].is_placed());
        let folders = folders.map(|row| destination.path_of(self.tree.items.path(row)));
        let record = has_record.then(|| self.request.packaging.last_list(destination.given));
        let mut folders =
            folders.chain([destination.given, folder_of(destination.given)].map(PathBuf::from));
        Ok(folders
            .try_for_each(|folder| destination.sync_singly(&folder))
            .and_then(|()| destination.sync_at_last(record.as_deref())))
    }
}
