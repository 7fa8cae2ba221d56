//! Turns the results of any job into `OK` and `FAILED`, so that one report can hold them all.

use std::path::Path;

use crate::core::error::Result;
use crate::core::names;
use crate::fixity::verdict::{Finding, Note, Status};
use crate::jobs::event::check::{CheckVerdict, CheckedFile};
use crate::jobs::event::{Event, Listener, Standing};

/// Passes on an event that has this `standing`. The paths of findings lie beneath `root`.
pub fn send(event: Event, standing: Standing, root: &Path, listener: &mut Listener) -> Result<()> {
    let verdict = |failure| match (standing, failure) {
        (Standing::Matched | Standing::Read, _) => CheckVerdict::Matches,
        (Standing::Fault, CheckVerdict::Failed(Status::Changed, _)) => CheckVerdict::Differs,
        _ => failure,
    };
    match event {
        Event::Finding(_) if standing == Standing::LeftOut => listener(Event::LeftOut(1)),
        Event::Finding(&Finding { status, path, from, note, .. }) => {
            let from = from.map(|from| format!("from {}", names::printable(from)));
            let path = root.strip_prefix(".").unwrap_or(root).join(names::to_path(path));
            let verdict = verdict(CheckVerdict::Failed(status, standing));
            row(&path, verdict, from.as_deref().or(note.map(Note::text)), listener)
        }
        Event::Image(image) => {
            let (status, reasons) = (image.status().into_str(), image.complaints().join("; "));
            // The row has its status already.
            let note = reasons.strip_prefix(&format!("{status}: ")).unwrap_or(&reasons);
            let verdict = verdict(CheckVerdict::Image(image.status(), standing));
            row(&image.path, verdict, Some(note).filter(|it| !it.is_empty()), listener)
        }
        Event::Indexed(path, _) => row(path, CheckVerdict::Matches, None, listener),
        Event::Summary { .. } => Ok(()),
        event => listener(event),
    }
}

pub fn row(
    path: &Path,
    verdict: CheckVerdict,
    note: Option<&str>,
    listener: &mut Listener,
) -> Result<()> {
    listener(Event::Checked(&CheckedFile { name: names::bytes(path), verdict, note }))
}
