//! Turns the results of any job into `OK` and `FAILED`, so that one report can hold them all.

use std::path::Path;

use crate::core::error::Result;
use crate::core::names;
use crate::fixity::verdict::{Finding, Note, Status};
use crate::jobs::event::check::{CheckBasis, CheckVerdict, CheckedFile};
use crate::jobs::event::{Event, Listener, Standing};

/// Passes on an event that has this `standing`. The paths of findings lie beneath `root`.
pub fn send(event: Event, standing: Standing, root: &Path, listener: &mut Listener) -> Result<()> {
    let verdict = |failure| match (standing, failure) {
        (Standing::Matched | Standing::Read, _) => CheckVerdict::Matches,
        (Standing::Fault, CheckVerdict::Failed(Status::Changed, _)) => CheckVerdict::Differs,
        _ => failure,
    };
    let mut row = |path: &Path, verdict, note: Option<&str>, basis| {
        listener(Event::Checked(&CheckedFile { name: names::bytes(path), verdict, note, basis }))
    };
    match event {
        Event::Finding(_) if standing == Standing::LeftOut => listener(Event::LeftOut(1)),
        Event::Finding(finding @ &Finding { status, path, from, note, .. }) => {
            let from = from.map(|from| format!("from {}", names::printable(from)));
            let path = root.join(names::to_path(path));
            let verdict = verdict(CheckVerdict::Failed(status, standing));
            let note = from.as_deref().or(note.map(Note::text));
            row(&path, verdict, note, CheckBasis::Finding(finding))
        }
        Event::Image(image) => {
            let (status, reasons) = (image.status().into_str(), image.complaints().join("; "));
            // The row has its status already.
            let note = reasons.strip_prefix(&format!("{status}: ")).unwrap_or(&reasons);
            let verdict = verdict(CheckVerdict::Image(image.status(), standing));
            let basis = image.outcome.as_ref().map_or(CheckBasis::None, CheckBasis::Image);
            row(&image.path, verdict, Some(note).filter(|it| !it.is_empty()), basis)
        }
        Event::Indexed(path, _) => whole(path, CheckVerdict::Matches, listener),
        Event::Summary { .. } => Ok(()),
        event => listener(event),
    }
}

/// Sends the row of something as a whole.
pub fn whole(path: &Path, verdict: CheckVerdict, listener: &mut Listener) -> Result<()> {
    let (name, basis) = (names::bytes(path), CheckBasis::None);
    listener(Event::Checked(&CheckedFile { name, verdict, note: None, basis }))
}
