//! Refuses a disk as a PATH, because its one `unknown` line could pass for a clean drive.

use std::path::Path;

use crate::core::error::{Error, Result};
use crate::core::names;

use crate::sys::{self, Kind};
use crate::tree::{ImageUse, disk_kind};

const LOOK_INSIDE: &str = "add --inside to sort the files in it";

/// `images` is what the user asked to be done with images, if anything.
pub fn refuse_disk(path: &Path, images: Option<&ImageUse>) -> Result<()> {
    let is_drive = sys::stat(path, true).is_ok_and(|stat| match stat.kind {
        Kind::BlockDevice => true,
        // On macOS and the BSDs, these are the disks.
        Kind::CharacterDevice => cfg!(all(unix, not(target_os = "linux"))),
        _ => false,
    });
    let what = match (disk_kind(path), images) {
        _ if is_drive => format!("this is a drive; {LOOK_INSIDE}"),
        (None, _) | (_, Some(ImageUse::AsFile)) | (Some("EWF"), Some(_)) => return Ok(()),
        (Some("EWF"), None) => {
            format!("this is EWF evidence; {LOOK_INSIDE}")
        }
        (Some(format), _) => format!(
            "this is a disk image ({format}); {LOOK_INSIDE} (--as-files looks up the image itself)"
        ),
    };
    Err(Error::Refused(format!("{}: {what}", names::shown(path))))
}
