//! Multi-buffer kernels: MD5, SHA-1 and SHA-256 over many streams at once.
//!
//! One stream is a chain of dependent steps that leaves most of a core idle. A kernel advances
//! several, one to a lane, and the [`Scheduler`] keeps the lanes filled.

#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
#[macro_use]
mod vector;

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod arm;
mod backend;
mod scalar;
mod scheduler;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use backend::Backend;
pub use scheduler::Scheduler;

use crate::core::record::Exact;

pub type Block = [u8; 64];

/// The chaining value. MD5 uses the first four words and SHA-1 the first five.
pub type ChainingWords = [u32; 8];

/// A compression function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Md5,
    Sha1,
    Sha256,
}

impl Function {
    pub const ALL: [Self; 3] = [Self::Md5, Self::Sha1, Self::Sha256];

    pub fn of(exact: Exact) -> Option<Self> {
        match exact {
            Exact::Md5 => Some(Self::Md5),
            Exact::Sha1 => Some(Self::Sha1),
            Exact::Sha224 | Exact::Sha256 => Some(Self::Sha256),
            _ => None,
        }
    }
}

/// One stream's work: compress `blocks`, and after them `then`.
pub struct KernelLane<'s, 'b> {
    pub state: &'s mut ChainingWords,
    pub blocks: &'b [Block],
    pub then: &'b [Block],
}

/// Code that advances up to `width` streams in step.
///
/// A kernel leaves its module only once the CPU is known to have its instructions.
pub struct Kernel {
    pub function: Function,
    pub width: usize,
    /// Roughly, in MB/s with every lane full. It only ranks kernels against each other.
    speed: usize,
    code: unsafe fn(&mut [KernelLane], usize),
}

impl Kernel {
    /// Compresses the first `count` of each lane's `blocks` into its state.
    pub fn compress(&self, lanes: &mut [KernelLane], count: usize) {
        assert!((1..=self.width).contains(&lanes.len()));
        // SAFETY: this kernel could be reached, so the CPU has its instructions. It checks its own
        // bounds.
        unsafe { (self.code)(lanes, count) }
    }

    /// The speed when there are only so many `streams` to fill the lanes.
    fn speed_with(&self, streams: usize) -> usize {
        self.speed * streams.min(self.width) / self.width
    }
}

/// The stream in a kernel's lane. Spare lanes repeat the last stream, and their results are dropped.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
#[inline(always)]
fn stream_in<'a, 's, 'b>(lanes: &'a [KernelLane<'s, 'b>], lane: usize) -> &'a KernelLane<'s, 'b> {
    &lanes[lane.min(lanes.len() - 1)]
}
