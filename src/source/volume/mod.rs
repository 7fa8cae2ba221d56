//! The layers between a partition and its file system. Each turns media into media, so they stack
//! in any order.

pub mod bitlocker;
mod cipher;
mod compose;
mod keys;
pub mod luks;
pub mod lvm;
pub mod raid;
pub mod shadow;
mod temporary;
mod xts;

use std::io;

pub use cipher::Unlocked;
pub use keys::Keys;
pub use temporary::TemporaryKey;

use super::Medium;

/// Whether a medium with this start is of a kind that [`unlock`] takes.
pub fn is_encrypted(head: &[u8]) -> bool {
    luks::is_in(head) || bitlocker::is_in(head)
}

/// `name` is for asking the user for the volume's key.
pub fn unlock(medium: &Medium, keys: &Keys, name: &str) -> io::Result<Unlocked> {
    match bitlocker::is_in(&medium.up_to(0, 512)?) {
        true => bitlocker::unlock(medium, keys, name),
        false => luks::unlock(medium, keys, name),
    }
}
