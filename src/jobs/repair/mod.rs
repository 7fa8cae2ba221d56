//! The last step of `audit --repair-from`: restores the files that it may, from any replica.

mod folders;
mod replica;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use folders::NewFolders;
use foldhash::HashSet;
use itertools::Itertools;
pub use replica::Replica;

use super::event::{Event, Listener, NoticeKind};
use super::findings::{counted, remark};
use crate::core::atomic;
use crate::core::error::{Result, describe};
use crate::core::names::{self, folders_above};
use crate::engine::{Engine, Input, Outcome, Plan, Sink};
use crate::fixity::collection::Observations;
use crate::fixity::manifest::Fingerprint;
use crate::fixity::repair::{Metadata, Restoration, Target, WriteFailure};
use crate::fixity::scope::TreeScope;
use crate::fixity::update::history;
use crate::fixity::verdict::{Content, Stamp, Status, Verdicts, leaves_root};
use crate::list::DigestColumn;
use crate::source::Origin;
use crate::sys::Kind;
use crate::tree::Entry;

/// A row whose file is to be restored.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub row: usize,
    /// What was found at its path, if anything.
    pub stamp: Option<Stamp>,
    /// No program has written that, so its metadata is still right.
    pub is_unwritten: bool,
}

pub struct Repair<'a> {
    pub engine: &'a Engine,
    pub scope: &'a TreeScope,
    pub replicas: &'a [Replica],
    pub observed: &'a Observations<'a>,
    /// The list's, as the scan settled them.
    pub columns: &'a [DigestColumn],
}

#[derive(Default)]
pub struct Repairs {
    /// The rows whose files were restored and read back.
    pub rows: HashSet<usize>,
    /// Those whose content no replica has.
    pub lacking: HashSet<usize>,
    /// Those that could not be written or read back.
    pub failed: HashSet<usize>,
    /// Those whose files were written and then read back wrong, with what was read.
    pub miswritten: Vec<(usize, Option<Fingerprint>)>,
    /// The unlisted files that are gone now: drafts of an interrupted repair, and suspect ones.
    pub removed: HashSet<Vec<u8>>,
}

struct Pending {
    wanted: Wanted,
    target: Target,
    record: Fingerprint,
    /// Why the replicas tried so far have not served.
    reasons: Vec<String>,
}

/// What one repair has done so far.
struct Progress<'a, 'l> {
    folders: NewFolders<'a>,
    written: Vec<Pending>,
    failed: HashSet<usize>,
    listener: &'a mut Listener<'l>,
}

impl Progress<'_, '_> {
    fn fail(&mut self, wanted: Wanted, path: &[u8], reason: &str) -> Result<()> {
        self.failed.insert(wanted.row);
        tell(self.listener, path, reason, true)
    }
}

