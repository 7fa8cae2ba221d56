//! The known entries of a run, and which of them its files have used.

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::rules::{HashdeepRules, MatchVerdict};
use crate::core::error::Result;
use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::core::record::{Algorithms, Record};
use crate::fixity::collection::Collection;
use crate::fixity::manifest::{self, STATE};
use crate::known::{EntryId, EntryIds, KnownEntry, KnownSet, SimilarEntries};
use crate::list::write::{Matched, Row};
use crate::list::{self, ListFormat};
use crate::tree::{FolderTree, Selection};

/// The lists of a run.
pub struct KnownHashes {
    pub set: KnownSet,
    /// The digests that files are looked up by.
    pub(super) algorithms: Algorithms,
    /// The entries that can match only by a similarity digest.
    pub similar: SimilarEntries,
    pub(super) rules: HashdeepRules,
    /// No list, and no line of one, failed to load.
    pub is_complete: bool,
}

/// Looks files up, and marks the entries that they use.
pub struct UsageTracker<'a> {
    pub known: &'a KnownHashes,
    /// The columns of the records that it is given.
    columns: &'a Algorithms,
    used: EntryIds,
    /// The entries whose namesakes are in `used` already, so that equal files do not add them again.
    with_namesakes: EntryIds,
    /// The name, with any offsets, of the latest row.
    pub name: Vec<u8>,
    /// The name of the entry that the latest row was taken to be.
    pub known_name: Vec<u8>,
}

impl<'a> UsageTracker<'a> {
    pub fn new(known: &'a KnownHashes, columns: &'a Algorithms) -> Self {
        let (used, with_namesakes) = (EntryIds::default(), EntryIds::default());
        Self { known, columns, used, with_namesakes, name: Vec::new(), known_name: Vec::new() }
    }

    /// `None` if no entry shares a digest with the row.
    pub fn look_up(&mut self, row: &Row, record: Option<&Record>) -> Result<Option<MatchVerdict>> {
        self.name.clear();
        self.name.extend_from_slice(row.name);
        row.append_offsets(&mut self.name);
        let Some(record) = record else { return Ok(None) };
        let KnownHashes { set, rules, .. } = self.known;
        let hits = set.find(self.columns, record)?;
        let converted = rules.style.convert(&self.name);
        // On Windows, a manifest or a list from Unix has `/` where the walk prints `\`.
        let slashed = [&self.name[..], &converted].map(names::with_slashes);
        let mut spellings =
            SmallVec::from_buf([&self.name[..], &slashed[0], &converted, &slashed[1]]);
        spellings.dedup();
        let Some((hit, verdict)) = rules.choose(&hits, &spellings) else { return Ok(None) };
        self.used.insert(hit.id);
        if verdict.is_match() && self.with_namesakes.insert(hit.id) {
            for namesake in rules.namesakes(&hits, hit) {
                self.used.insert(namesake.id);
            }
        }
        self.known_name.clear();
        self.known_name.extend_from_slice(self.known.name_of(hit.id, hit.name));
        Ok(Some(verdict))
    }

    /// The nearest entry, by the first algorithm that finds any. Every near entry counts as used.
    pub fn nearest(&mut self, record: &Record) -> Option<Matched<'a>> {
        let hits = self.known.similar.nearest(self.columns, record, Some(&mut self.used));
        let best = hits.min_by_key(|hit| (hit.algorithm, hit.distance()))?;
        Some(Matched { name: best.name.unwrap_or_default(), score: Some(best.score) })
    }

    /// Gives the name of each unused entry, in list order. A file listed twice comes once.
    pub fn unused(&self, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut seen = HashSet::new();
        self.known.set.scan(|id, entry| {
            let mut is_new = || entry.name.is_none() || seen.insert(fingerprint(&entry));
            if !self.used.contains(id) && is_new() {
                each(self.known.name_of(id, entry.name))?;
            }
            Ok(())
        })
    }

    pub fn all_used(&self) -> Result<bool> {
        Ok(!self.known.set.any(|id, _| !self.used.contains(id))?)
    }
}

impl KnownHashes {
    /// The lists with their side files, which an audit does not count as new.
    pub(super) fn files(&self) -> impl Iterator<Item = OwnFile> {
        let lists = self.set.paths().filter(|list| !list::is_stdin(list));
        lists.flat_map(|list| own_files(&Collection::at(list)))
    }

    /// md5deep names the entries of an EnCase list after the list.
    fn name_of<'a>(&'a self, id: EntryId, name: Option<&'a [u8]>) -> &'a [u8] {
        name.unwrap_or_else(|| match self.set.lists[id.list].sources() {
            [source] if source.format == ListFormat::Encase.to_string() => {
                names::bytes(&source.name)
            }
            _ => b"",
        })
    }
}

/// The files that a walk must leave out. Only a manifest has more than a state and signatures.
fn own_files(collection: &Collection) -> Vec<OwnFile> {
    let is_manifest = collection.path.is_file() && collection.open_manifest().is_ok();
    let suffixes = if is_manifest { manifest::WITH_SIDECARS } else { &["", STATE] };
    let paths = suffixes.iter().map(|suffix| collection.side_file(suffix));
    let (mut files, selection) = (Vec::new(), Selection::default());
    for path in paths.chain(manifest::signatures(&collection.path)) {
        let entries = FolderTree::at(path).walk(&selection, None).flatten();
        files.extend(entries.filter_map(|entry| OwnFile::at(entry.local_path()?)));
    }
    files
}

/// A short hash of an entry, so that repeats can be recognised without keeping the entries.
fn fingerprint(entry: &KnownEntry) -> [u8; 16] {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&entry.size.unwrap_or(0).to_le_bytes());
    for field in entry.digests().map(|(_, digest)| digest).chain(entry.name) {
        hasher.update(&field.len().to_le_bytes()).update(field);
    }
    let mut fingerprint = [0; 16];
    hasher.finalize_xof().fill(&mut fingerprint);
    fingerprint
}
