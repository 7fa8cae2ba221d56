//! Multi-buffer kernels: one compression function over many streams at once.
//!
//! One stream is a chain of dependent steps that leaves most of a core idle. A kernel advances
//! several, one to a lane, and the [`Scheduler`] keeps the lanes filled.

/// The table entry for a function that compresses the blocks of one stream into its words.
macro_rules! one_lane {
    ($function:ident, $speed:literal, $compress:expr) => {
        Kernel {
            function: Function::$function,
            width: 1,
            speed: $speed,
            code: |lanes, blocks| {
                let mut words = lanes[0].state.words();
                $compress(&mut words, lanes[0].first(blocks.count));
                lanes[0].state.set(words);
            },
        }
    };
}

#[macro_use]
mod vector;

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod arm;
mod backend;
mod function;
mod scalar;
mod scheduler;
mod state;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use backend::Backend;
pub use function::Function;
pub use scheduler::Scheduler;
pub use state::{LaneState, StateWord};
pub use vector::Blake2b;

/// A block of MD5, SHA-1 or SHA-256.
pub type Block = [u8; 64];

/// How much a kernel takes from each lane.
#[derive(Clone, Copy)]
pub struct Blocks {
    /// In bytes. Only Keccak has more than one size.
    pub size: usize,
    pub count: usize,
}

impl Blocks {
    pub fn bytes(self) -> usize {
        self.size * self.count
    }
}

/// One stream's work: compress `blocks`, and after them `then`. Each is a whole number of blocks.
pub struct KernelLane<'s, 'b> {
    pub state: &'s mut LaneState,
    pub blocks: &'b [u8],
    pub then: &'b [u8],
}

impl<'b> KernelLane<'_, 'b> {
    #[inline(always)]
    fn first<const SIZE: usize>(&self, count: usize) -> &'b [[u8; SIZE]] {
        &self.blocks.as_chunks().0[..count]
    }
}

/// Code that advances up to `width` streams in step.
///
/// A kernel leaves its module only once the CPU is known to have its instructions.
pub struct Kernel {
    pub function: Function,
    pub width: usize,
    /// Roughly, in MB/s with every lane full. It only ranks kernels against each other.
    speed: usize,
    code: unsafe fn(&mut [KernelLane], Blocks),
}

impl Kernel {
    /// Compresses the first `blocks` of each lane into its state.
    pub fn compress(&self, lanes: &mut [KernelLane], blocks: Blocks) {
        assert!((1..=self.width).contains(&lanes.len()));
        // SAFETY: this kernel could be reached, so the CPU has its instructions. It checks its own
        // bounds.
        unsafe { (self.code)(lanes, blocks) }
    }

    /// The speed when there are only so many `streams` to fill the lanes.
    fn speed_with(&self, streams: usize) -> usize {
        self.speed * streams.min(self.width) / self.width
    }
}

/// The stream in a kernel's lane. Spare lanes repeat the last stream, and their results are dropped.
#[inline(always)]
fn stream_in<'a, 's, 'b>(lanes: &'a [KernelLane<'s, 'b>], lane: usize) -> &'a KernelLane<'s, 'b> {
    &lanes[lane.min(lanes.len() - 1)]
}
