//! ASC MHL, version 2: a chain of hash lists in a folder called `ascmhl`, each a generation.

mod hashes;
mod history;
mod write;
mod xml;

pub use hashes::WRITTEN_DIGESTS;
pub use history::{CHAIN, FOLDER, NAME, chain_extends, damage, is_in, read};
pub use write::{can_list, next_generation};