impl Repair<'_> {
    pub fn run(
        &self,
        verdicts: &Verdicts,
        wanted: &[Wanted],
        listener: &mut Listener,
    ) -> Result<Repairs> {
        let Observations { list, collection, .. } = self.observed;
        let (tree, kept) = (&*self.scope.tree, collection.new_damaged_folder());
        let mut repairs = Repairs { removed: self.remove_drafts(verdicts), ..Repairs::default() };
        let folders = NewFolders::new(tree, self.replicas, replica::has_modes(tree));
        let mut progress =
            Progress { folders, written: Vec::new(), failed: HashSet::default(), listener };
        let mut pending = Vec::new();
        for &wanted in wanted {
            let path = list.entries.path(wanted.row);
            match (self.target(wanted, &kept), list.entries.content(wanted.row)) {
                (Err(reason), _) => tell(progress.listener, path, &reason, false)?,
                (Ok(target), Content::Link(leads_to)) => {
                    let made = progress.folders.make_above(path).map_err(|error| describe(&error));
                    let restore = |()| {
                        target.restore_link(&names::to_path(leads_to)).map_err(|it| it.to_string())
                    };
                    match made.and_then(restore) {
                        Ok(()) => _ = repairs.rows.insert(wanted.row),
                        Err(reason) => progress.fail(wanted, path, &reason)?,
                    }
                }
                (Ok(target), Content::File { .. }) => {
                    let record = list.fingerprint(wanted.row, self.columns);
                    pending.push(Pending { wanted, target, record, reasons: Vec::new() });
                }
            }
        }
        for Pending { wanted, reasons, .. } in self.try_replicas(pending, &mut progress)? {
            let reason =
                if reasons.is_empty() { "no replica has it".into() } else { reasons.join("; ") };
            tell(progress.listener, list.entries.path(wanted.row), &reason, false)?;
            repairs.lacking.insert(wanted.row);
        }
        let Progress { folders, written, failed, listener } = progress;
        repairs.failed = failed;
        folders
            .finish()
            .iter()
            .try_for_each(|(path, lacking)| tell_lacking(listener, path, lacking))?;
        let replaced = written.iter().filter(|it| it.target.present.is_some()).count();
        let text =
            format!("kept {} in {}", counted(replaced, "replaced file"), names::shown(&kept));
        remark(listener, (replaced > 0).then_some(text))?;
        self.read_back(written, &mut repairs, listener).map(|()| repairs)
    }

    fn plan(&self) -> Plan {
        Plan::whole(
            self.columns.iter().map(DigestColumn::likeliest).filter(|it| it.is_exact()).collect(),
        )
    }

    fn place(&self, path: &[u8]) -> PathBuf {
        self.scope.tree.root().join(names::to_path(path))
    }

    fn target(&self, wanted: Wanted, kept: &Path) -> std::result::Result<Target, String> {
        let path = self.observed.list.entries.path(wanted.row);
        let follows = self.scope.selection.follow_links;
        if leaves_root(path) {
            return Err("its path does not lie beneath the root".into());
        } else if let Some(obstacle) = obstacle(self.scope, path) {
            return Err(format!("{} is in the way", names::shown(&self.place(obstacle))));
        }
        let place = self.place(path);
        let present = wanted.stamp.map(|stamp| (stamp, kept.join(names::to_path(path))));
        Ok(Target { path: if follows { atomic::behind_links(&place) } else { place }, present })
    }

    /// Tries every replica by path, which is cheap, and then by content. Returns what is left.
    fn try_replicas(
        &self,
        mut pending: Vec<Pending>,
        progress: &mut Progress,
    ) -> Result<Vec<Pending>> {
        let Observations { list, collection, .. } = self.observed;
        // Without the history, a renamed file is still found by its content.
        let moves = history::moves(collection).unwrap_or_default();
        for replica in self.replicas {
            let find = |it: &Pending| {
                replica.by_path(list.entries.path(it.wanted.row), it.record.size, &moves)
            };
            let sources = pending.iter().map(find).collect();
            pending = self.write(replica, pending, sources, progress)?;
        }
        for replica in self.replicas {
            let records = Vec::from_iter(pending.iter().map(|it| &it.record));
            let follows = self.scope.selection.follow_links;
            let sources = replica.by_content(self.engine, &self.plan(), &records, follows)?;
            pending = self.write(replica, pending, sources, progress)?;
        }
        Ok(pending)
    }

    /// What a restored file is to have: its own metadata if that is still right, or else the replica's.
    fn metadata(&self, wanted: Wanted, in_replica: Metadata) -> Metadata {
        let Observations { list, baselines, .. } = self.observed;
        let own =
            self.scope.tree.find(list.entries.path(wanted.row), self.scope.selection.follow_links);
        let own =
            own.filter(|it| it.kind == Kind::File).and_then(|it| Metadata::of(&it, true).ok());
        let then = baselines.get(wanted.row).map(|then| then.stamp);
        let is_same_inode =
            then.zip(wanted.stamp).is_some_and(|(then, now)| then.inode == now.inode);
        let metadata = match own {
            Some(own) if wanted.is_unwritten => own,
            Some(own) if is_same_inode => in_replica.within(&own).or(own.without_set_id()),
            own => in_replica.or(own.unwrap_or_default().without_set_id()),
        };
        let recorded = baselines.time(wanted.row).map(Stamp::moment);
        Metadata { modified: recorded.or(metadata.modified), ..metadata }
    }

    /// Restores each file that has a source. Returns those that another replica may still serve.
    fn write(
        &self,
        replica: &Replica,
        pending: Vec<Pending>,
        sources: Vec<Option<Entry>>,
        progress: &mut Progress,
    ) -> Result<Vec<Pending>> {
        let (list, plan) = (self.observed.list, self.plan());
        let (mut left, mut inputs) = (Vec::new(), Vec::new());
        for (file, source) in pending.into_iter().zip(sources) {
            let path = list.entries.path(file.wanted.row);
            let Some(source) = source else {
                left.push(file);
                continue;
            };
            if let Err(error) = progress.folders.make_above(path) {
                progress.fail(file.wanted, path, &describe(&error))?;
                continue;
            }
            let (known, lacking) = (replica.metadata(&source), Arc::new(OnceLock::new()));
            if known.is_err() && !file.wanted.is_unwritten {
                _ = lacking.set(vec!["the replica's mode, owner and extended attributes".into()]);
            }
            let metadata = self.metadata(file.wanted, known.unwrap_or_default().without_set_id());
            let sink: Box<dyn Sink> = Box::new(Restoration {
                target: file.target.clone(),
                record: file.record.clone(),
                algorithms: plan.algorithms.clone(),
                metadata: progress.folders.complete(metadata, path, false),
                tracked: list.attributes_of_file(path),
                lacking: lacking.clone(),
                draft: None,
            });
            inputs.push((Input { origin: source.origin(), tag: (file, lacking) }, Some(sink)));
        }
        let mut each = |(mut file, lacking): (Pending, Arc<OnceLock<Vec<String>>>), outcome| {
            let path = list.entries.path(file.wanted.row);
            match outcome {
                Outcome::Failed(error)
                    if error.get_ref().is_some_and(|it| it.is::<WriteFailure>()) =>
                {
                    progress.fail(file.wanted, path, &describe(&error))
                }
                Outcome::Failed(error) => {
                    file.reasons.push(format!(
                        "in {}, {}",
                        names::shown(replica.tree.root()),
                        describe(&error)
                    ));
                    left.push(file);
                    Ok(())
                }
                _ => {
                    progress.written.push(file);
                    tell_lacking(progress.listener, path, lacking.get().map_or(&[], Vec::as_slice))
                }
            }
        };
        self.engine.run_with_sinks(&plan, inputs, &mut each).map(|()| left)
    }

    /// A file counts as repaired only once the medium has given its recorded bytes.
    fn read_back(
        &self,
        written: Vec<Pending>,
        repairs: &mut Repairs,
        listener: &mut Listener,
    ) -> Result<()> {
        let (entries, tree, plan) = (&self.observed.list.entries, &*self.scope.tree, self.plan());
        let input = |file: Pending| {
            let origin = tree.find(entries.path(file.wanted.row), true).map(|entry| entry.origin());
            Input { origin: origin.unwrap_or(Origin::Nothing), tag: file }
        };
        let mut check = |Pending { wanted: Wanted { row, .. }, record, .. }, outcome| {
            let (content, problem) = match outcome {
                Outcome::Hashed(hashed) => {
                    let content = Fingerprint::of_record(&plan.algorithms, &hashed.record);
                    (Some(content), "it does not match its record".into())
                }
                Outcome::Failed(error) => (None, describe(&error)),
                Outcome::NotRead => (None, "it has vanished".into()),
            };
            if content.as_ref().is_some_and(|content| record.is_met_by(content)) {
                repairs.rows.insert(row);
                return Ok(());
            }
            repairs.failed.insert(row);
            repairs.miswritten.push((row, content));
            let reason = format!("it was written, but on reading it back: {problem}");
            tell(listener, entries.path(row), &reason, true)
        };
        self.engine.uncached().run(&plan, written.into_iter().map(input), &mut check)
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
}

/// What keeps a file from being put at `path`: a folder there, or anything else above it.
pub fn obstacle<'a>(scope: &TreeScope, path: &'a [u8]) -> Option<&'a [u8]> {
    let find = |path| scope.tree.find(path, scope.selection.follow_links);
    let is_folder = |path| find(path).map(|entry| entry.kind == Kind::Directory);
    let above = folders_above(path).filter(|it| is_folder(it) == Some(false)).last();
    above.or_else(|| (is_folder(path) == Some(true)).then_some(path))
}

/// A file that could not be written `is_gap`. Any other has its finding to fail the run.
fn tell(listener: &mut Listener, path: &[u8], reason: &str, is_gap: bool) -> Result<()> {
    let text = &format!("not repaired: {reason}");
    listener(Event::about(
        path,
        if is_gap { NoticeKind::Incomplete(text) } else { NoticeKind::Remark(text) },
    ))
}

fn tell_lacking(listener: &mut Listener, path: &[u8], lacking: &[String]) -> Result<()> {
    if lacking.is_empty() {
        return Ok(());
    }
    let text = format!("restored without {}", lacking.iter().join(", "));
    listener(Event::about(path, NoticeKind::Remark(&text)))
}
