//! How the results of each job describe themselves.

pub mod compare;
pub mod fixity;
pub mod image;
mod image_text;
pub mod triage;
