//! Hands an input's bytes to the caller while they are hashed, which is all that a copy adds.

use std::io;

use super::input::Hashed;

/// Receives exactly the bytes of one input that are hashed, in order, on the workers' threads.
///
/// Thousands may wait in the window, so a sink opens nothing until it is first called. An error
/// from it fails the input. If the input fails or the run stops, it is dropped without `finish`.
pub trait Sink: Send {
    /// Takes the next bytes. An empty input has no call.
    fn write(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// The input has ended, and did not change while it was read.
    fn finish(self: Box<Self>, hashed: &Hashed) -> io::Result<()>;

    /// How many descriptors it holds between its first call and its last.
    fn descriptors(&self) -> usize {
        1
    }
}

/// An input's sink, if it has one. It is boxed again to cost the other inputs a single word.
#[derive(Default)]
pub struct SinkSlot(Option<Box<Box<dyn Sink>>>);

impl SinkSlot {
    pub fn new(sink: Option<Box<dyn Sink>>) -> Self {
        Self(sink.map(Box::new))
    }

    pub fn is_some(&self) -> bool {
        self.0.is_some()
    }

    pub fn descriptors(&self) -> usize {
        self.0.as_ref().map_or(0, |sink| sink.descriptors())
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.as_mut().filter(|_| !bytes.is_empty()).map_or(Ok(()), |sink| sink.write(bytes))
    }

    pub fn finish(self, hashed: &Hashed) -> io::Result<()> {
        self.0.map_or(Ok(()), |sink| sink.finish(hashed))
    }
}
