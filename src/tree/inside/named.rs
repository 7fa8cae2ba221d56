//! What a file's name says that it is. Content decides how a file is read; a name only raises doubt.

use std::path::Path;

const DISKS: [&str; 13] =
    ["001", "dd", "dmg", "e01", "ex01", "img", "iso", "ova", "qcow2", "vdi", "vhd", "vhdx", "vmdk"];
const ARCHIVES: [&str; 8] = ["7z", "tar", "tbz", "tbz2", "tgz", "txz", "tzst", "zip"];
const COMPRESSORS: [&str; 7] = ["bz2", "gz", "lz", "lz4", "lzma", "xz", "zst"];

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|own| endings.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// Its name once it is unpacked.
pub fn plain(path: &Path) -> &Path {
    path.file_stem().filter(|_| has_ending(path, &COMPRESSORS)).map_or(path, Path::new)
}

pub fn is_named_as_disk(path: &Path) -> bool {
    has_ending(plain(path), &DISKS)
}

pub fn is_named_as_container(path: &Path) -> bool {
    is_named_as_disk(path) || has_ending(plain(path), &ARCHIVES)
}
