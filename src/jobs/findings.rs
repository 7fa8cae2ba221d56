//! How `audit`, `diff` and `update` report: one finding for each file, in the order of the paths.
//! They begin once the whole tree has been seen, since only then can a move be told from a copy.

use std::path::Path;

use super::event::{Event, Listener};
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::Algorithms;
use crate::fixity::attributes::Tracked;
use crate::fixity::collection::Observations;
use crate::fixity::columns::ColumnResolver;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::signatures;
use crate::fixity::tracking::Tracking;
use crate::fixity::verdict::{Inventory, Recorded, Status, Summary, Verdict, Verdicts};
use crate::list::DigestColumn;

/// Sends the finding of every selected verdict, and counts them.
pub(super) fn send<'a>(
    verdicts: impl Iterator<Item = Verdict<'a>>,
    listener: &mut Listener,
) -> Result<Summary> {
    let mut summary = Summary::default();
    for verdict in verdicts.filter(|verdict| verdict.is_selected) {
        summary.add(verdict.finding.status);
        listener(Event::Finding(&verdict.finding))?;
    }
    Ok(summary)
}

/// Gives a finding the record that it was compared with, whose columns are `algorithms`, and for a
/// file that is not just as recorded, what was `found` at its path.
pub(super) fn add_digests<'a>(
    verdict: &mut Verdict<'a>,
    listed: &'a Inventory,
    algorithms: Option<&'a Algorithms>,
    found: impl FnOnce(&[u8]) -> Option<Recorded<'a>>,
) {
    let Verdict { finding, row, .. } = verdict;
    finding.record =
        row.zip(algorithms).and_then(|(row, it)| Recorded::of(listed.content(row), it));
    if finding.status.is_difference() {
        finding.found = found(finding.path);
    }
}

/// A list's algorithms, one for each column. `None` if two columns have the same.
pub(super) fn of_columns(columns: &[DigestColumn]) -> Option<Algorithms> {
    let algorithms: Algorithms = columns.iter().map(DigestColumn::likeliest).collect();
    (algorithms.len() == columns.len()).then_some(algorithms)
}

/// What a scan read at a path.
pub(super) fn as_read<'a>(observed: &'a Observations, path: &[u8]) -> Option<Recorded<'a>> {
    observed.found(path).map(|(stamp, digests)| Recorded { size: Some(stamp.size), digests })
}

pub(super) fn remark(
    listener: &mut Listener,
    remarks: impl IntoIterator<Item = String>,
) -> Result<()> {
    remarks.into_iter().try_for_each(|text| listener(Event::remark(&text)))
}

/// What to say of files whose `tracked` attributes could not be compared.
pub(super) fn uncompared(
    tracking: &Tracking,
    verdicts: &Verdicts,
    tracked: &Tracked,
) -> Option<String> {
    let count = tracking.uncompared(verdicts, tracked);
    let reason = "no mode or owner is known for them now";
    (count > 0).then(|| {
        format!("did not compare the tracked attributes of {}: {reason}", counted(count, "file"))
    })
}

/// What must be said of a list before it is relied on.
pub(super) fn caveat(list: &LoadedList) -> Option<String> {
    list.about.caveat().map(|caveat| format!("{}: {caveat}", list.name()))
}

/// Where files were read and differ: that the list's algorithm may be another.
pub(super) fn doubt(
    list: &LoadedList,
    resolver: &ColumnResolver,
    summary: &Summary,
) -> Option<String> {
    let doubt = resolver.doubt(summary.matched() > 0)?;
    (summary.count(Status::Changed) > 0).then(|| format!("{}: {doubt}", list.name()))
}

/// The remarks on a manifest that has just been rewritten.
pub(super) fn stale_signatures(manifest: &Path) -> impl Iterator<Item = String> {
    signatures(manifest).into_iter().map(move |path| {
        let (signature, name) = (names::shown(&path), names::shown(manifest));
        format!("the signature {signature} is now stale; sign {name} again")
    })
}

/// `1 file`, `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
