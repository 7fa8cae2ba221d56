//! Compares a walk with a list, reading the files that the job wants read.

use std::cell::RefCell;
use std::time::SystemTime;

use super::columns::ColumnResolver;
use super::hashing::{FileResult, FileToRead, Resume, hash_files};
use super::loaded::LoadedList;
use super::manifest::Observation;
use super::scope::{Coverage, TreeScope, Walked};
use super::verdict::{Comparison, Content, MatchRules, RowMatch, Seen, Status, Verdicts};
use crate::core::error::{Result, describe};
use crate::core::own_file::OwnFile;
use crate::core::record::{Algorithm, Algorithms};
use crate::engine::Engine;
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
}

/// The part of a scan that differs between jobs.
pub trait ScanVisitor {
    /// Whether a file that an interrupted run read and matched is `ok`, rather than `unchecked`.
    const RESUMED_IS_VERIFIED: bool;

    fn visit(&mut self, entry: &Entry, path: &[u8], place: RowMatch) -> Visit<'_>;

    /// A file that was read, and how it compares with its own record.
    fn file(&mut self, now: Observation, place: RowMatch, status: Status);

    /// A link that differs from the list.
    fn link(&mut self, _path: &[u8], _target: &[u8]) {}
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
    comparison: Comparison<'a>,
    resolver: ColumnResolver,
    visitor: &'b mut V,
    translated: Vec<u8>,
}

impl<'a> TreeScan<'a, '_> {
    /// Also returns what the scan showed of the list's algorithms.
    pub fn run(
        self,
        walked: impl Iterator<Item = Walked>,
        mut resume: Option<&mut Resume>,
        visitor: &mut impl ScanVisitor,
    ) -> Result<(Verdicts<'a>, ColumnResolver)> {
        let Self { engine, scope, list, rules, outputs, extra } = self;
        let is_checked = |row| scope.coverage(list.entries.path(row)) == Coverage::Checked;
        let resolver = ColumnResolver::new(list);
        let comparison = Comparison::new(&list.entries, rules, is_checked);
        let state = RefCell::new(ScanState { comparison, resolver, visitor, translated: vec![] });
        let began = SystemTime::now();
        let mut hash = |mut algorithms: Algorithms,
                        files: &mut dyn Iterator<Item = FileToRead>,
                        each: &mut dyn FnMut(FileResult)| {
            algorithms.extend(extra.iter().copied());
            hash_files(engine, algorithms, (resume.as_deref_mut(), began), files, each)
        };
        let mut files = walked.filter_map(|one| state.borrow_mut().admit(one, scope, outputs));
        let is_settled = || state.borrow().resolver.is_settled();

        // The likeliest algorithm is nearly always right, and the others may be far slower. So the
        // first files are hashed with it alone. Those before the first match are read again.
        let mut again = Vec::new();
        let trial = Vec::from_iter(files.by_ref().take(if is_settled() { 0 } else { TRIAL }));
        if !trial.is_empty() {
            let likeliest =
                state.borrow().resolver.likeliest().filter(|it| it.is_exact()).collect();
            let mut tried = trial.iter();
            hash(likeliest, &mut trial.iter().cloned(), &mut |result| {
                let (file, state) = (tried.next(), &mut *state.borrow_mut());
                match result.observation.as_ref().is_ok_and(|now| state.resolver.lacks(now.digests))
                {
                    false => state.compare(result),
                    true => again.extend(file.cloned()),
                }
            })?;
        }
        let (mut files, mut batch) = (again.into_iter().chain(files).peekable(), TRIAL);
        while files.peek().is_some() {
            let possible = state.borrow().resolver.possible();
            let mut some = files.by_ref().take(if is_settled() { usize::MAX } else { batch });
            hash(possible, &mut some, &mut |result| state.borrow_mut().compare(result))?;
            batch = LARGEST_BATCH.min(batch * 2);
        }
        drop(files);
        let ScanState { comparison, resolver, .. } = state.into_inner();
        Ok((comparison.finish(), resolver))
    }
}

impl<V: ScanVisitor> ScanState<'_, '_, V> {
    /// Returns a regular file that must be read. Anything else is dealt with here and never opened.
    fn admit(&mut self, one: Walked, scope: &TreeScope, outputs: &[OwnFile]) -> Option<FileToRead> {
        let comparison = &mut self.comparison;
        let entry = one.map_err(|it| comparison.fail(&it.name.relative(), &describe(&it.error)));
        let entry = entry.ok()?;
        let path = &*entry.name.relative();
        let place = if scope.is_own(path) { None } else { comparison.locate(path) }?;
        let is_output = || outputs.iter().any(|output| output.is(entry.id.inode, &entry.name.path));
        match entry.kind {
            Kind::File if place == RowMatch::Unlisted && is_output() => {}
            Kind::File => match self.visitor.visit(&entry, path, place) {
                Visit::Read => return Some(FileToRead { entry, place, may_resume: true }),
                Visit::Reread => return Some(FileToRead { entry, place, may_resume: false }),
                Visit::Skip(seen) => _ = comparison.see(path, place, seen),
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

    fn compare(&mut self, FileResult { path, place, observation, is_resumed }: FileResult) {
        let now = match observation {
            Ok(now) => now,
            Err(error) => return self.comparison.fail(path, &describe(&error)),
        };
        let size = now.baseline.stamp.size;
        let content = self.resolver.translate(size, now.digests, &mut self.translated);
        let seen = if is_resumed && !V::RESUMED_IS_VERIFIED { Seen::Earlier } else { Seen::Now };
        let status = self.comparison.see(path, place, seen(content));
        self.visitor.file(now, place, status);
    }
}
