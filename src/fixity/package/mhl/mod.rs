//! ASC MHL, version 2: a chain of hash lists in a folder called `ascmhl`, each a generation.

mod hashes;
mod history;
mod source;
mod write;
mod xml;

pub use hashes::WRITTEN_DIGESTS;
pub use history::{CHAIN, FOLDER, NAME, chain_extends, is_in, read};
pub use source::{algorithms, contradiction};
pub use write::{can_list, next_generation};
