//! Pure functions from what a list holds and what was found to one finding for each file.

mod aliases;
mod classes;
mod compare;
mod content;
mod custody;
mod finding;
mod inventory;
mod moves;
mod table;
#[cfg(test)]
mod tests;
mod verdicts;

pub use aliases::{Aliases, spellings};
pub use compare::{Comparison, Place, Rules, Sight};
pub use content::{ColumnSet, Content, Digested, pack, rearrange, unpack};
pub use custody::{Baseline, Change, Stamp, Trust, Witnesses};
pub use finding::{Action, Finding, Note, Status, Summary};
pub use inventory::Inventory;
pub use table::{Cursor, PathTable};
pub use verdicts::{Verdict, Verdicts, leaves_root};
