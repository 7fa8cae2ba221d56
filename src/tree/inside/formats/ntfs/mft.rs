//! Finds the master file table and reads files from it.

use std::io::{self, BufRead};

use itertools::Itertools;

use super::file::NtfsFile;
use super::record::{
    ATTRIBUTE_LIST, BITMAP, FileReference, MftRecord, NtfsGeometry, VOLUME_INFORMATION, fix_up,
};

use crate::core::error::describe;
use crate::source::Medium;
use crate::source::kit::{ByteRun, Le, RunList, damaged};
use crate::tree::inside::formats::allocation::{Allocation, count_set};

const LOG_FILE: u64 = 2;
const VOLUME: u64 = 3;
const CLUSTER_BITMAP: u64 = 6;

/// How much of the table is read at a time.
const WINDOW: u64 = 256 << 10;
/// Windows lets no list grow longer.
const LONGEST_ATTRIBUTE_LIST: u64 = 256 << 10;
/// How often a piece of the table may lead to a record that describes a further piece.
const MOST_TABLE_STEPS: usize = 64;

pub struct Mft {
    pub volume: Medium,
    pub geometry: NtfsGeometry,
    /// The table's own record.
    own: NtfsFile,
    runs: RunList,
    table: Medium,
}

impl Mft {
    pub fn open(volume: &Medium) -> io::Result<Self> {
        let boot = volume.bytes(0, 512)?;
        let geometry = geometry(&boot).ok_or_else(|| damaged("its boot sector is damaged"))?;
        let [table, mirror] =
            [48, 56].map(|at| Le(&boot).u64(at).saturating_mul(geometry.cluster_size));
        Self::open_at(volume, geometry, table)
            .or_else(|error| Self::open_at(volume, geometry, mirror).map_err(|_| error))
            .map_err(|error| {
                damaged(format!("its file table cannot be read: {}", describe(&error)))
            })
    }

    /// The table is a file that it describes itself, so each piece may reveal another.
    fn open_at(volume: &Medium, geometry: NtfsGeometry, offset: u64) -> io::Result<Self> {
        let mut bytes = volume.bytes(offset, geometry.record_size)?;
        fix_up(&mut bytes, b"FILE")?;
        let place =
            RunList::from_iter([ByteRun { offset: Some(offset), length: geometry.record_size }]);
        let (own, runs) = Default::default();
        let mut mft =
            Self { volume: volume.clone(), geometry, own, runs, table: volume.part(0, 0) };
        for _ in 0..MOST_TABLE_STEPS {
            let own = mft.file(&MftRecord { number: 0, bytes: &bytes, table: &place, geometry });
            let (stream, known) = (own.contents()?, mft.runs.len());
            if stream.size > geometry.volume_size || stream.size < 16 * geometry.record_size {
                return Err(damaged("its size is impossible"));
            }
            (mft.runs, mft.table) = (stream.runs.clone(), stream.open(volume));
            mft.own = own;
            if mft.own.damage.is_none() || mft.runs.len() <= known {
                break;
            }
        }
        Ok(mft)
    }

    /// How many records there are. A volume that is cut short cannot hold more than its length.
    pub fn len(&self) -> u64 {
        self.table.len().min(self.volume.len()) / self.geometry.record_size
    }

    fn record<'a>(&'a self, number: u64, bytes: &'a mut [u8]) -> io::Result<MftRecord<'a>> {
        fix_up(bytes, b"FILE")?;
        Ok(MftRecord { number, bytes, table: &self.runs, geometry: self.geometry })
    }

    fn read_record<'a>(&'a self, number: u64, bytes: &'a mut [u8]) -> io::Result<MftRecord<'a>> {
        self.table.fill_at(number * self.geometry.record_size, bytes)?;
        self.record(number, bytes)
    }

    /// Visits these records, whose numbers must ascend.
    pub fn scan(
        &self,
        numbers: impl Iterator<Item = u64>,
        mut visit: impl FnMut(u64, io::Result<MftRecord>) -> io::Result<()>,
    ) -> io::Result<()> {
        let size = self.geometry.record_size;
        let mut buffer = vec![0; WINDOW as usize];
        for (_, window) in &numbers.chunk_by(|number| number * size / WINDOW) {
            let numbers = Vec::from_iter(window);
            let (first, last) = (numbers[0], numbers[numbers.len() - 1]);
            let buffer = &mut buffer[..((last + 1 - first) * size) as usize];
            // A bad sector must not cost the records around it.
            let is_read = self.table.fill_at(first * size, buffer).is_ok();
            for number in numbers {
                let bytes = &mut buffer[((number - first) * size) as usize..][..size as usize];
                let record = if is_read {
                    self.record(number, bytes)
                } else {
                    self.read_record(number, bytes)
                };
                visit(number, record)?;
            }
        }
        Ok(())
    }

    /// As much of the file as can be read.
    pub fn file(&self, record: &MftRecord) -> NtfsFile {
        let mut file = NtfsFile::new(record);
        let added = file.add_attributes(record).and_then(|()| self.add_extensions(&mut file));
        file.damage = added.and(file.finish()).err().map(|error| describe(&error));
        file
    }

