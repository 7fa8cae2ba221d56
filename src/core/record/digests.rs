//! A row of digests, kept as bytes.

use smallvec::SmallVec;

/// Stands before each digest, unless it is too long to fit: then a `u64` follows [`LONG`].
type ShortLength = u8;
const ABSENT: ShortLength = 0xff;
const LONG: ShortLength = 0xfe;

/// Digests by column. Each may have any length, or be absent (a file too small for TLSH).
///
/// Exact digests are raw bytes; similarity digests are their reference program's text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Digests(SmallVec<[u8; 96]>);

impl Digests {
    /// Adds the next column.
    pub fn push(&mut self, digest: Option<&[u8]>) {
        let Some(digest) = digest else { return self.0.push(ABSENT) };
        if digest.len() < usize::from(LONG) {
            self.0.push(digest.len() as ShortLength);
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
        let mut rest = self.0.as_slice();
        std::iter::from_fn(move || {
            let length = match *rest.split_off_first()? {
                ABSENT => return Some(None),
                LONG => u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?) as usize,
                short => short.into(),
            };
            rest.split_off(..length).map(Some)
        })
    }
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
            [Some(0), None, Some(16), Some(253), Some(254), Some(255), None, Some(70_000)]
                .map(|length| length.map(|length| vec![0xff; length]));
        let digests: Digests = columns.iter().map(Option::as_ref).collect();
        assert!(digests.iter().eq(columns.iter().map(Option::as_deref)));
        assert_eq!(digests.get(2), Some(&[0xff; 16][..]));
        assert_eq!(digests.get(8), None);
    }
}
