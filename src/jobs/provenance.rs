//! What identifies a run's lists and images, so that a reader of its report can find the same ones.
//!
//! What cannot be opened is passed over here, since the job itself reports it.

use std::collections::HashSet;
use std::path::PathBuf;

use super::named;
use crate::core::error::Result;
use crate::core::names;
use crate::core::record::{Algorithms, Exact};
use crate::engine::Engine;
use crate::list;
use crate::source::{ReadOptions, image};

/// Takes each fact's label and text.
type About<'a> = dyn FnMut(&str, &str) + 'a;

/// The size, case fields and stored digests of each of `paths` that is EWF evidence.
pub fn of_images(paths: &[PathBuf], about: &mut About) {
    let evidence = paths.iter().filter(|path| image::is_evidence(path).unwrap_or(false));
    let mut seen = HashSet::new();
    for first in evidence.filter_map(|path| image::first_segment(path).ok()) {
        let is_new = seen.insert(first.clone());
        let opened = is_new.then(|| image::open_evidence(&first, ReadOptions::default()));
        let Some(Ok(evidence)) = opened else { continue };
        let (name, format) = (names::shown(&first), evidence.format.name());
        let (size, segments) = (evidence.size(), evidence.segments().count());
        about("Image", &format!("{name} ({format}; bytes: {size}; segments: {segments})"));
        for (field, value) in evidence.case.details() {
            about("", &format!("{}: {value}", field.replace('_', " ")));
        }
        for stored in &evidence.digests {
            let digest = const_hex::encode(&stored.value);
            about(
                "",
                &format!(
                    "{} that it stores: {digest} (only `check` verifies it)",
                    stored.algorithm.name()
                ),
            );
        }
        if evidence.digests.is_empty() {
            about("", "it stores no digest");
        }
    }
}

/// The SHA-256 of each of `paths` that is a list. A pipe can be read only once, by the job.
pub fn of_lists(engine: &Engine, paths: &[PathBuf], about: &mut About) -> Result<()> {
    let (files, pipes): (Vec<_>, Vec<_>) = paths.iter().partition(|path| path.is_file());
    for pipe in pipes.iter().filter(|it| list::is_stdin(it) || (it.exists() && !it.is_dir())) {
        about(
            "List file",
            &format!("{}: not a file, so it has no digest here", names::shown(pipe)),
        );
    }
    let algorithms = Algorithms::from_iter([Exact::Sha256]);
    for path in files.into_iter().filter(|path| list::holds_hashes(path)) {
        let Ok(record) = named::hash_one(engine, &algorithms, names::bytes(path))? else {
            continue;
        };
        let digest = const_hex::encode(record.digests.get(0).unwrap_or_default());
        about("List file", &format!("{} (bytes: {})", names::shown(path), record.size));
        about("", &format!("sha256: {digest}"));
    }
    Ok(())
}
