//! Numbers and magic as structures on a medium hold them. No input makes these panic.

use std::io;

use super::errors::damaged;

macro_rules! byte_order {
    ($(#[$doc:meta])* $name:ident, $from:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a>(pub &'a [u8]);

        impl $name<'_> {
            pub fn u8(self, at: usize) -> u8 {
                u8::$from(array(self.0, at))
            }

            pub fn u16(self, at: usize) -> u16 {
                u16::$from(array(self.0, at))
            }

            pub fn u32(self, at: usize) -> u32 {
                u32::$from(array(self.0, at))
            }

            /// A field of 32 bits, for arithmetic with offsets.
            pub fn wide32(self, at: usize) -> u64 {
                self.u32(at).into()
            }

            pub fn u64(self, at: usize) -> u64 {
                u64::$from(array(self.0, at))
            }
        }
    };
}

byte_order!(
    /// A little-endian structure. A field beyond its end is 0.
    Le, from_le_bytes
);
byte_order!(
    /// A big-endian structure. A field beyond its end is 0.
    Be, from_be_bytes
);

pub fn array<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    bytes.get(at..).and_then(<[u8]>::first_chunk).copied().unwrap_or([0; N])
}

pub fn has(head: &[u8], offset: usize, magic: &[u8]) -> bool {
    head.get(offset..).is_some_and(|rest| rest.starts_with(magic))
}

pub fn slice(bytes: &[u8], at: usize, length: usize) -> io::Result<&[u8]> {
    let part = bytes.get(at..).and_then(|rest| rest.get(..length));
    part.ok_or_else(|| damaged("a field reaches beyond its structure"))
}

/// The part of `buffer` that a read from `offset` fills, in a source of `size` bytes.
pub fn within(buffer: &mut [u8], offset: u64, size: u64) -> &mut [u8] {
    let length = size.saturating_sub(offset).min(buffer.len() as u64);
    &mut buffer[..length as usize]
}
