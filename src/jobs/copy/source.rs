//! What a copy finds in its source, before it writes anything.

use std::path::Path;

use crate::core::error::{Error, Result, describe};
use crate::core::names;
use crate::sys::{Kind, Stat};
use crate::tree::{Entry, Selection};

pub struct SourceListing {
    /// In the order of their paths. A folder precedes what it holds.
    pub items: Vec<SourceItem>,
    /// What cannot be listed, with the reason.
    pub failures: Vec<(Vec<u8>, String)>,
}

pub struct SourceItem {
    /// Below the destination. It is empty for the source folder itself.
    pub path: Vec<u8>,
    pub entry: Entry,
}

impl SourceItem {
    pub fn stat(&self) -> Stat {
        self.entry.stat.as_deref().copied().unwrap_or_default()
    }
}

impl SourceListing {
    pub fn of(source: &Path, selection: &Selection) -> Result<Self> {
        let (mut items, mut failures) = (Vec::new(), Vec::new());
        for walked in selection.in_paths(&[source.into()]) {
            match walked {
                Ok(entry) if entry.kind != Kind::File && entry.left_out.is_none() => {
                    return Err(Error::Refused(format!(
                        "{} is no file or folder",
                        names::shown(source)
                    )));
                }
                Ok(entry) if entry.name.is_root() && entry.kind == Kind::File => {
                    items.push(SourceItem {
                        path: names::bytes(source.file_name().unwrap_or_default()).into(),
                        entry,
                    });
                }
                Ok(entry) => {
                    items.push(SourceItem { path: entry.name.relative().into(), entry });
                }
                Err(failure) if failure.name.is_root() => {
                    return Err(Error::at(&failure.name.path)(failure.error));
                }
                Err(it) => failures.push((it.name.relative().into(), describe(&it.error))),
            }
        }
        Ok(Self { items, failures })
    }

    /// The first path that has come, gone or been written to between this listing and a later one.
    pub fn first_difference(&self, later: &Self) -> Option<Vec<u8>> {
        let state = |item: &SourceItem| {
            let (kind, stat) = (item.entry.kind, item.stat());
            (kind, (kind == Kind::File).then_some((stat.size, stat.modified)))
        };
        (0..self.items.len().max(later.items.len())).find_map(|index| {
            match (self.items.get(index), later.items.get(index)) {
                (Some(then), Some(now)) if then.path == now.path => {
                    (state(then) != state(now)).then(|| now.path.clone())
                }
                (then, now) => [then, now]
                    .into_iter()
                    .flatten()
                    .map(|it| it.path.clone())
                    .min_by(|a, b| names::order(a, b)),
            }
        })
    }
}
