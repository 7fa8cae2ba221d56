//! minisign keys and signatures.

#[cfg(feature = "cli")]
mod signer;
mod verify;

#[cfg(feature = "cli")]
pub use signer::{Signer, generate};
pub use verify::{own_signatures, read_verified};
