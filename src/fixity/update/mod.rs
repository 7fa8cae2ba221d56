//! The steps of an update: what it reads, what it decides for each path, and what it writes.

mod context;
mod damage;
mod decide;
mod records;
mod totals;
mod write;

pub use context::UpdateContext;
pub use decide::{Decider, OldRecord, UpdatePolicy};
pub use records::{check_algorithms, exclusions};
pub use totals::{Rewrite, UpdateTotals};
pub use write::LockedManifest;
