//! A verified copy: the source is read once and written to every destination, and each file is
//! read back from its medium before it gets its name. [`run`] has the steps, and [`proofs`] the rule
//! for "safe to erase".

mod destination;
mod drafts;
mod earlier;
mod export;
mod finish;
mod lists;
mod metadata;
mod naming;
mod packaging;
mod proofs;
mod report;
mod run;
mod samples;
mod source;
mod survey;
mod times;
mod transfer;
mod verifier;
mod writer;

use std::path::Path;

pub use export::Export;
pub use packaging::Packaging;
pub use run::CopyRequest;

use super::event::{Event, Listener, Standing};
use crate::core::error::Result;
use crate::engine::Engine;
use crate::tree::Selection;
use report::Report;
use run::CopyRun;
use source::Source;

/// Copies a folder or file, or with [`Selection::inside`] the files within an image or archive.
pub fn run(
    engine: &Engine,
    source: &Path,
    selection: Selection,
    request: &CopyRequest,
    listener: &mut Listener,
) -> Result<()> {
    request.packaging.check_request(&request.algorithms, &request.info)?;
    destination::require_apart(source, request.destinations)?;
    let is_export = selection.inside.is_some();
    let source = match is_export {
        true => export::all_within(source, request.destinations, selection, listener)?,
        false => Source::local(source, selection),
    };
    let mut report = Report { listener, totals: Default::default() };
    let proofs = CopyRun::run(engine, request, &source, &mut report)?;
    let Report { listener, mut totals } = report;
    if proofs.shortfall().is_some() && !totals.has_failures() {
        listener(Event::Conclusion(Standing::Gap))?;
    }
    totals.objection = match proofs.shortfall() {
        None if is_export => Some("an image or archive holds more than its files' contents"),
        _ => proofs.objection(),
    };
    listener(Event::CopyEnded(&totals))
}
