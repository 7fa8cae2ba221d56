//! Sparse extents: a directory of tables of grains, which a stream-optimised image deflates.

use std::io;

use crate::source::image::cache::ChunkCache;
use crate::source::image::handle::Handle;
use crate::source::image::layer::{BlockMap, Extent, Run};
use crate::source::kit::{Codec, Le, damaged, refused, require};

pub const SECTOR: u64 = 512;
pub const SPARSE: &[u8] = b"KDMV";
// The header's flags.
const HAS_LINE_ENDS: u32 = 1;
const COMPRESSED: u32 = 1 << 16;
const HAS_MARKERS: u32 = 1 << 17;

const DIRECTORY_IN_FOOTER: u64 = u64::MAX;
/// In sectors. Every known writer uses 128 or fewer.
const LARGEST_GRAIN: u64 = 1 << 15;
/// Before a compressed grain: its first sector on the disk, and its length.
const MARKER: usize = 12;

struct Grains {
    size: u64,
    directory_at: u64,
    grain_size: u64,
    per_table: u64,
    flags: u32,
    cache: ChunkCache,
}

/// The kind that VMware's desktop products write, and that is in an OVA.
pub fn hosted(file: &Handle, mut header: [u8; SECTOR as usize]) -> io::Result<Extent> {
    require(Le(&header).u64(12) != 0, "it is a descriptor, where data should be")?;
    if Le(&header).u64(56) == DIRECTORY_IN_FOOTER {
        header = file.array(file.size.saturating_sub(2 * SECTOR))?;
        require(header.starts_with(SPARSE), "truncated or damaged: the VMDK footer is missing")?;
    }
    let (fields, flags) = (Le(&header), Le(&header).u32(8));
    if let version @ 4.. = fields.u32(4) {
        return Err(refused(format!("a VMDK extent of version {version} is not supported")));
    }
    let is_binary = flags & HAS_LINE_ENDS == 0 || header[73..77] == *b"\n \r\n";
    require(is_binary, "the VMDK is damaged; was it transferred as text?")?;
    let flags = match (flags & COMPRESSED, fields.u16(77)) {
        (_, 1) => flags | COMPRESSED,
        (0, _) => flags,
        _ => return Err(refused("a VMDK compressed with anything but deflate is not supported")),
    };
    extent(file, [fields.u64(12), fields.u64(20), fields.u64(56)], fields.wide32(44), flags)
}

/// The kind that ESX wrote for snapshots before VMFS 6.
pub fn of_esx(file: &Handle, header: &[u8]) -> io::Result<Extent> {
    let [capacity, grain, directory, first_free] = [12, 16, 20, 28].map(|at| Le(header).wide32(at));
    file.require(0, first_free * SECTOR)?;
    extent(file, [capacity, grain, directory], 4096, 0)
}

/// The three are in sectors.
fn extent(
    file: &Handle,
    [capacity, grain, directory]: [u64; 3],
    per_table: u64,
    flags: u32,
) -> io::Result<Extent> {
    let is_sound = (1..=LARGEST_GRAIN).contains(&grain) && (1..=4096).contains(&per_table);
    require(is_sound, "the VMDK header gives an absurd grain size")?;
    let [size, grain_size, directory_at] =
        [capacity, grain, directory].map(|sectors| sectors.saturating_mul(SECTOR));
    file.require(directory_at, 4 * size.div_ceil(grain_size * per_table))?;
    let cache = ChunkCache::new(grain_size as usize);
    Ok(Extent::new(size, Grains { size, directory_at, grain_size, per_table, flags, cache }))
}

impl Grains {
    /// Whether the grain that was to begin at `start` on the disk did, and is whole.
    fn inflate(&self, file: &Handle, at: u64, start: u64, grain: &mut [u8]) -> io::Result<bool> {
        // Deflate can lengthen a grain, but never by this much.
        let longest = 2 * self.grain_size;
        let packed = if self.flags & HAS_MARKERS == 0 {
            file.require(at, 1).and_then(|()| file.up_to(at, longest))?
        } else {
            let marker = Le(&file.array::<MARKER>(at)?);
            if marker.u64(0) != start / SECTOR || marker.wide32(8) > longest {
                return Ok(false);
            }
            file.bytes(at + MARKER as u64, marker.wide32(8))?
        };
        let inflated = Codec::Zlib.inflate(&packed, grain);
        Ok(inflated.is_ok_and(|length| length as u64 >= self.grain_size.min(self.size - start)))
    }
}

impl BlockMap for Grains {
    fn locate(&self, file: &Handle, offset: u64) -> io::Result<(Run, u64)> {
        let entry = |table: u64, index: u64| {
            Ok::<_, io::Error>(match u32::from_le_bytes(file.entry(table + 4 * index)?) {
                0 => Run::Parent,
                1 => Run::Zeros,
                sector => Run::Stored(u64::from(sector) * SECTOR),
            })
        };
        let span = self.grain_size * self.per_table;
        let run = match entry(self.directory_at, offset / span)? {
            Run::Stored(table) => entry(table, offset % span / self.grain_size)?,
            absent => return Ok(absent.in_block(offset, span)),
        };
        let run = match run {
            Run::Stored(at) if self.flags & COMPRESSED != 0 => Run::Encoded { at, length: 0 },
            run => run,
        };
        Ok(run.in_block(offset, self.grain_size))
    }

    fn decode(
        &self,
        file: &Handle,
        (at, _): (u64, u64),
        offset: u64,
        part: &mut [u8],
    ) -> io::Result<()> {
        let (number, skip) = (offset / self.grain_size, offset % self.grain_size);
        let start = offset - skip;
        self.cache.read(number, skip as usize, part, |grain| {
            match self.inflate(file, at, start, grain)? {
                true => Ok(()),
                false => {
                    Err(damaged(format!("the compressed grain for offset {start} is damaged")))
                }
            }
        })
    }
}
