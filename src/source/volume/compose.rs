//! Media that are made of parts of others, all of which lie on one disk.

use std::io;
use std::sync::Arc;

use itertools::Itertools;

use crate::source::kit::{ByteRun, within};
use crate::source::{Medium, Source, fill};

impl Medium {
    pub(super) fn zeros(&self, length: u64) -> Self {
        self.joined(&[ByteRun { offset: None, length }], length)
    }

    pub(super) fn concatenated(parts: Vec<Self>) -> Self {
        let disk = parts.first().cloned().unwrap_or_else(|| Self::of_bytes(Vec::new()));
        Concatenated::of(parts, disk)
    }

    /// With other bytes at some offsets. Where those overlap, the one that begins first holds.
    pub(super) fn overlaid(&self, others: impl Iterator<Item = (u64, Self)>) -> Self {
        let (mut parts, mut end) = (Vec::new(), 0);
        for (at, other) in others.sorted_by_key(|other| other.0) {
            let start = at.clamp(end, self.len());
            let other = other.part(start.saturating_sub(at), self.len() - start);
            parts.push(self.part(end, start - end));
            end = start + other.len();
            parts.push(other);
        }
        parts.push(self.part(end, u64::MAX));
        Concatenated::of(parts, self.clone())
    }
}

struct Concatenated {
    /// Each with the offset at which it ends.
    parts: Vec<(u64, Medium)>,
    size: u64,
    /// What answers for them all that the disk has not changed.
    disk: Medium,
}

impl Concatenated {
    fn of(parts: Vec<Medium>, disk: Medium) -> Medium {
        let mut size = 0_u64;
        let place = |part: Medium| {
            size = size.saturating_add(part.len());
            (size, part)
        };
        let parts = parts.into_iter().map(place).collect();
        Medium::new(Arc::new(Self { parts, size, disk }), size)
    }

    /// The part that holds `offset`, and the offset within it.
    fn locate(&self, offset: u64) -> Option<(&Medium, u64)> {
        let (end, part) = self.parts.get(self.parts.partition_point(|part| part.0 <= offset))?;
        Some((part, part.len() - (end - offset)))
    }
}

impl Source for Concatenated {
    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        fill(buffer, |done, rest| {
            let Some((part, at)) = self.locate(offset + done) else { return Ok(0) };
            let rest = within(rest, at, part.len());
            part.fill_at(at, rest).map(|()| rest.len())
        })
    }

    fn zeros_at(&self, offset: u64) -> io::Result<u64> {
        self.locate(offset).map_or(Ok(0), |(part, at)| part.zeros_at(at))
    }

    fn finish(&self) -> io::Result<()> {
        self.disk.finish()
    }
}
