//! Feeds a walk to a comparison.

use std::cell::RefCell;
use std::{fs, io};

use super::scope::Scope;
use super::{Observer, counted};
use crate::core::error::describe;
use crate::core::names;
use crate::core::own_file::OwnFile;
use crate::fixity::verdict::{Comparison, Content, Place, Sight, Status, Verdicts};
use crate::sys::Kind;
use crate::tree::{Entry, Failure};

/// Shared by the engine's inputs and its judge, which take turns on one thread.
pub struct Survey<'a> {
    comparison: RefCell<Comparison<'a>>,
    scope: &'a Scope,
    /// Where this run's report goes. Unless listed, these files are not part of the tree.
    outputs: &'a [OwnFile],
}

impl<'a> Survey<'a> {
    pub fn new(comparison: Comparison<'a>, scope: &'a Scope, outputs: &'a [OwnFile]) -> Self {
        Self { comparison: comparison.into(), scope, outputs }
    }

    /// Returns a regular file that takes part. Anything else is dealt with here and never opened;
    /// `link` is told the path and target of each link that differs from the list.
    pub fn admit(
        &self,
        walked: Result<Entry, Failure>,
        link: impl FnOnce(&[u8], &[u8]),
    ) -> Option<(Entry, Place)> {
        let entry =
            walked.map_err(|failure| self.fail(&failure.name.relative(), &failure.error)).ok()?;
        let path = entry.name.relative();
        if self.scope.is_own(&path) {
            return None;
        }
        let place = self.comparison.borrow_mut().locate(&path)?;
        match entry.kind {
            Kind::File if place == Place::Unlisted && self.is_output(&entry) => {}
            Kind::File => return Some((entry, place)),
            Kind::Symlink => match fs::read_link(&entry.name.path) {
                Ok(target) => {
                    let target = names::with_slashes(names::bytes(&target));
                    if self.see(&path, place, Sight::Present(Content::Link(&target))) != Status::Ok
                    {
                        link(&path, &target);
                    }
                }
                Err(error) => self.fail(&path, &error),
            },
            _ => _ = self.see(&path, place, Sight::Special),
        }
        None
    }

    fn is_output(&self, entry: &Entry) -> bool {
        self.outputs.iter().any(|output| output.is(entry.id.inode, &entry.name.path))
    }

    pub fn see(&self, path: &[u8], place: Place, sight: Sight) -> Status {
        self.comparison.borrow_mut().see(path, place, sight)
    }

    pub fn fail(&self, path: &[u8], error: &io::Error) {
        self.comparison.borrow_mut().fail(path, &describe(error));
    }

    pub fn finish(self, observer: &mut dyn Observer) -> Verdicts<'a> {
        let comparison = self.comparison.into_inner();
        if comparison.passed_over() > 0 {
            let count = counted(comparison.passed_over(), "name");
            let reason = "that the list has no way to describe (links, devices, pipes or sockets)";
            observer.notice(&format!("passed over {count} {reason}"));
        }
        comparison.finish()
    }
}
