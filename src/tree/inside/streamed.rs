//! A member of a stream, on its way to be hashed while the stream is listed.

use std::io;
use std::sync::Arc;

use super::member::MemberContent;
use crate::source::{Medium, Source, StoredFile, StoredPlace, exactly};

pub struct StreamedMember {
    /// Where it begins in the stream, even if a copy of it is read.
    pub offset: u64,
    pub content: MemberContent,
    pub medium: Medium,
}

impl StoredFile for StreamedMember {
    fn size(&self) -> u64 {
        self.content.size()
    }

    fn place(&self) -> StoredPlace {
        StoredPlace { container: 0, medium: 0, offset: Some(self.offset), is_in_turn: true }
    }

    fn open(&self) -> io::Result<Box<dyn Source>> {
        Ok(exactly(self.content.open(&self.medium)?, self.size(), self.medium.clone()))
    }

    fn share(&self) -> io::Result<Option<Arc<dyn Source>>> {
        self.content.share(&self.medium)
    }
}
