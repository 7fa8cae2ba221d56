//! `bench` and `bench calibrate`: this machine's speeds, and the settings that suit it.

mod calibrate;
mod cpu;
mod sample;
pub mod saved;
mod speed;
mod times;

pub use calibrate::calibrate;
pub use cpu::identity;
pub use speed::{Speed, every_algorithm};
pub use times::rate;

/// Bytes that look random, and are the same in every run.
fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new().finalize_xof().fill(&mut bytes);
    bytes
}
