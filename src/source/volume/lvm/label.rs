//! A physical volume's label, and the description of its group that it carries.

use std::io;

use crate::source::Medium;
use crate::source::kit::{Le, checksum, damaged, has, require, slice};

const SECTOR: usize = 512;
/// The label is in one of the first sectors.
const LABEL_SECTORS: usize = 4;
const AREA_MAGIC: &[u8] = b" LVM2 x[5A%r0N*>";
const IS_IGNORED: u32 = 1;
/// Room for some ten thousand logical volumes.
const LONGEST_TEXT: u64 = 8 << 20;

pub struct PhysicalVolume {
    pub medium: Medium,
    /// Without its dashes.
    pub id: Vec<u8>,
    /// `None` if it is in no group, or leaves the description to the others.
    pub text: Option<String>,
}

fn label(head: &[u8]) -> Option<&[u8]> {
    let mut sectors = head.chunks_exact(SECTOR).take(LABEL_SECTORS);
    sectors.find(|sector| has(sector, 0, b"LABELONE") && has(sector, 24, b"LVM2 001"))
}

pub fn is_in(head: &[u8]) -> bool {
    label(head).is_some()
}

/// A CRC-32 with another start, and no inversion at its end.
fn has_crc(bytes: &[u8], stored: u32) -> bool {
    let mut crc = crc32fast::Hasher::new_with_initial(!0xf597_a6cf);
    crc.update(bytes);
    checksum::agrees(!crc.finalize(), stored)
}

impl PhysicalVolume {
    pub fn read(medium: &Medium) -> io::Result<Self> {
        let head = medium.up_to(0, LABEL_SECTORS * SECTOR)?;
        let label = label(&head).filter(|label| has_crc(&label[20..], Le(label).u32(16)));
        let label = label.ok_or_else(|| damaged("its label is damaged"))?;
        let at = Le(label).u32(20) as usize;
        let id = slice(label, at, 40)?[..32].into();
        // Two lists follow, each ended by zeros: the areas of data, and those of descriptions.
        let offsets = label[at + 40..].chunks(16).map(|area| Le(area).u64(0));
        let areas = offsets.skip_while(|&at| at != 0).skip(1).take_while(|&at| at != 0).take(2);
        let mut text = Ok(None);
        for area in areas {
            match read_text(medium, area) {
                Ok(None) => {}
                found if !matches!(text, Ok(Some(_))) => text = found,
                _ => {}
            }
        }
        Ok(Self { medium: medium.clone(), id, text: text? })
    }
}

/// An area is a ring of descriptions after a header, which points to the current one.
fn read_text(medium: &Medium, at: u64) -> io::Result<Option<String>> {
    let header = medium.bytes(at, SECTOR as u64)?;
    let (fields, problem) = (Le(&header), "the description of its volume group is damaged");
    require(has(&header, 4, AREA_MAGIC) && has_crc(&header[4..], fields.u32(0)), problem)?;
    let (area, start, length) = (medium.part(at, fields.u64(32)), fields.u64(40), fields.u64(48));
    if length == 0 || fields.u32(60) & IS_IGNORED != 0 {
        return Ok(None);
    }
    require(length <= LONGEST_TEXT, problem)?;
    let mut text = area.up_to(start, length as usize)?;
    text.extend(area.bytes(SECTOR as u64, length - text.len() as u64)?);
    require(has_crc(&text, fields.u32(56)), problem)?;
    Ok(Some(String::from_utf8_lossy(&text).into()))
}
