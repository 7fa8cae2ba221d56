//! HFS+ and APFS, which share their forks, their compression and their way of naming files.

pub mod apfs;
mod decmpfs;
mod folders;
pub mod hfs;
mod lzvn;
