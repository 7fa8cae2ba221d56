//! Decompression into a buffer of known size, so that no input can claim more memory.

use std::io::Read;

use crate::source::read::fill;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    /// Deflate with zlib's header and Adler-32.
    Zlib,
    /// Bare deflate, which has no checksum.
    Deflate,
    /// A whole stream, or only its blocks, which is what EnCase stores.
    Bzip2,
    /// One frame.
    Zstd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InflateError {
    /// The stream is malformed, or its checksum is wrong.
    Corrupt,
    /// The stream holds more than the buffer does.
    TooLong,
}

impl Codec {
    /// Decompresses the stream at the start of `input`, and gives its length.
    pub fn inflate(self, input: &[u8], output: &mut [u8]) -> Result<usize, InflateError> {
        match self {
            Self::Bzip2 => bunzip(input, output),
            Self::Zstd => unzstd(input, output),
            #[cfg(feature = "libdeflate")]
            _ => with_libdeflate(self == Self::Zlib, input, output),
            #[cfg(not(feature = "libdeflate"))]
            _ => with_zlib_rs(self == Self::Zlib, input, output),
        }
    }

    /// As [`inflate`](Self::inflate), for a stream of any length up to `limit`.
    pub fn inflate_up_to(self, input: &[u8], limit: usize) -> Result<Vec<u8>, InflateError> {
        let mut output = vec![0; limit.min(4096)];
        loop {
            match self.inflate(input, &mut output) {
                Err(InflateError::TooLong) if output.len() < limit => {
                    output = vec![0; limit.min(output.len().saturating_mul(4))];
                }
                result => return result.map(|length| output[..length].to_vec()),
            }
        }
    }
}

#[cfg(feature = "libdeflate")]
fn with_libdeflate(zlib: bool, input: &[u8], output: &mut [u8]) -> Result<usize, InflateError> {
    use libdeflater::{DecompressionError, Decompressor};
    use std::cell::RefCell;

    thread_local!(static STATE: RefCell<Decompressor> = RefCell::new(Decompressor::new()));
    let inflate =
        if zlib { Decompressor::zlib_decompress } else { Decompressor::deflate_decompress };
    STATE.with_borrow_mut(|state| inflate(state, input, output)).map_err(|error| match error {
        DecompressionError::BadData => InflateError::Corrupt,
        DecompressionError::InsufficientSpace => InflateError::TooLong,
    })
}

#[cfg(any(test, not(feature = "libdeflate")))]
fn with_zlib_rs(zlib: bool, input: &[u8], output: &mut [u8]) -> Result<usize, InflateError> {
    use zlib_rs::{Inflate, InflateFlush, Status};

    let mut state = Inflate::new(zlib, 15);
    let status = state.decompress(input, output, InflateFlush::Finish);
    let ended = status.map_err(|_| InflateError::Corrupt)? == Status::StreamEnd;
    conclude(ended, state.total_out() as usize, output.len())
}

fn unzstd(input: &[u8], output: &mut [u8]) -> Result<usize, InflateError> {
    /// What the format asks every decoder to allow.
    const WINDOW: u64 = 8 << 20;
    let mut frame = ruzstd::decoding::StreamingDecoder::new_with_max_window_size(input, WINDOW)
        .map_err(|_| InflateError::Corrupt)?;
    let length = fill(output, |_, rest| frame.read(rest)).map_err(|_| InflateError::Corrupt)?;
    let ended = frame.read(&mut [0]).map_err(|_| InflateError::Corrupt)? == 0;
    match frame.decoder.get_checksum_from_data() {
        stored @ Some(_) if ended && stored != frame.decoder.get_calculated_checksum() => {
            Err(InflateError::Corrupt)
        }
        _ => conclude(ended, length, output.len()),
    }
}

const BZIP2_BLOCK: &[u8] = b"\x31\x41\x59\x26\x53\x59";

pub fn is_bzip2(input: &[u8]) -> bool {
    input.starts_with(b"BZh") || input.starts_with(BZIP2_BLOCK)
}

