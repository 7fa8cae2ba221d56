//! The steps of an update: what it reads, what it decides for each path, and what it writes.

mod context;

mod decide;
pub mod history;
mod totals;
pub mod tracked;
mod write;

pub use context::{UpdateContext, check_algorithms, exclusions};
pub use decide::{Decider, UpdatePolicy};
pub use totals::{Rewrite, UpdateTotals};
pub use write::{EachRecord, LockedManifest, stamp_of_manifest};
