//! Which files an audit may restore, and what it remembers of those that it could not.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::Audit;
use crate::core::atomic::DRAFT_SUFFIX;
use crate::core::error::{Error, Result, describe};
use crate::core::names;
use crate::core::options::{REPAIR_FROM, RESTORE};
use crate::fixity::audit::AuditNotes;
use crate::fixity::collection::Observations;
use crate::fixity::damage::is_unwritten;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::{Fingerprint, LogEntry, LogEvent, PriorState, STATE};
use crate::fixity::placement::{self, RootFit};
use crate::fixity::repair::Target;
use crate::fixity::scope::{Coverage, TreeScope};
use crate::fixity::verdict::{Stamp, Status, Verdict, Verdicts};
use crate::jobs::event::{Event, Listener, NoticeKind};
use crate::jobs::findings::{counted, remark};
use crate::jobs::repair::{Replica, Wanted};
use crate::jobs::root::{self, Reach};
use crate::sys;
use crate::tree::{Filter, InsideOptions, Tree, spellings, typed_path};

#[derive(Default)]
pub struct Replicas {
    pub open: Vec<Replica>,
    pub absent: Vec<PathBuf>,
}

impl Audit {
    /// One that cannot be opened is a gap, and the audit goes on.
    pub(super) fn open_replicas(
        &self,
        list: &LoadedList,
        listener: &mut Listener,
    ) -> Result<Replicas> {
        let inside = InsideOptions { attributes: true, ..self.files.reach.inside.clone() };
        let (reach, mut replicas) =
            (Reach { inside, ..self.files.reach.clone() }, Replicas::default());
        for path in &self.replicas {
            if !self.root.is_dir() {
                return Err(Error::Refused("only the files of a folder can be repaired".into()));
            } else if path.canonicalize().ok() == self.root.canonicalize().ok() {
                let problem = format!("{REPAIR_FROM} names the root itself; it takes a copy of it");
                return Err(Error::Refused(problem));
            }
            let is_bare = path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
            let problem = match reach.open(path) {
                Ok(_) if is_bare => "it is empty".into(),
                Ok(tree) => {
                    replicas
                        .open
                        .push(Replica::new(root::enter_sole_folder(tree, list, listener)?));
                    continue;
                }
                Err(Error::Io { source, .. }) => describe(&source),
                Err(Error::Damaged { problem, .. }) => problem,
                Err(error) => return Err(error),
            };
            let text = format!("this replica is not there to repair from: {problem}");
            listener(Event::about(names::bytes(path), NoticeKind::Incomplete(&text)))?;
            replicas.absent.push(path.clone());
        }
        Ok(replicas)
    }

    /// What `--restore` selects. A value that names nothing is refused, lest it pass for restored.
    pub(super) fn restore_filter(
        &self,
        list: &LoadedList,
        tree: &dyn Tree,
    ) -> Result<Option<Filter>> {
        let path = |typed: &PathBuf| typed_path(RESTORE, typed, &[tree.root()]);
        let paths = self
            .restore
            .iter()
            .chain(&self.restore_listed)
            .map(path)
            .collect::<Result<Vec<_>>>()?;
        let is_recorded =
            |path: &[u8]| spellings(path).any(|it| !list.entries.beneath(&it).is_empty());
        let is_file =
            |path: &[u8]| tree.find(path, false).is_some_and(|it| it.kind == sys::Kind::File);
        if let Some((typed, _)) =
            self.restore.iter().zip(&paths).find(|it| !is_recorded(it.1) && !is_file(it.1))
        {
            return Err(Error::Refused(format!(
                "{RESTORE} {} names no recorded file",
                names::shown(typed)
            )));
        }
        (!paths.is_empty()).then(|| Filter::new(&[], paths)).transpose()
    }
}

/// The table of "Repair" in `docs/audit.md`. `is_unsure` tells the missing rows that may have moved.
pub fn wanted(
    notes: &AuditNotes,
    scope: &TreeScope,
    verdicts: &Verdicts,
    is_unsure: impl Fn(usize) -> bool,
) -> Vec<Wanted> {
    let observed = &notes.observed;
    let want = |Verdict { finding, row, .. }| {
        let status = Some(finding.status)
            .filter(|it| !matches!(it, Status::Ok | Status::Unchecked | Status::Copied))?;
        let (row, path) = (row?, observed.list.entries.path(row?));
        let is_asked = notes.restores(path);
        if matches!(status, Status::Missing | Status::Moved) {
            let is_wanted = is_asked || (status == Status::Missing && !is_unsure(row));
            return is_wanted.then_some(Wanted { row, stamp: None, is_unwritten: false });
        }
        let stamp =
            Stamp::from(scope.tree.find(path, scope.selection.follow_links)?.stat.as_deref()?);
        let is_unreadable = notes.bad_media.contains(&row);
        let is_unwritten = (status == Status::Changed || is_unreadable)
            && is_unwritten(observed.baselines.get(row), stamp, is_unreadable);
        (is_asked || is_unwritten).then_some(Wanted { row, stamp: Some(stamp), is_unwritten })
    };
    verdicts.selected().filter_map(want).collect()
}

