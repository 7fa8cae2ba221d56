//! Compares a walk with a list, reading the files that the job wants read.

use std::cell::RefCell;
use std::io;
use std::time::SystemTime;

use super::columns::ColumnResolver;
use super::hashing::{FileTag, FileToRead};
use super::loaded::{LoadedList, are_short};
use super::manifest::{Journal, Observation, Resume, StoredState};
use super::scope::{Coverage, TreeScope, Walked};
use super::verdict::{
    Comparison, Content, MatchRules, PackedDigests, RowMatch, Seen, Stamp, Status, Verdicts,
};
use crate::core::error::{Error, Result, describe};
use crate::core::names::file_name;
use crate::core::own_file::OwnFile;
use crate::core::record::{Algorithm, Algorithms};
use crate::engine::{Consumer, Engine, Hashed, Outcome, Plan};
use crate::sys::Kind;
use crate::tree::Entry;

/// How many files are tried with the likeliest algorithm alone, where a list does not name it.
const TRIAL: usize = 4;
/// The most files that are hashed with every candidate before looking whether one has won.
const LARGEST_BATCH: usize = 1024;

/// What to do with a regular file.
pub enum Visit<'a> {
    /// Read it, unless an interrupted run did.
    Read,
    /// Read it in any case.
    Reread,
    /// Compare this instead of reading it.
    Skip(Seen<'a>),
    /// Do nothing yet: [`ScanVisitor::next_batch`] will give it again.
    Later,
}

/// The part of a scan that differs between jobs.
pub trait ScanVisitor {
    /// Whether a file that an interrupted run read and matched is `ok`, rather than `unchecked`.
    const RESUMED_IS_VERIFIED: bool;

    fn visit(&mut self, entry: &Entry, path: &[u8], place: RowMatch) -> Visit<'_>;

    /// A listed file as soon as it is hashed, if its list's algorithms are known by then.
    fn hashed(&mut self, _now: Observation, _row: usize, _is_intact: bool) -> Result<()> {
        Ok(())
    }

    /// A file that was read, and how it compares with its own record.
    fn file(
        &mut self,
        now: Observation,
        place: RowMatch,
        status: Status,
        is_resumed: bool,
    ) -> Result<()>;

    /// A file that could not be read.
    fn unreadable(&mut self, _path: &[u8], _place: RowMatch, _error: &io::Error) -> Result<()> {
        Ok(())
    }

    /// A link that differs from the list.
    fn link(&mut self, _path: &[u8], _target: &[u8]) {}

    /// No result has been ready for a while.
    fn idle(&mut self) -> Result<()> {
        Ok(())
    }

    /// More files to visit, once the walk and the batches before have been read.
    fn next_batch(&mut self) -> Result<Option<Vec<Walked>>> {
        Ok(None)
    }

    /// The modification time that a row's file had, if it is known.
    fn recorded_time(&self, row: usize) -> Option<u64>;
}

pub struct TreeScan<'a, 'b> {
    pub engine: &'b Engine,
    pub scope: &'b TreeScope,
    pub list: &'a LoadedList,
    pub rules: MatchRules<'a>,
    /// Where the report goes. Unless they are listed, these files are not part of the tree.
    pub outputs: &'b [OwnFile],
    /// To compute besides what the list has.
    pub extra: &'b [Algorithm],
}

/// What the engine's inputs and its consumer share. They take turns on one thread.
struct ScanState<'a, 'b, V> {
    list: &'a LoadedList,
    comparison: Comparison<'a>,
    resolver: ColumnResolver,
    visitor: &'b mut V,
}

