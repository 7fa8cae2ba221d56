//! Where bytes come from: files, devices and pipes here, disk images in `image`.

mod ahead;
mod file;
pub mod image;
mod mapped;
mod open;
mod origin;
mod peeked;
mod read;
mod stream;

pub use ahead::ReadAhead;
pub use file::ReadOptions;
pub use open::{OpenFile, PathOpener};
#[allow(unused_imports, reason = "trees name it")]
pub use origin::Opener;
pub use origin::Origin;
pub use peeked::Peeked;
pub use read::{Opened, Source, changed_while_read, ended_early};
