//! Lists the partitions that a table describes.

use std::io;
use std::ops::Range;

use crate::source::Medium;
use crate::source::kit::damaged;
use crate::tree::inside::formats::allocation::Allocation;
use crate::tree::inside::formats::recovery::LARGEST_PADDING;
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

impl Partition {
    pub fn on(&self, medium: &Medium) -> Medium {
        medium.part(self.offset, self.length)
    }

    pub fn range(&self) -> Range<u64> {
        self.offset..self.offset.saturating_add(self.length)
    }
}

#[derive(Default)]
pub struct Table {
    pub partitions: Vec<Partition>,
    /// The entries that could not be followed, by their numbers.
    pub broken: Vec<(usize, io::Error)>,
    pub is_backup: bool,
}

/// Lists the partitions, and names the space that lies outside them.
pub fn list_disk(medium: &Medium, table: Table, sink: &mut dyn MemberSink) -> io::Result<()> {
    if table.partitions.is_empty() {
        sink.remark(b"", "its partition table is empty")?;
    }
    let taken = Allocation::of(table.partitions.iter().map(Partition::range));
    list(medium, table, sink)?;
    taken.gaps(0..medium.len()).try_for_each(|space| name_space(medium, space, sink))
}

/// A deleted partition most likely began just after its neighbour, or where tools align one.
fn name_space(
    medium: &Medium,
    Range { start, end }: Range<u64>,
    sink: &mut dyn MemberSink,
) -> io::Result<()> {
    const TRACK: u64 = 63 * 512;
    let mut places = [start, start + TRACK, (start + 1).next_multiple_of(1 << 20)].into_iter();
    let volume =
        places.find(|&at| 0 < at && at < end && sink.recognises(&medium.part(at, end - at)));
    let text =
        format!("{} bytes from byte {start} are in no partition, and were not read", end - start);
    match volume {
        Some(at) => sink.remark(b"", &format!("{text}; a volume begins at byte {at}")),
        None if end - start > LARGEST_PADDING => sink.remark(b"", &text),
        None => Ok(()),
    }
}

pub fn list(medium: &Medium, table: Table, sink: &mut dyn MemberSink) -> io::Result<()> {
    let Table { mut partitions, broken, is_backup } = table;
    if is_backup {
        sink.remark(b"", "its partition table is damaged, so the backup was read")?;
    }
    for (number, error) in broken {
        sink.fail(format!("p{number}").as_bytes(), error)?;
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
