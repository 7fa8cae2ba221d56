//! The compressed streams that tar and zip share. Each is checked against its own checksums.

use std::io::{self, BufRead, Read};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use lzma_rust2::XzReader;
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

use crate::source::Medium;
use crate::source::kit::{Le, damaged};

/// The most that a decoder may keep of what it has decoded. `xz -9` needs 64 MiB, and `zstd --long`
/// 128.
pub const LARGEST_WINDOW: u32 = 256 << 20;

#[derive(Clone, Copy)]
pub enum StreamCompression {
    Gzip,
    Bzip2,
    Xz,
    Zstd,
}

impl StreamCompression {
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, 8, 0..32, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', b'&', ..] => Some(Self::Bzip2),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// Decodes all the streams on a medium as one. Zeros may follow each, as they do on a tape.
    pub fn decoder(self, medium: &Medium) -> Box<dyn Read + Send> {
        Box::new(Concatenated {
            compression: self,
            stage: StreamStage::Between(Box::new(medium.reader())),
        })
    }
}

type PackedInput = Box<dyn BufRead + Send>;

enum StreamStage {
    Between(PackedInput),
    Gzip(Box<GzDecoder<PackedInput>>),
    Bzip2(BzDecoder<PackedInput>),
    Xz(Box<XzReader<PackedInput>>),
    Zstd(Box<StreamingDecoder<PackedInput, FrameDecoder>>),
    Ended,
}

struct Concatenated {
    compression: StreamCompression,
    stage: StreamStage,
}

impl Concatenated {
    fn begin(&self, mut input: PackedInput) -> io::Result<StreamStage> {
        loop {
            match input.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                0 if input.fill_buf()?.is_empty() => return Ok(StreamStage::Ended),
                0 => break,
                zeros => input.consume(zeros),
            }
        }
        Ok(match self.compression {
            StreamCompression::Gzip => StreamStage::Gzip(GzDecoder::new(input).into()),
            StreamCompression::Bzip2 => StreamStage::Bzip2(BzDecoder::new(input)),
            StreamCompression::Xz => {
                StreamStage::Xz(XzReader::new_mem_limit(input, true, LARGEST_WINDOW >> 10).into())
            }
            // A skippable frame, such as pzstd puts before each real one.
            StreamCompression::Zstd if matches!(input.fill_buf()?, [0x50..=0x5f, ..]) => {
                let mut header = [0; 8];
                input.read_exact(&mut header)?;
                let length = Le(&header).u32(4).into();
                let skipped = io::copy(&mut input.by_ref().take(length), &mut io::sink())?;
                if header[1..4] != [0x2a, 0x4d, 0x18] || skipped < length {
                    return Err(damaged("a zstd frame is damaged"));
                }
                StreamStage::Between(input)
            }
            StreamCompression::Zstd => {
                let frame =
                    StreamingDecoder::new_with_max_window_size(input, LARGEST_WINDOW.into());
                StreamStage::Zstd(frame.map_err(io::Error::other)?.into())
            }
        })
    }
}

impl Read for Concatenated {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = match &mut self.stage {
                StreamStage::Between(_) => 0,
                StreamStage::Gzip(stream) => stream.read(buffer)?,
                StreamStage::Bzip2(stream) => stream.read(buffer)?,
                StreamStage::Xz(stream) => stream.read(buffer)?,
                StreamStage::Zstd(stream) => stream.read(buffer)?,
                StreamStage::Ended => return Ok(0),
            };
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            let input = match std::mem::replace(&mut self.stage, StreamStage::Ended) {
                StreamStage::Between(input) => input,
                StreamStage::Gzip(stream) => stream.into_inner(),
                StreamStage::Bzip2(stream) => stream.into_inner(),
                StreamStage::Xz(stream) => stream.into_inner(),
                StreamStage::Zstd(stream) => {
                    // This decoder leaves the comparison to its caller.
                    let (input, frame) = stream.into_parts();
                    let stored = frame.get_checksum_from_data();
                    if stored.is_some() && stored != frame.get_calculated_checksum() {
                        return Err(damaged("a zstd frame does not match its checksum"));
                    }
                    input
                }
                StreamStage::Ended => return Ok(0),
            };
            self.stage = self.begin(input)?;
        }
    }
}
