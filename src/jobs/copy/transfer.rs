//! Reads the source's files into their drafts, while the verifier follows on a thread of its own.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender};

use super::naming::{Verified, VerifiedCopy};
use super::report::{Attempt, Report};
use super::samples::{self, Samples};
use super::source::Source;
use super::survey::Stage;
use super::times::VerifiedTimes;
use super::verifier::{FILES_PER_ROUND, Verifier};
use super::writer::{Draft, DraftWriter, FileCopy, FileTask, READ_BACK, Written};
use crate::core::error::{Error, Result, describe};
use crate::engine::{Consumer, Engine, Hashed, Input, Outcome, Plan, Sink};
use crate::fixity::package::{CopiedItem, CopiedTree, Records};
use crate::fixity::verdict::{PathTable, TableCursor};
use crate::jobs::event::Event;
use crate::jobs::event::copy::{CopyResult, CopyStatus};
use crate::sys::{self, Kind};

/// The engine starts its largest files first, so it is given this much at a time. A kill then leaves
/// little that is written and not verified.
const BYTES_PER_BATCH: u64 = 4 << 30;
/// With fewer to spare, two runs of the engine at once could want more than there are.
const DESCRIPTORS_TO_OVERLAP: usize = 512;
const LARGEST_SMALL_FILE: u64 = 64 << 10;

/// How far one destination has come.
pub struct Progress {
    pub stages: Vec<Stage>,
    pub times: VerifiedTimes,
    /// Nothing is written to it while something in it may still prove to be in the way.
    pub may_write: bool,
    /// Something in it is in the way, so it is left alone.
    pub is_refused: bool,
    /// It lacks some attribute, time or hole.
    pub is_incomplete: bool,
}

impl Progress {
    /// Notes what became of a row, and gives its result's status and note.
    pub fn note<'a>(
        &mut self,
        row: usize,
        result: &'a Attempt<CopyStatus>,
    ) -> (CopyStatus, Option<&'a str>) {
        let (status, note) =
            result.as_ref().map_or_else(|it| (it.0, Some(&*it.1)), |&it| (it, None));
        self.is_incomplete |= status == CopyStatus::Incomplete;
        self.is_refused |= status == CopyStatus::Conflict && !self.may_write;
        self.stages[row] = match (status, self.stages[row]) {
            (CopyStatus::Present, _) | (CopyStatus::Incomplete, Stage::ToCompare) => Stage::Present,
            (CopyStatus::Copied | CopyStatus::Incomplete, _) => Stage::Written,
            _ => Stage::Lacking,
        };
        (status, note)
    }
}

pub struct Transfer<'a> {
    pub engine: &'a Engine,
    pub source: &'a Source,
    pub verifier: Verifier<'a>,
}

impl Transfer<'_> {
    /// Reads each file that has one of the `wanted` stages in some destination, and does all that
    /// can be done for it in the others too.
    pub fn run(
        &self,
        wanted: &[Stage],
        tree: &mut CopiedTree,
        progress: &mut [Progress],
        report: &mut Report,
    ) -> Result<()> {
        let overlaps = sys::spare_descriptors(DESCRIPTORS_TO_OVERLAP) == DESCRIPTORS_TO_OVERLAP;
        let (written, to_verify) = match overlaps {
            true => crossbeam_channel::bounded(2 * FILES_PER_ROUND),
            false => crossbeam_channel::unbounded(),
        };
        let (done, verified) = crossbeam_channel::unbounded();
        let verify = move || self.verifier.run(to_verify, done, overlaps);
        let plan = Plan::whole(tree.records.algorithms.clone());
        let mut tasks = self.tasks(wanted, &tree.items, progress).peekable();
        let mut results = Results {
            verifier: &self.verifier,
            items: &tree.items,
            records: &mut tree.records,
            progress,
            report,
            written: written.clone(),
            verified,
            in_order: VecDeque::new(),
            ready: HashMap::new(),
        };
        let samples = Arc::new(Samples::default());
        let mut read_all = || {
            while tasks.peek().is_some() {
                let mut bytes = 0_u64;
                let batch = std::iter::from_fn(|| {
                    let task = tasks.next_if(|_| bytes < BYTES_PER_BATCH)?;
                    bytes = bytes.saturating_add(task.entry.size().unwrap_or(0));
                    let has_drafts = task.copies.iter().any(|copy| copy.draft.is_some());
                    let sink = || {
                        Box::new(DraftWriter::new(task.clone(), written.clone(), samples.clone()))
                            as Box<dyn Sink>
                    };
                    let sink = has_drafts.then(sink);
                    Some((Input { origin: task.entry.origin(), tag: task }, sink))
                });
                self.engine.run_with_sinks(&plan, batch, &mut results)?;
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let mut verify = Some(verify);
            let spawn = |verify| std::thread::Builder::new().spawn_scoped(scope, verify);
            let thread = verify.take_if(|_| overlaps).map(spawn).transpose();
            let thread = thread
                .map_err(|error| Error::Refused(format!("cannot start a thread: {error}")))?;
            let read = read_all();
            _ = written.send(Written::End);
            match thread {
                Some(thread) => {
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                }
                None => verify.map_or(Ok(()), |verify| verify()),
            }
            .and(read)
        })?;
        results.send_ready()?;
        results.check_samples(&samples)
    }

    fn tasks<'t>(
        &'t self,
        wanted: &'t [Stage],
        items: &'t PathTable<CopiedItem>,
        progress: &[Progress],
    ) -> impl Iterator<Item = Arc<FileTask>> + use<'t> {
        let live = progress.iter().enumerate().filter(|(_, it)| !it.is_refused);
        let live = Vec::from_iter(live.map(|(index, it)| (index, it.stages.clone(), it.may_write)));
        let (destinations, mut cursor) = (self.verifier.destinations, TableCursor::default());
        // What has come or gone since the listing is found when the source is reviewed.
        self.source.walk().filter_map(move |(path, walked)| {
            let entry = walked.ok().filter(|entry| entry.kind == Kind::File)?;
            let row = items
                .seek(&mut cursor, &path)
                .filter(|&row| items.detail(row).kind == Kind::File)?;
            live.iter().find(|(_, stages, _)| wanted.contains(&stages[row]))?;
            let copies = live.iter().filter_map(|&(destination, ref stages, may_write)| {
                let to = &destinations[destination];
                let draft = match stages[row] {
                    Stage::ToWrite if may_write && items.detail(row).size <= LARGEST_SMALL_FILE => {
                        Some(Draft::new(to.drafts.path_of_small(row), to.volume))
                    }
                    Stage::ToWrite if may_write => Some(Draft::new(to.drafts.path(row), to.volume)),
                    Stage::ToCompare => None,
                    _ => return None,
                };
                Some(FileCopy { destination, draft })
            });
            Some(Arc::new(FileTask { row, path, entry, copies: copies.collect() }))
        })
    }
}

