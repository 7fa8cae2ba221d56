//! Reads a key or a signature, however large a file is given in its place.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// More than any key or signature file holds.
const MAX_TEXT: u64 = 64 << 10;

pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_TEXT).read_to_end(&mut bytes).map(|_| bytes)
}

pub fn read_text(path: &Path) -> io::Result<String> {
    read_bytes(path).map(|bytes| String::from_utf8_lossy(&bytes).into())
}
