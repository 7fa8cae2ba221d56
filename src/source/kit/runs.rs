//! Where the bytes of a file lie on a medium.

use smallvec::SmallVec;

/// A run of a file's bytes: somewhere on a medium, or zeros that are not stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ByteRun {
    pub offset: Option<u64>,
    pub length: u64,
}

impl ByteRun {
    /// Adds it to `runs`, as a part of the last one if it goes on where that ends.
    pub fn append_to(self, runs: &mut ByteRuns) {
        match runs.last_mut() {
            _ if self.length == 0 => {}
            Some(last) if last.offset.map(|at| at.saturating_add(last.length)) == self.offset => {
                last.length = last.length.saturating_add(self.length);
            }
            _ => runs.push(self),
        }
    }
}

/// Most files lie in one piece, which then needs no allocation.
pub type ByteRuns = SmallVec<[ByteRun; 1]>;

/// Runs, each with the offset in the stream at which it starts.
#[derive(Clone, Default)]
pub struct RunList(SmallVec<[(u64, ByteRun); 1]>);

impl RunList {
    pub fn len(&self) -> u64 {
        self.0.last().map_or(0, |(start, run)| start.saturating_add(run.length))
    }

    /// The runs that hold these bytes, as far as the list reaches.
    pub fn slice(&self, offset: u64, length: u64) -> impl Iterator<Item = ByteRun> {
        let end = offset.saturating_add(length);
        let first =
            self.0.partition_point(|(start, run)| start.saturating_add(run.length) <= offset);
        self.0[first..].iter().map_while(move |&(start, run)| {
            let skipped = offset.saturating_sub(start);
            let length = run.length.min(end.saturating_sub(start)).saturating_sub(skipped);
            let offset = run.offset.map(|at| at.saturating_add(skipped));
            (length > 0).then_some(ByteRun { offset, length })
        })
    }

    /// The runs of a file whose bytes from `valid_size` on are zeros, whatever its runs hold there.
    pub fn valid_up_to(&self, valid_size: u64, size: u64) -> ByteRuns {
        let zeros = ByteRun { offset: None, length: size - valid_size };
        self.slice(0, valid_size).chain((zeros.length > 0).then_some(zeros)).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = ByteRun> {
        self.0.iter().map(|&(_, run)| run)
    }
}

impl Extend<ByteRun> for RunList {
    fn extend<T: IntoIterator<Item = ByteRun>>(&mut self, runs: T) {
        for run in runs.into_iter().filter(|run| run.length > 0) {
            self.0.push((self.len(), run));
        }
    }
}

impl FromIterator<ByteRun> for RunList {
    fn from_iter<T: IntoIterator<Item = ByteRun>>(runs: T) -> Self {
        let mut list = Self::default();
        list.extend(runs);
        list
    }
}
