//! The values of `--only` that select nothing, in `triage` and `compare`.

use std::cell::RefCell;

use crate::core::names;
use crate::tree::{Entry, Failure, Filter};

/// Each `--only` that no walk has yet found anything for.
pub struct Unmatched<'a>(RefCell<Vec<&'a [u8]>>);

impl<'a> Unmatched<'a> {
    pub fn new(filter: &'a Filter) -> Self {
        Self(RefCell::new(filter.only().iter().map(Vec::as_slice).collect()))
    }

    pub fn see(&self, found: &Result<Entry, Failure>) {
        self.0.borrow_mut().retain(|only| match found {
            Ok(entry) => !names::contains(only, &entry.name.relative()),
            // It may lie in a folder that could not be read, which is reported as such.
            Err(failure) => {
                let path = failure.name.relative();
                !names::contains(only, &path) && !names::contains(&path, only)
            }
        });
    }

    /// A message for each, once the walks have ended.
    pub fn complaints(self) -> impl Iterator<Item = String> {
        self.0.into_inner().into_iter().map(|only| {
            let only = names::printable(if only.is_empty() { b"." } else { only });
            format!("--only {only} selects no files; it is relative to each PATH")
        })
    }
}
