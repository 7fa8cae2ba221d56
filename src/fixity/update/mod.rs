//! The steps of an update: what it reads, what it decides for each path, and what it writes.

mod damage;
mod decide;
mod readings;
mod records;
mod totals;
mod write;

pub use decide::{Decider, OldRecord, UpdatePolicy};
pub use readings::{History, UpdateVisitor};
pub use records::{NewLayout, check_algorithms, exclusions};
pub use totals::{Rewrite, RootCheck, UpdateTotals};
pub use write::Destination;
