//! How the readers of file systems report what they cannot wholly recover, or account for.

use std::io;

use super::allocation::Allocation;
use crate::core::error::describe;
use crate::source::Medium;
use crate::source::kit::{damaged, is_damage, refused};
use crate::tree::inside::member::{DELETED_FOLDER, MemberSink, child};

/// The folder for files whose own folder is lost. It is given by its record, cluster or inode.
pub fn orphans(folder: u64) -> Vec<u8> {
    format!("$Orphans/{folder}").into()
}

/// Names what cannot be read. That a deleted file is no longer whole is no fault of the volume.
pub fn report_unreadable(
    path: &[u8],
    is_live: bool,
    error: io::Error,
    sink: &mut dyn MemberSink,
) -> io::Result<()> {
    if is_live {
        return sink.fail(path, error);
    }
    let path = child(DELETED_FOLDER, path);
    if !is_damage(&error) {
        return sink.fail(&path, error);
    }
    sink.remark(&path, &format!("not recovered: {}", describe(&error)))
}

/// Reports a bitmap of `what` that cannot be read, and goes on as if none of them were in use.
pub fn bitmap_or_empty(
    what: &str,
    bitmap: io::Result<Allocation>,
    sink: &mut dyn MemberSink,
) -> io::Result<Allocation> {
    bitmap.or_else(|error| {
        let problem = format!("cannot tell which {what} are in use: {}", describe(&error));
        sink.fail(b"", damaged(problem)).map(|()| Allocation::default())
    })
}

/// Tools round the size of a volume or a partition by up to this much.
pub const LARGEST_PADDING: u64 = 2 << 20;

/// Holds the size that a volume gives itself to that of its medium.
pub fn account_for_size(medium: &Medium, size: u64, sink: &mut dyn MemberSink) -> io::Result<()> {
    let here = medium.len();
    let rest = medium.part(size, u64::MAX);
    // NTFS keeps a copy of its boot sector there.
    let is_copy = || rest.len() <= 4096 && rest.up_to(0, 512).ok() == medium.up_to(0, 512).ok();
    if here < size {
        let problem = format!("it is cut short: {here} of the volume's {size} bytes are here");
        sink.fail(b"", damaged(problem))?;
    } else if here - size > LARGEST_PADDING || (sink.recognises(&rest) && !is_copy()) {
        sink.remark(b"", &format!("{} bytes follow the volume and were not read", here - size))?;
    }
    Ok(())
}

/// Space that is marked as in use, and that no file or structure explains, may be a lost file's.
pub fn account_for_space(
    in_use: io::Result<u64>,
    explained: u64,
    sink: &mut dyn MemberSink,
) -> io::Result<()> {
    let problem = match in_use.map(|in_use| in_use.saturating_sub(explained)) {
        Ok(0) => return Ok(()),
        Ok(lost) => {
            format!("{lost} bytes are marked as in use, but no file that was read holds them")
        }
        Err(error) => format!("cannot tell which space is in use: {}", describe(&error)),
    };
    sink.fail(b"", damaged(problem))
}

pub fn report_unreplayed(cause: &str, sink: &mut dyn MemberSink) -> io::Result<()> {
    let problem = format!(
        "its journal was not replayed ({cause}), so the latest changes may be missing; mount a \
         copy of the volume once, and read that"
    );
    sink.fail(b"", refused(problem))
}

pub fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().fold(0, |all, byte| all | byte) == 0
}
