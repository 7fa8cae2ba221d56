//! Why an update writes nothing, and the commands that resolve what it has left.

use super::Update;
use super::unrecorded::Unrecorded;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{ACCEPT, ACCEPT_FILE, MAX_CHANGES, ONLY, PRUNE};
use crate::fixity::collection::{Observations, RootProof};
use crate::fixity::damage::contradiction;
use crate::fixity::placement::{self, RootFit};
use crate::fixity::update::{Decider, UpdateContext, UpdateTotals};
use crate::jobs::advice::{self, CommandLine, NamedFiles, TO_ACCEPT, TO_RESTORE, advise};
use crate::jobs::event::Listener;
use crate::jobs::findings::{counted, remark};

/// Why recording the findings would lose something.
pub struct Refusal {
    pub text: String,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The text has the way out.
    Explained,
    /// The manifest disagrees with its state.
    Manifest,
    /// So many records would be replaced or dropped.
    TooMany(usize),
}

impl Update {
    fn command(&self) -> CommandLine {
        self.command.or_verb("update", &self.manifest, &self.root)
    }

    /// The most records that this run may replace or drop.
    fn limit(&self, records: usize) -> usize {
        self.max_changes.unwrap_or((records / 10).clamp(100, 1000))
    }

    /// Damage is stored even after a refusal, unless the tree or the manifest is the wrong one.
    pub(super) fn refusal(
        &self,
        totals: &UpdateTotals,
        decider: &mut Decider,
        listener: &mut Listener,
    ) -> Result<Option<Refusal>> {
        let Decider { context: UpdateContext { observed, scope, accepted, .. }, verdicts, .. } =
            &*decider;
        let Observations { list, collection, .. } = *observed;
        let explained = |text| Ok(Some(Refusal { text, cause: Cause::Explained }));
        let refuse = |text| if self.prune { Err(Error::Refused(text)) } else { explained(text) };
        let mut discrepancies = observed.discrepancies(verdicts, &*scope.tree);
        discrepancies.conflicts.retain(|path| !accepted.contains(path));
        if !discrepancies.conflicts.is_empty() {
            let text = advice::out_of_step(collection, &discrepancies.conflicts);
            // Only the state can be believed about what is damaged.
            let Decider { damage, context, .. } = &mut *decider;
            damage.marks.retain(|mark| contradiction(&context.observed, &mark.path).is_some());
            decider.save_marks()?;
            return Ok(Some(Refusal { text, cause: Cause::Manifest }));
        }
        remark(listener, advice::lost_lines(collection, discrepancies.intact))?;

        let (limit, fit) =
            (self.limit(list.entries.len()), placement::root_fit(observed, verdicts, scope));
        let mut unmounted = placement::unmounted(observed, verdicts, &*scope.tree, true);
        // With a file accepted or given up by name, the user has looked at the folder.
        unmounted.retain(|folder| {
            let is_near = |it: &Vec<u8>| names::contains(it, folder) || names::contains(folder, it);
            !accepted.iter().any(|it| !it.is_empty() && is_near(it))
        });
        // Files that vanish in bulk count even if they are not pruned, or what took their place
        // would be recorded.
        let counts_missing = |path: &[u8]| {
            (self.accept || totals.added > 0)
                && !unmounted.iter().any(|it| names::contains(it, path))
        };
        let changes =
            if totals.changes > limit { decider.changes(counts_missing) } else { Vec::new() };
        let too_many = Some(changes.len()).filter(|&count| count > limit);
        let absent = match fit {
            _ if accepted.contains(&b""[..]) => None,
            RootFit::Emptied if self.prune || totals.added == 0 => Some("none of the files in"),
            RootFit::Wrong => Some("too few of the files in"),
            _ => None,
        };
        if let Some(absent) = absent {
            if fit == RootFit::Emptied && too_many.is_some() {
                decider.hold_changes(&changes)?;
            }
            let command = self.command().option("--accept-file", ["."]);
            return refuse(format!(
                "{absent} {} are in their places beneath {}, so nothing was written. If it is the \
                 right folder, and it is mounted{}",
                list.name(),
                names::shown(&self.root),
                command.with_limit(too_many).or_else(format!("give \".\" to {ACCEPT_FILE}")),
            ));
        }
        let has_strays = unmounted.iter().any(|folder| !observed.fresh.beneath(folder).is_empty());
        let is_refused = !unmounted.is_empty() && (self.prune || has_strays);
        decider.save_marks()?;
        if let Some(folder) = unmounted.first() {
            let folders = NamedFiles::new(unmounted.clone(), &self.root, None);
            let text = format!(
                "{} holds none of its recorded files{}; is a disk not mounted there? If they are \
                 gone for good{}",
                names::printable(folder),
                if is_refused { ", so nothing was written" } else { "" },
                folders
                    .accepted_by(self.command().flag_if(true, "--prune"))
                    .or_else(format!("use {PRUNE}, and give the folder to {ACCEPT_FILE}")),
            );
            if is_refused {
                return refuse(text);
            }
            remark(listener, [text])?;
        }
        if let Some(count) = too_many {
            decider.hold_changes(&changes)?;
            let text = format!(
                "nothing was written: the files of {} are changed or gone, and {MAX_CHANGES} is {limit}. \
                 These files are now held as suspect",
                counted(count, "record"),
            );
            return Ok(Some(Refusal { text, cause: Cause::TooMany(count) }));
        }
        if totals.pruned > 0 && collection.root_proof == RootProof::None {
            return Err(advice::needs_root_name("prune", &self.command, &self.root));
        }
        if totals.unwritable == 0 {
            return Ok(None);
        }
        let advice = match self.files.only.is_empty() {
            true => format!(
                "restore those files, or settle them with {ACCEPT}, {ACCEPT_FILE} or {PRUNE}"
            ),
            false => format!("leave out {ONLY}, so that every file is read"),
        };
        explained(format!(
            "nothing was written: {} of {} must be kept, and cannot be given as size,{}; {advice}",
            counted(totals.unwritable, "record"),
            list.name(),
            decider.context.observed.algorithms,
        ))
    }

