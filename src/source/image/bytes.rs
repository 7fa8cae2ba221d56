//! Integers in on-disk structures, and the errors that such structures give.

use std::io;
use std::path::Path;

use crate::core::error::describe;
use crate::core::names;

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

/// The image contradicts itself or its format.
pub fn damaged(problem: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem.into())
}

pub fn is_damage(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::InvalidData
}

/// The image may be sound, but cannot be read as things stand.
pub fn refused(reason: impl Into<String>) -> io::Error {
    io::Error::other(reason.into())
}

/// For `map_err`: says which of an image's files is at fault, and what that file is to the image.
pub fn in_file<'a>(role: &'a str, path: &'a Path) -> impl Fn(io::Error) -> io::Error + 'a {
    move |error| {
        io::Error::new(error.kind(), format!("{role} {}: {}", names::shown(path), describe(&error)))
    }
}
