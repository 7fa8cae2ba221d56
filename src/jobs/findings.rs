//! How `audit`, `diff` and `update` report: one finding for each file, in the order of the paths.
//! They begin once the whole tree has been seen, since only then can a move be told from a copy.

use super::event::{Event, Listener};
use super::exit::Exit;
use crate::core::error::Result;
use crate::fixity::verdict::{Status, Summary, Verdict, Verdicts};

/// Sends every selected finding, once `refine` has added what only the job knows, and counts them.
pub(super) fn send(
    verdicts: &Verdicts,
    listener: &mut Listener,
    refine: impl Fn(&mut Verdict),
) -> Result<Summary> {
    let mut summary = Summary::default();
    for mut verdict in verdicts.selected() {
        refine(&mut verdict);
        summary.add(verdict.finding.status);
        listener(Event::Finding(&verdict.finding))?;
    }
    Ok(summary)
}

pub(super) fn remark(
    listener: &mut Listener,
    remarks: impl IntoIterator<Item = String>,
) -> Result<()> {
    remarks.into_iter().try_for_each(|text| listener(Event::remark(&text)))
}

/// The remark on what a scan met and the list could not have named.
pub(super) fn passed_over(verdicts: &Verdicts) -> Option<String> {
    let reason = "that the list has no way to describe (links, devices, pipes or sockets)";
    let count = verdicts.passed_over;
    (count > 0).then(|| format!("passed over {} {reason}", counted(count, "name")))
}

/// `1 file`, `2 files`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The exit status of an audit or diff. Differences of the `allowed` kinds do not fail it.
pub fn exit(summary: &Summary, allowed: &[Status]) -> Exit {
    let fails = |&one: &Status| one.is_difference() && !allowed.contains(&one);
    let has_failures = Status::ALL.iter().any(|one| fails(one) && summary.count(*one) > 0);
    Exit::new(summary.count(Status::Unreadable) == 0, has_failures)
}
