//! `--verify-image`.

use std::path::PathBuf;

use super::tuning::Tuning;
use super::{Status, warn};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithms;
use crate::core::text::Output;
use crate::jobs::image;
use crate::report::evidence::{self, Report, Verdict};
use crate::tree;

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
pub(super) fn verify(request: &Verify, tuning: &Tuning, output: &mut Output) -> Result<Status> {
    let (recursive, skip) = (request.recursive, output.own_files().to_vec());
    let options = tree::Options { recursive, skip, ..Default::default() };
    let mut worst = None;
    tuning.with_engine(|engine| {
        image::verify(engine, request.images, &options, &request.extra, |report| {
            worst = worst.max(Some(tell(report, request.json, output)?));
            Ok(())
        })
    })?;
    worst.ok_or_else(|| Error::Refused("found no EWF image to verify".into()))
}

fn tell(report: &Report, json: bool, output: &mut Output) -> Result<Status> {
    if json { evidence::write_json(output, report) } else { evidence::write_text(output, report) }?;
    // The next image may take hours.
    output.flush()?;
    for complaint in report.complaints() {
        warn(format_args!("{}: {complaint}", names::shown(&report.path)));
    }
    Ok(match report.verdict() {
        _ if !report.is_complete() => Status::Incomplete,
        Verdict::Ok => Status::Passed,
        _ => Status::Findings,
    })
}