impl<'a> TreeScan<'a, '_> {
    /// Also returns what the scan showed of the list's algorithms.
    pub fn run(
        self,
        walked: impl Iterator<Item = Walked>,
        resume: Option<&mut Resume>,
        visitor: &mut impl ScanVisitor,
    ) -> Result<(Verdicts<'a>, ColumnResolver)> {
        let Self { engine, scope, list, rules, outputs, extra } = self;
        let is_checked = |row| scope.coverage(list.entries.path(row)) == Coverage::Checked;
        let resolver = ColumnResolver::new(list);
        let comparison = Comparison::new(&list.entries, rules, is_checked);
        let state = RefCell::new(ScanState { list, comparison, resolver, visitor });
        let began = SystemTime::now();
        let (mut journal, finished) = resume.map(|it| (&mut it.journal, &it.finished)).unzip();
        let mut hash = |mut algorithms: Algorithms,
                        files: &mut dyn Iterator<Item = FileToRead>,
                        trial: &[FileToRead]| {
            algorithms.extend(extra.iter().copied());
            let plan = Plan::whole(algorithms);
            let (algorithms, journal) = (&plan.algorithms, journal.as_deref_mut());
            let (trial, again) = (trial.iter(), Vec::new());
            let mut consumer =
                ScanConsumer { state: &state, journal, finished, algorithms, trial, again };
            engine.run(
                &plan,
                files.map(|it| it.input(finished, algorithms, began)),
                &mut consumer,
            )?;
            consumer.journal.map_or(Ok(()), Journal::flush)?;
            Ok::<_, Error>(consumer.again)
        };
        let mut files = walked.filter_map(|one| state.borrow_mut().admit(one, outputs));
        let is_settled = || state.borrow().resolver.is_settled();

        // The likeliest algorithm is nearly always right, and the others may be far slower. So the
        // first files are hashed with it alone. Those before the first match are read again.
        let mut again = Vec::new();
        let has_trial = !is_settled();
        let trial = Vec::from_iter(files.by_ref().take(if has_trial { TRIAL } else { 0 }));
        if !trial.is_empty() {
            let likeliest =
                state.borrow().resolver.likeliest().filter(|it| it.is_exact()).collect();
            again = hash(likeliest, &mut trial.iter().cloned(), &trial)?;
        }
        let (mut files, mut batch) = (again.into_iter().chain(files).peekable(), TRIAL);
        while files.peek().is_some() {
            let possible = state.borrow().resolver.possible();
            let mut some = files.by_ref().take(if is_settled() { usize::MAX } else { batch });
            hash(possible, &mut some, &[])?;
            batch = LARGEST_BATCH.min(batch * 2);
        }
        drop(files);
        let next_batch = || state.borrow_mut().visitor.next_batch();
        while let Some(batch) = next_batch()? {
            let possible = state.borrow().resolver.possible();
            let admit = |one| state.borrow_mut().admit(one, outputs);
            hash(possible, &mut batch.into_iter().filter_map(admit), &[])?;
        }

        let ScanState { comparison, resolver, visitor, .. } = state.into_inner();
        let is_same_file = |row, path: &[u8]| {
            let time = || Some(Stamp::from(scope.tree.find(path, true)?.stat.as_deref()?).modified);
            file_name(list.entries.path(row)) == file_name(path)
                || visitor.recorded_time(row).is_some_and(|then| time() == Some(then))
        };
        Ok((comparison.finish(are_short(&list.columns).then_some(&is_same_file)), resolver))
    }
}

struct ScanConsumer<'a, 'b, 'c, V> {
    state: &'c RefCell<ScanState<'a, 'b, V>>,
    journal: Option<&'c mut Journal>,
    finished: Option<&'c StoredState>,
    algorithms: &'c Algorithms,

    /// The files that are being tried with the likeliest algorithm alone, in order.
    trial: std::slice::Iter<'c, FileToRead>,
    /// Those of them that need the other algorithms too.
    again: Vec<FileToRead>,
}

