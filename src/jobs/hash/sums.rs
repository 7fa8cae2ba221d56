//! Lists files that are named one by one, as `sha256sum` does.

use std::path::PathBuf;

use crate::core::error::Result;
use crate::core::names;
use crate::core::record::{Algorithm, Algorithms, Record};
use crate::engine::Engine;
use crate::jobs::event::{Event, Listener, NoticeKind, Standing};
use crate::jobs::named::{self, STDIN};
use crate::list::write::{ListEvent, Row};

/// Lists each file's digest.
pub fn list(
    engine: &Engine,
    algorithm: Algorithm,
    paths: &[PathBuf],
    listener: &mut Listener,
) -> Result<()> {
    let algorithms = Algorithms::from_iter([algorithm]);
    for run in paths.chunk_by(|_, next| names::bytes(next) != STDIN) {
        let files = run.iter().map(names::bytes);
        named::hash(
            engine,
            &algorithms,
            files,
            |name| Some(name),
            |name, read| match read {
                Ok(Record { digests, .. }) => {
                    let row = Row {
                        name,
                        is_stdin: name == STDIN,
                        digests: Some(&digests),
                        ..Row::default()
                    };
                    listener(Event::Listing(ListEvent::Row(&row)))
                }
                Err(error) => listener(Event::about(name, NoticeKind::Unread(&error))),
            },
        )?;
    }
    listener(Event::Conclusion(Standing::Read))
}
