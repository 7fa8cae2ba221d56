//! What scripts and CI use: `--check`, the coreutils names, selections, tree digests and reports.

#[path = "../support/mod.rs"]
mod support;

mod carriers;
mod check;
#[cfg(target_os = "linux")]
mod coreutils;
mod gitignore;
mod grammar;
mod hints;
mod output;
mod passes;
mod reports;
mod selecting;
mod tally;
mod timeline;
mod tree;

const MD5_OF_ABC: &str = "900150983cd24fb0d6963f7d28e17f72";
const SHA256_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
