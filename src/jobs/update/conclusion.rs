//! What an update does once it has decided: objects, or writes.

use super::Update;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::fixity::attributes::AttributeTable;
use crate::fixity::collection::{EachRecord, Observations, Revision};
use crate::fixity::manifest::ManifestSettings;
use crate::fixity::placement::{self, RootFit};
use crate::fixity::update::{Decider, Rewrite, UpdateContext, UpdateTotals, history};
use crate::jobs::event::Listener;
use crate::jobs::findings::{self, counted, remark};
use crate::list::DigestColumn;

impl Update {
    /// Why recording the findings would lose something, if it would. Damage is stored even then,
    /// unless the tree is not the manifest's.
    pub(super) fn objection(
        &self,
        totals: &UpdateTotals,
        decider: &mut Decider,
        listener: &mut Listener,
    ) -> Result<Option<String>> {
        let Decider { context: UpdateContext { observed, scope, accepted, .. }, verdicts, .. } =
            &*decider;
        let (name, root) = (observed.list.name(), names::shown(&self.root));
        let refuse =
            |problem| if self.prune { Err(Error::Refused(problem)) } else { Ok(Some(problem)) };
        let absent = match placement::root_fit(observed, verdicts, scope) {
            _ if accepted.contains(&b""[..]) => None,
            RootFit::Emptied if self.prune || totals.added == 0 => Some("none of the files in"),
            RootFit::Wrong => Some("too few of the files in"),
            _ => None,
        };
        if let Some(absent) = absent {
            return refuse(format!(
                "{absent} {name} are in their places beneath {root}, so nothing was written; is it \
                 the right folder, and is it mounted? If so, add --accept-file ."
            ));
        }
        let mut unmounted = placement::unmounted(observed, verdicts, &*scope.tree, true);
        unmounted.retain(|folder| {
            !accepted.iter().any(|it| names::contains(it, folder) && !it.is_empty())
        });
        // With a file accepted or given up by name, the user has looked at the folder.
        unmounted.retain(|folder| !accepted.iter().any(|it| names::contains(folder, it)));
        let has_strays = unmounted.iter().any(|folder| !observed.fresh.beneath(folder).is_empty());
        decider.save_marks()?;
        if let Some(folder) = unmounted.first() {
            let (folder, is_refused) = (names::printable(folder), self.prune || has_strays);
            let problem = format!(
                "{folder} holds none of its recorded files{}; is a disk not mounted there? If they \
                 are gone for good, add --prune --accept-file {folder}",
                if is_refused { ", so nothing was written" } else { "" }
            );
            if is_refused {
                return refuse(problem);
            }
            remark(listener, [problem])?;
        }
        let advice = match self.only.is_empty() {
            true => "restore those files, or settle them with --accept, --accept-file or --prune",
            false => "leave out --only, so that every file is read",
        };
        Ok((totals.unwritable > 0).then(|| {
            format!(
                "nothing was written: {} of {name} must be kept, and cannot be given as size,{}; \
                 {advice}",
                counted(totals.unwritable, "record"),
                decider.context.observed.algorithms,
            )
        }))
    }

    /// Replaces the manifest and the state, each only if it needs it.
    pub(super) fn write(
        &self,
        settings: &ManifestSettings,
        decider: &mut Decider,
        columns: &[DigestColumn],
        attributes: &AttributeTable,
        totals: &UpdateTotals,
        listener: &mut Listener,
    ) -> Result<()> {
        if totals.excluded > 0 {
            let records = counted(totals.excluded, "record");
            let option =
                if self.prune { "--unexclude and --accept-file settle" } else { "--prune drops" };
            remark(listener, [format!("kept {records} of excluded files; {option} them")])?;
        }
        let Observations { list, collection, ref algorithms, .. } = decider.context.observed;
        let loses_records = totals.rewrite == Rewrite::Previous && collection.exists();
        if loses_records {
            let lost = history::outgoing_attributes(&list.attributes, attributes);
            collection.write_history(history::outgoing(decider, columns).chain(lost))?;
            if let Err(error) = history::carry_dates(decider) {
                remark(listener, [format!("moved files will count as never verified: {error}")])?;
            }
        }
        let records = &|each: &mut EachRecord| decider.each_record(each);
        let revision = Revision { algorithms, settings, attributes, records };
        if totals.rewrite >= Rewrite::Manifest {
            collection.write_manifest(&revision, loses_records)?;
            remark(listener, findings::stale_signatures(&self.manifest))?;
        }
        if totals.rewrite >= Rewrite::State {
            collection.write_state(&revision, decider.unrecorded(), &decider.context.mounts())?;
        }
        for entry in decider.marks_to_clear() {
            decider.context.observed.suspects.add(&entry);
        }
        decider.context.observed.save_suspects()
    }
}
