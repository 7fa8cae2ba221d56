//! Pure functions from what a list holds and what was found to one finding for each file.

mod change;
mod classes;
mod compare;
mod content;
mod finding;
mod inventory;
mod moves;
mod table;
#[cfg(test)]
mod tests;
mod verdicts;

pub use change::{Baseline, CopyDetector, NANOSECONDS, Stamp, Trust};
pub use compare::{Aliases, Comparison, MatchRules, RowMatch, Seen};
pub use content::{ColumnSet, Content, PackedDigests, Recorded, rearrange};
pub use finding::{Action, Finding, Note, Status, Summary, VerifiedDates};
pub use inventory::Inventory;
pub use table::{PathTable, TableCursor};
pub use verdicts::{Verdict, Verdicts, leaves_root};
