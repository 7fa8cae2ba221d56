//! A list as `--check` takes it: line by line, with each name as it is written.

use super::column::DigestColumn;
use super::loader::{Item, List};
use crate::core::error::{Error, Result};

pub enum CheckLine {
    File(ListedFile),
    Malformed(Error),
}

pub struct ListedFile {
    pub name: Vec<u8>,
    pub size: Option<u64>,
    /// There is at least one.
    pub digests: Vec<ClaimedDigest>,
}

pub struct ClaimedDigest {
    pub column: DigestColumn,
    pub bytes: Vec<u8>,
}

impl List {
    /// An error ends the lines. A digest without a name is that of `subject`, if there is one.
    pub fn into_check_lines(
        mut self,
        subject: Option<Vec<u8>>,
    ) -> impl Iterator<Item = Result<CheckLine>> {
        let path = self.path().to_owned();
        std::iter::from_fn(move || {
            loop {
                let entry = match self.next_item().transpose()? {
                    Err(error) => return Some(Err(error)),
                    Ok(Item::Comment(_)) => continue,
                    Ok(Item::Damaged(error)) => return Some(Ok(CheckLine::Malformed(error))),
                    Ok(Item::Entry(entry)) => entry,
                };
                let exact = entry.digests().filter(|digest| digest.column.likeliest().is_exact());
                let digests = Vec::from_iter(exact.map(|digest| ClaimedDigest {
                    column: digest.column.clone(),
                    bytes: digest.bytes.into(),
                }));
                return Some(Ok(
                    match entry.path().or_else(|error| subject.as_deref().ok_or(error)) {
                        Err(error) => CheckLine::Malformed(error),
                        Ok(_) if digests.is_empty() => {
                            let problem = "a similarity digest cannot verify a file";
                            CheckLine::Malformed(Error::damaged(&path, Some(entry.line), problem))
                        }
                        Ok(name) => CheckLine::File(ListedFile {
                            name: name.into(),
                            size: entry.size,
                            digests,
                        }),
                    },
                ));
            }
        })
    }
}
