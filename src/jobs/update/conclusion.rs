//! What an update does once it has decided: objects, or writes.

use super::Update;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::fixity::attributes::AttributeTable;
use crate::fixity::placement::{self, RootFit};
use crate::fixity::update::{
    Decider, EachRecord, LockedManifest, Rewrite, UpdateContext, UpdateTotals, history,
};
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
        let Decider { context: UpdateContext { evidence, scope, accepted, .. }, verdicts, .. } =
            &*decider;
        let (name, root) = (evidence.list.name(), names::shown(&self.root));
        let refuse =
            |problem| if self.prune { Err(Error::Refused(problem)) } else { Ok(Some(problem)) };
        let absent = match placement::root_fit(evidence, verdicts, scope) {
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
        let mut unmounted = placement::unmounted(evidence, verdicts, &*scope.tree, true);
        unmounted.retain(|folder| {
            !accepted.iter().any(|it| names::contains(it, folder) && !it.is_empty())
        });
        // With a file accepted or given up by name, the user has looked at the folder.
        unmounted.retain(|folder| !accepted.iter().any(|it| names::contains(folder, it)));
        let has_strays = unmounted.iter().any(|folder| !evidence.fresh.beneath(folder).is_empty());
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
                decider.context.evidence.algorithms,
            )
        }))
    }

    /// Replaces the manifest and the state, each only if it needs it.
    pub(super) fn write(
        &self,
        manifest: &LockedManifest,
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
        if totals.rewrite == Rewrite::Previous && manifest.exists() {
            let lost =
                history::outgoing_attributes(&decider.context.evidence.list.attributes, attributes);
            history::append(&self.manifest, history::outgoing(decider, columns).chain(lost))?;
            if let Err(error) = history::carry_dates(&self.manifest, decider) {
                remark(listener, [format!("moved files will count as never verified: {error}")])?;
            }
        }
        if totals.rewrite >= Rewrite::Manifest {
            let records =
                |each: &mut EachRecord| decider.each_record(|path, content, _| each(path, content));
            manifest.write_manifest(
                &decider.context.evidence.algorithms,
                &records,
                attributes,
                totals.rewrite,
            )?;
            remark(listener, findings::stale_signatures(&self.manifest))?;
        }
        if totals.rewrite >= Rewrite::State {
            manifest.write_state(decider)?;
        }
        for entry in decider.acquittals() {
            decider.context.evidence.suspects.add(&entry);
        }
        decider.context.evidence.save_suspects()
    }
}
