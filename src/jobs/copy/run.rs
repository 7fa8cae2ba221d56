//! The steps of a copy, up to the last file. [`finish`](super::finish) has the rest.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;

use itertools::Itertools;

use super::destination::Destination;
use super::earlier::EarlierRecord;
use super::packaging::Packaging;
use super::proofs::Proofs;
use super::report::{Report, conflict};
use super::source::{LeftBehind, Source};
use super::survey::{Stage, Survey};
use super::times::VerifiedTimes;
use super::transfer::{Progress, Transfer};
use super::verifier::Verifier;
use super::writer::READ_BACK;
use crate::core::error::Result;
use crate::core::names;
use crate::core::options::{EXCLUDE, either};
use crate::core::record::Algorithms;
use crate::engine::Engine;
use crate::fixity::collection::Collection;
use crate::fixity::package::{CopiedTree, Records};
use crate::fixity::verdict::Status;
use crate::jobs::event::copy::{CopyResult, CopyStatus};
use crate::jobs::event::{Event, NoticeKind};
use crate::jobs::intake::Intake;
use crate::source::cache_notice;
use crate::sys::{self, Kind, Volume};

/// What the user has asked for, besides the source.
pub struct CopyRequest<'a> {
    pub destinations: &'a [PathBuf],
    pub packaging: Packaging,
    /// If empty, those that suit the packaging.
    pub algorithms: Algorithms,
    /// Keys and values for the package.
    pub info: Vec<(String, String)>,
    /// Read the source a second time, from its medium.
    pub rereads: bool,
}

pub struct CopyRun<'a, 'r, 'l> {
    pub(super) engine: &'a Engine,
    pub(super) request: &'a CopyRequest<'a>,
    pub(super) source: &'a Source,
    pub(super) report: &'a mut Report<'r, 'l>,
    pub(super) tree: CopiedTree,
    pub(super) left_behind: LeftBehind,
    /// These three are of the destinations that could be opened.
    pub(super) destinations: Vec<Destination<'a>>,
    pub(super) manifests: Vec<Option<Collection>>,
    pub(super) progress: Vec<Progress>,
    caches: Mutex<BTreeMap<PathBuf, &'static str>>,
    pub(super) proofs: Proofs,
}

impl<'a, 'r, 'l> CopyRun<'a, 'r, 'l> {
    pub fn run(
        engine: &'a Engine,
        request: &'a CopyRequest<'a>,
        source: &'a Source,
        report: &'a mut Report<'r, 'l>,
    ) -> Result<Proofs> {
        let (tree, left_behind) = source.list()?;
        let (destinations, manifests, progress, caches, proofs) = Default::default();
        let mut run = Self {
            engine,
            request,
            source,
            report,
            tree,
            left_behind,
            destinations,
            manifests,
            progress,
            caches,
            proofs,
        };
        let came_with = EarlierRecord::of_source(source, &run.tree);
        let earlier = run.start(&came_with)?;
        run.survey(&earlier)?;
        run.transfer(earlier)?;
        run.check_source(came_with)?;
        run.finish().map(|()| run.proofs)
    }

    /// Opens the destinations, chooses the digests and begins the report.
    fn start(&mut self, came_with: &[EarlierRecord]) -> Result<Vec<EarlierRecord>> {
        let (packaging, mut earlier, mut refusals) =
            (self.request.packaging, Vec::new(), Vec::new());
        for path in self.request.destinations {
            let opened = Destination::open(path, packaging);
            match opened.and_then(|it| Ok((it, packaging.admit(path, &self.tree)?))) {
                Ok((destination, (record, manifest))) => {
                    self.destinations.push(destination);
                    self.manifests.push(manifest);
                    earlier.push(record);
                }
                Err(refusal) => refusals.push((path, refusal)),
            }
        }
        let written = packaging.algorithms(&self.request.algorithms, came_with, &earlier);
        let mut algorithms = written.clone();
        came_with.iter().for_each(|record| record.require_algorithms(&mut algorithms));
        algorithms.insert(READ_BACK.into());
        (self.report.listener)(Event::CopyStarted(&written))?;
        self.tree.records = Records::new(self.tree.items.len(), algorithms, written);

        if let Some(selection) = self.source.selection() {
            Intake::new(&selection.log, self.report.listener).finish()?;
        }
        match self.source.is_lost_and_found_empty(&self.tree) {
            Some(true) => self.report.remark(
                "lost+found was left out: only root may open it, and it has not been used",
            )?,
            Some(false) => {
                let why = "only root may open it, and the volume has files that were not found";
                self.left_behind.insert(b"lost+found".into(), (CopyStatus::Unreadable, why.into()));
            }
            None => {}
        }
        refusals.iter().try_for_each(|(path, why)| self.report.trouble(Some(path), b"", why))?;
        self.left_behind.iter().try_for_each(|(path, why)| self.report.trouble(None, path, why))?;
        self.proofs.is_all_listed = self.left_behind.is_empty();
        self.proofs.has_files = self.tree.rows_of(Kind::File).next().is_some();
        self.proofs.shows_streams = self.source.path().is_some_and(|it| !sys::hides_streams(it));
        self.proofs.is_whole_source = self.source.selection().is_some_and(|it| !it.is_partial());
        Ok(earlier)
    }

