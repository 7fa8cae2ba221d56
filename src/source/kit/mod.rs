//! What the readers of disk images, file systems and archives are all made of.

mod blocks;
pub mod checksum;
mod errors;
mod fields;
mod inflate;
mod runs;
mod text;
mod times;

pub use blocks::{copy_match, in_blocks};
pub use checksum::crc32c;
pub use errors::{damaged, is_damage, refused, require};
pub use fields::{Be, Le, array, has, slice, within};
pub use inflate::{Codec, InflateError, is_bzip2};
pub use runs::{ByteRun, ByteRuns, RunList};
pub use text::{code_page_437, until_nul, utf16, utf16_be, utf16_le};
pub use times::{civil_time, dos_time, filetime};
