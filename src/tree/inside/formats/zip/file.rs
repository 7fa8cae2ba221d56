//! Decodes one member, and holds it to its local header and its CRC.

use std::io::{self, BufRead, Read};

use deflate64::Deflate64Decoder;
use flate2::bufread::DeflateDecoder;
use lzma_rust2::LzmaReader;

use super::header::{ZipHeader, ZipSums};
use crate::core::error::describe;
use crate::source::Medium;
use crate::source::kit::{Le, damaged, refused, require};
use crate::tree::inside::compression::{LARGEST_WINDOW, StreamCompression};

pub struct ZipFile {
    /// Where its local header begins, and where whatever follows it does.
    offset: u64,
    limit: u64,
    method: u16,
    sums: ZipSums,
    name_crc: u32,
}

pub fn overlap() -> io::Error {
    damaged("it overlaps another member; is the archive a bomb?")
}

impl ZipFile {
    pub fn new(header: &ZipHeader, limit: u64) -> io::Result<Self> {
        let &ZipHeader { offset, method, sums, .. } = header;
        if header.is_encrypted() {
            return Err(refused("it is encrypted"));
        }
        let name = match method {
            0 | 8 | 9 | 12 | 14 | 20 | 93 | 95 => {
                return Ok(Self {
                    offset,
                    limit,
                    method,
                    sums,
                    name_crc: crc32fast::hash(&header.name),
                });
            }
            1 => " (Shrink)",
            2..=5 => " (Reduce)",
            6 => " (Implode)",
            98 => " (PPMd)",
            _ => "",
        };
        Err(refused(format!(
            "it is compressed by method {method}{name}, which deepsum does not read"
        )))
    }

    pub fn decoded(&self, medium: &Medium) -> io::Result<impl Read + Send + use<>> {
        let member = medium.part(self.offset, self.limit - self.offset);
        let mut input = member.reader();
        let local = ZipHeader::local(&mut input)?;
        let agrees = crc32fast::hash(&local.name) == self.name_crc
            && (local.method, local.is_encrypted()) == (self.method, false)
            && (local.has_descriptor() || local.sums == self.sums);
        require(agrees, "its local header contradicts the central directory")?;
        if member.len() - local.length() < self.sums.packed_size {
            return Err(overlap());
        }
        let input = input.take(self.sums.packed_size);
        let packed = member.part(local.length(), self.sums.packed_size);
        let decoder: Box<dyn Read + Send> = match self.method {
            _ if self.sums.packed_size == 0 => Box::new(io::empty()),
            0 => Box::new(input),
            8 => Box::new(DeflateDecoder::new(input)),
            9 => Box::new(Deflate64Decoder::with_buffer(input)),
            12 => StreamCompression::Bzip2.decoder(&packed),
            14 => Box::new(lzma(input, self.sums.size)?),
            95 => StreamCompression::Xz.decoder(&packed),
            _ => StreamCompression::Zstd.decoder(&packed),
        };
        Ok(CrcReader {
            decoder,
            crc: Default::default(),
            expected: self.sums.crc,
            left: self.sums.size,
        })
    }
}

/// The stream follows a version, the length of the properties, and those.
fn lzma<R: BufRead>(mut input: R, size: u64) -> io::Result<LzmaReader<R>> {
    let mut header = [0; 9];
    input.read_exact(&mut header)?;
    let window = Le(&header).wide32(5).min(size);
    if window > LARGEST_WINDOW.into() {
        return Err(refused("its LZMA dictionary is larger than 256 MiB"));
    }
    LzmaReader::new_with_props(input, size, header[4], window as u32, None)
}

const LONGER: &str = "it is longer than the archive says; if that was written without zip64, its size has wrapped at 4 GiB";

struct CrcReader {
    decoder: Box<dyn Read + Send>,
    crc: crc32fast::Hasher,
    expected: u32,
    left: u64,
}

impl Read for CrcReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = (self.decoder.read(buffer))
            .map_err(|error| damaged(format!("it cannot be decoded: {}", describe(&error))))?;
        let has_ended = length == 0 && !buffer.is_empty();
        let left = self.left.checked_sub(length as u64).filter(|&left| left == 0 || !has_ended);
        self.left = left.ok_or_else(|| match has_ended {
            true => damaged("it is shorter than the archive says"),
            false => damaged(LONGER),
        })?;
        self.crc.update(&buffer[..length]);
        if self.left == 0 && self.crc.clone().finalize() != self.expected {
            let has_more = matches!(self.decoder.read(&mut [0]), Ok(1));
            return Err(damaged(if has_more {
                LONGER
            } else {
                "it does not match its CRC in the archive"
            }));
        }
        Ok(length)
    }
}
