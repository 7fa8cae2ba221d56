//! How the readers of file systems report what they cannot wholly recover.

use std::io;

use crate::core::error::describe;
use crate::source::Medium;
use crate::source::image::damaged;
use crate::tree::inside::member::MemberSink;

/// The folder for files whose own folder is lost. It is given by its record, cluster or inode.
pub fn orphans(folder: u64) -> Vec<u8> {
    format!("$Orphans/{folder}").into()
}

pub fn child(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() { name.into() } else { [folder, b"/", name].concat() }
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
    let path = child(b"$Deleted", path);
    if error.kind() != io::ErrorKind::InvalidData {
        return sink.fail(&path, error);
    }
    sink.remark(&path, &format!("not recovered: {}", describe(&error)));
    Ok(())
}

pub fn report_cut_short(medium: &Medium, size: u64, sink: &mut dyn MemberSink) -> io::Result<()> {
    if medium.len() >= size {
        return Ok(());
    }
    let problem =
        format!("it is cut short: {} of the volume's {size} bytes are here", medium.len());
    sink.fail(b"", damaged(problem))
}
