//! `update --rebuild`: writes a manifest anew from its state. It reads no file of the tree.

use std::path::Path;

use super::event::{Event, Listener, Standing};
use super::findings::{counted, remark};
use crate::core::error::Result;
use crate::core::names;
use crate::fixity::collection::Collection;

pub fn run(manifest: &Path, listener: &mut Listener) -> Result<()> {
    let collection = Collection::lock(manifest)?;
    let kept = collection.new_damaged_folder().join(manifest.file_name().unwrap_or_default());
    let records = counted(collection.rebuild(&kept)?, "record");
    let rebuilt = format!("rebuilt {} from its state, with {records}", names::shown(manifest));
    let old = collection.exists().then(|| format!("kept the old one as {}", names::shown(&kept)));
    remark(listener, std::iter::once(rebuilt).chain(old))?;
    listener(Event::Conclusion(Standing::Read))
}
