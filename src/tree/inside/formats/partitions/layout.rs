//! Lists the partitions that a table describes.

use std::io;

use crate::source::Medium;
use crate::source::kit::damaged;
use crate::tree::inside::member::MemberSink;

/// Far more than any system makes use of.
pub const MOST_PARTITIONS: usize = 4096;

pub struct Partition {
    pub number: usize,
    pub offset: u64,
    pub length: u64,
    /// What it is for, if its type holds no files.
    pub purpose: Option<&'static str>,
}

pub fn list(
    medium: &Medium,
    mut partitions: Vec<Partition>,
    sink: &mut dyn MemberSink,
) -> io::Result<()> {
    if partitions.is_empty() {
        sink.remark(b"", "its partition table is empty")?;
    }
    partitions.sort_by_key(|it| (it.offset, it.number));
    let (mut taken_to, mut taken_by) = (1, "the partition table".to_owned());
    for Partition { number, offset, length, purpose } in partitions {
        let name = format!("p{number}");
        let (path, volume) = (name.as_bytes(), medium.part(offset, length));
        if offset < taken_to {
            sink.fail(path, damaged(format!("it overlaps {taken_by}, and is not read")))?;
            continue;
        }
        if volume.len() < length {
            let missing = length - volume.len();
            let problem = format!("{missing} of its bytes lie beyond the end of the disk");
            sink.fail(path, damaged(problem + "; is the image cut short?"))?;
        }
        match purpose {
            // The type is only a label, and a file system may be hidden behind it.
            Some(purpose) if !sink.recognises(&volume) => {
                sink.remark(path, &format!("it is {purpose}, which holds no files"))?;
            }
            _ if volume.len() == 0 && length > 0 => {}
            _ => sink.volume(path, volume)?,
        }
        (taken_to, taken_by) = (offset.saturating_add(length), name);
    }
    Ok(())
}
