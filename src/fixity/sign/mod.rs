//! minisign keys and signatures.

mod side_files;
#[cfg(feature = "cli")]
mod signer;
mod verify;

pub use side_files::proven_side_files;
#[cfg(feature = "cli")]
pub use signer::{Signer, generate};
pub use verify::read_verified;
