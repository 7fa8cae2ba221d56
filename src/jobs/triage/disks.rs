//! Refuses a disk as a PATH, because its one `unknown` line could pass for a clean drive.

use std::path::Path;

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{INSIDE, NESTED, hint};
use crate::sys::{self, Kind};
use crate::tree::{Entry, ImageUse, disk_kind, is_archive, is_named_as_disk};

/// A notice for a file that holds others. Below a PATH it goes by names, since looking into each
/// file would cost a second read.
pub fn not_entered(entry: &Entry) -> Option<String> {
    let (path, is_file) = (&entry.name.path, entry.kind == Kind::File);
    match entry.name.is_root() {
        true => (is_file && is_archive(path))
            .then(|| format!("is an archive, and the files in it were not read; add {INSIDE}")),
        false => (is_file && is_named_as_disk(path)).then(|| {
            format!(
                "is named as a disk image, and the files in such images were not read; add {NESTED}"
            )
        }),
    }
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
