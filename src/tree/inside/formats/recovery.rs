//! How the readers of file systems report what they cannot wholly recover.

use std::io;

use super::allocation::Allocation;
use crate::core::error::describe;
use crate::source::Medium;
use crate::source::kit::{damaged, is_damage};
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

pub fn report_cut_short(medium: &Medium, size: u64, sink: &mut dyn MemberSink) -> io::Result<()> {
    if medium.len() >= size {
        return Ok(());
    }
    let problem =
        format!("it is cut short: {} of the volume's {size} bytes are here", medium.len());
    sink.fail(b"", damaged(problem))
}
