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
mod pieces;
mod queue;
mod reader;
mod segments;
mod settings;
mod task;
#[cfg(test)]
mod tests;
mod threads;
mod window;
mod worker;

use std::sync::Arc;

pub use cancel::Cancel;
pub use input::{Consumer, Hashed, Input, Outcome, Plan};
pub use meter::Meter;
pub use settings::Settings;

use crate::core::error::Result;
pub use crate::source::Origin;

/// Settings to run with, and the counters of all runs made with them.
#[derive(Clone, Debug, Default)]
pub struct Engine {
    pub settings: Settings,
    pub meter: Arc<Meter>,
    cancel: Cancel,
}

impl Engine {
    pub fn new(settings: Settings) -> Self {
        Self { settings, meter: Arc::default(), cancel: Cancel::new() }
    }

    /// Makes every run stop once `cancel` is cancelled.
    pub fn with_cancel(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    pub fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    /// Hashes `inputs` as `plan` says. The iterator and the consumer run on the calling thread, and
    /// the iterator may be far ahead of the consumer.
    pub fn run<T>(
        &self,
        plan: &Plan,
        inputs: impl IntoIterator<Item = Input<T>>,
        consumer: &mut impl Consumer<T>,
    ) -> Result<()> {
        if let Ok(mut computed) = self.meter.algorithms.lock() {
            computed.extend(plan.algorithms.iter().copied());
        }
        dispatcher::Dispatcher::new(plan, &self.settings, &self.meter, self.cancel(), consumer)
            .run(inputs.into_iter())
    }
}
