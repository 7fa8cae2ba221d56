//! Goes from one deep folder to the next by the steps between them. The system resolves a path from
//! its start, so opening each folder of a chain by its path takes quadratic time.

use super::folder::Folder;
use crate::core::names;
use crate::sys::FileId;

/// A path with no more components is quick to resolve.
const SHALLOW: usize = 32;

/// The way to the folder that was last returned.
#[derive(Default)]
pub struct Trail {
    path: Vec<u8>,
    followed: usize,
    /// For each folder on it, where its path ends and what it was.
    steps: Vec<(usize, FileId)>,
}

impl Trail {
    pub fn is_deep(path: &[u8]) -> bool {
        end_of_start(path).is_some()
    }

    /// Opens `path`, which ends in a slash, given the folder that the last call returned. Follows
    /// links in its first `followed` bytes only. `None` if it is better opened by its path, as it is
    /// if there is an error to report.
    pub fn go(&mut self, last: Option<Folder>, path: &[u8], followed: usize) -> Option<Folder> {
        let reached = end_of_start(path).and_then(|start| self.reach(last, path, start, followed));
        match reached {
            Some(_) => (self.path, self.followed) = (path.into(), followed),
            None => self.steps.clear(),
        }
        reached
    }

    fn reach(
        &mut self,
        last: Option<Folder>,
        path: &[u8],
        start: usize,
        followed: usize,
    ) -> Option<Folder> {
        let near = last.filter(|_| followed == self.followed).and_then(|it| self.climb(it, path));
        let mut folder = match near {
            Some(folder) => folder,
            None => {
                let folder = Folder::open_below(&names::to_path(&path[..start]), followed).ok()?;
                self.steps = vec![(start, folder.id().ok()?)];
                folder
            }
        };
        let mut end = self.steps.last()?.0;
        for name in path[end..].split_inclusive(|&byte| byte == b'/') {
            folder = folder.open_folder(name.strip_suffix(b"/")?, end < followed).ok()?;
            end += name.len();
            self.steps.push((end, folder.id().ok()?));
        }
        Some(folder)
    }

    /// Goes up to a folder that `path` lies in. After a link or a move, `..` leads elsewhere.
    fn climb(&mut self, mut folder: Folder, path: &[u8]) -> Option<Folder> {
        while !path.starts_with(&self.path[..self.steps.last()?.0]) {
            self.steps.pop();
            folder = folder.open_folder(b"..", true).ok()?;
        }
        let expected = self.steps.last()?.1;
        (expected.inode != 0 && folder.id().ok()? == expected).then_some(folder)
    }
}

/// Where the part of a deep path ends that is opened in one call.
fn end_of_start(path: &[u8]) -> Option<usize> {
    let slash = (path.len() > 2 * SHALLOW).then(|| memchr::memchr_iter(b'/', path).nth(SHALLOW));
    Some(slash?? + 1)
}
