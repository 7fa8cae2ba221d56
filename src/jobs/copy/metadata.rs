//! Gives a copy its source's attributes, times and permissions, or says which it cannot hold.

use std::fs::{self, File};
use std::ops::RangeInclusive;
use std::path::Path;

use super::report::Attempt;
use super::writer::LEAST_HOLES;
use crate::core::error::describe;
use crate::core::names;
use crate::core::text::Utc;
use crate::jobs::event::copy::CopyStatus;
use crate::sys::{self, AttributeRole, ExtendedAttributes, Kind, Stat, Timestamp, Volume};
use crate::tree::Entry;

/// From the third day of 1980 to the start of 2038, which every file system holds in any time zone.
const HELD_EVERYWHERE: RangeInclusive<i64> = 315_705_600..=2_145_916_800;
/// From 1980 to the end of 2107.
const HELD_BY_FAT: RangeInclusive<i64> = 315_532_800..=4_354_819_198;

pub fn not_kept(what: &str) -> (CopyStatus, String) {
    (CopyStatus::Incomplete, what.into())
}

/// Adds the extended attributes and streams of `entry` to `copy`, and checks them. None is replaced.
/// Access lists go only on what `is_new`. Returns whether anything was written.
pub fn keep_attributes(entry: &Entry, copy: &Path, is_new: bool) -> Attempt<bool> {
    let wanted = entry.attributes().map_err(|error| {
        not_kept(&format!("its extended attributes could not be read: {}", describe(&error)))
    })?;
    let privileges = require_privileges(entry, &wanted, copy);
    let is_written = add_attributes(entry, wanted, copy, is_new)?;
    privileges.map(|()| is_written)
}

/// Fails if a program runs with privileges that its copy lacks. They are never granted, since the
/// source may be a stranger's, but a copy that was given them by hand passes.
fn require_privileges(entry: &Entry, attributes: &ExtendedAttributes, copy: &Path) -> Attempt {
    const CAPABILITIES: &[u8] = b"security.capability";
    let Some(source) = entry.local_path().filter(|_| entry.kind == Kind::File) else {
        return Ok(());
    };
    let set_id = |path: &Path| {
        let (mode, _) = sys::mode_and_owner(&fs::metadata(path).ok()?)?;
        // Without the group's execute bit, set-group-ID only asks for mandatory locks.
        Some(mode & if mode & 0o010 == 0 { 0o4000 } else { 0o6000 }).filter(|&bits| bits != 0)
    };
    let is_granted = |wanted| {
        sys::extended_attributes(copy, true).is_ok_and(|it| it.get(CAPABILITIES) == Some(wanted))
    };
    if set_id(source).is_some_and(|bits| set_id(copy) != Some(bits)) {
        Err(not_kept("its set-ID bits were not kept; set them with chmod, and copy again"))
    } else if !attributes.get(CAPABILITIES).is_none_or(is_granted) {
        Err(not_kept("its capabilities were not kept; set them with setcap, and copy again"))
    } else {
        Ok(())
    }
}

fn add_attributes(
    entry: &Entry,
    mut wanted: ExtendedAttributes,
    copy: &Path,
    is_new: bool,
) -> Attempt<bool> {
    wanted.retain(|name, value| match AttributeRole::of(name) {
        AttributeRole::Content => true,
        AttributeRole::Label => false,
        AttributeRole::AccessList => {
            // Like a mode, it is kept where the destination has such things.
            _ = is_new.then(|| sys::set_attribute(copy, name, value));
            false
        }
    });
    if wanted.is_empty() {
        return Ok(false);
    }
    let there = || sys::extended_attributes(copy, entry.kind != Kind::Symlink).unwrap_or_default();
    let lacks = |name: &[u8], why: &str| {
        not_kept(&format!("the attribute {} was not kept: {why}", names::printable(name)))
    };
    let before = there();
    let absent = wanted.iter().filter(|(name, _)| !before.contains_key(*name));
    let set = absent.map(|(name, value)| {
        sys::set_attribute(copy, name, value).map_err(|error| lacks(name, &describe(&error)))
    });
    let is_written = !Vec::from_iter(set).into_iter().collect::<Attempt<Vec<_>>>()?.is_empty();
    let after = there();
    match wanted.iter().find(|(name, value)| after.get(*name) != Some(value)) {
        Some((name, _)) => Err(lacks(name, "the destination has another value")),
        None => Ok(is_written),
    }
}

/// Many destinations, such as exFAT, have no permissions to set.
pub fn keep_permissions(entry: &Entry, copy: &Path) {
    let source = entry.local_path().and_then(|path| fs::metadata(path).ok());
    _ = source.map(|it| fs::set_permissions(copy, sys::without_set_id(it.permissions())));
}

/// Fails unless a copy that now shows the time `shown` will keep the time `wanted`. `probe` is a
/// name on its volume that may be written.
pub fn require_time(wanted: Timestamp, shown: Timestamp, volume: Volume, probe: &Path) -> Attempt {
    if is_near(wanted, shown)
        && (HELD_EVERYWHERE.contains(&wanted.seconds) || holds(wanted, volume, probe))
    {
        return Ok(());
    }
    let time = Utc::at(wanted.seconds);
    Err(not_kept(&format!("the destination does not keep its modification time, {time}")))
}

/// Fails if the source has holes, and its copy, which was synced, takes all of its size.
pub fn require_holes(source: &Path, copy: &Stat) -> Attempt {
    // A compressed file takes less than its size too, and has no holes.
    let has_holes = || {
        sys::stat(source, true).is_ok_and(|it| it.size.saturating_sub(it.allocated) >= LEAST_HOLES)
            && sys::open(source)
                .is_ok_and(|it| sys::next_data(&it, 0) > 0 || sys::next_hole(&it, 0) < copy.size)
    };
    match copy.size >= LEAST_HOLES && copy.allocated >= copy.size && has_holes() {
        true => Err(not_kept("the copy has zeros in place of its holes")),
        false => Ok(()),
    }
}

/// FAT rounds to 2 seconds.
pub fn is_near(one: Timestamp, other: Timestamp) -> bool {
    one.seconds.abs_diff(other.seconds) <= 2
}

fn holds(time: Timestamp, volume: Volume, probe: &Path) -> bool {
    let modified = Timestamp { nanoseconds: 1_000_000, ..time };
    let shown = File::create(probe).and_then(|file| {
        sys::set_times(&file, &Stat { modified, accessed: modified, ..Stat::default() })?;
        drop(file);
        sys::stat(probe, false)
    });
    // A FUSE server shows what it was told, whatever it writes. One that drops milliseconds may be FAT.
    let may_be_fat = |shown: Timestamp| volume.is_fuse() && shown != modified;
    shown.is_ok_and(|Stat { modified: shown, .. }| {
        is_near(time, shown) && (HELD_BY_FAT.contains(&time.seconds) || !may_be_fat(shown))
    })
}
