//! Lists the files of logical evidence (L01, Lx01).

use std::io;
use std::sync::Arc;

use super::member::{Member, MemberContent, MemberSink};
use crate::source::image::ewf::{Evidence, StoredDigest};
use crate::source::{Origin, Source};
use crate::tree::entry::{Entry, Name, StoredEntry};
use crate::tree::interface::Entries;

pub fn read(evidence: Evidence, sink: &mut dyn MemberSink) -> io::Result<()> {
    files(evidence).try_for_each(|file| {
        let path = file.path().into();
        // Evidence stores its files in the order of its list.
        let position = Some(file.index as u64);
        let content = MemberContent::encoded(file.len(), position, move |_| file.content());
        sink.add(Member { path, metadata: Default::default(), content })
    })
}

/// For `--image`, which keeps the evidence's own order and names.
pub fn evidence_entries(root: Name, evidence: Evidence) -> Entries<'static> {
    Box::new(files(evidence).map(move |file| Ok(Entry::stored(root.joined(file.path()), file))))
}

fn files(evidence: Evidence) -> impl Iterator<Item = LogicalFile> {
    let evidence = Arc::new(evidence);
    (0..evidence.files.len()).map(move |index| LogicalFile { evidence: evidence.clone(), index })
}

struct LogicalFile {
    evidence: Arc<Evidence>,
    index: usize,
}

impl LogicalFile {
    fn path(&self) -> &[u8] {
        self.evidence.files[self.index].path.as_bytes()
    }

    fn len(&self) -> u64 {
        self.evidence.files[self.index].size
    }

    fn content(&self) -> io::Result<Box<dyn Source>> {
        self.evidence.content(&self.evidence.files[self.index])
    }
}

impl StoredEntry for LogicalFile {
    fn size(&self) -> Option<u64> {
        Some(self.len())
    }

    fn digests(&self) -> &[StoredDigest] {
        &self.evidence.files[self.index].digests
    }

    fn origin(self: Arc<Self>) -> Origin {
        Origin::Custom { size: self.size(), open: Box::new(move || self.content()) }
    }
}
