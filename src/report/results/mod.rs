//! How the results of each job describe themselves.

pub mod check;
pub mod compare;
pub mod copy;
pub mod fixity;
pub mod image;
pub mod index;
pub mod triage;
