//! Lists of every format, through the binary.

#[path = "../support/mod.rs"]
mod support;

mod checksums;
mod endings;
mod misnamed;
mod overwriting;
mod published;
mod round_trip;
mod samples;
mod standard_input;
