//! What an update's decisions add up to: which files to write, and whether writing is safe.

use super::context::UpdateContext;
use super::decide::{Decider, Decision, NewRecord};
use crate::fixity::manifest::PriorState;
use crate::fixity::verdict::Status;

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
    is_any_missing: bool,
    /// One recorded file that is present shows that the root holds the tree that was recorded.
    is_any_present: bool,
    added: usize,
    /// Differences that are not recorded, because they need an option that was not given.
    pub held: usize,
    /// Records that stay although they are excluded.
    pub excluded: usize,
    /// Records that must stay, but lack something that the new manifest needs.
    pub unwritable: usize,
}

impl UpdateTotals {
    /// `exists` says whether a path that the scan did not visit is in the tree.
    pub fn of(decider: &Decider, exists: impl Fn(&[u8]) -> bool) -> Self {
        let (mut totals, context) = (Self::default(), &decider.context);
        let has_read = (0..context.fresh.len()).any(|index| context.fresh.detail(index).is_some());
        totals.require_if(has_read || context.prior == PriorState::Other, Rewrite::State);
        totals.require_if(context.is_converting, Rewrite::Previous);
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
                totals.require_if(baseline != context.baselines.get(row), Rewrite::State);
            }
            let Some(row) = verdict.row.filter(|_| !totals.is_any_present) else { continue };
            totals.is_any_missing |= verdict.finding.status == Status::Missing;
            totals.is_any_present = match (verdict.finding.status, decision) {
                (Status::Missing, _) | (_, Decision::KeepExcluded(_) | Decision::DropExcluded) => {
                    false
                }
                // Any empty file, such as the marker in a bare mount point, passes for a moved one.
                (Status::Moved, _) => context.list.entries.content(row).size() != Some(0),
                _ => verdict.is_selected || exists(verdict.finding.path),
            };
        }
        totals
    }

    /// Whether writing would empty the manifest, or mix another tree into it: none of its files is
    /// there. New files may be added all the same, if the root is the very folder that it was.
    pub fn is_wrong_root(&self, context: &UpdateContext, prunes: bool) -> bool {
        let is_known = context.prior == PriorState::Same && !context.baselines.is_empty();
        self.is_any_missing && !self.is_any_present && (prunes || !is_known || self.added == 0)
    }

    pub fn require_if(&mut self, is_needed: bool, rewrite: Rewrite) {
        if is_needed {
            self.rewrite = self.rewrite.max(rewrite);
        }
    }
}
