//! Refuses a disk as a PATH, because its one `unknown` line could pass for a clean drive.

use std::path::Path;

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{INSIDE, NESTED, hint};
use crate::sys::{self, Kind};
use crate::tree::{Entry, ImageUse, disk_kind};

pub fn not_entered() -> String {
    format!("is named as a disk image, and the files in such images were not read; add {NESTED}")
}

/// For a file below a PATH. Looking into each would cost a second read.
pub fn is_named_as_disk(entry: &Entry) -> bool {
    const ENDINGS: [&str; 13] = [
        "001", "dd", "dmg", "e01", "ex01", "img", "iso", "ova", "qcow2", "vdi", "vhd", "vhdx",
        "vmdk",
    ];
    let ending = entry.name.path.extension().filter(|_| !entry.name.is_root());
    entry.kind == Kind::File
        && ending.is_some_and(|it| ENDINGS.iter().any(|known| it.eq_ignore_ascii_case(known)))
}

/// `images` is what the user asked to be done with images, if anything.
pub fn refuse_disk(path: &Path, images: Option<&ImageUse>) -> Result<()> {
    let is_drive = sys::stat(path, true).is_ok_and(|stat| match stat.kind {
        Kind::BlockDevice => true,
        // On macOS and the BSDs, these are the disks.
        Kind::CharacterDevice => cfg!(all(unix, not(target_os = "linux"))),
        _ => false,
    });
    let advice = format!("add {INSIDE} to sort the files in it");
    let what = match (disk_kind(path), images) {
        _ if is_drive => format!("this is a drive; {advice}"),
        (None, _) | (_, Some(ImageUse::AsFile)) | (Some("EWF"), Some(_)) => return Ok(()),
        (Some("EWF"), None) => {
            format!("this is EWF evidence; {advice}")
        }
        (Some(format), _) => format!(
            "this is a disk image ({format}); {advice}{}",
            hint(" (--as-files looks up the image itself)")
        ),
    };
    Err(Error::Refused(format!("{}: {what}", names::shown(path))))
}
