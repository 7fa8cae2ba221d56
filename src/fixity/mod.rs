//! Manifests, their state, signatures, and the verdicts that follow from them.

pub mod manifest;
pub mod sign;
pub mod verdict;
