//! VMDK: a descriptor and the extents that it lists, which are flat, sparse or compressed.

mod descriptor;
mod space_efficient;
mod sparse;

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use self::descriptor::{Descriptor, ExtentKind, ListedExtent, is_descriptor};
pub use self::descriptor::{LONGEST_DESCRIPTOR, may_be_descriptor};
use super::errors::{encrypted, in_file};
use super::handle::Handle;
use super::layer::{Backing, Extent, Layer, OpenNamed, Run};
use crate::core::names;
use crate::source::kit::{Le, damaged, refused, require};
use sparse::{SECTOR, SPARSE};

pub const NAME: &str = "VMDK";

const NO_PARENT: u32 = u32::MAX;
const OLD_SPARSE: &[u8] = b"COWD";
const SPACE_EFFICIENT: &[u8] = b"\xbe\xba\xfe\xca\0\0\0\0\x01\0\0\0\x02\0\0\0";

pub fn has_signature(head: &[u8]) -> bool {
    [SPARSE, OLD_SPARSE, SPACE_EFFICIENT].iter().any(|start| head.starts_with(start))
        || is_descriptor(head)
}

pub fn read(file: &Handle, open_named: &mut OpenNamed) -> io::Result<Layer> {
    let head = file.up_to(0, SECTOR)?;
    let is_sparse = head.starts_with(SPARSE);
    let at = if is_sparse { Le(&file.array::<{ SECTOR as usize }>(0)?).u64(28) } else { 0 };
    let at = at.saturating_mul(SECTOR);
    let has_no_text = head.starts_with(OLD_SPARSE) || head.starts_with(SPACE_EFFICIENT);
    if has_no_text || (is_sparse && (at == 0 || file.array(at)? == [0])) {
        return Err(refused("this is one extent of a VMDK image; name its descriptor instead"));
    }
    let descriptor = Descriptor::read(file, at)?;
    if descriptor.is_encrypted() {
        return Err(encrypted());
    }
    let parent_id = descriptor.id("parentCID").filter(|&id| id != NO_PARENT);
    let parent = descriptor.setting("parentFileNameHint").unwrap_or_default();
    let backing = (parent_id.is_some() || !parent.is_empty()).then(|| {
        let ids = Vec::from_iter(parent_id.map(u128::from));
        let mut backing = Backing::identified(NAME, ids, &[parent.into()])?;
        // With no id to go by, another file of that name could pass for the parent.
        backing.names.truncate(if parent_id.is_some() { usize::MAX } else { 1 });
        Ok::<_, io::Error>(backing)
    });
    let (id, backing) = (descriptor.id("CID").map(u128::from), backing.transpose()?);

    // Such a file is its own extent, under whatever name its descriptor remembers.
    if is_sparse && Le(&head).u64(12) != 0 {
        let sectors = descriptor.sizes().at_most_one();
        let problem = "a sparse VMDK that lists other extents is not supported";
        let extent = sparse_extent(file, sectors.map_err(|_| refused(problem))?.flatten())?;
        return Ok(Layer { extents: vec![extent], id, backing, snapshots: 0 });
    }
    let open = |listed| open_extent(listed, open_named);
    let extents: Vec<_> = descriptor.extents()?.into_iter().map(open).try_collect()?;
    require(!extents.is_empty(), "the VMDK descriptor lists no extents")?;
    Ok(Layer { extents, id, backing, snapshots: 0 })
}

fn open_extent(listed: ListedExtent, open_named: &mut OpenNamed) -> io::Result<Extent> {
    let length = listed.sectors.saturating_mul(SECTOR);
    if let ExtentKind::Zeros = listed.kind {
        return Ok(Extent::new(length, Run::Zeros));
    }
    let (index, other) = open_named("extent", listed.name)?;
    let extent = match listed.kind {
        ExtentKind::Flat { start } => {
            let start = start.saturating_mul(SECTOR);
            other.file.require(start, length).map(|()| Extent::new(length, Run::Stored(start)))
        }
        _ => sparse_extent(&other.file, Some(listed.sectors)),
    };
    Ok(Extent { tables: Some(index), ..extent.map_err(in_file("extent", &other.named))? })
}

fn sparse_extent(file: &Handle, listed_sectors: Option<u64>) -> io::Result<Extent> {
    let header = file.array::<{ SECTOR as usize }>(0)?;
    let extent = match header {
        _ if header.starts_with(SPARSE) => sparse::hosted(file, header)?,
        _ if header.starts_with(OLD_SPARSE) => sparse::of_esx(file, &header)?,
        _ if header.starts_with(SPACE_EFFICIENT) => space_efficient::read(file, &header)?,
        _ => return Err(damaged("it should be a sparse extent, but is damaged or replaced")),
    };
    // QEMU goes by a sparse extent's own size, and other programs by the descriptor's.
    match (extent.length / SECTOR, listed_sectors) {
        (own, Some(listed)) if own != listed => Err(refused(format!(
            "a VMDK extent of {own} sectors that is listed with {listed} is not supported"
        ))),
        _ => Ok(extent),
    }
}

/// The descriptor beside an extent called `disk-s001.vmdk` or `disk-delta.vmdk`, if it lists it.
pub fn descriptor_of(path: &Path) -> Option<PathBuf> {
    let name = names::bytes(path.file_name()?);
    let stem = name.strip_suffix(b".vmdk")?;
    let (disk, suffix) = stem.split_at(memchr::memrchr(b'-', stem)?);
    let ([b'-', b's' | b'f', b'0'..=b'9', ..] | b"-delta" | b"-sesparse") = suffix else {
        return None;
    };
    let found = path.with_file_name(names::to_path(&[disk, b".vmdk"].concat()));
    let descriptor = Descriptor::read(&Handle::probe(&found).ok()?, 0).ok()?;
    descriptor.extents().ok()?.iter().any(|extent| extent.name == name).then_some(found)
}
