//! Decides which attributes and empty folders the manifest is to have.

use std::collections::BTreeMap;

use foldhash::HashSet;
use itertools::Itertools;

use super::decide::Decider;
use super::rules::Decision;
use crate::fixity::attributes::{Attribute, AttributeTable, Attributes, Tracked};
use crate::fixity::loaded::LoadedList;
use crate::fixity::scope::Coverage;
use crate::fixity::tracking::{Tracking, is_empty_folder};
use crate::fixity::verdict::{Action, Content, Finding, Inventory, Note, Status};

/// What an update does about a difference in an attribute. A new folder is only an addition.
pub fn action(decider: &Decider, path: &[u8], difference: Note) -> Action {
    let is_accepted = decider.policy.accepts_edits
        || decider.context.accepted.contains(path)
        || difference == Note::FolderNew
        || (difference == Note::FolderGone && decider.policy.prunes_missing);
    if is_accepted { Action::Accepted } else { Action::NeedsAccept }
}

/// The attributes of the new manifest, and how many differences it leaves unrecorded.
pub fn plan(decider: &Decider, tracking: &Tracking, tracked: &Tracked) -> (AttributeTable, usize) {
    let (mut table, mut held) = (AttributeTable::default(), 0);
    if tracked.is_empty() {
        return (table, held);
    }
    let is_held = |path: &[u8], note| action(decider, path, note) == Action::NeedsAccept;
    for verdict in decider.verdicts.iter() {
        let (Finding { status, path, from, .. }, decision) =
            (verdict.finding, decider.decide(&verdict));
        let Some(record) = decider.record(&verdict, decision) else { continue };
        let origin = from.filter(|_| status == Status::Moved).unwrap_or(path);
        let (then, now) = (tracking.then.get(origin), tracking.now.get(path));
        let differs = tracking.difference(&verdict).is_some_and(|note| is_held(path, note));
        held += usize::from(differs);
        let is_kept =
            differs || status == Status::Unreadable || matches!(decision, Decision::Hold(..));
        let mut attributes = if is_kept { then.or(now) } else { now.or(then) }.only(tracked);
        attributes.is_folder = false;
        let is_link = matches!(record.content, Content::Link(_));
        table.push(path, &[], if is_link { Attributes::default() } else { attributes });
    }

    let folders = tracking.folders.iter().filter(|(path, note)| is_held(path, *note));
    let held_folders: HashSet<_> = folders.map(|(path, _)| &path[..]).collect();
    let stays = |path: &&[u8]| match decider.context.scope.coverage(path) {
        Coverage::Checked => held_folders.contains(path) || tracking.now.hides(path),
        Coverage::Excluded => !decider.policy.drops_excluded,
        Coverage::Outside => true,
    };
    if tracked.contains(&Attribute::Folders) {
        for path in tracking.then.empty_folders().filter(stays).chain(tracking.now.empty_folders())
        {
            table.push(path, &[], Attributes::FOLDER);
        }
    }
    table.sort();
    (to_store(&table), held + held_folders.len())
}

/// The attributes of `list` once the `restored` records are back, and the `lost` attributes of its files
/// and empty folders. What was not tracked then keeps its present value.
pub fn with_lost(
    list: &LoadedList,
    restored: &Inventory,
    lost: &BTreeMap<Vec<u8>, Attributes>,
) -> AttributeTable {
    let (mut all, tracked) = (AttributeTable::default(), &list.settings.tracked);
    let kept = list.entries.contents().filter(|it| restored.find(it.0).is_none());
    for (path, content) in kept.chain(restored.contents()).take_while(|_| !tracked.is_empty()) {
        let now = list.attributes_of_file(path);
        let mut then = lost.get(path).copied().filter(|it| !it.is_folder).unwrap_or(now);
        then.is_executable.get_or_insert(false);
        then = then.or(now).only(tracked);
        then.is_folder = false;
        let is_link = matches!(content, Content::Link(_));
        all.push(path, &[], if is_link { Attributes::default() } else { then });
    }
    let stated = (0..list.attributes.len())
        .map(|row| (list.attributes.path(row), list.attributes.detail(row)));
    let folders = stated.chain(lost.iter().map(|(path, it)| (&path[..], it)));
    let folders = folders.filter(|it| it.1.is_folder && tracked.contains(&Attribute::Folders));
    for path in folders.map(|it| it.0).unique() {
        all.push(path, &[], Attributes::FOLDER);
    }
    all.sort();
    to_store(&all)
}

/// Leaves out the folders that records lie in, and the files of which there is nothing to say.
fn to_store(all: &AttributeTable) -> AttributeTable {
    let mut table = AttributeTable::default();
    for row in (0..all.len()).filter(|&row| !all.detail(row).is_folder || is_empty_folder(all, row))
    {
        if let Some(stored) = all.detail(row).stored() {
            table.push(all.path(row), &[], stored);
        }
    }
    table
}

/// The rows of `one` that `other` does not have as they are.
pub fn lacking<'a>(
    one: &'a AttributeTable,
    other: &'a AttributeTable,
) -> impl Iterator<Item = (&'a [u8], Attributes)> {
    let rows = (0..one.len()).map(|row| (one.path(row), *one.detail(row)));
    rows.filter(|&(path, it)| other.find(path).is_none_or(|row| *other.detail(row) != it))
}
