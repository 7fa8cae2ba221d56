//! Compares a tree with a list.

use std::path::PathBuf;

use foldhash::HashSet;

use super::baselines::Baselines;
use super::columns::Columns;
use super::listing::{Listing, Loader};
use super::reader::{Job, Reader};
use super::scope::{self, Scope, Selection};
use super::survey::Survey;
use super::{Note, Observer, Status, Summary, counted, line_endings, mapping, report};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::core::record::Algorithms;
use crate::engine::Engine;
use crate::fixity::manifest::{self, Journal, OwnNames, Past, Recollection};
use crate::fixity::sign::Verified;
use crate::fixity::verdict::{Change, Comparison, Content, Place, Rules, Sight};
use crate::list::List;
use crate::tree::{Entry, Walk};

/// An audit of a tree against a list in any format that has paths.
#[derive(Clone, Debug, Default)]
pub struct Audit {
    /// The list. It and its sidecars are not part of the tree.
    pub list: PathBuf,
    /// The folder that the list describes.
    pub root: PathBuf,
    /// The part to audit. A manifest's own exclusions apply as well.
    pub selection: Selection,
    /// Read through links instead of comparing their targets.
    pub follow_links: bool,
    /// What the list's digests are, if it does not say. If empty, the data decides.
    pub algorithms: Algorithms,
    /// What to take off the list's paths, in place of any prefix that would be inferred.
    pub strip_prefix: Option<PathBuf>,
    /// Ignore the files that the list does not name.
    pub listed_only: bool,
    /// Compare names and sizes, and read no content.
    pub quick: bool,
    /// A file that lets an interrupted audit go on. It is removed once the audit is reported.
    pub checkpoint: Option<PathBuf>,
    /// A minisign key. Without its signature in `LIST.minisig`, the list is refused.
    pub public_key: Option<PathBuf>,
    /// The files that the report is being written to.
    pub outputs: Vec<OwnFile>,
}

impl Audit {
    /// An audit that reads every byte beneath `root`.
    pub fn new(list: impl Into<PathBuf>, root: impl Into<PathBuf>) -> Self {
        Self { list: list.into(), root: root.into(), ..Self::default() }
    }

    /// Gives `observer` one finding for each file of the tree or the list, and counts them.
    pub fn run(&self, engine: &Engine, observer: &mut dyn Observer) -> Result<Summary> {
        let root_identity = scope::identify_root(&self.root)?;
        let mut listing = self.load(observer)?;
        mapping::onto_tree(&mut listing, &self.root, self.strip_prefix.as_deref(), observer)?;
        let (entries, scope) = (&listing.entries, self.scope(&listing, observer)?);
        let (mut checkpoint, earlier) = self.open_checkpoint(&listing, &root_identity, observer)?;

        let aliases = (!listing.is_manifest).then(|| listing.aliases());
        let mut columns = Columns::of(&listing);
        let rules = Rules {
            comparable: if self.quick { 0 } else { columns.exact() },
            listed_only: self.listed_only,
            lists_links: listing.is_manifest,
            aliases: aliases.as_ref(),
        };
        let comparison = Comparison::new(entries, rules, |row| scope.selects(entries.path(row)));
        let survey = Survey::new(comparison, &scope, &self.outputs);
        let (also, journal) = (&Algorithms::default(), checkpoint.as_mut());
        let reader = Reader { engine, columns: &mut columns, also, journal, earlier: &earlier };
        let corrupt = self.walk(&listing, &scope, rules, &survey, reader)?;
        drop(earlier);

        let verdicts = survey.finish(observer);
        let converted = match self.quick {
            true => HashSet::default(),
            false => line_endings::find(engine, &self.root, entries, &verdicts, &mut columns)?,
        };
        let summary = report(&verdicts, observer, |verdict| {
            let (Status::Changed, Some(row)) = (verdict.finding.status, verdict.row) else {
                return;
            };
            if corrupt.contains(&row) {
                verdict.finding.status = Status::Corrupt;
            } else if converted.contains(&row) {
                verdict.finding.note = Some(Note::LineEndings);
            }
        })?;
        let concluded = self.conclude(&listing, &scope, &columns, &summary, observer);
        if concluded.is_ok() {
            // A report that cannot be written must not cost the reading.
            observer.summary(&summary)?;
        }
        checkpoint.map_or(Ok(()), Journal::remove)?;
        concluded.map(|()| summary)
    }

    /// Shows the tree to `survey`. Returns the rows that are corrupt.
    fn walk(
        &self,
        listing: &Listing,
        scope: &Scope,
        rules: Rules,
        survey: &Survey,
        reader: Reader,
    ) -> Result<HashSet<usize>> {
        let options = scope.walk_options(self.follow_links, self.quick || reader.journal.is_some());
        let is_wanted = |folder: &[u8]| {
            !self.listed_only || rules.rows_beneath(&listing.entries, folder).next().is_some()
        };
        let walk = Walk::new(&self.root, &options).entering(&is_wanted);
        let files = walk.filter_map(|walked| survey.admit(walked, |_, _| {}));
        if self.quick {
            compare_sizes(files, survey);
            return Ok(HashSet::default());
        }
        compare_content(reader, files, survey, listing)
    }

