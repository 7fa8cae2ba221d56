//! Tells edits from damage: [`search`] gathers the facts about each file, and [`rules`] decides.

mod lost;
mod rules;
mod search;

pub use lost::{gone_out_of_sight, out_of_reach};
pub use rules::{Change, is_unwritten};
pub use search::{Damage, DamageSearch, EditClues, contradiction, mark_if_corrupt};
