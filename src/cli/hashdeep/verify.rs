//! `--verify-image`, which shares a few of the family's flags.

use super::flags::{ListFormat, SharedFlags};
use super::messages::{EarlyExit, refuse_if};
use super::request::{HashRequest, HashTask};
use crate::cli::image::{self, Verify};
use crate::core::text::Output;

pub fn run(request: &HashRequest, flags: &SharedFlags) -> Result<u8, EarlyExit> {
    refuse_if(flags.paths.is_empty(), "--verify-image needs the first segment of an image")?;
    refuse_if(
        flags.dfxml || flags.format.is_some_and(|format| format != ListFormat::Json),
        "--verify-image reports as text, or with --format json",
    )?;
    let changes_inputs = [&flags.piece_size, &flags.omit_larger, &flags.star_larger]
        .iter()
        .any(|size| size.is_some())
        || flags.types.len() + flags.exclude.len() + flags.only.len() > 0
        || flags.names_from.is_some()
        || flags.shard.is_some();
    refuse_if(
        request.task != HashTask::List || !request.lists.is_empty() || changes_inputs,
        "--verify-image checks whole images against themselves; to match or select, use --image",
    )?;
    let verify = Verify {
        images: &flags.paths,
        recursive: flags.recursive,
        extra: request.algorithms.clone().unwrap_or_default(),
        json: flags.format.is_some(),
    };
    Ok(image::verify(&verify, &flags.tuning, Output::to(flags.output.as_deref())?)? as u8)
}
