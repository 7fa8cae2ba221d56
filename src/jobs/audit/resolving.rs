//! The commands that end a failed audit's report. The safe one is first, and each resolves it.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::Audit;
use crate::core::error::Result;
use crate::core::names;
use crate::fixity::audit::AuditNotes;
use crate::fixity::collection::RootProof;
use crate::fixity::manifest::PriorState;
use crate::fixity::scope::TreeScope;
use crate::fixity::verdict::{Finding, Note, Status, Verdict};
use crate::jobs::advice::{CommandLine, NamedFiles, TO_ACCEPT, TO_RESTORE, advise};
use crate::jobs::event::{Event, Listener};
use crate::jobs::repair::obstacle;

/// What an audit has left for a person to settle.
#[derive(Default)]
pub struct Unresolved<'a> {
    /// What must be so before a repair can go on, such as `b is mounted`.
    pub conditions: Vec<String>,
    /// The rows that the same command will see to then.
    pub waiting: HashSet<usize>,
    /// The rows whose content no replica has.
    pub lacking: HashSet<usize>,
    /// Where suspect bytes were found, and the record that they may be damage of. An update takes
    /// any other new file unasked.
    pub suspect: HashMap<&'a [u8], &'a [u8]>,
    /// What stands where a missing file or its folder belongs.
    obstacles: BTreeSet<Vec<u8>>,
    /// The files that an update must be given by name, so that it cannot refuse them.
    named: Vec<Vec<u8>>,
    /// How many files an earlier run found damaged, and this one has not read.
    pub unread_damage: usize,
    can_restore: bool,
    can_accept: bool,
    needs_replica: bool,
    has_missing: bool,
    has_unreadable: bool,
    has_recorded_file: bool,
}

impl Unresolved<'_> {
    pub fn add(
        &mut self,
        verdict: &Verdict,
        notes: &AuditNotes,
        scope: &TreeScope,
        allowed: &[Status],
    ) {
        let Finding { status, path, note, .. } = verdict.finding;
        self.has_recorded_file |= verdict.row.is_some() && status != Status::Missing;
        let is_original = notes.observed.state.prior != PriorState::Other;
        let is_named = match (status, verdict.row) {
            _ if allowed.contains(&status) => return,
            (Status::New | Status::Copied, _) => self.suspect.contains_key(path),
            (_, Some(row)) if self.waiting.contains(&row) => return,
            (Status::Changed | Status::Corrupt | Status::Missing, _) => {
                note != Some(Note::FolderNew)
            }
            (Status::Moved, _) => false,
            (Status::Unchecked, Some(row)) if is_original && notes.observed.is_unsettled(row) => {
                self.unread_damage += 1;
                true
            }
            (Status::Unreadable, Some(row)) if notes.bad_media.contains(&row) => true,
            _ => return,
        };
        self.named.extend(is_named.then(|| path.into()));
        let is_of_content = !note.is_some_and(Note::is_of_attributes) && !status.is_match();
        let row = verdict.row.filter(|_| is_of_content);
        self.can_restore |=
            row.is_some() || (is_named && matches!(status, Status::New | Status::Copied));
        let obstacle = (status == Status::Missing).then(|| obstacle(scope, path)).flatten();
        self.obstacles.extend(obstacle.map(Vec::from));
        self.needs_replica |= row.is_some_and(|row| self.lacking.contains(&row));
        self.can_accept = true;
        self.has_missing |= status == Status::Missing;
        self.has_unreadable |= status == Status::Unreadable;
    }
}

impl Audit {
    pub(super) fn advise(
        &self,
        left: Unresolved,
        notes: &AuditNotes,
        listener: &mut Listener,
    ) -> Result<()> {
        let (collection, command) =
            (notes.observed.collection, &self.command.or_verb("audit", &self.list, &self.root));
        let once = format!("once {}", left.conditions.join(" and "));
        let is_waiting = !left.conditions.is_empty();
        // Who has asked to restore does not want the damage recorded.
        let is_told = is_waiting && notes.restore.is_some();
        if !left.can_accept || !notes.observed.is_kept() || is_told {
            return if is_waiting { advise(listener, &once, command) } else { Ok(()) };
        }
        for path in &left.named {
            if let Some(origin) = left.suspect.get(&path[..]).filter(|origin| **origin != &path[..])
            {
                listener(Event::message(
                    Some(path),
                    &format!("may be a damaged {}", names::printable(origin)),
                ))?;
            }
        }
        let files = NamedFiles::new(left.named, &self.root, Some(collection));
        let when = |what: &str| if is_waiting { format!("{what}, {once}") } else { what.into() };
        let another = (self.replicas.is_empty() || left.needs_replica).then_some("REPLICA");
        let restore = files.restored_by(
            command.clone().option("--repair-from", another),
            &notes.observed.list.entries,
        );
        let restore = restore.filter(|_| left.can_restore && self.root.is_dir());
        let can_restore = restore.is_some();
        let update = command.verb("update", &self.list, &self.root);
        if let Some(restore) = restore {
            let places = left.obstacles.iter().map(|path| self.root.join(names::to_path(path)));
            let mut steps = Vec::from_iter(places.map(|place| CommandLine::move_aside(&place)));
            // It records what was moved under its new name.
            if !steps.is_empty() && notes.observed.state.prior != PriorState::Other {
                steps.push(update.clone().option("--root-name", &self.root_name));
            }
            steps.push(restore);
            advise(listener, &when(TO_RESTORE), steps.iter().join("; "))?;
        }
        // An update would take a replica for the original, and cannot record what it cannot read.
        if notes.observed.state.prior == PriorState::Other || left.has_unreadable {
            return if is_waiting && !can_restore {
                advise(listener, &once, command)
            } else {
                Ok(())
            };
        }
        let needs_name = left.has_missing && collection.root_proof == RootProof::None;
        let update = update
            .option("--root-name", self.root_name.clone().or(needs_name.then(|| "NAME".into())))
            .option("--only", &self.files.only)
            .flag_if(left.has_missing, "--prune")
            .option("--accept-file", (left.has_missing && !left.has_recorded_file).then_some("."));
        let update = files.accepted_by(update);
        match is_waiting {
            true => advise(listener, &when(TO_ACCEPT), format_args!("{update}; {command}")),
            false => advise(listener, TO_ACCEPT, update),
        }
    }

    pub(super) fn shown_folder(&self, folder: &[u8]) -> String {
        names::shown(self.root.join(names::to_path(folder)).components().as_path()).into()
    }
}
