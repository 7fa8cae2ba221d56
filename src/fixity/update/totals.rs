//! What an update's decisions add up to: which files to write, and whether they can be.

use super::decide::{Decider, Decision, NewRecord};
use super::tracked;
use crate::fixity::attributes::AttributeTable;
use crate::fixity::manifest::PriorState;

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
    /// Differences that are not recorded, because they need an option that was not given.
    pub held: usize,
    /// Records that stay although they are excluded.
    pub excluded: usize,
    /// Records that must stay, but lack something that the new manifest needs.
    pub unwritable: usize,
}

impl UpdateTotals {
    pub fn of(decider: &Decider) -> Self {
        let (mut totals, evidence) = (Self::default(), &decider.context.evidence);
        let has_read =
            (0..evidence.fresh.len()).any(|index| evidence.fresh.detail(index).is_some());
        let is_damaged = evidence.state.is_damaged || evidence.suspects.is_damaged;
        totals.require_if(
            has_read || is_damaged || evidence.state.prior == PriorState::Other,
            Rewrite::State,
        );
        totals.require_if(decider.context.mounts() != evidence.state.mounts, Rewrite::State);
        totals.require_if(decider.context.is_converting, Rewrite::Previous);
        for verdict in decider.verdicts.iter() {
            let decision = decider.decide(&verdict);
            match decision {
                Decision::Skip | Decision::Keep(_) => {}
                Decision::KeepExcluded(_) => totals.excluded += 1,
                Decision::Hold(..) => totals.held += 1,
                Decision::Add(_) => {
                    totals.added += 1;
                    totals.rewrite = totals.rewrite.max(Rewrite::Manifest);
                }
                Decision::Move(_)
                | Decision::Accept(_)
                | Decision::Prune
                | Decision::DropExcluded => {
                    totals.rewrite = Rewrite::Previous;
                }
            }
            if let Some(NewRecord { kept: Some(row), baseline, .. }) = decision.record() {
                totals.unwritable += usize::from(!decider.can_write(row));
                totals.require_if(baseline != evidence.baselines.get(row), Rewrite::State);
            }
        }
        totals
    }

    /// Allows for the attributes that the new manifest is to have in place of the `old` ones.
    pub fn add_attributes(&mut self, old: &AttributeTable, new: &AttributeTable) {
        self.require_if(tracked::lacking(new, old).next().is_some(), Rewrite::Manifest);
        self.require_if(tracked::lacking(old, new).next().is_some(), Rewrite::Previous);
    }

    pub fn require_if(&mut self, is_needed: bool, rewrite: Rewrite) {
        if is_needed {
            self.rewrite = self.rewrite.max(rewrite);
        }
    }
}
