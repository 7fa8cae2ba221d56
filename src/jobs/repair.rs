//! The last step of `audit --repair-from`: restores the corrupt and missing files that it found.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use itertools::Itertools;

use super::event::{Event, Listener, NoticeKind};
use super::findings::{counted, remark};
use crate::core::atomic;
use crate::core::error::{Result, describe};
use crate::core::names::{self, folders_above};
use crate::engine::{Engine, Input, Outcome, Plan};
use crate::fixity::collection::Observations;
use crate::fixity::manifest::{self, DAMAGED};
use crate::fixity::placement::{self, RootFit};
use crate::fixity::repair::{Restoration, WriteFailure};
use crate::fixity::scope::TreeScope;
use crate::fixity::update::history::{self, Moves};
use crate::fixity::verdict::{Content, Stamp, Status, Verdict, Verdicts, leaves_root};
use crate::list::DigestColumn;
use crate::source::Origin;
use crate::sys::Kind;
use crate::tree::{Entry, Tree};

pub struct Repair<'a> {
    pub engine: &'a Engine,
    pub scope: &'a TreeScope,
    pub replica: &'a dyn Tree,
    pub observed: &'a Observations<'a>,
    /// The list's, as the scan settled them.
    pub columns: &'a [DigestColumn],
}

#[derive(Default)]
pub struct Repairs {
    /// The rows whose files were restored and read back.
    pub rows: HashSet<usize>,
    /// The paths of the drafts that an interrupted repair had left, and that are now removed.
    pub drafts: HashSet<Vec<u8>>,
    /// Some file could not be written or read back.
    pub has_failed: bool,
}

/// A file to restore: its row, where its bytes are to come from, and the rest.
type PendingRepair = (usize, Entry, Restoration);

