//! An update from the moment its manifest is loaded: compare, record, report.

use foldhash::HashSet;

use super::commit::Draft;
use super::damage::Unrecorded;
use super::decide::{Decider, Policy, Tally};
use super::records::Records;
use super::scan::{Found, Scan, Walked};
use super::{Update, Updated};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::engine::Engine;
use crate::fixity::manifest::{self, Journal, Past, Recollection, Section};
use crate::fixity::verdict::{Comparison, Rules, Verdict, Verdicts};
use crate::jobs::fixity::baselines::Baselines;
use crate::jobs::fixity::columns::Columns;
use crate::jobs::fixity::listing::Listing;
use crate::jobs::fixity::reader::Reader;
use crate::jobs::fixity::scope::Scope;
use crate::jobs::fixity::survey::Survey;
use crate::jobs::fixity::{Note, Observer, Status, counted, line_endings, report};

pub struct Refresh<'a> {
    pub update: &'a Update,
    pub listing: &'a Listing,
    pub scope: &'a Scope,
    /// The paths of `--accept-file`.
    pub accepted: HashSet<Vec<u8>>,
    pub draft: Draft<'a>,
}

/// What the state file held.
struct Memory<'a> {
    past: Past,
    baselines: Baselines<'a>,
    /// What interrupted runs read.
    earlier: Recollection,
    /// Observations of content that the manifest lacks.
    unrecorded: Recollection,
}

impl<'a> Refresh<'a> {
    pub fn run(
        &self,
        engine: &Engine,
        walked: impl Iterator<Item = Walked>,
        observer: &mut dyn Observer,
    ) -> Result<Updated> {
        let (entries, root) = (&self.listing.entries, &self.update.root);
        let (mut journal, memory) = self.recall(observer)?;
        let mut columns = Columns::of(self.listing);
        let aliases = (!self.listing.is_manifest).then(|| self.listing.aliases());
        let (comparable, aliases) = (columns.exact(), aliases.as_ref());
        let rules = Rules { comparable, listed_only: false, lists_links: true, aliases };
        let comparison =
            Comparison::new(entries, rules, |row| self.scope.selects(entries.path(row)));
        let survey = Survey::new(comparison, self.scope, &self.update.outputs);

        let (also, earlier) = (self.draft.algorithms, &memory.earlier);
        let reader =
            Reader { engine, columns: &mut columns, also, journal: Some(&mut journal), earlier };
        let (baselines, accepted) = (&memory.baselines, &self.accepted);
        let scan = Scan { entries, baselines, accepted, is_converting: self.is_converting() };
        let found = scan.run(walked, &survey, reader)?;
        // Windows cannot replace the state while it is open.
        drop(journal);

        let verdicts = survey.finish(observer);
        let mut decider = self.decider(&verdicts, found, &memory, observer)?;
        let records = Records::new(self.listing, &columns, self.draft.algorithms);
        let tally = decider.tally(&verdicts, &records, root);
        let objection = self.objection(&tally, &memory)?;
        if let Some(objection) = &objection {
            observer.notice(objection);
            decider.withdraw();
        } else {
            self.write(&verdicts, &decider, &records, &tally, &memory, observer)?;
        }
        let converted = match self.update.accept {
            true => HashSet::default(),
            false => line_endings::find(engine, root, entries, &verdicts, &mut columns)?,
        };
        let summary = report(&verdicts, observer, |verdict| {
            decider.annotate(verdict);
            let is_converted = || verdict.row.is_some_and(|row| converted.contains(&row));
            if verdict.finding.status == Status::Changed && is_converted() {
                verdict.finding.note = Some(Note::LineEndings);
            }
        })?;
        observer.summary(&summary)?;
        let is_current = objection.is_none() && tally.unresolved == 0;
        Ok(Updated { summary, is_current, objection })
    }

    /// Whether the manifest is to be made from another tool's records, or other algorithms'.
    fn is_converting(&self) -> bool {
        let listed: Algorithms = self.listing.kinds.iter().map(|kind| kind.likeliest()).collect();
        self.update.from.is_some() || listed != *self.draft.algorithms
    }

