//! Where an archive's packed streams lie, and what they decode to.

use std::ops::Range;

use super::fields::Fields;
use super::folder::Folder;

pub const END: u8 = 0;
const PACK_INFO: u8 = 6;
const UNPACK_INFO: u8 = 7;
const SUBSTREAMS_INFO: u8 = 8;
const SIZES: u8 = 9;
const CRCS: u8 = 10;
const FOLDERS: u8 = 11;
const UNPACK_SIZES: u8 = 12;
const FILE_COUNTS: u8 = 13;

/// Positions count from the end of the signature header.
pub const START: u64 = 32;

#[derive(Default)]
pub struct Streams {
    /// The packed streams of all the folders lie end to end here.
    pub packed: Range<u64>,
    pub folders: Vec<Folder>,
    /// What the folders decode to, cut into files.
    pub files: Vec<Substream>,
}

pub struct Substream {
    pub folder: usize,
    pub size: u64,
    pub crc: Option<u32>,
}

impl Streams {
    pub fn parse(fields: &mut Fields) -> Option<Self> {
        let (mut streams, mut packed) = (Self::default(), Vec::new());
        if fields.take(PACK_INFO) {
            let start = fields.number()?.checked_add(START)?;
            let (count, mut end) = (fields.count()?, start);
            fields.expect(SIZES)?;
            for _ in 0..count {
                packed.push(end..end.checked_add(fields.number()?)?);
                end = packed.last()?.end;
            }
            if fields.take(CRCS) {
                fields.crcs(count)?;
            }
            fields.expect(END)?;
            streams.packed = start..end;
        }
        let (mut packed, mut crcs) = (packed.into_iter(), Vec::new());
        if fields.take(UNPACK_INFO) {
            fields.expect(FOLDERS)?;
            let count = fields.count()?;
            // They could lie in another stream, but no program writes that.
            fields.expect(0)?;
            streams.folders =
                (0..count).map(|_| Folder::parse(fields, &mut packed)).collect::<Option<_>>()?;
            fields.expect(UNPACK_SIZES)?;
            for coder in streams.folders.iter_mut().flat_map(|folder| &mut folder.coders) {
                coder.size = fields.number()?;
            }
            crcs = if fields.take(CRCS) { fields.crcs(count)? } else { vec![None; count] };
            fields.expect(END)?;
        }
        // A packed stream that no folder decodes could hide anything.
        packed.next().is_none().then_some(())?;
        let has_substreams = fields.take(SUBSTREAMS_INFO);
        streams.files = substreams(fields, &streams.folders, &crcs)?;
        if has_substreams {
            fields.expect(END)?;
        }
        fields.expect(END).map(|()| streams)
    }
}

/// Unless the header says otherwise, each folder is one file, which then has its CRC.
fn substreams(
    fields: &mut Fields,
    folders: &[Folder],
    crcs: &[Option<u32>],
) -> Option<Vec<Substream>> {
    let has_counts = fields.take(FILE_COUNTS);
    let counts = folders.iter().map(|_| if has_counts { fields.count() } else { Some(1) });
    let counts: Vec<_> = counts.collect::<Option<_>>()?;
    let (has_sizes, mut files) = (fields.take(SIZES), Vec::new());
    for (folder, count) in counts.into_iter().enumerate() {
        let mut left = folders[folder].size();
        for later in (0..count).rev() {
            let size = if later > 0 { has_sizes.then(|| fields.number())?? } else { left };
            left = left.checked_sub(size)?;
            files.push(Substream { folder, size, crc: crcs[folder].filter(|_| count == 1) });
        }
        (left == 0).then_some(())?;
    }
    if fields.take(CRCS) {
        let lacking = Vec::from_iter(files.iter_mut().filter(|file| file.crc.is_none()));
        let crcs = fields.crcs(lacking.len())?;
        lacking.into_iter().zip(crcs).for_each(|(file, crc)| file.crc = crc);
    }
    Some(files)
}
