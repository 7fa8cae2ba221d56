//! A row of digests, kept as bytes.

use smallvec::SmallVec;

/// A byte with its length precedes each digest, and is 0 for an absent one. This one says that the
/// length follows as a `u64`. State files store this form, so it must never change.
const LONG: u8 = 0xff;

/// Digests by column. Each may have any length, or be absent (a file too small for TLSH).
///
/// Exact digests are raw bytes; similarity digests are their reference program's text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Digests(SmallVec<[u8; 96]>);

impl Digests {
    /// Adds the next column.
    pub fn push(&mut self, digest: Option<&[u8]>) {
        let digest = digest.unwrap_or_default();
        if digest.len() < usize::from(LONG) {
            self.0.push(digest.len() as u8);
        } else {
            self.0.push(LONG);
            self.0.extend_from_slice(&(digest.len() as u64).to_le_bytes());
        }
        self.0.extend_from_slice(digest);
    }

    /// The digest in a column, if there is one.
    pub fn get(&self, column: usize) -> Option<&[u8]> {
        self.iter().nth(column).flatten()
    }

    /// Every column in turn.
    pub fn iter(&self) -> impl Iterator<Item = Option<&[u8]>> {
        unpack(&self.0)
    }

    /// The bytes to store, which [`unpack`] reads.
    pub fn packed(&self) -> &[u8] {
        &self.0
    }
}

/// Each column of [packed](Digests::packed) digests.
pub fn unpack(mut rest: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
    std::iter::from_fn(move || {
        let length = match *rest.split_off_first()? {
            LONG => u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?) as usize,
            short => short.into(),
        };
        rest.split_off(..length).map(|digest| (length > 0).then_some(digest))
    })
}

impl<D: AsRef<[u8]>> FromIterator<Option<D>> for Digests {
    fn from_iter<I: IntoIterator<Item = Option<D>>>(columns: I) -> Self {
        let mut digests = Self::default();
        for digest in columns {
            digests.push(digest.as_ref().map(D::as_ref));
        }
        digests
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_of_any_length_read_back() {
        let columns =
            [Some(1), None, Some(16), Some(253), Some(254), Some(255), None, Some(70_000)]
                .map(|length| length.map(|length| vec![0xff; length]));
        let digests: Digests = columns.iter().map(Option::as_ref).collect();
        assert!(digests.iter().eq(columns.iter().map(Option::as_deref)));
        assert_eq!(digests.get(2), Some(&[0xff; 16][..]));
        assert_eq!(digests.get(8), None);
    }
}
