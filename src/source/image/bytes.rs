//! Integers in on-disk structures.

/// The `N` bytes at `at`, which the caller has made sure are there.
pub fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|index| bytes[at + index])
}

pub fn le32(bytes: &[u8], at: usize) -> u64 {
    u32::from_le_bytes(field(bytes, at)).into()
}

pub fn le64(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(field(bytes, at))
}

pub fn be32(bytes: &[u8], at: usize) -> u64 {
    u32::from_be_bytes(field(bytes, at)).into()
}

pub fn be64(bytes: &[u8], at: usize) -> u64 {
    u64::from_be_bytes(field(bytes, at))
}

/// The part of `buffer` that a read from `offset` fills, in a source of `size` bytes.
pub fn within(buffer: &mut [u8], offset: u64, size: u64) -> &mut [u8] {
    let length = size.saturating_sub(offset).min(buffer.len() as u64);
    &mut buffer[..length as usize]
}

/// Whether `bytes` have `signature` at offset `at`.
pub fn holds(bytes: &[u8], at: usize, signature: &[u8]) -> bool {
    bytes.get(at..).is_some_and(|rest| rest.starts_with(signature))
}
