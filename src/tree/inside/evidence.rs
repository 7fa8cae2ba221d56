//! Lists the files of logical evidence (L01, Lx01).

use std::io;
use std::sync::Arc;

use super::member::{EncodedFile, Member, MemberContent, MemberSink};
use crate::source::image::ewf::Evidence;
use crate::source::{Medium, Source};

pub fn read(evidence: &Arc<Evidence>, sink: &mut dyn MemberSink) -> io::Result<()> {
    evidence.files.iter().enumerate().try_for_each(|(index, file)| {
        let content =
            MemberContent::Encoded(file.size, Arc::new(LogicalFile(evidence.clone(), index)));
        sink.add(Member { path: file.path.clone().into(), metadata: Default::default(), content })
    })
}

struct LogicalFile(Arc<Evidence>, usize);

impl EncodedFile for LogicalFile {
    /// Evidence stores its files in the order of its list.
    fn position(&self) -> u64 {
        self.1 as u64
    }

    fn open(&self, _: &Medium) -> io::Result<Box<dyn Source>> {
        Ok(Box::new(self.0.content(&self.0.files[self.1])?))
    }
}
