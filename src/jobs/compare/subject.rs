//! A file or list entry on its way to be compared.

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithm;
use crate::digest::similarity;
use crate::jobs::event::compare::Label;
use crate::jobs::event::{Event, Listener, NoticeKind};

pub struct Subject {
    pub label: Label,
    pub size: Option<u64>,
    pub digest: similarity::ParsedDigest,
}

/// Takes each subject in turn, and may report.
pub type Take<'a> = dyn FnMut(Subject, &mut Listener) -> Result<()> + 'a;

impl Subject {
    /// Parses a digest, and reports one that is absent or can match nothing.
    pub fn new(
        label: Label,
        size: Option<u64>,
        algorithm: Algorithm,
        digest: Option<&[u8]>,
        listener: &mut Listener,
    ) -> Result<Option<Self>> {
        let Algorithm::Similarity(kind) = algorithm else {
            let digest = digest.map(|bytes| similarity::ParsedDigest::Exact(bytes.into()));
            return Ok(digest.map(|digest| Self { label, size, digest }));
        };
        let digest = digest.map(|text| similarity::ParsedDigest::parse(kind, text)).transpose();
        let digest = digest.map_err(|problem| {
            Error::Refused(format!("{}: {problem}", names::printable(&label.name)))
        })?;
        if digest.as_ref().is_none_or(similarity::ParsedDigest::is_too_sparse) {
            notify(&label, NoticeKind::Remark(similarity::why_absent(kind)), listener)?;
        }
        Ok(digest.map(|digest| Self { label, size, digest }))
    }
}

/// Reports an entry of a list that has digests by other algorithms only.
pub fn undigested(label: &Label, listener: &mut Listener) -> Result<()> {
    notify(label, NoticeKind::Incomplete("not compared: its digests are of another kind"), listener)
}

fn notify(label: &Label, kind: NoticeKind, listener: &mut Listener) -> Result<()> {
    match &label.list {
        Some(list) => {
            listener(Event::about(&[names::bytes(&**list), b": ", &label.name].concat(), kind))
        }
        None => listener(Event::about(&label.name, kind)),
    }
}
