//! A file or list entry on its way to be compared.

use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::Algorithm;
use crate::core::record::Similarity::{Sdhash, Ssdeep, Tlsh};
use crate::digest::similarity::{LARGEST_FOR_TLSH, ParsedDigest, why_absent};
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
            // Unlike a tiny or uniform file, one that is too large may well have had a match.
            (Algorithm::Similarity(kind), None)
                if label.list.is_none()
                    && (kind == Ssdeep || (kind == Tlsh && size > Some(LARGEST_FOR_TLSH))) =>
            {
                return self.notify(&label, NoticeKind::Incomplete(why_absent(kind)));
            }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jobs::tally::Tally;

    #[test]
    fn a_file_without_a_digest_is_a_gap_only_if_it_is_too_large() {
        for (kind, size, is_gap) in [
            (Tlsh, 20, false),
            (Tlsh, 1 << 31, false),
            (Tlsh, 1 << 32, true),
            (Ssdeep, 1 << 38, true),
        ] {
            let mut tally = Tally::default();
            let listener: &mut Listener = &mut |event| {
                tally.count(event);
                Ok(())
            };
            let mut sink =
                Sink { algorithm: kind.into(), listener, take: &mut |_, _| unreachable!() };
            sink.add(Label { name: b"file".into(), list: None }, Some(size), None).unwrap();
            assert_eq!(tally.has_gaps(), is_gap, "{size} bytes");
        }
    }
}