impl Repair<'_> {
    /// `candidates` are the corrupt and missing files among the `verdicts`.
    pub fn run<'v>(
        &self,
        verdicts: &Verdicts,
        candidates: impl Iterator<Item = Verdict<'v>>,
        listener: &mut Listener,
    ) -> Result<Repairs> {
        let tree = &*self.scope.tree;
        let mut repairs = Repairs::default();
        let mut candidates = candidates.peekable();
        if candidates.peek().is_none() {
            return Ok(repairs);
        }
        // A repair must not fill a bare mount point, or some other folder, with the collection.
        let unmounted = match placement::root_fit(self.observed, verdicts, self.scope) {
            RootFit::Wrong => vec![Vec::new()],
            _ => placement::unmounted(self.observed, verdicts, tree, false),
        };
        for folder in &unmounted {
            let place = self.place(folder);
            let advice = "is it the right folder, and is it mounted?";
            remark(
                listener,
                [format!(
                    "{} lacks its recorded files, so none is restored there; {advice}",
                    names::shown(&place)
                )],
            )?;
        }
        let kept = self.observed.collection.side_file(DAMAGED);
        let kept = kept.join(manifest::now().strftime("%Y%m%dT%H%M%S%.6fZ").to_string());
        // Without the history, each file is only sought under its present name.
        let moves = history::moves(self.observed.collection).unwrap_or_default();
        let (mut wanted, mut folders) = (Vec::new(), HashSet::default());
        for Verdict { finding, row, .. } in candidates {
            let (Some(row), path) = (row, finding.path) else { continue };
            if finding.status == Status::Missing
                && unmounted.iter().any(|it| names::contains(it, path))
            {
                continue;
            }
            match self.prepare(row, path, &kept, &moves) {
                Ok(one) => wanted.push(one),
                Err(reason) => tell(listener, path, reason)?,
            }
            folders.extend(folders_above(path).take_while(|it| tree.find(it, true).is_none()));
        }
        repairs.drafts = self.remove_drafts(verdicts);
        let written = self.write(wanted, &mut repairs, listener)?;
        // Those that were made for a file which could not be restored are still empty.
        let mut folders = Vec::from_iter(folders);
        folders.sort_unstable();
        folders.iter().rev().for_each(|folder| _ = fs::remove_dir(self.place(folder)));
        let damaged = written.iter().filter(|(_, job)| job.damaged.is_some()).count();
        let files = counted(damaged, "damaged file");
        remark(
            listener,
            (damaged > 0).then(|| format!("kept {files} in {}", names::shown(&kept))),
        )?;

        self.read_back(written, &mut repairs, listener).map(|()| repairs)
    }

    /// A file counts as repaired only once the medium has given its recorded bytes.
    fn read_back(
        &self,
        written: Vec<(usize, Restoration)>,
        repairs: &mut Repairs,
        listener: &mut Listener,
    ) -> Result<()> {
        let (entries, tree) = (&self.observed.list.entries, &*self.scope.tree);
        let plan = self.plan();
        let input = |(row, job)| {
            let origin = tree.find(entries.path(row), false).map(|entry| entry.origin());
            Input { origin: origin.unwrap_or(Origin::Nothing), tag: (row, job) }
        };
        let mut check = |(row, job): (usize, Restoration), outcome| {
            let problem = match outcome {
                Outcome::Hashed(hashed) if job.matches(&plan.algorithms, &hashed) => {
                    repairs.rows.insert(row);
                    return Ok(());
                }
                Outcome::Failed(error) => describe(&error),
                _ => "it does not match its record".into(),
            };
            repairs.has_failed = true;
            tell(
                listener,
                entries.path(row),
                &format!("it was written, but on reading it back: {problem}"),
            )
        };
        self.engine.uncached().run(&plan, written.into_iter().map(input), &mut check)
    }

    fn plan(&self) -> Plan {
        Plan::whole(
            self.columns.iter().map(DigestColumn::likeliest).filter(|it| it.is_exact()).collect(),
        )
    }

    fn place(&self, path: &[u8]) -> PathBuf {
        self.scope.tree.root().join(names::to_path(path))
    }

    fn prepare(
        &self,
        row: usize,
        path: &[u8],
        kept: &Path,
        moves: &Moves,
    ) -> std::result::Result<PendingRepair, &'static str> {
        let Observations { list, baselines, .. } = self.observed;
        let (tree, follows) = (&self.scope.tree, self.scope.selection.follow_links);
        let is_no_folder = |it| tree.find(it, follows).is_some_and(|it| it.kind != Kind::Directory);
        if matches!(list.entries.content(row), Content::Link(_)) {
            return Err("it is a link");
        } else if leaves_root(path) || folders_above(path).any(is_no_folder) {
            return Err("its path does not lead through folders beneath the root");
        }
        let source = self.find_in_replica(row, moves).ok_or("the replica lacks it")?;
        let damaged =
            self.observed.found(path).map(|(stamp, _)| (stamp, kept.join(names::to_path(path))));
        let recorded = baselines.time(row);
        let modified = recorded.filter(|&time| time != Stamp::UNKNOWN_TIME);
        let modified =
            modified.or_else(|| Stamp::from(source.stat.as_deref()?).time()).map(Stamp::moment);
        let target = self.place(path);
        let model = if damaged.is_some() {
            Some(target.clone())
        } else {
            source.local_path().map(PathBuf::from)
        };
        let record = list.fingerprint(row, self.columns);
        let mut attributes = list.attributes_of_file(path);
        if let Some(member) = source.stored_metadata().filter(|_| model.is_none()) {
            attributes = attributes.over(member.mode, member.owner);
        }
        Ok((row, source, Restoration { target, record, modified, damaged, model, attributes }))
    }

    /// A replica may be older than a rename, so a file of the right size under one of the record's
    /// earlier names will do too.
    fn find_in_replica(&self, row: usize, moves: &Moves) -> Option<Entry> {
        let entries = &self.observed.list.entries;
        let (mut paths, mut next) = (vec![entries.path(row)], 0);
        while let Some(path) = paths.get(next) {
            let earlier = moves.get(*path).into_iter().flatten().map(Vec::as_slice);
            paths.extend(Vec::from_iter(earlier.filter(|it| !paths.contains(it))));
            next += 1;
        }
        let found = paths.iter().filter_map(|path| self.replica.find(path, true));
        let files = found.filter(|entry| entry.kind == Kind::File);
        files.find_or_first(|entry| entry.size() == entries.content(row).size())
    }

    /// Removes the drafts that a killed repair left beside recorded files.
    fn remove_drafts(&self, verdicts: &Verdicts) -> HashSet<Vec<u8>> {
        let is_draft = |path: &&[u8]| {
            atomic::target_of_draft(path)
                .is_some_and(|it| self.observed.list.entries.find(it).is_some())
        };
        let unlisted = verdicts
            .deviations()
            .filter(|it| matches!(it.finding.status, Status::New | Status::Copied));
        let drafts = unlisted.map(|verdict| verdict.finding.path).filter(is_draft);
        drafts.filter(|path| fs::remove_file(self.place(path)).is_ok()).map(Vec::from).collect()
    }

    /// Returns the files that are now in place.
    fn write(
        &self,
        wanted: Vec<PendingRepair>,
        repairs: &mut Repairs,
        listener: &mut Listener,
    ) -> Result<Vec<(usize, Restoration)>> {
        let (plan, mut written) = (self.plan(), Vec::new());
        let inputs = wanted.into_iter().map(|(row, source, job)| {
            let sink = job.sink(&plan);
            (Input { origin: source.origin(), tag: (row, job) }, Some(sink))
        });
        self.engine.run_with_sinks(&plan, inputs, &mut |(row, job), outcome| {
            let Outcome::Failed(error) = outcome else {
                written.push((row, job));
                return Ok(());
            };
            let is_ours = error.get_ref().is_some_and(|inner| inner.is::<WriteFailure>());
            repairs.has_failed |= is_ours;
            let reason =
                format!("{}{}", if is_ours { "" } else { "in the replica, " }, describe(&error));
            tell(listener, self.observed.list.entries.path(row), &reason)
        })?;
        Ok(written)
    }
}

fn tell(listener: &mut Listener, path: &[u8], reason: &str) -> Result<()> {
    listener(Event::about(path, NoticeKind::Remark(&format!("not repaired: {reason}"))))
}
