//! ASC MHL, version 2: a chain of hash lists in a folder called `ascmhl`, each a generation.

mod folders;
mod hashes;
mod history;
mod packing_list;
mod write;
mod xml;

pub use hashes::WRITTEN_DIGESTS;
pub use history::{CHAIN, FOLDER, Histories, NAME, chain_extends, damage, is_in, is_own, read};
pub use packing_list::PackingList;
pub use write::{next_generations, objection_to_info};
pub use xml::can_hold as can_list;