    /// Adds the attributes that lie in other records.
    fn add_extensions(&self, file: &mut NtfsFile) -> io::Result<()> {
        let Some(list) = file.stream(ATTRIBUTE_LIST, b"") else { return Ok(()) };
        let malformed = || damaged("its attribute list is malformed");
        if list.size > LONGEST_ATTRIBUTE_LIST {
            return Err(malformed());
        }
        let list = list.open(&self.volume).bytes(0, list.size)?;
        let (mut rest, mut numbers) = (&list[..], Vec::new());
        while !rest.is_empty() {
            numbers.push(FileReference::at(rest, 16).number);
            let length = usize::from(Le(rest).u16(4));
            rest = rest.get(length..).filter(|_| length >= 26).ok_or_else(malformed)?;
        }
        let (own, mut bytes) = (file.number, vec![0; self.geometry.record_size as usize]);
        for number in numbers.into_iter().unique().filter(|&number| number != own) {
            let record = self.read_record(number, &mut bytes)?;
            let is_ours = |base: FileReference| {
                base.number == own && base.means(file.sequence, file.is_live())
            };
            if !record.base().is_some_and(is_ours) || record.is_live() != file.is_live() {
                return Err(damaged(format!("record {number} no longer holds a part of it")));
            }
            file.add_attributes(&record)?;
        }
        Ok(())
    }

    fn system_file(&self, number: u64) -> io::Result<NtfsFile> {
        Ok(self.file(&self.read_record(number, &mut vec![0; self.geometry.record_size as usize])?))
    }

    pub fn records_in_use(&self) -> io::Result<Allocation> {
        let bitmap = self.own.stream(BITMAP, b"").ok_or_else(|| damaged("it is missing"))?;
        Allocation::from_bitmap(
            bitmap.open(&self.volume).part(0, self.len().div_ceil(8)).reader(),
            0,
        )
    }

    /// The bitmap of clusters, and how many it is for.
    fn cluster_bitmap(&self) -> io::Result<(impl BufRead + use<>, u64)> {
        let bitmap = self.system_file(CLUSTER_BITMAP)?.contents()?.open(&self.volume);
        let clusters =
            self.volume.len().min(self.geometry.volume_size) / self.geometry.cluster_size;
        Ok((bitmap.part(0, clusters.div_ceil(8)).reader(), clusters))
    }

    pub fn clusters_in_use(&self) -> io::Result<Allocation> {
        Allocation::from_bitmap(self.cluster_bitmap()?.0, 0)
    }

    pub fn bytes_in_use(&self) -> io::Result<u64> {
        let (bitmap, clusters) = self.cluster_bitmap()?;
        Ok(count_set(bitmap, clusters)? * self.geometry.cluster_size)
    }

    /// Whether it is marked for checking. Damage to the record that says so is reported by the scan.
    pub fn is_dirty(&self) -> bool {
        let flags = || {
            let file = self.system_file(VOLUME).ok()?;
            let value =
                file.stream(VOLUME_INFORMATION, b"")?.open(&self.volume).bytes(0, 12).ok()?;
            Some(Le(&value).u16(10))
        };
        flags().is_some_and(|flags| flags & 1 != 0)
    }

    /// Whether its log is still open. That begins with two copies of a page that says so, or is
    /// filled with 0xff if it has been reset.
    pub fn needs_replay(&self) -> io::Result<bool> {
        let pages =
            self.system_file(LOG_FILE)?.contents()?.open(&self.volume).bytes(0, 2 * 4096)?;
        let sound = pages.chunks(4096).filter(|page| page.starts_with(b"RSTR"));
        let areas = sound.filter_map(|page| page.get(usize::from(Le(page).u16(24))..));
        let Some(newest) = areas.max_by_key(|area| Le(area).u64(0)).map(Le) else {
            return Ok(false);
        };
        let (has_client, is_clean) = (newest.u16(12) != 0xffff, newest.u16(14) & 2 != 0);
        Ok(has_client && !is_clean)
    }
}

fn geometry(boot: &[u8]) -> Option<NtfsGeometry> {
    // A count, or if it is negative, a power of two.
    let size = |byte: u8, unit: u64, power_unit: u64| match byte {
        ..=0x80 => Some(u64::from(byte) * unit),
        _ => power_unit.checked_mul(1_u64.checked_shl(byte.wrapping_neg().into())?),
    };
    let within =
        |size: u64, most| (size.is_power_of_two() && (256..=most).contains(&size)).then_some(size);
    let sector_size = within(Le(boot).u16(11).into(), 4096)?;
    let cluster_size = within(size(boot[13], sector_size, sector_size)?, 2 << 20)?;
    let record_size =
        within(size(boot[64], cluster_size, 1)?, 16 << 10).filter(|&size| size >= 512)?;
    Some(NtfsGeometry {
        volume_size: Le(boot).u64(40).checked_mul(sector_size)?,
        cluster_size,
        record_size,
    })
}
