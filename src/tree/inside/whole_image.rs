//! Opens a disk image, unless its content shows that a raw part of it is cut short.

use std::io;
use std::path::Path;

use super::formats::partitioned_size;
use crate::core::names;
use crate::source::image::{self, OpenedImage, Place};
use crate::source::kit::damaged;

pub fn open_image(path: &Path, place: &dyn Place) -> io::Result<OpenedImage> {
    let image = image::open(path, place)?;
    // An overlay may be larger than its base, but the base's own partitions must lie within it.
    match &image.short_base {
        Some((name, base)) if base.len() == 0 || partitioned_size(base) > base.len() => {
            Err(damaged(format!("its backing file {} is cut short", names::shown(name))))
        }
        _ => Ok(image),
    }
}
