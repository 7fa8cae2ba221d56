//! A file or list entry on its way to be compared.

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithm;
use crate::core::record::Similarity::{Sdhash, Tlsh};
use crate::digest::similarity::{ParsedDigest, why_absent};
use crate::jobs::event::compare::Label;
use crate::jobs::event::{Event, Listener, NoticeKind};

pub struct Subject {
    pub label: Label,
    pub size: Option<u64>,
    pub digest: ParsedDigest,
}

/// Takes each subject in turn, and may report.
pub type Handler<'a> = dyn FnMut(Subject, &mut Listener) -> Result<()> + 'a;

/// Turns the digests of one algorithm into subjects, and reports those that cannot be compared.
pub struct Sink<'a, 'l> {
    pub algorithm: Algorithm,
    pub listener: &'a mut Listener<'l>,
    pub take: &'a mut Handler<'a>,
}

impl Sink<'_, '_> {
    pub fn add(&mut self, label: Label, size: Option<u64>, digest: Option<&[u8]>) -> Result<()> {
        let digest = match (self.algorithm, digest) {
            (Algorithm::Similarity(kind), Some(text)) => {
                let digest = ParsedDigest::parse(kind, text).map_err(|problem| {
                    Error::Refused(format!("{}: {problem}", names::printable(&label.name)))
                })?;
                if digest.is_too_sparse() {
                    self.notify(&label, NoticeKind::Remark(why_absent(kind)))?;
                }
                digest
            }
            (_, Some(bytes)) => ParsedDigest::Exact(bytes.into()),
            // A file may be too small to have a digest, and lists of these two have rows for such files.
            (Algorithm::Similarity(kind), None)
                if label.list.is_none() || matches!(kind, Tlsh | Sdhash) =>
            {
                return self.notify(&label, NoticeKind::Remark(why_absent(kind)));
            }
            (_, None) => return self.undigested(&label),
        };
        (self.take)(Subject { label, size, digest }, self.listener)
    }

    /// Reports an entry of a list that has digests by other algorithms only.
    pub fn undigested(&mut self, label: &Label) -> Result<()> {
        self.notify(label, NoticeKind::Incomplete("not compared: its digests are of another kind"))
    }

    fn notify(&mut self, label: &Label, kind: NoticeKind) -> Result<()> {
        let name = match &label.list {
            Some(list) => &[names::bytes(&**list), b": ", &label.name].concat(),
            None => &label.name,
        };
        (self.listener)(Event::about(name, kind))
    }
}
