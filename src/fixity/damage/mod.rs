//! Tells edits from damage: [`search`] gathers the facts about each file, and [`rules`] decides.

mod lost;
mod rules;
mod search;

pub use lost::gone_out_of_sight;
pub use rules::Change;
pub use search::{Damage, DamageSearch, contradiction, mark_if_corrupt};
