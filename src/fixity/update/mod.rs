//! The steps of an update: what it reads, what it decides for each path, and what it writes.

mod context;
mod decide;
pub mod history;
mod rules;
mod totals;
pub mod tracked;

pub use context::{UpdateContext, check_algorithms, exclusions};
pub use decide::Decider;
pub use rules::UpdatePolicy;
pub use totals::{Rewrite, UpdateTotals};
