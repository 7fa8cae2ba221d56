//! Compressed streams, as tar, zip and single files use them. Each is held to its own checksums.

mod bzip2_blocks;
mod bzip2_decoder;
mod decoders;
mod format;
mod parallel;
mod stream;
#[cfg(test)]
mod tests;
mod zstd_frames;

pub use decoders::{Decoder, LARGEST_WINDOW};
pub use format::StreamCompression;
pub use stream::{Unpacked, explain};
pub use zstd_frames::skipped_bytes;
