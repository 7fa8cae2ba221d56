//! The one pipeline behind every mode: inputs in, records out, in the same order.
//!
//! The calling thread conducts: it admits inputs to the [`window`], and hands results to the consumer
//! in order. [Workers](worker) take jobs from the [`queue`], and hash an input in one of three ways:
//! small files whole, in a [`batch`]; larger ones side by side, in [`lanes`]; or one input
//! [`spread`] over all of them. Files that are not in the page cache go to their device's [`reader`].

mod batch;
mod budget;
mod cancel;
mod conductor;
mod input;
mod lanes;
mod meter;
mod queue;
mod reader;
mod settings;
mod shared;
mod spread;
mod streams;
mod task;
#[cfg(test)]
mod tests;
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
}

impl Engine {
    pub fn new(settings: Settings) -> Self {
        Self { settings, meter: Arc::default() }
    }

    /// Makes every run stop once `cancel` is cancelled.
    pub fn with_cancel(mut self, cancel: Cancel) -> Self {
        self.settings.cancel = cancel;
        self
    }

    pub fn cancel(&self) -> &Cancel {
        &self.settings.cancel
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
        conductor::Conductor::new(self, plan, consumer).conduct(inputs.into_iter())
    }
}