/// The folders that a repair must not fill with the collection: bare mount points, or the root
/// itself if it is some other folder.
pub fn absent_folders(notes: &AuditNotes, scope: &TreeScope, verdicts: &Verdicts) -> Vec<Vec<u8>> {
    let observed = &notes.observed;
    if placement::root_fit(observed, verdicts, scope) != RootFit::Wrong {
        return placement::unmounted(observed, verdicts, &*scope.tree, false);
    }
    // `--restore` may fill a new folder. A bare mount point has been as it is since before the last
    // update, and some other folder has files of its own.
    let stat = |path: &Path| sys::stat(path, true).ok();
    let updated = stat(&observed.collection.side_file(STATE)).or_else(|| stat(&observed.list.path));
    let is_fresh =
        stat(scope.tree.root()).zip(updated).is_some_and(|(root, it)| root.changed >= it.modified);
    let is_ours = observed.state.prior == PriorState::Same
        || verdicts.deviations().all(|it| it.finding.path.ends_with(DRAFT_SUFFIX.as_bytes()));
    if notes.restore.is_some() && is_fresh && is_ours { Vec::new() } else { vec![Vec::new()] }
}

/// Keeps a row's record and makes its present content suspect, beyond the reach of `--max-changes`.
pub fn hold(observed: &mut Observations, row: usize, content: Option<Fingerprint>) {
    let path = observed.list.entries.path(row);
    if content.is_some() || observed.state.prior != PriorState::Other {
        observed.mark(&LogEntry::mark(LogEvent::Suspect, content.unwrap_or_default(), path, path));
        observed.suspects.add(&LogEntry::bulk(path, None));
    }
}

/// `--restore` says that what happened to its files was not meant. So they are held before anything
/// is tried, and no later `--accept` takes one that could not be restored.
pub fn hold_unrestored(notes: &mut AuditNotes, scope: &TreeScope, verdicts: &Verdicts) {
    let observed = &notes.observed;
    let is_affected = |Verdict { finding, row, is_selected, .. }: &Verdict| match finding.status {
        Status::Changed | Status::Missing => true,
        _ if *is_selected || scope.coverage(finding.path) != Coverage::Outside => false,
        _ => {
            let now = scope
                .tree
                .find(finding.path, true)
                .and_then(|it| it.stat)
                .map(|it| Stamp::from(&*it));
            row.and_then(|row| observed.baselines.get(row)).map(|then| then.stamp) != now
        }
    };
    let asked = verdicts.iter().take_while(|_| notes.restore.is_some());
    let asked = asked.filter(|it| notes.restores(it.finding.path) && is_affected(it));
    let rows: Vec<_> = asked.filter_map(|verdict| verdict.row).collect();
    for row in rows {
        let content = notes.observed.fingerprint(notes.observed.list.entries.path(row));
        hold(&mut notes.observed, row, content);
    }
}

/// Moves to `MANIFEST.damaged` the unlisted suspect files that `--restore` names one by one. Returns
/// their paths.
pub fn set_aside(
    notes: &AuditNotes,
    scope: &TreeScope,
    verdicts: &Verdicts,
    listener: &mut Listener,
) -> Result<Vec<Vec<u8>>> {
    let Some(restore) = &notes.restore else { return Ok(Vec::new()) };
    let named: HashSet<_> = restore.only().iter().map(Vec::as_slice).collect();
    let (suspect, kept) =
        (notes.observed.suspects.places(), notes.observed.collection.new_damaged_folder());
    let unlisted = verdicts
        .deviations()
        .filter(|it| matches!(it.finding.status, Status::New | Status::Copied));
    let mut moved = Vec::new();
    for path in unlisted
        .map(|it| it.finding.path)
        .filter(|it| named.contains(it) && suspect.contains_key(it))
    {
        let Some(stat) = scope.tree.find(path, false).and_then(|entry| entry.stat) else {
            continue;
        };
        let present = Some((Stamp::from(&*stat), kept.join(names::to_path(path))));
        match (Target { path: scope.tree.root().join(names::to_path(path)), present }).set_aside() {
            Ok(()) => moved.push(path.into()),
            Err(error) => listener(Event::incomplete(&format!("not set aside: {error}")))?,
        }
    }
    let text = format!(
        "moved {} without a record to {}",
        counted(moved.len(), "suspect file"),
        names::shown(&kept)
    );
    remark(listener, (!moved.is_empty()).then_some(text)).map(|()| moved)
}