    fn recall(&self, observer: &mut dyn Observer) -> Result<(Journal, Memory<'a>)> {
        let path = manifest::sidecar(self.draft.manifest, manifest::STATE);
        let (mut baselines, mut earlier) = (Baselines::new(self.listing), Recollection::default());
        let mut unrecorded = Recollection::default();
        let (journal, past) =
            Journal::of_state(self.draft.manifest, self.draft.root_identity, |section, seen| {
                if !baselines.add(seen) {
                    unrecorded.add(seen);
                }
                if section == Section::Journal {
                    earlier.add(seen);
                }
            })?;
        earlier.sort();
        unrecorded.sort();
        let is_expected = self.update.from.is_none() && !self.listing.entries.is_empty();
        if is_expected && matches!(past, Past::Nothing | Past::Unusable) {
            let name = names::shown(&path);
            let fate = if past == Past::Nothing { "missing" } else { "damaged" };
            observer.notice(&format!("{name} is {fate}, so every file is read again"));
        } else if !earlier.is_empty() {
            observer.notice(&format!("resuming after {}", counted(earlier.len(), "file")));
        }
        Ok((journal, Memory { past, baselines, earlier, unrecorded }))
    }

    fn decider<'b>(
        &'b self,
        verdicts: &Verdicts,
        found: Found,
        memory: &'b Memory,
        observer: &mut dyn Observer,
    ) -> Result<Decider<'b>> {
        let (update, entries) = (self.update, &self.listing.entries);
        let is_of_empty_tree = entries.is_empty() && update.selection.only.is_empty();
        if !is_of_empty_tree && !verdicts.iter().any(|verdict| verdict.is_selected) {
            return Err(Error::Refused("nothing was updated: no file is selected".into()));
        }
        let policy = Policy {
            accept: update.accept,
            accepted: &self.accepted,
            prune: update.prune && may_prune(verdicts, observer),
            is_adopting: update.from.is_some(),
            is_other_root: memory.past == Past::Other,
        };
        let unrecorded =
            Unrecorded { observations: &memory.unrecorded, algorithms: self.draft.algorithms };
        Ok(Decider::new(
            policy,
            entries,
            self.scope,
            &memory.baselines,
            unrecorded,
            found,
            verdicts,
        ))
    }

    /// Replaces the manifest and the state, each only if it would differ.
    fn write(
        &self,
        verdicts: &Verdicts,
        decider: &Decider,
        records: &Records,
        tally: &Tally,
        memory: &Memory,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        if tally.dormant > 0 {
            let records = counted(tally.dormant, "record");
            observer.notice(&format!("kept {records} of excluded files; --prune drops them"));
        }
        let supersedes = tally.supersedes || self.is_converting();
        if supersedes || tally.adds || self.listing.exclude != self.draft.exclude {
            self.draft.write_manifest(verdicts, decider, records, supersedes, observer)?;
        }
        let has_journal = tally.has_read || !memory.earlier.is_empty();
        if supersedes || tally.restamps || has_journal || memory.past == Past::Other {
            self.draft.write_state(verdicts, decider, records)?;
        }
        Ok(())
    }

    /// Why recording the findings would lose something, if it would.
    fn objection(&self, tally: &Tally, memory: &Memory) -> Result<Option<String>> {
        let (name, root) = (self.listing.name(), names::shown(&self.update.root));
        let is_known_root = memory.past == Past::Same && !memory.baselines.is_empty();
        if tally.has_lost_everything && (self.update.prune || !is_known_root || !tally.adds) {
            let problem = format!(
                "none of the files in {name} is beneath {root}, so nothing was written; \
                 is it the right folder, and is it mounted?"
            );
            return if self.update.prune {
                Err(Error::Refused(problem))
            } else {
                Ok(Some(problem))
            };
        }
        let advice = match self.update.selection.only.is_empty() {
            true => "restore those files, or settle them with --accept, --accept-file or --prune",
            false => "leave out --only, so that every file is read",
        };
        Ok((tally.unwritable > 0).then(|| {
            format!(
                "nothing was written: {} of {name} must be kept, and cannot be given as size,{}; \
                 {advice}",
                counted(tally.unwritable, "record"),
                self.draft.algorithms,
            )
        }))
    }
}

/// A missing file may only have been moved to where it cannot be read.
fn may_prune(verdicts: &Verdicts, observer: &mut dyn Observer) -> bool {
    let is_unknown = |one: Verdict| one.finding.status == Status::Unreadable && one.row.is_none();
    let may_hide_moves = verdicts.irregular().any(is_unknown);
    if may_hide_moves {
        observer.notice("nothing was pruned: a missing file may be among the new, unreadable ones");
    }
    !may_hide_moves
}
