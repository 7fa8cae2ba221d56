//! minisign keys and signatures.

mod signer;
mod verify;

pub use signer::{Signer, generate};
pub use verify::read_verified;
