//! Reads a file only if it has a good signature, for `--pubkey`.

use std::io::Read;
use std::path::Path;

use super::audit::Audit;
use super::event::{Event, Listener};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::engine::Engine;
use crate::fixity::loaded::LoadedList;
use crate::fixity::sign;
use crate::fixity::verdict::Summary;
use crate::list::{self, List};

/// What `parse` makes of the very bytes that `key` has signed.
pub fn read<T>(
    path: &Path,
    key: &Path,
    parse: impl FnOnce(Box<dyn Read + Send>) -> Result<T>,
    listener: &mut Listener,
) -> Result<T> {
    if list::is_stdin(path) {
        return Err(Error::Refused(
            "--pubkey needs its subject to be a file, with the signature beside it".into(),
        ));
    }
    let (parsed, comment) = sign::read_verified(path, key, |reader| parse(Box::new(reader)))?;
    let comment = comment.replace('\t', " ");
    let (name, comment) = (names::shown(path), names::shown(&comment));
    listener(Event::remark(&format!("{name}: good signature; trusted comment: {comment}")))?;
    parsed
}

/// Runs an audit, whose list must be signed by `key` if there is one.
pub fn audit(
    engine: &Engine,
    audit: &Audit,
    key: Option<&Path>,
    listener: &mut Listener,
) -> Result<Summary> {
    let parse = |reader| LoadedList::read(List::read(reader, &audit.list, &audit.algorithms)?);
    match key {
        Some(key) => Audit { is_signed: true, ..audit.clone() }.run_with(
            engine,
            |it| read(&audit.list, key, parse, it),
            listener,
        ),
        None => audit.run(engine, listener),
    }
}
