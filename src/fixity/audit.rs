//! What an audit reads, and how it tells a corrupt file from a changed one.

use std::path::Path;

use foldhash::HashSet;

use super::baselines::Baselines;
use super::hashing::Resume;
use super::loaded::LoadedList;
use super::manifest::{Journal, Observation, PriorState, StoredState};
use super::scan::{ScanVisitor, Visit};
use super::verdict::{Change, Content, Inventory, RowMatch, Seen, Status, Verdict};
use crate::core::error::Result;
use crate::tree::Entry;

pub struct AuditVisitor<'a> {
    list: &'a LoadedList,
    /// Compare sizes, and read nothing.
    is_quick: bool,
    /// Loaded at the first changed file, so an audit that passes never reads the state.
    baselines: Option<Baselines<'a>>,
    /// The rows whose files have other content under their recorded size and modification time.
    corrupt: HashSet<usize>,
}

impl<'a> AuditVisitor<'a> {
    pub fn new(list: &'a LoadedList, is_quick: bool) -> Self {
        Self { list, is_quick, baselines: None, corrupt: HashSet::default() }
    }

    pub fn annotate(&self, Verdict { finding, row, .. }: &mut Verdict) {
        if finding.status == Status::Changed && row.is_some_and(|row| self.corrupt.contains(&row)) {
            finding.status = Status::Corrupt;
        }
    }
}

impl ScanVisitor for AuditVisitor<'_> {
    /// What a checkpoint holds was read by this same audit.
    const RESUMED_IS_VERIFIED: bool = true;

    fn visit(&mut self, entry: &Entry, _: &[u8], _: RowMatch) -> Visit<'_> {
        let size_only = Seen::Now(Content::File { size: entry.size(), digests: &[] });
        if self.is_quick { Visit::Skip(size_only) } else { Visit::Read }
    }

    fn file(&mut self, now: Observation, place: RowMatch, status: Status) {
        if let (Status::Changed, RowMatch::Listed(row)) = (status, place) {
            let then = self.baselines.get_or_insert_with(|| Baselines::read(self.list)).get(row);
            if Change::judge(None, then, now.baseline.stamp, || false) == Change::Corrupt {
                self.corrupt.insert(row);
            }
        }
    }
}

/// Opens and locks a checkpoint. One that was made for another root or other entries is emptied.
pub fn open_checkpoint(
    path: &Path,
    root_id: &[u8],
    entries: &Inventory,
) -> Result<(Resume, PriorState)> {
    let (subject, mut finished) =
        ([root_id, fingerprint(entries).as_bytes()].concat(), StoredState::default());
    let (journal, prior) = Journal::of_checkpoint(path, &subject, |_, seen| finished.add(seen))?;
    finished.sort();
    Ok((Resume { journal, finished }, prior))
}

/// Tells one list's entries from any other's.
fn fingerprint(entries: &Inventory) -> blake3::Hash {
    let (mut hasher, mut entry) = (blake3::Hasher::new(), Vec::new());
    for row in 0..entries.len() {
        entry.clear();
        entry.extend(entries.content(row).size().unwrap_or(u64::MAX).to_le_bytes());
        for field in [entries.path(row), entries.body(row)] {
            entry.extend((field.len() as u64).to_le_bytes());
            entry.extend_from_slice(field);
        }
        hasher.update(&entry);
    }
    hasher.finalize()
}
