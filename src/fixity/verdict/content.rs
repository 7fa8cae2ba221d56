//! What a path holds, and whether two descriptions of that agree.

use crate::core::record::{Algorithm, Algorithms, Digests, unpack};

/// A set of a list's columns, one bit each.
pub type ColumnSet = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Content<'a> {
    /// `digests` are [packed](Digests::packed) in the order of the list's columns. Any may be absent.
    File { size: Option<u64>, digests: &'a [u8] },
    /// A symbolic link, with its target.
    Link(&'a [u8]),
}

impl<'a> Content<'a> {
    pub fn file(size: u64, digests: &'a Digests) -> Self {
        Self::File { size: Some(size), digests: digests.packed() }
    }

    /// Whether both describe the same bytes. `None` if nothing differs but no digest is shared.
    pub fn agrees_with(self, other: Content) -> Option<bool> {
        match (self, other) {
            (Self::Link(target), Content::Link(other)) => Some(target == other),
            (Self::File { size: Some(size), .. }, Content::File { size: Some(other), .. })
                if size != other =>
            {
                Some(false)
            }
            (Self::File { digests, .. }, Content::File { digests: other, .. }) => {
                let pairs = unpack(digests).zip(unpack(other));
                pairs.filter_map(|(left, right)| Some(left? == right?)).reduce(|a, b| a && b)
            }
            _ => Some(false),
        }
    }

    pub fn size(self) -> Option<u64> {
        match self {
            Self::File { size, .. } => size,
            Self::Link(_) => None,
        }
    }
}

/// The digests that stand at the given places of `packed`.
pub fn rearrange(packed: &[u8], places: &[Option<usize>]) -> Digests {
    places.iter().map(|&place| unpack(packed).nth(place?).flatten()).collect()
}

/// Packed digests that know their algorithms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PackedDigests<'a> {
    pub algorithms: &'a Algorithms,
    pub packed: &'a [u8],
}

/// A file's record, for a report to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recorded<'a> {
    pub size: Option<u64>,
    pub digests: PackedDigests<'a>,
}

impl<'a> Recorded<'a> {
    /// `None` for a link. `algorithms` are those of the list's columns.
    pub fn of(content: Content<'a>, algorithms: &'a Algorithms) -> Option<Self> {
        let Content::File { size, digests: packed } = content else { return None };
        Some(Self { size, digests: PackedDigests { algorithms, packed } })
    }
}

impl<'a> PackedDigests<'a> {
    pub fn of(algorithms: &'a Algorithms, digests: &'a Digests) -> Self {
        Self { algorithms, packed: digests.packed() }
    }

    pub fn exact(self) -> impl Iterator<Item = (Algorithm, &'a [u8])> {
        let all = self.algorithms.iter().zip(unpack(self.packed));
        all.filter_map(|(&algorithm, digest)| {
            Some((algorithm, digest.filter(|_| algorithm.is_exact())?))
        })
    }

    pub fn get(self, algorithm: Algorithm) -> Option<&'a [u8]> {
        unpack(self.packed).nth(self.algorithms.column(algorithm)?).flatten()
    }

    /// Whether the exact digests that both have are equal. `None` if they share none.
    pub fn agrees_with(self, other: PackedDigests) -> Option<bool> {
        let exact = self.algorithms.iter().filter(|one| one.is_exact());
        exact.filter_map(|&one| Some(self.get(one)? == other.get(one)?)).reduce(|a, b| a && b)
    }

    /// The digests of `columns`, in that order.
    pub fn arrange(self, columns: impl IntoIterator<Item = Algorithm>) -> Digests {
        columns.into_iter().map(|algorithm| self.get(algorithm)).collect()
    }
}
