//! Writes what an update has decided.

use super::Update;
use crate::core::error::Result;
use crate::core::options::{ACCEPT_FILE, PRUNE, UNEXCLUDE};
use crate::fixity::attributes::AttributeTable;
use crate::fixity::collection::{EachRecord, Observations, Revision};
use crate::fixity::manifest::ManifestSettings;
use crate::fixity::update::{Decider, Rewrite, UpdateTotals, history};
use crate::jobs::event::Listener;
use crate::jobs::findings::{self, counted, remark};
use crate::list::DigestColumn;

impl Update {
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
            let option = if self.prune {
                format!("{UNEXCLUDE} and {ACCEPT_FILE} settle")
            } else {
                format!("{PRUNE} drops")
            };
            remark(listener, [format!("kept {records} of excluded files; {option} them")])?;
        }
        let Observations { list, collection, ref algorithms, .. } = decider.context.observed;
        let loses_records = totals.rewrite == Rewrite::Previous && collection.exists();
        if loses_records {
            let lost = history::outgoing_attributes(decider, attributes);
            collection.write_history(history::outgoing(decider, columns).chain(lost))?;
            if let Err(error) = history::carry_dates(decider) {
                remark(listener, [format!("moved files will count as never verified: {error}")])?;
            }
        }
        let records = &|each: &mut EachRecord| decider.each_record(each);
        let revision = Revision { settings, attributes, ..Revision::of(list, algorithms, records) };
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