    fn load(&self, observer: &mut dyn Observer) -> Result<Listing> {
        let listing = match &self.public_key {
            None => Loader::open(&self.list, &self.algorithms)?.load()?,
            Some(key) => {
                let mut verified = Verified::open(&self.list, key)?;
                let list = List::read(verified.reader(), &self.list, &self.algorithms);
                let listing = list.and_then(Loader::new).and_then(Loader::load);
                verified.confirm()?;
                let comment = verified.trusted_comment.replace('\t', " ");
                let (name, comment) = (names::shown(&self.list), names::shown(&comment));
                observer.notice(&format!("{name}: good signature; trusted comment: {comment}"));
                listing?
            }
        };
        listing.require_one_of(&self.algorithms)?;
        Ok(listing)
    }

    fn scope(&self, listing: &Listing, observer: &mut dyn Observer) -> Result<Scope> {
        let exclude = [&self.selection.exclude[..], &listing.exclude].concat();
        let mut scope = Scope::in_tree(&self.root, &exclude, &self.selection.only, &self.list)?;
        let own_records =
            |scope: &Scope| listing.entries.paths().filter(|path| scope.is_own(path)).count();
        let unchecked = own_records(&scope);
        if unchecked > 0 {
            let (name, records) = (listing.name(), counted(unchecked, "record"));
            observer.notice(&format!("{name}: passed over {records} of itself or its sidecars"));
        }
        if let Some(checkpoint) = &self.checkpoint {
            scope.add_own(checkpoint, OwnNames::alone);
            if own_records(&scope) > unchecked {
                let name = names::shown(checkpoint);
                return Err(Error::Refused(format!(
                    "{name} is a listed file, not a checkpoint; give --resume another name"
                )));
            }
        }
        scope.require_matches(|path| scope::lists(&listing.entries, path))?;
        Ok(scope)
    }

    fn open_checkpoint(
        &self,
        listing: &Listing,
        root_identity: &[u8],
        observer: &mut dyn Observer,
    ) -> Result<(Option<Journal>, Recollection)> {
        let mut earlier = Recollection::default();
        let Some(path) = self.checkpoint.as_ref().filter(|_| !self.quick) else {
            return Ok((None, earlier));
        };
        let subject = [root_identity, fingerprint(listing).as_bytes()].concat();
        let (journal, past) = Journal::of_checkpoint(path, &subject, |_, seen| earlier.add(seen))?;
        earlier.sort();
        let name = names::shown(path);
        if past == Past::Other {
            observer.notice(&format!("{name} was made for another list or root; starting over"));
        } else if !earlier.is_empty() {
            observer.notice(&format!("{name}: resuming after {}", counted(earlier.len(), "file")));
        }
        Ok((Some(journal), earlier))
    }

    fn conclude(
        &self,
        listing: &Listing,
        scope: &Scope,
        columns: &Columns,
        summary: &Summary,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let (name, entries) = (listing.name(), &listing.entries);
        let is_of_empty_tree = listing.is_manifest && entries.is_empty();
        if summary.total() == 0 && !(is_of_empty_tree && scope.filter.selects_everything()) {
            return Err(Error::Refused("nothing was audited: no file is selected".into()));
        }
        if self.quick {
            let has_sizes = (0..entries.len()).any(|row| entries.content(row).size().is_some());
            let compared =
                if has_sizes { "names and sizes" } else { "names (the list has no sizes)" };
            observer.notice(&format!("--quick compared only {compared}: no content was verified"));
        } else if let Some(doubt) = columns.doubt().filter(|_| summary.count(Status::Changed) > 0) {
            observer.notice(&format!("{name}: {doubt}"));
        }
        Ok(())
    }
}

fn compare_sizes(files: impl Iterator<Item = (Entry, Place)>, survey: &Survey) {
    for (entry, place) in files {
        let content = Content::File { size: entry.stat.map(|stat| stat.size), digests: &[] };
        survey.see(&entry.name.relative(), place, Sight::Present(content));
    }
}

/// Returns the rows that are corrupt.
fn compare_content(
    reader: Reader,
    files: impl Iterator<Item = (Entry, Place)>,
    survey: &Survey,
    listing: &Listing,
) -> Result<HashSet<usize>> {
    let (mut baselines, mut corrupt) = (None, HashSet::default());
    let jobs = files.map(|(entry, place)| Job { entry, place, may_recall: true });
    reader.read(jobs, |path, place, reading| {
        let reading = match reading {
            Ok(reading) => reading,
            Err(error) => return survey.fail(path, &error),
        };
        // What a checkpoint holds was read by this same audit.
        let sight = match reading.sight {
            Sight::Recalled(content) => Sight::Present(content),
            sight => sight,
        };
        if let (Status::Changed, Place::Listed(row)) = (survey.see(path, place, sight), place) {
            let baseline = baselines.get_or_insert_with(|| read_baselines(listing)).get(row);
            if Change::judge(None, baseline, reading.baseline.stamp, || false) == Change::Corrupt {
                corrupt.insert(row);
            }
        }
    })?;
    Ok(corrupt)
}

/// An unreadable state file is like a lost one: a corrupt file is then only changed.
fn read_baselines(listing: &Listing) -> Baselines<'_> {
    let mut baselines = Baselines::new(listing);
    let state = manifest::sidecar(&listing.path, manifest::STATE);
    _ = manifest::read_state(&state, |_, observation| _ = baselines.add(observation));
    baselines
}

/// Tells one list's entries from any other's.
fn fingerprint(listing: &Listing) -> blake3::Hash {
    let (mut hasher, entries) = (blake3::Hasher::new(), &listing.entries);
    let mut entry = Vec::new();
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
