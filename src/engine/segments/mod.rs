//! One input shared among all the workers.
//!
//! The input is [read] in segments, several at once if it can seek. The worker that reads a segment
//! also does the hashing that needs no order. Each [algorithm](in_order) then goes through the
//! segments at its own pace, on whichever worker is free. The [scheduler] decides what comes next.

mod buffers;
mod in_order;
mod input;
mod read;
mod scheduler;
mod stripe;

pub use input::{SegmentStep, SegmentedInput};
pub use read::CompletedRead;
pub use scheduler::SegmentScheduler;
pub use stripe::hash_stripe;
