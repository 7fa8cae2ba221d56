//! Maps the paths of a list that was made elsewhere onto a tree, or onto another list.

mod command;
mod mapping;
mod pair;
mod prefixes;

pub use mapping::{onto_tree, quoted};
pub use pair::{both, onto_each_other};
pub use prefixes::PathTest;
