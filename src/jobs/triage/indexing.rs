//! Compiles lists into an index, and checks one.

use std::path::{Path, PathBuf};

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{ALGORITHM, either, hint};
use crate::core::record::Algorithms;
use crate::jobs::event::{Event, Listener, NoticeKind};
use crate::known::index::Index;
use crate::known::{self, IndexProgress};
use crate::list::{self, ListFile};
use crate::sys::{self, Kind};

/// Replaces `target` with an index of `lists`, or leaves it as it was.
/// `hint` names digests that the lists leave unlabelled.
pub fn build_index(
    target: &Path,
    lists: &[PathBuf],
    hint: &Algorithms,
    progress: &mut dyn FnMut(IndexProgress),
    listener: &mut Listener,
) -> Result<()> {
    refuse_to_destroy(target)?;
    // A misspelt last list should not wait for hours of reading to be noticed.
    for list in lists.iter().filter(|list| !list::is_stdin(list)) {
        sys::stat(list, true).map_err(Error::at(list))?;
    }
    let built = known::compile(lists, hint, target, progress)?;
    for source in &built.sources {
        source.notice().iter().try_for_each(|notice| listener(Event::remark(notice)))?;
        for candidates in source.columns.iter().filter(|column| column.len() > 1) {
            let text = format!(
                "its digests could be any of {candidates}, so lookups begin by computing each; \
                 {ALGORITHM} names the algorithm"
            );
            listener(Event::about(names::bytes(&source.name), NoticeKind::Remark(&text)))?;
        }
    }
    listener(Event::Indexed(target, &built))
}

/// Reads every page of an index.
pub fn check_index(path: &Path, listener: &mut Listener) -> Result<()> {
    match list::open(path, &[])? {
        ListFile::Index => listener(Event::Indexed(path, &Index::open(path)?.check()?)),
        _ => Err(Error::damaged(
            path,
            None,
            format!("not an index{}", hint("; `deepsum index -o INDEX LIST` makes one")),
        )),
    }
}

fn refuse_to_destroy(target: &Path) -> Result<()> {
    let problem = match sys::stat(target, true) {
        Ok(stat) if stat.kind != Kind::File => "an index must be a regular file",
        Ok(stat) if stat.size > 0 && !matches!(list::open(target, &[]), Ok(ListFile::Index)) => {
            "this is not an index, and the new one would destroy it"
        }
        _ => return Ok(()),
    };
    Err(Error::Refused(format!(
        "{}: {problem}; give {} another name",
        names::shown(target),
        either("--output", "the index")
    )))
}
