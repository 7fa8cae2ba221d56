//! `--verify-image`, which shares a few of the family's flags.

use super::flags::{Common, Format};
use super::messages::{Stop, refuse_if};
use super::request::{Request, Task};
use crate::cli::image::{self, Verify};
use crate::core::text::Output;

pub fn run(request: &Request, flags: &Common) -> Result<u8, Stop> {
    refuse_if(flags.paths.is_empty(), "--verify-image needs the first segment of an image")?;
    refuse_if(
        flags.dfxml || flags.format.is_some_and(|format| format != Format::Json),
        "--verify-image reports as text, or with --format json",
    )?;
    let changes_inputs = [&flags.piece_size, &flags.omit_larger, &flags.star_larger]
        .iter()
        .any(|size| size.is_some())
        || flags.types.len() + flags.exclude.len() + flags.only.len() > 0
        || flags.names_from.is_some()
        || flags.shard.is_some();
    refuse_if(
        request.task != Task::List || !request.lists.is_empty() || changes_inputs,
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