    /// Refuses the destinations that have something in the way, or too little space.
    fn survey(&mut self, earlier: &[EarlierRecord]) -> Result<()> {
        let (tree, mut promised) = (&self.tree, HashMap::new());
        for (destination, earlier) in self.destinations.iter().zip(earlier) {
            let (packaging, source, given) =
                (self.request.packaging, self.source.path(), Some(destination.given));
            let survey = Survey { destination, packaging, tree, source };
            let (stages, refusals) = survey.stages(earlier);
            let mut refusals =
                Vec::from_iter(refusals.into_iter().map(|it| (tree.items.path(it.0), it.1)));
            if refusals.is_empty() {
                refusals.extend(
                    survey.require_space(&stages, &mut promised).err().map(|it| (&[][..], it)),
                );
            }
            refusals.iter().try_for_each(|(path, why)| self.report.trouble(given, path, why))?;
            let is_refused = !refusals.is_empty();
            self.progress.push(Progress {
                times: VerifiedTimes::new(stages.len()),
                stages,
                may_write: false,
                is_refused,
                is_incomplete: false,
            });
        }
        let disk =
            |it: &Destination| sys::disk_of(it.given).map_or(it.volume.device, |disk| disk.id);
        for (index, one) in self.destinations.iter().enumerate() {
            if one.volume.is_memory() {
                let name = names::shown(one.given);
                self.report.remark(&format!(
                    "{name} lies in memory, and a restart loses it; is its drive mounted?"
                ))?;
            }
            if let Some(other) = self.destinations[..index].iter().find(|it| disk(it) == disk(one))
            {
                let [one, other] = [one, other].map(|it| names::shown(it.given));
                self.report.remark(&format!(
                    "{other} and {one} lie on one device, so one fault can take both copies; is each drive mounted?"
                ))?;
            }
        }
        Ok(())
    }

    /// A destination is written to only once the files and records that it has are known to agree
    /// with the source, so those are read first.
    fn transfer(&mut self, earlier: Vec<EarlierRecord>) -> Result<()> {
        const DOUBTFUL: [Stage; 2] = [Stage::ToCompare, Stage::Recorded];
        for index in self.live() {
            if !self.progress[index].stages.iter().any(|stage| DOUBTFUL.contains(stage)) {
                self.begin_writing(index)?;
            }
        }
        if self.live().iter().any(|&index| !self.progress[index].may_write) {
            self.read_files(&DOUBTFUL)?;
        }
        for (index, record) in earlier.into_iter().enumerate() {
            let (progress, given) = (&mut self.progress[index], self.destinations[index].given);
            if progress.may_write || progress.is_refused {
                continue;
            }
            let why = conflict(&format!("{} records other content for it", record.name));
            for (_, path) in
                record.differences(&self.tree, false).iter().filter(|it| it.0 == Status::Changed)
            {
                progress.is_refused = true;
                self.report.trouble(Some(given), path, &why)?;
            }
            if !progress.is_refused {
                self.begin_writing(index)?;
            }
        }
        for (destination, _) in
            self.destinations.iter_mut().zip(&self.progress).filter(|it| it.1.is_refused)
        {
            destination.drafts.release();
            let name = names::shown(destination.given);
            self.report.remark(&format!("nothing was copied to {name}; {} another folder, or {EXCLUDE} what cannot go there", either("give --to", "choose")))?;
        }
        if self.live().iter().any(|&index| self.progress[index].stages.contains(&Stage::ToWrite)) {
            self.read_files(&[Stage::ToWrite])?;
        }
        for (root, why) in self.caches.get_mut().into_iter().flatten() {
            let text = cache_notice(why);
            (self.report.listener)(Event::about(names::bytes(root), NoticeKind::Remark(&text)))?;
        }
        Ok(())
    }

    pub(super) fn live(&self) -> Vec<usize> {
        self.progress.iter().positions(|it| !it.is_refused).collect()
    }

    /// Makes the folders and links.
    fn begin_writing(&mut self, index: usize) -> Result<()> {
        let (destination, progress) = (&self.destinations[index], &mut self.progress[index]);
        progress.may_write = true;
        for (row, path) in self.tree.items.paths().enumerate() {
            let kind = self.tree.items.detail(row).kind;
            if progress.stages[row] == Stage::Recorded {
                progress.stages[row] = Stage::ToWrite;
            }
            if kind == Kind::File || progress.stages[row] != Stage::ToWrite {
                continue;
            }
            let made = destination.make(&self.tree, row, self.source.path());
            let (status, note) = progress.note(row, &made);
            if made.is_err() {
                progress.stages[self.tree.items.beneath(path)].fill(Stage::Lacking);
            }
            if made.is_err() || kind == Kind::Symlink {
                let destination = Some(destination.given);
                self.report.send(CopyResult { status, path, destination, note, content: None })?;
            }
        }
        Ok(())
    }

    fn read_files(&mut self, wanted: &[Stage]) -> Result<()> {
        let verifier = Verifier {
            engine: self.engine.uncached(),
            destinations: &self.destinations,
            reread: self
                .source
                .path()
                .filter(|_| self.request.rereads)
                .map(|it| (it, Volume::of(it))),
            keeps_metadata: self.source.path().is_some(),
            caches: &self.caches,
        };
        let transfer = Transfer { engine: self.engine, source: self.source, verifier };
        transfer.run(wanted, &mut self.tree, &mut self.progress, self.report)
    }
}
