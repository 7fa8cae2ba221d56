//! What goes into the engine, and what comes out.

use std::any::Any;
use std::io;
use std::sync::Arc;

use crate::core::error::Result;
use crate::core::record::{Algorithm, Algorithms, Record};
use crate::source::Origin;
use crate::sys::Stat;

/// One thing to hash. The tag is the caller's, and comes back with the result.
pub struct Input<T> {
    pub origin: Origin,
    pub tag: T,
}

/// How every input is cut into streams, and what is computed over each.
#[derive(Clone, Debug)]
pub struct Plan {
    pub algorithms: Algorithms,
    /// Whether the whole input is a stream. If not, its record has a size and no digests.
    pub whole: bool,
    /// Cuts it into consecutive pieces, the last one short. An empty input has one empty piece.
    pub piece_size: Option<u64>,
    /// Makes a stream of this many bytes at its start, or of all that there are.
    pub head_size: Option<usize>,
}

impl Plan {
    pub fn whole(algorithms: Algorithms) -> Self {
        Self { algorithms, whole: true, piece_size: None, head_size: None }
    }

    /// Whether an input has other records than that of the whole.
    pub(super) fn has_pieces(&self) -> bool {
        self.piece_size.is_some() || self.head_size.is_some()
    }

    /// What is computed over the whole input.
    pub(super) fn whole_algorithms(&self) -> &[Algorithm] {
        if self.whole { &self.algorithms } else { &[] }
    }
}

/// An input that was read to its end and did not change meanwhile.
#[derive(Debug)]
pub struct Hashed {
    pub record: Record,
    /// The file as it was while it was read. Pipes and images have none.
    pub stat: Option<Stat>,
}

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub enum Outcome {
    Hashed(Hashed),
    Failed(io::Error),
    /// The origin was [`Origin::Nothing`].
    NotRead,
}

/// What an [`Inspector`] learnt of one record.
pub type Inspection = Arc<dyn Any + Send + Sync>;

/// Does part of a consumer's work on the workers. It is given the plan's algorithms and a
/// group of whole records, in no order, and answers for each in turn.
pub type Inspector = Arc<dyn Fn(&Algorithms, &[&Record]) -> Vec<Option<Inspection>> + Send + Sync>;

/// Receives results, on the thread that called [`run`](super::Engine::run). An error stops the run.
pub trait Consumer<T> {
    /// An input's result, in the order of the inputs.
    fn outcome(&mut self, tag: T, outcome: Outcome) -> Result<()>;

    /// An input's head and then its pieces, before its outcome. An input that fails gives none,
    /// unless it had too many to hold back. Those must be discarded when its outcome is a failure.
    fn piece(&mut self, _tag: &T, _piece: Record) -> Result<()> {
        Ok(())
    }

    /// An input as soon as it is hashed, before it is put in order. For journals.
    fn hashed(&mut self, _tag: &T, _hashed: &Hashed) -> Result<()> {
        Ok(())
    }

    /// Asked when the workers start.
    fn inspector(&self) -> Option<Inspector> {
        None
    }

    /// What the inspector found of the input whose outcome comes next. Not every input is inspected.
    fn inspected(&mut self, _inspection: Inspection) {}

    /// No result is ready, so this is a cheap moment to flush.
    fn idle(&mut self) -> Result<()> {
        Ok(())
    }
}

impl<T, F: FnMut(T, Outcome) -> Result<()>> Consumer<T> for F {
    fn outcome(&mut self, tag: T, outcome: Outcome) -> Result<()> {
        self(tag, outcome)
    }
}