/// Decompresses bzip2 blocks that have no header before them and no end marker after them.
/// The decoder checks a block's CRC in the same call that gives the block's last byte.
fn bunzip_blocks(input: &[u8], output: &mut [u8]) -> Result<usize, InflateError> {
    let mut state = bzip2::Decompress::new(false);
    // The spare byte shows a block that is too long, whose CRC has then not been checked.
    let mut plain = vec![0; output.len() + 1];
    let (blocks, zeros) =
        input.split_at(input.iter().rposition(|&byte| byte != 0).map_or(0, |at| at + 1));
    let mut length = 0;
    for (step, bytes) in [b"BZh9", blocks].into_iter().chain(zeros.chunks(1)).enumerate() {
        let status = state.decompress(bytes, &mut plain[length..]);
        let before = std::mem::replace(&mut length, state.total_out() as usize);
        match status {
            _ if length > output.len() => return Err(InflateError::TooLong),
            Ok(bzip2::Status::StreamEnd) => break,
            Ok(_) => {}
            // A zero after the last block is padding.
            Err(_) if step > 1 && length == before => break,
            Err(_) => return Err(InflateError::Corrupt),
        }
    }
    output[..length].copy_from_slice(&plain[..length]);
    if length == 0 { Err(InflateError::Corrupt) } else { Ok(length) }
}

fn bunzip(input: &[u8], output: &mut [u8]) -> Result<usize, InflateError> {
    if input.starts_with(BZIP2_BLOCK) {
        return bunzip_blocks(input, output);
    }
    let mut state = bzip2::Decompress::new(false);
    let status = state.decompress(input, output).map_err(|_| InflateError::Corrupt)?;
    conclude(status == bzip2::Status::StreamEnd, state.total_out() as usize, output.len())
}

/// A stream that did not end ran out of either room or input.
fn conclude(ended: bool, length: usize, room: usize) -> Result<usize, InflateError> {
    match ended {
        true => Ok(length),
        false if length == room => Err(InflateError::TooLong),
        false => Err(InflateError::Corrupt),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A bzip2 stream without its header and its end marker.
    fn bare_blocks(data: &[u8]) -> Vec<u8> {
        let mut stream = Vec::new();
        let mut encoder = bzip2::read::BzEncoder::new(data, bzip2::Compression::best());
        std::io::Read::read_to_end(&mut encoder, &mut stream).unwrap();
        let tail = u128::from_be_bytes(*stream.last_chunk().unwrap());
        let is_marker =
            |padding: &usize| tail >> (32 + padding) & ((1 << 48) - 1) == 0x1772_4538_5090;
        let padding = (0..8).find(is_marker).unwrap();
        let mut blocks = stream[4..stream.len() - 10].to_vec();
        *blocks.last_mut().unwrap() &= 0xff << padding;
        blocks
    }

    #[test]
    fn bare_bzip2_blocks_are_held_to_their_length_and_checksum() {
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..60 {
            let kinds = rng.u8(..9);
            let data: Vec<u8> = (0..rng.usize(50..3000)).map(|_| rng.u8(..=kinds)).collect();
            let blocks = bare_blocks(&data);
            let mut padded = [&blocks[..], &[0; 16][..round % 16]].concat();
            let mut output = vec![0; data.len()];
            assert_eq!(Codec::Bzip2.inflate(&padded, &mut output), Ok(data.len()));
            assert_eq!(output, data);
            assert_eq!(Codec::Bzip2.inflate(&padded, &mut output[1..]), Err(InflateError::TooLong));
            assert!(Codec::Bzip2.inflate(&blocks[..blocks.len() - 1], &mut output).is_err());
            padded[7] ^= 1;
            assert_eq!(Codec::Bzip2.inflate(&padded, &mut output), Err(InflateError::Corrupt));
        }
    }

    #[test]
    fn both_inflaters_check_length_and_checksum() {
        let mut rng = fastrand::Rng::with_seed(1);
        let data: Vec<u8> = (0..20_000).map(|_| rng.u8(..7)).collect();
        let mut packed = vec![0; 30_000];
        let packed = zlib_rs::compress_slice(&mut packed, &data, Default::default()).0;
        let mut wrong_sum = packed.to_vec();
        *wrong_sum.last_mut().unwrap() ^= 1;
        let bare = &packed[2..packed.len() - 4];

        let chosen = |zlib, input: &[u8], output: &mut [u8]| {
            if zlib { Codec::Zlib } else { Codec::Deflate }.inflate(input, output)
        };
        for inflate in [chosen, with_zlib_rs] {
            for (zlib, input) in [(true, &*packed), (false, bare)] {
                let mut output = vec![0; data.len()];
                assert_eq!(inflate(zlib, input, &mut output), Ok(data.len()));
                assert_eq!(output, data);
                assert_eq!(inflate(zlib, input, &mut output[1..]), Err(InflateError::TooLong));
                assert!(inflate(zlib, &input[..100], &mut output).is_err());
            }
            assert_eq!(inflate(true, &wrong_sum, &mut [0; 20_000]), Err(InflateError::Corrupt));
        }
        assert_eq!(Codec::Zlib.inflate_up_to(packed, 20_000), Ok(data));
        assert_eq!(Codec::Zlib.inflate_up_to(packed, 19_999), Err(InflateError::TooLong));
    }
}
