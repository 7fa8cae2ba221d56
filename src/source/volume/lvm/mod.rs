//! LVM2: puts the linear and striped volumes of each group together from its physical volumes.

mod label;
mod text;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use foldhash::HashMap;

pub use self::label::{PhysicalVolume, is_in};
use self::text::{Section, malformed};
use crate::core::names;
use crate::source::kit::{refused, require, within};
use crate::source::{Medium, Source, fill};

const SECTOR: u64 = 512;
/// Of one disk.
pub const MOST_PHYSICAL_VOLUMES: usize = 256;

pub struct Group {
    pub volumes: Vec<(String, io::Result<Medium>)>,
    /// Bytes of its physical volumes that no linear or striped volume takes.
    pub free: u64,
}

/// The groups that these belong to, each with the index of its first member.
pub fn groups(physical: &[PhysicalVolume]) -> Vec<(usize, io::Result<Group>)> {
    let (mut found, mut descriptions) = (Vec::new(), Vec::new());
    for (index, volume) in physical.iter().enumerate() {
        match volume.text.as_deref().map(Section::parse) {
            Some(Ok(description)) => descriptions.push((index, description)),
            Some(Err(error)) => found.push((index, Err(error))),
            None => {}
        }
    }
    let mut groups: Vec<_> = descriptions
        .iter()
        .filter_map(|(index, it)| Some((*index, it.sections().next()?.1)))
        .collect();
    // A physical volume belongs to the latest description that names it.
    groups.sort_by_key(|(_, group)| std::cmp::Reverse(group.number("seqno").ok()));
    let mut is_taken = vec![false; physical.len()];
    for (index, group) in groups {
        if !is_taken[index] {
            let assembled = assemble(group, index, physical, &mut is_taken);
            found.push(
                assembled.map_or_else(|error| (index, Err(error)), |(first, it)| (first, Ok(it))),
            );
        }
    }
    found.iter().for_each(|&(index, _)| is_taken[index] = true);
    let strays = (0..physical.len()).filter(|&index| !is_taken[index]);
    found.extend(strays.map(|index| {
        (index, Err(refused("this LVM volume is in no group that is described here")))
    }));
    found
}

/// The extents of a physical volume.
struct Extents {
    medium: Medium,
    count: u64,
    /// The end of each stretch that a volume has taken, by its first extent.
    taken: BTreeMap<u64, u64>,
}

struct Space<'a> {
    extent_size: u64,
    by_name: HashMap<&'a str, Extents>,
}

fn assemble(
    group: &Section,
    describer: usize,
    physical: &[PhysicalVolume],
    is_taken: &mut [bool],
) -> io::Result<(usize, Group)> {
    let extent_size = group.number("extent_size")?.saturating_mul(SECTOR);
    let (mut space, mut members) = (Space { extent_size, by_name: HashMap::default() }, Vec::new());
    for (name, listed) in group.sections_of("physical_volumes") {
        let id = listed.word("id")?.replace('-', "");
        // A clone has its original's id, and is a group of its own.
        let is_it = |&index: &usize| !is_taken[index] && physical[index].id == id.as_bytes();
        let Some(index) = [describer].into_iter().chain(0..physical.len()).find(is_it) else {
            continue;
        };
        let (start, count) = (listed.number("pe_start")?, listed.number("pe_count")?);
        let medium = physical[index].medium.part(start.saturating_mul(SECTOR), u64::MAX);
        space.by_name.insert(name, Extents { medium, count, taken: BTreeMap::new() });
        is_taken[index] = true;
        members.push(index);
    }
    require(members.contains(&describer), "its volume group does not list it")?;
    // The hidden ones are the parts of mirrors, pools and caches, which are named themselves.
    let logical = group
        .sections_of("logical_volumes")
        .filter(|(_, it)| it.list("status").contains(&"VISIBLE"));
    let volumes = logical.map(|(name, volume)| (name.into(), space.volume(volume))).collect();
    let unused =
        |it: &Extents| it.count - it.taken.iter().map(|(first, end)| end - first).sum::<u64>();
    let free = space.by_name.values().map(unused).fold(0, u64::saturating_add);
    Ok((
        members.into_iter().fold(describer, usize::min),
        Group { volumes, free: free.saturating_mul(extent_size) },
    ))
}

impl Space<'_> {
    fn volume(&mut self, volume: &Section) -> io::Result<Medium> {
        let (mut parts, mut end) = (Vec::new(), 0_u64);
        for (_, segment) in volume.sections() {
            let (kind, count) = (segment.word("type")?, segment.number("extent_count")?);
            if kind != "striped" && kind != "linear" {
                let kind = names::printable(kind.as_bytes());
                return Err(refused(format!(
                    "this is an LVM volume of type {kind}, which deepsum does not read"
                )));
            }
            let (places, _) = segment.list("stripes").as_chunks();
            let width = places.len() as u64;
            if segment.number("start_extent")? != end || width == 0 || !count.is_multiple_of(width)
            {
                return Err(malformed());
            }
            let take = |&[name, first]: &[&str; 2]| {
                self.take(name, first.parse().map_err(|_| malformed())?, count / width)
            };
            let mut stripes = places.iter().map(take).collect::<io::Result<Vec<_>>>()?;
            if width > 1 {
                stripes = vec![Striped::over(
                    stripes,
                    segment.number("stripe_size")?.saturating_mul(SECTOR),
                )?];
            }
            parts.extend(stripes);
            end = end.saturating_add(count);
        }
        Ok(Medium::concatenated(parts))
    }

    fn take(&mut self, name: &str, first: u64, count: u64) -> io::Result<Medium> {
        let absent =
            || refused("part of this logical volume is on a physical volume that is not here");
        let extents = self.by_name.get_mut(name).ok_or_else(absent)?;
        let end = first.checked_add(count).filter(|&end| count > 0 && end <= extents.count);
        let end = end.ok_or_else(malformed)?;
        let is_free =
            extents.taken.range(..end).next_back().is_none_or(|(_, &other)| other <= first);
        require(is_free, "it overlaps another logical volume, and is not read")?;
        extents.taken.insert(first, end);
        let [offset, length] =
            [first, count].map(|extents| extents.saturating_mul(self.extent_size));
        let part = extents.medium.part(offset, length);
        require(
            part.len() == length,
            "it reaches beyond its physical volume; is the image cut short?",
        )?;
        Ok(part)
    }
}

/// Media of one size that hold a volume's chunks in turn.
struct Striped {
    stripes: Vec<Medium>,
    chunk: u64,
    size: u64,
}

impl Striped {
    fn over(stripes: Vec<Medium>, chunk: u64) -> io::Result<Medium> {
        let size = stripes[0].len().checked_mul(stripes.len() as u64);
        let size = size
            .filter(|_| chunk > 0 && stripes[0].len().is_multiple_of(chunk))
            .ok_or_else(malformed)?;
        Ok(Medium::new(Arc::new(Self { stripes, chunk, size }), size))
    }
}

impl Source for Striped {
    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        fill(within(buffer, offset, self.size), |done, rest| {
            let (number, skip) = ((offset + done) / self.chunk, (offset + done) % self.chunk);
            let (width, part) = (self.stripes.len() as u64, within(rest, skip, self.chunk));
            self.stripes[(number % width) as usize]
                .fill_at(number / width * self.chunk + skip, part)?;
            Ok(part.len())
        })
    }

    /// They all lie on one disk.
    fn finish(&self) -> io::Result<()> {
        self.stripes[0].finish()
    }
}
