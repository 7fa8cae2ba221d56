//! What an update's decisions add up to: which files to write, and whether they can be.

use super::decide::{Decider, NewRecord};
use super::rules::Decision;
use super::{history, tracked};
use crate::fixity::attributes::AttributeTable;
use crate::fixity::manifest::PriorState;
use crate::fixity::verdict::Action;

/// How much must be written. Each step includes those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rewrite {
    #[default]
    Nothing,
    State,
    Manifest,
    /// A record is replaced or dropped, so the old manifest is kept as `MANIFEST.prev`.
    Previous,
}

#[derive(Default)]
pub struct UpdateTotals {
    pub rewrite: Rewrite,
    pub added: usize,
    pub pruned: usize,
    /// The records that are replaced or dropped, or wait for `--prune`.
    pub changes: usize,
    /// Differences that are not recorded, because they need an option that was not given.
    pub held: usize,
    /// Records that stay although they are excluded.
    pub excluded: usize,
    /// Records that must stay, but lack something that the new manifest needs.
    pub unwritable: usize,
}

impl UpdateTotals {
    pub fn of(decider: &Decider) -> Self {
        let (mut totals, observed) = (Self::default(), &decider.context.observed);
        let has_read =
            (0..observed.fresh.len()).any(|index| observed.fresh.detail(index).is_some());
        let is_damaged = observed.state.is_damaged || observed.suspects.is_damaged;
        totals.require_if(
            has_read || is_damaged || observed.state.prior == PriorState::Other,
            Rewrite::State,
        );
        totals.require_if(decider.context.mounts() != observed.state.mounts, Rewrite::State);
        totals.require_if(decider.context.is_converting, Rewrite::Previous);
        for verdict in decider.verdicts.iter() {
            let decision = decider.decide(&verdict);
            totals.pruned += usize::from(decision == Decision::Prune);
            totals.changes += usize::from(matches!(
                decision,
                Decision::Accept
                    | Decision::Prune
                    | Decision::DropExcluded
                    | Decision::Hold(Action::NeedsPrune)
            ));
            match decision {
                Decision::Keep => {}
                Decision::KeepExcluded => totals.excluded += 1,
                Decision::Hold(..) => totals.held += 1,
                Decision::Add => {
                    totals.added += 1;
                    totals.rewrite = totals.rewrite.max(Rewrite::Manifest);
                }
                Decision::Move | Decision::Accept | Decision::Prune | Decision::DropExcluded => {
                    totals.rewrite = Rewrite::Previous;
                }
            }
            if let Some(NewRecord { kept: Some(row), baseline, .. }) =
                decider.record(&verdict, decision)
            {
                totals.unwritable += usize::from(!decider.can_write(row));
                totals.require_if(baseline != observed.baselines.get(row), Rewrite::State);
            }
        }
        totals
    }

    /// Allows for the attributes that the new manifest is to have in place of the `old` ones.
    pub fn add_attributes(&mut self, decider: &Decider, new: &AttributeTable) {
        let old = &decider.context.observed.list.attributes;
        let differ = tracked::lacking(new, old).chain(tracked::lacking(old, new)).next().is_some();
        self.require_if(differ, Rewrite::Manifest);
        let loses_any = differ && history::outgoing_attributes(decider, new).next().is_some();
        self.require_if(loses_any, Rewrite::Previous);
    }

    pub fn require_if(&mut self, is_needed: bool, rewrite: Rewrite) {
        if is_needed {
            self.rewrite = self.rewrite.max(rewrite);
        }
    }
}