impl<V: ScanVisitor> Consumer<FileTag> for ScanConsumer<'_, '_, '_, V> {
    fn hashed(&mut self, tag: &FileTag, hashed: &Hashed) -> Result<()> {
        let digests = PackedDigests::of(self.algorithms, &hashed.record.digests);
        let now =
            Observation { path: &tag.name.relative(), baseline: tag.baseline(hashed), digests };
        let ScanState { list, resolver, visitor, .. } = &mut *self.state.borrow_mut();
        // First, so that whatever a journal holds has been reported.
        if let (RowMatch::Listed(row), true) = (tag.place, resolver.is_settled()) {
            let digests = resolver.translate(digests);
            let agrees =
                list.entries.content(row).agrees_with(Content::file(hashed.record.size, &digests));
            agrees.map_or(Ok(()), |is_intact| visitor.hashed(now, row, is_intact))?;
        }
        self.journal.as_deref_mut().map_or(Ok(()), |journal| journal.record(&now))
    }

    fn outcome(&mut self, tag: FileTag, outcome: Outcome) -> Result<()> {
        let (path, state) = (&tag.name.relative(), &mut *self.state.borrow_mut());
        let tried = self.trial.next();
        let now = match (&outcome, self.finished.zip(tag.resumed)) {
            (Outcome::Hashed(hashed), _) => {
                let digests = PackedDigests::of(self.algorithms, &hashed.record.digests);
                Observation { path, baseline: tag.baseline(hashed), digests }
            }
            (Outcome::NotRead, Some((finished, index))) => finished.get(index),
            (Outcome::NotRead, None) => {
                return state.fail(path, tag.place, &io::Error::other("it was not read"));
            }
            (Outcome::Failed(error), _) => return state.fail(path, tag.place, error),
        };
        if let Some(file) = tried.filter(|_| state.resolver.lacks(now.digests)) {
            self.again.push(file.clone());
            return Ok(());
        }
        let (size, is_resumed) = (now.baseline.stamp.size, tag.resumed.is_some());
        let digests = state.resolver.translate(now.digests);
        let seen = if is_resumed && !V::RESUMED_IS_VERIFIED { Seen::Earlier } else { Seen::Now };
        let status = state.comparison.see(path, tag.place, seen(Content::file(size, &digests)));
        state.visitor.file(now, tag.place, status, is_resumed)
    }

    fn idle(&mut self) -> Result<()> {
        self.state.borrow_mut().visitor.idle()?;
        self.journal.as_deref_mut().map_or(Ok(()), Journal::flush)
    }
}

impl<V: ScanVisitor> ScanState<'_, '_, V> {
    /// Returns a regular file that must be read. Anything else is dealt with here and never opened.
    fn admit(&mut self, one: Walked, outputs: &[OwnFile]) -> Option<FileToRead> {
        let comparison = &mut self.comparison;
        let entry = one.map_err(|it| comparison.fail(&it.name.relative(), &describe(&it.error)));
        let entry = entry.ok()?;
        let path = &*entry.name.relative();
        let place = comparison.locate(path)?;
        let is_output = || outputs.iter().any(|output| entry.is(output));
        match entry.kind {
            Kind::File if place == RowMatch::Unlisted && is_output() => {}
            Kind::File => match self.visitor.visit(&entry, path, place) {
                Visit::Read => return Some(FileToRead { entry, place, may_resume: true }),
                Visit::Reread => return Some(FileToRead { entry, place, may_resume: false }),
                Visit::Skip(seen) => _ = comparison.see(path, place, seen),
                Visit::Later => {}
            },
            Kind::Symlink => match entry.link_target() {
                Ok(to) => {
                    if comparison.see(path, place, Seen::Now(Content::Link(&to))) != Status::Ok {
                        self.visitor.link(path, &to);
                    }
                }
                Err(error) => comparison.fail(path, &describe(&error)),
            },
            _ => _ = comparison.see(path, place, Seen::Special),
        }
        None
    }

    fn fail(&mut self, path: &[u8], place: RowMatch, error: &io::Error) -> Result<()> {
        self.comparison.fail(path, &describe(error));
        self.visitor.unreadable(path, place, error)
    }
}
