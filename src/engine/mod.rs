//! Hashes inputs on many threads, and gives their results in the order of the inputs.
//!
//! The calling thread is the [`dispatcher`]: it admits inputs to the [`window`] and gives results to
//! the consumer. [Workers](worker) take jobs from the [`queue`], and hash an input in one of three
//! ways: small files whole, in a [`batch`]; larger ones side by side, in [`lanes`]; or one input on
//! all workers, in [`segments`]. Files that are not in the page cache go to their disk's [`reader`].

mod batch;
mod budget;
mod cancel;
mod context;
mod dispatcher;
mod first_pass;
mod input;
mod lanes;
mod meter;
mod one_pass;
mod pieces;
mod queue;
mod read_ahead;
mod reader;
mod segments;
mod settings;
mod sink;
mod stored;
mod task;
#[cfg(test)]
mod tests;
mod threads;
mod twins;
mod walked;
mod window;
mod worker;

pub use cancel::Cancel;
pub use input::{Consumer, Hashed, Input, Inspection, Inspector, Outcome, Plan};
#[cfg(feature = "cli")]
pub use meter::Meter;
pub use settings::{Engine, Settings};
pub use sink::Sink;
pub use walked::Taken;
