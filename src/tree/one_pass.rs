//! Hashes the members of a compressed tar while it is listed, so that it is decoded only once.
//!
//! A job says beforehand which digests it expects to want. If it then wants others, or the bytes
//! themselves, the engine reads the members again.

use std::fmt::Debug;
use std::io;
use std::sync::Arc;

use super::filter::Filter;
use crate::core::error::describe;
use crate::core::record::{Algorithms, Digests};
use crate::source::StoredFile;

/// Takes the next file of a stream. Its bytes have been read by the time that this returns.
pub type Submit<'a> = dyn FnMut(Arc<dyn StoredFile>) -> io::Result<()> + 'a;

/// The engine, as a tree sees it.
pub trait EarlyHasher: Debug + Send + Sync {
    fn algorithms(&self) -> &Algorithms;

    fn threads(&self) -> usize;

    /// Hashes the files that `list` submits, and gives `each` their offsets and results in turn.
    fn hash(
        &self,
        list: &mut dyn FnMut(&mut Submit),
        each: &mut dyn FnMut(u64, io::Result<Digests>),
    ) -> io::Result<()>;
}

#[derive(Clone, Debug)]
pub struct OnePass {
    pub hasher: Arc<dyn EarlyHasher>,
    /// What it leaves out is not worth hashing.
    pub filter: Arc<Filter>,
    /// The job will want nothing else of any member, so a pipe need not be copied.
    pub is_enough: bool,
}

/// What was found of the members of a container's one stream.
#[derive(Default)]
pub struct EarlyDigests {
    pub algorithms: Algorithms,
    /// By offset, in order.
    results: Vec<(u64, Result<Digests, Box<str>>)>,
}

impl EarlyDigests {
    pub const MEMORY_FOR_EACH: usize = size_of::<(u64, Result<Digests, Box<str>>)>();

    pub fn push(&mut self, offset: u64, result: io::Result<Digests>) {
        self.results.push((offset, result.map_err(|error| describe(&error).into())));
    }

    pub fn get(&self, offset: u64, wanted: &Algorithms) -> Option<io::Result<Digests>> {
        let found = self.results.binary_search_by_key(&offset, |(offset, _)| *offset).ok()?;
        match &self.results[found].1 {
            Ok(digests) => {
                let digest = |&algorithm| Some(digests.get(self.algorithms.column(algorithm)?));
                wanted.iter().map(digest).collect::<Option<_>>().map(Ok)
            }
            Err(problem) => Some(Err(io::Error::other(&**problem))),
        }
    }
}
