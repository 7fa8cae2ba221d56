//! Reads a file only if it has a good signature.

use std::io::Read;
use std::path::Path;

use super::event::{Event, Listener};
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::PUBKEY;
use crate::fixity::sign;
use crate::list;

/// What `parse` makes of the very bytes that `key` has signed.
pub fn read<T>(
    path: &Path,
    key: &Path,
    parse: impl FnOnce(Box<dyn Read + Send>) -> Result<T>,
    listener: &mut Listener,
) -> Result<T> {
    if list::is_stdin(path) {
        return Err(Error::Refused(format!(
            "{PUBKEY} needs its subject to be a file, with the signature beside it"
        )));
    }
    let (parsed, comment) = sign::read_verified(path, key, |reader| parse(Box::new(reader)))?;
    let comment = comment.replace('\t', " ");
    let (name, comment) = (names::shown(path), names::shown(&comment));
    listener(Event::remark(&format!("{name}: good signature; trusted comment: {comment}")))?;
    parsed
}