/// Hands each file to the verifier as soon as it is written, and reports in the order of the paths.
struct Results<'a, 'r, 'l> {
    verifier: &'a Verifier<'a>,
    items: &'a PathTable<CopiedItem>,
    records: &'a mut Records,
    progress: &'a mut [Progress],
    report: &'a mut Report<'r, 'l>,
    written: Sender<Written>,
    verified: Receiver<Verified>,
    /// The rows that have been read and not yet reported.
    in_order: VecDeque<usize>,
    ready: HashMap<usize, Verified>,
}

impl Results<'_, '_, '_> {
    fn unreadable(&mut self, row: usize, why: String) {
        self.ready.insert(row, Verified { row, copies: Err((CopyStatus::Unreadable, why)) });
    }

    fn check_samples(&mut self, samples: &Samples) -> Result<()> {
        let samples = samples.take();
        for (destination, progress) in self.verifier.destinations.iter().zip(&mut *self.progress) {
            destination.volume.drop_drive_cache();
            for (&row, samples) in &samples {
                let path = self.items.path(row);
                if progress.stages[row] == Stage::Written
                    && let Err(why) = samples::require(&destination.path_of(path), samples)
                {
                    progress.stages[row] = Stage::Lacking;
                    self.report.trouble(Some(destination.given), path, &why)?;
                }
            }
        }
        Ok(())
    }

    fn send_ready(&mut self) -> Result<()> {
        self.ready.extend(self.verified.try_iter().map(|verified| (verified.row, verified)));
        while let Some(Verified { row, copies }) =
            self.in_order.front().and_then(|row| self.ready.remove(row))
        {
            self.in_order.pop_front();
            let path = self.items.path(row);
            let copies = match copies {
                Ok(copies) => copies,
                Err(why) => {
                    self.progress.iter_mut().for_each(|it| it.stages[row] = Stage::Lacking);
                    self.report.trouble(None, path, &why)?;
                    continue;
                }
            };
            for VerifiedCopy { destination: index, result, modified } in copies {
                self.progress[index].times.note(row, modified);
                let (status, note) = self.progress[index].note(row, &result);
                let destination = Some(self.verifier.destinations[index].given);
                let content = self
                    .records
                    .get(row)
                    .map(|(size, digests)| (size, digests, &self.records.written));
                self.report.send(CopyResult { status, path, destination, note, content })?;
            }
        }
        Ok(())
    }
}

impl Consumer<Arc<FileTask>> for Results<'_, '_, '_> {
    fn hashed(&mut self, task: &Arc<FileTask>, Hashed { record, .. }: &Hashed) -> Result<()> {
        let digest = record.digest(&self.records.algorithms, READ_BACK.into());
        match digest.and_then(|it| it.try_into().ok()) {
            Some(digest) if self.records.insert(task.row, record) => {
                let file = Written::File { task: task.clone(), size: record.size, digest };
                // The verifier has its own error to give.
                self.written
                    .send(file)
                    .map_err(|_| Error::Refused("the copy was stopped".into()))?;
            }
            _ => self.unreadable(task.row, "it gave other bytes when it was read again".into()),
        }
        Ok(())
    }

    fn outcome(&mut self, task: Arc<FileTask>, outcome: Outcome) -> Result<()> {
        match outcome {
            Outcome::Hashed(_) => {}
            Outcome::Failed(error) => self.unreadable(task.row, describe(&error)),
            Outcome::NotRead => self.unreadable(task.row, "it was not read".into()),
        }
        self.in_order.push_back(task.row);
        self.send_ready()
    }

    fn idle(&mut self) -> Result<()> {
        self.send_ready()?;
        (self.report.listener)(Event::Idle)
    }
}
