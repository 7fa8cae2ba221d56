//! Turns the results of any job into `OK` and `FAILED`, so that one report can hold them all.

use std::path::Path;

use crate::core::error::Result;
use crate::core::names;
use crate::fixity::verdict::{Finding, Note};
use crate::jobs::event::check::{CheckVerdict, CheckedFile};
use crate::jobs::event::{Event, Listener, Standing};

/// Passes on an event that has this `standing`. The paths of findings lie beneath `root`.
pub fn send(event: Event, standing: Standing, root: &Path, listener: &mut Listener) -> Result<()> {
    let verdict = |status| match standing {
        Standing::Matched | Standing::Read => CheckVerdict::Matches,
        Standing::Fault if status == "changed" => CheckVerdict::Differs,
        _ => CheckVerdict::Failed(status, standing),
    };
    match event {
        Event::Finding(_) if standing == Standing::LeftOut => listener(Event::LeftOut(1)),
        Event::Finding(&Finding { status, path, from, note, .. }) => {
            let from = from.map(|from| format!("from {}", names::printable(from)));
            let path = root.strip_prefix(".").unwrap_or(root).join(names::to_path(path));
            row(&path, verdict(status.name()), from.as_deref().or(note.map(Note::text)), listener)
        }
        Event::Image(image) => {
            let (status, reasons) = (image.status().into_str(), image.complaints().join("; "));
            // The row has its status already.
            let note = reasons.strip_prefix(&format!("{status}: ")).unwrap_or(&reasons);
            row(&image.path, verdict(status), Some(note).filter(|it| !it.is_empty()), listener)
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
