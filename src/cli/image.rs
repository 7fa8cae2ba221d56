//! `--verify-image`.

use std::path::PathBuf;

use super::format;
use super::tuning::Tuning;
use crate::core::error::Result;
use crate::core::record::Algorithms;
use crate::core::text::Output;
use crate::jobs::exit::Exit;
use crate::jobs::verify;
use crate::report::ReportFormat;
use crate::tree::Selection;

/// What to verify, and how to report it.
pub(super) struct Verify<'a> {
    pub images: &'a [PathBuf],
    /// Look for EWF images beneath any folder among `images`.
    pub recursive: bool,
    /// Digests to compute besides those that each image stores.
    pub extra: Algorithms,
    pub json: bool,
}

/// Writes a report on each image to `output`.
pub(super) fn verify(request: &Verify, tuning: &Tuning, output: Output) -> Result<Exit> {
    let (recursive, skip) = (request.recursive, output.own_files().to_vec());
    let selection = Selection { recursive, skip, repeats: true, ..Default::default() };
    let format = ReportFormat::named(if request.json { "json" } else { "text" });
    let mut printer = format::printer(output, format.expect("both are in the table"));
    let exit = tuning.with_engine(|engine| {
        verify::run(engine, request.images, &selection, &request.extra, &mut |it| printer.print(it))
    })?;
    printer.finish().map(|()| exit)
}
