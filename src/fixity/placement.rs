//! Tells files that were deleted from files that are only out of sight: the root is another folder,
//! or a disk is not mounted.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::HashSet;
use itertools::Itertools;

use super::collection::{Observations, RootProof};
use super::manifest::{PriorState, StateOpened};
use super::scope::{self, Coverage, TreeScope};
use super::verdict::{Baseline, Stamp, Status, Trust, Verdicts};
use crate::core::names::{self, file_name, folders_above};
use crate::sys::{self, Kind};
use crate::tree::{FolderTree, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootFit {
    Right,
    /// It is the folder that was recorded, and none of the recorded files is in it.
    Emptied,
    /// It is not known to be that folder, and the recorded files do not show that it is a copy.
    Wrong,
}

/// Where the recorded files are, as the root sees them.
#[derive(Default)]
struct FileCounts {
    in_place: usize,
    changed: usize,
    moved: usize,
    /// Moved as they would all seem to be from a folder above or beneath the right one.
    shifted: usize,
    missing: usize,
}

pub fn root_fit(observed: &Observations, verdicts: &Verdicts, scope: &TreeScope) -> RootFit {
    let entries = &observed.list.entries;
    let StateOpened { prior, ref root, is_damaged, .. } = observed.state;
    let is_recorded = prior == PriorState::Same && !is_damaged && !observed.baselines.is_empty();
    let is_same = is_recorded && observed.collection.root_proof == RootProof::Found;
    let root = root.as_ref().filter(|_| prior == PriorState::Other);
    if root.is_some_and(|root| is_above_or_beneath(root, verdicts, &*scope.tree)) {
        return RootFit::Wrong;
    }
    let mut files = FileCounts::default();
    for verdict in verdicts.iter() {
        let (Some(row), path) = (verdict.row, verdict.finding.path) else { continue };
        let count = match verdict.finding.status {
            _ if !verdict.is_selected && scope.coverage(path) == Coverage::Excluded => continue,
            _ if !verdict.is_selected && scope::exists(&*scope.tree, path) => &mut files.in_place,
            _ if !verdict.is_selected && is_same => continue,
            _ if !verdict.is_selected => &mut files.missing,
            Status::Missing => &mut files.missing,
            Status::Copied => continue,
            // Any empty file, such as the marker in a bare mount point, passes for a moved one.
            Status::Moved if entries.content(row).size() == Some(0) => continue,
            Status::Moved if is_shift(entries.path(row), path) => &mut files.shifted,
            Status::Moved => &mut files.moved,
            Status::Changed => &mut files.changed,
            _ => &mut files.in_place,
        };
        *count += 1;
        if is_same && verdict.finding.status != Status::Missing {
            return RootFit::Right;
        }
    }
    let FileCounts { in_place, changed, moved, shifted, missing } = files;
    let is_wrong = match prior {
        _ if is_same => return if missing > 0 { RootFit::Emptied } else { RootFit::Right },
        // Another drive may be mounted in its place, and go by its name or number.
        _ if is_recorded => missing + shifted > in_place + changed + moved,
        // With no file in its place, only a whole set of moves shows a copy.
        _ if (is_damaged || prior == PriorState::Other) && in_place + changed == 0 => {
            missing + shifted > 0
        }
        // A namesake with other content, such as a README, shows nothing.
        PriorState::Other => missing + shifted > in_place + moved,
        _ => shifted.max(missing.min(1)) > in_place + changed + moved,
    };
    if is_wrong { RootFit::Wrong } else { RootFit::Right }
}

/// Whether the folder that has the identity `recorded` holds the root, or some file that is not
/// as listed.
fn is_above_or_beneath(recorded: &[u8], verdicts: &Verdicts, tree: &dyn Tree) -> bool {
    // Without a time of birth, a reused inode number would pass for it.
    let Some(root) = tree.root().canonicalize().ok().filter(|_| !recorded.ends_with(&[0; 8]))
    else {
        return false;
    };
    let beneath = verdicts.deviations().flat_map(|it| folders_above(it.finding.path)).unique();
    let beneath = beneath.map(|folder| root.join(names::to_path(folder)));
    let mut folders = root.ancestors().skip(1).map(PathBuf::from).chain(beneath);
    folders.any(|folder| FolderTree::at(folder).identity().is_ok_and(|it| it == recorded))
}

/// Whether one path is the other with more folders before it.
fn is_shift(one: &[u8], other: &[u8]) -> bool {
    let rest = one.strip_suffix(other).or_else(|| other.strip_suffix(one));
    rest.is_some_and(|rest| rest.ends_with(b"/"))
}

/// The folders beneath the root that look like mount points without their disks: they hold none
/// of their recorded files, and either a file system was mounted there, or nothing was deleted.
/// With `doubts_new`, so does a bare folder that was made after its files.
pub fn unmounted(
    observed: &Observations,
    verdicts: &Verdicts,
    tree: &dyn Tree,
    doubts_new: bool,
) -> Vec<Vec<u8>> {
    let entries = &observed.list.entries;
    let found = verdicts.deviations().filter(|verdict| verdict.finding.status == Status::New);
    let found = found.map(|verdict| verdict.finding.path);
    let namesakes: HashSet<_> =
        found.filter_map(|path| Some((file_name(path), observed.found(path)?.0.size))).collect();
    // For the deepest folder that is left of each missing file: when such a file last changed.
    let (mut emptied_folders, mut last) = (BTreeMap::<&[u8], Option<u64>>::new(), None);
    for verdict in verdicts.iter().filter(|verdict| verdict.finding.status == Status::Missing) {
        let path = verdict.finding.path;
        let Some(parent) = folders_above(path).next() else { continue };
        if last.is_none_or(|(known, _)| known != parent) {
            last = Some((parent, folders_above(path).find(|it| tree.find(it, true).is_some())));
        }
        let then = verdict.row.and_then(|row| observed.baselines.get(row));
        let changed = then
            .filter(|it| it.trust != Trust::Lost && it.stamp.time().is_some())
            .map(|it| it.stamp.changed);
        let size = verdict.row.and_then(|row| entries.content(row).size());
        // Where the times show nothing, a new file with its name and size may well be it.
        let is_trusted =
            then.is_some_and(Baseline::is_trusted) && observed.state.prior != PriorState::Other;
        let may_have_moved =
            !is_trusted && size.is_some_and(|size| namesakes.contains(&(file_name(path), size)));
        if let (Some((_, Some(folder))), false) = (last, may_have_moved) {
            let latest = emptied_folders.entry(folder).or_default();
            *latest = changed.filter(|&time| time != Stamp::UNKNOWN_TIME).max(*latest);
        }
        let mounts = observed.state.mounts.iter();
        mounts
            .filter(|it| names::contains(it, path))
            .for_each(|it| _ = emptied_folders.entry(it).or_default());
    }
    let is_unmounted = |&(folder, changed): &(&[u8], Option<u64>)| {
        (observed.state.mounts.iter().any(|mount| mount == folder)
            || is_another_folder(observed, tree, folder, changed, doubts_new))
            && !entries.beneath(folder).any(|row| scope::exists(tree, entries.path(row)))
    };
    emptied_folders.into_iter().filter(is_unmounted).map(|(folder, _)| folder.into()).collect()
}

/// Whether a folder cannot be the one that held files which last changed at `changed`. Deleting
/// them would have changed it later than that, and it would have been made before.
fn is_another_folder(
    observed: &Observations,
    tree: &dyn Tree,
    folder: &[u8],
    changed: Option<u64>,
    doubts_new: bool,
) -> bool {
    let entry = tree.find(folder, true).filter(|entry| entry.kind == Kind::Directory);
    let Some(entry) = entry.filter(|it| it.local_path().is_some()) else { return false };
    let born = entry.metadata().ok().and_then(|it| it.created).map(sys::system_time);
    let has_bytes = |index| observed.fresh.detail(index).is_some_and(|now| now.stamp.size > 0);
    // A folder that was made anew and filled with other files, as by a build, is no mount point.
    let is_bare = || doubts_new && !observed.fresh.beneath(folder).any(has_bytes);
    let Some(changed) = changed else { return is_bare() };
    entry.stat.is_some_and(|stat| Stamp::from(&*stat).changed <= changed)
        || (born.is_some_and(|born| born > Stamp::moment(changed)) && is_bare())
}

/// The folders above a path on which another file system is mounted.
pub fn mounts_above<'a>(tree: &dyn Tree, path: &'a [u8]) -> Vec<&'a [u8]> {
    let device = |folder| Some((folder, tree.find(folder, true)?.id.device));
    let devices: Vec<_> = names::lineage(path).skip(1).filter_map(device).collect();
    devices.windows(2).filter(|pair| pair[0].1 != pair[1].1).map(|pair| pair[0].0).collect()
}