    /// Where `--accept` or `--prune` is all that is needed, the findings have said so.
    pub(super) fn advise(
        &self,
        observed: &Observations,
        cause: Option<Cause>,
        left: Unrecorded,
        listener: &mut Listener,
    ) -> Result<()> {
        let (collection, entries) = (observed.collection, &observed.list.entries);
        let Unrecorded { held, refused, has_suspects, has_missing } = left;
        let writable = Some(collection).filter(|_| !self.is_dry_run);
        let count = match cause {
            Some(Cause::Explained) => return Ok(()),
            Some(Cause::Manifest) => {
                return advice::advise_rebuild(listener, &self.command, collection, &self.root);
            }
            Some(Cause::TooMany(count)) => Some(count),
            None if has_suspects || held.len() > self.limit(entries.len()) => None,
            None => {
                writable.filter(|_| held.is_empty()).inspect(|it| it.remove_pending());
                return Ok(());
            }
        };
        let is_all_bulk = held.is_empty();
        let paths = if count.is_some() { [held, refused].concat() } else { held };
        let files = NamedFiles::new(paths, &self.root, writable);
        let audit = self.command.verb("audit", &self.manifest, &self.root);
        let audit =
            audit.option("--root-name", &self.root_name).option("--repair-from", ["REPLICA"]);
        if let Some(restore) =
            files.restored_by(audit, entries).filter(|_| self.root.is_dir() && collection.exists())
        {
            advise(listener, TO_RESTORE, restore)?;
        }
        let update = self.command().flag_if(has_missing, "--prune");
        let update = update.with_limit(count);
        advise(listener, TO_ACCEPT, if is_all_bulk { update } else { files.accepted_by(update) })
    }
}
