//! Numbers and texts as bytes, and the key that a digest is filed under.

/// Appends a number in LEB128.
pub fn put_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

pub fn put_text(bytes: &mut Vec<u8>, text: &[u8]) {
    put_number(bytes, text.len() as u64);
    bytes.extend_from_slice(text);
}

/// The bytes that are still to be read. Every method gives `None` where the bytes run out.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = *self.0.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    pub fn count(&mut self) -> Option<usize> {
        self.number()?.try_into().ok()
    }

    pub fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.count()?;
        self.take(length)
    }
}

/// Spreads digests evenly, even made-up ones that differ in a few bits. Part of the index format.
pub fn key(digest: &[u8]) -> u64 {
    digest.as_chunks::<4>().0.chunks(2).fold(0, |key, halves| {
        let word =
            halves.iter().rfold(0, |word, &half| word << 32 | u64::from(u32::from_le_bytes(half)));
        let product = (key ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ product >> 32
    })
}

/// Which of `buckets` equal ranges holds a key.
pub fn bucket(key: u64, buckets: u64) -> u64 {
    ((u128::from(key) * u128::from(buckets)) >> 64) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_back_and_short_ones_are_refused() {
        for number in [0, 127, 128, 16_383, 16_384, u64::from(u32::MAX), u64::MAX] {
            let mut bytes = Vec::new();
            put_number(&mut bytes, number);
            assert_eq!(Reader(&bytes).number(), Some(number));
            assert_eq!(Reader(&bytes[..bytes.len() - 1]).number(), None);
        }
    }

    #[test]
    fn counters_spread_over_the_buckets() {
        for at in [0, 5, 14, 18] {
            let mut loads = [0; 256];
            for counter in 0..=u16::MAX {
                let mut digest = [0; 20];
                digest[at..at + 2].copy_from_slice(&counter.to_be_bytes());
                loads[bucket(key(&digest), 256) as usize] += 1;
            }
            assert!(loads.iter().all(|load| (128..512).contains(load)), "{at}: {loads:?}");
        }
    }
}
