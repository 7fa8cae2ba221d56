//! `--verify-image`, which shares a few of the family's flags.

use super::flags::SharedFlags;
use super::messages::{EarlyExit, refuse_if};
use super::request::{HashRequest, HashTask};
use crate::cli::format;
use crate::core::text::Output;
use crate::jobs::tally::Exit;
use crate::jobs::verify;
use crate::report::ReportFormat;
use crate::tree::Selection;

pub fn run(request: &HashRequest, flags: &SharedFlags) -> Result<Exit, EarlyExit> {
    let (selecting, paths) = (&flags.selecting, &flags.selecting.paths(&flags.paths)?);
    refuse_if(paths.is_empty(), "--verify-image needs the first segment of an image")?;
    refuse_if(
        flags.dfxml || flags.format.is_some_and(|format| format.name != "json"),
        "--verify-image reports as text, or with --format json",
    )?;
    let changes_inputs = [&flags.piece_size, &flags.omit_larger, &flags.star_larger]
        .iter()
        .any(|size| size.is_some())
        || !flags.types.is_empty()
        || flags.names_from.is_some()
        || flags.shard.is_some()
        || flags.selecting.is_inside();
    refuse_if(
        request.task != HashTask::List || !request.lists.is_empty() || changes_inputs,
        "--verify-image checks whole images against themselves; to match or to choose by size or type, use --image",
    )?;
    refuse_if(
        !flags.expect.is_empty() && (paths.len() > 1 || paths[0].is_dir()),
        "--expect takes one image",
    )?;
    let format = ReportFormat::named(flags.format.map_or("text", |format| format.name));
    let output = Output::to(flags.output.path.as_deref())?;
    let printer = format::printer(output, format.expect("both are in the table"));
    let (recursive, skip) = (selecting.recursive, printer.own_files());
    let selection = selecting.selection(&flags.paths, &flags.tuning)?;
    let selection = Selection { recursive, skip, repeats: true, ..selection };
    let extra = request.algorithms.clone().unwrap_or_default();
    Ok(printer.run(|printer| {
        flags.tuning.with_engine(|engine| {
            verify::run(engine, paths, &selection, &extra, &flags.expect, &mut |it| {
                printer.print(it)
            })
        })
    })?)
}
