//! Expert Witness evidence: E01, S01, L01, Ex01 and Lx01.
//!
//! Opening an image checks every section and notes each flaw. Chunks are checked as they are read.

mod case;
mod evidence;
mod logical;
mod media;
mod reader;
mod scan;
mod segment;
mod table;
mod v1;
mod v2;

use std::io;
use std::path::Path;

pub use evidence::Evidence;
pub use logical::File;
pub use media::Fault;
pub use reader::BadSectors;
pub use scan::{Flaw, StoredDigest};
pub(super) use segment::{first_by_name, first_segment, has_signature, is_damaged_segment};

use super::content::{DiskOrFiles, OpenedImage};
use super::handle::Handle;
use super::place::Place;

pub const NAME: &str = "EWF";

/// Opens evidence in order to hash it, which any damage prevents.
pub(super) fn open(place: &dyn Place, first: &Path, file: Handle) -> io::Result<OpenedImage> {
    let evidence = Evidence::open(place, first, file)?;
    evidence.require_sound()?;
    let segments = evidence.segment_ids().collect();
    let content = match evidence.format.is_logical() {
        true => DiskOrFiles::Files(evidence.into()),
        false => DiskOrFiles::Disk {
            size: Some(evidence.bytes.len()),
            open: Box::new(move || Ok(Box::new(evidence.bytes))),
            unacquired: evidence.acquisition_errors,
            snapshots: 0,
            digests: evidence.digests,
        },
    };
    Ok(OpenedImage::new(content, segments))
}
