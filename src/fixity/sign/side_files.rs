//! Which files beside a signed list an audit may pass over. No signature covers them, and whoever
//! can add a file can choose its name, so each must be in its format from its first byte to its last.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::verify::is_only_a_signature;
use crate::core::names;
use crate::fixity::collection::read_names;
use crate::fixity::loaded::LoadedList;
use crate::fixity::manifest::{
    self, HISTORY, LogFile, PENDING, PREVIOUS, STATE, SUSPECTS, VERIFIED, WITH_SIDECARS,
};
use crate::list::List;

/// The signatures and side files of `list` that prove to be deepsum's own, and the names of those
/// that an audit may yet write.
pub fn proven_side_files(list: &LoadedList) -> Vec<PathBuf> {
    let side_files = WITH_SIDECARS.iter().filter_map(|&suffix| {
        let path = manifest::sidecar(&list.path, suffix);
        let is_own = match fs::symlink_metadata(&path) {
            Ok(found) => found.is_file() && is_in_format(list, suffix, &path),
            Err(error) => {
                let is_of_audit = [SUSPECTS, VERIFIED].contains(&suffix);
                error.kind() == ErrorKind::NotFound && list.is_manifest && is_of_audit
            }
        };
        is_own.then_some(path)
    });
    let signatures = manifest::signatures(&list.path).into_iter();
    signatures.filter(|path| is_only_a_signature(path)).chain(side_files).collect()
}

fn is_in_format(list: &LoadedList, suffix: &str, path: &Path) -> bool {
    match suffix {
        STATE => manifest::read_state(path, b"", false, |_, _| {}).is_ok_and(|state| {
            state.prior == manifest::PriorState::Same && !state.is_damaged && !state.is_torn
        }),
        PREVIOUS => List::open_file(path).and_then(LoadedList::read).is_ok_and(|it| it.is_manifest),
        HISTORY | SUSPECTS | VERIFIED => {
            let mut is_sound = true;
            let read = LogFile::beside(&list.path, suffix).read(|line| is_sound &= line.is_some());
            read.is_ok() && is_sound
        }
        PENDING => read_names(path).is_ok_and(|pending| {
            let is_listed = |name: &PathBuf| list.entries.find(names::bytes(name)).is_some();
            !pending.is_empty() && pending.iter().all(is_listed)
        }),
        _ => false,
    }
}
