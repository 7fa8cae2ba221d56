//! Where bytes come from: files, devices and pipes here, disk images in `image`.

mod ahead;
mod cached;
mod direct;
mod file;
pub mod image;
pub mod kit;
mod medium;
mod open;
mod origin;
mod peeked;
mod read;
mod stored;
mod stream;
pub mod volume;

pub use cached::{CacheWatch, cache_notice};
pub use direct::DirectPool;

pub use medium::{Decoded, Medium, SourceReader};
pub use open::{OpenFile, PathOpener};
pub use origin::{Opener, Origin};
pub use peeked::Peeked;
pub use read::{Opened, ReadOptions, Source, ended_early, fill};
pub use stored::{ContentKey, StoredFile, StoredPlace, exactly};
