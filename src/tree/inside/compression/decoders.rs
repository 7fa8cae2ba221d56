//! The libraries' decoders, each of which reads one stream, joined into one that reads a file.

use std::io::{self, BufRead, Chain, Cursor, Read};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use lzma_rust2::{LzipReader, LzmaReader};

use super::format::StreamCompression;
use crate::source::Medium;
use crate::source::kit::{Le, damaged, require};

/// The most that a decoder may keep of what it has decoded. `xz -9` needs 64 MiB, and `zstd --long`
/// 128.
pub const LARGEST_WINDOW: u32 = 256 << 20;

/// The library gives only the names of its errors.
pub const DAMAGED_LZ4: &str = "an LZ4 block is damaged";

pub type Decoder = Box<dyn Read + Send>;
/// Opens a part of a stream by itself.
pub type Part = Box<dyn FnOnce() -> io::Result<Decoder> + Send>;

impl StreamCompression {
    /// Decodes all the streams on a medium as one, on the thread that reads.
    pub fn decoder(self, packed: &Medium) -> Decoder {
        Box::new(Concatenated::new(self, packed, 1))
    }
}

/// Bytes that were looked at, and the rest.
type Input = Chain<Cursor<Vec<u8>>, Box<dyn BufRead + Send>>;

/// Enough of what comes next to tell which stream begins there. It stays to be read.
fn peek(input: &mut Input) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(16).read_to_end(&mut head)?;
    put_back(input, &head);
    Ok(head)
}

fn put_back(input: &mut Input, bytes: &[u8]) {
    let (seen, rest) = std::mem::replace(input, input_from(io::empty())).into_inner();
    let unread = &seen.get_ref()[seen.position() as usize..];
    *input = Cursor::new([bytes, unread].concat()).chain(rest);
}

fn input_from(reader: impl BufRead + Send + 'static) -> Input {
    Cursor::new(Vec::new()).chain(Box::new(reader))
}

/// Linux takes an initramfs whose later parts are plain archives, or have another compressor.
fn is_initramfs_part(head: &[u8]) -> bool {
    head.starts_with(b"070701") || head.starts_with(b"070702")
}

trait Stream: Read + Send {
    /// Call at its end. Gives what follows it.
    fn finish(self: Box<Self>) -> io::Result<Input>;
}

/// A decoder, and how to get its input back.
struct Library<D>(D, fn(D) -> io::Result<Input>);

impl<D: Read> Read for Library<D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl<D: Read + Send> Stream for Library<D> {
    fn finish(self: Box<Self>) -> io::Result<Input> {
        self.1(self.0)
    }
}

fn stream<D: Read + Send + 'static>(
    decoder: D,
    finish: fn(D) -> io::Result<Input>,
) -> Box<dyn Stream> {
    Box::new(Library(decoder, finish))
}

/// Zeros may follow each stream, as they do on a tape.
pub struct Concatenated {
    /// That of the latest stream.
    compression: StreamCompression,
    threads: usize,
    has_begun: bool,
    /// `None` once it has ended.
    current: Option<Box<dyn Stream>>,
}

impl Concatenated {
    pub fn new(compression: StreamCompression, packed: &Medium, threads: usize) -> Self {
        let current = Some(nothing_before(input_from(packed.reader())));
        Self { compression, threads, has_begun: false, current }
    }

    fn begin(&mut self, mut input: Input) -> io::Result<Option<Box<dyn Stream>>> {
        loop {
            match input.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                0 if input.fill_buf()?.is_empty() => return Ok(None),
                0 => break,
                zeros => input.consume(zeros),
            }
        }
        let head = peek(&mut input)?;
        let is_skippable = head[0] & 0xf0 == 0x50;
        if std::mem::replace(&mut self.has_begun, true) && !is_skippable {
            if is_initramfs_part(&head) {
                return Ok(Some(stream(input, Ok)));
            }
            self.compression = StreamCompression::of(&head).unwrap_or(self.compression);
        }
        Ok(Some(match self.compression {
            StreamCompression::Gzip => stream(GzDecoder::new(input), |it| Ok(it.into_inner())),
            StreamCompression::Bzip2 => stream(BzDecoder::new(input), |it| Ok(it.into_inner())),
            StreamCompression::Xz => xz(input, self.threads)?,
            StreamCompression::Zstd | StreamCompression::Lz4 if is_skippable => {
                skip_frame(&mut input)?;
                nothing_before(input)
            }
            StreamCompression::Zstd => zstd_frame(input)?,
            StreamCompression::Lz4 if head.starts_with(&LEGACY_LZ4) => {
                input.read_exact(&mut [0; LEGACY_LZ4.len()])?;
                stream(LegacyLz4 { input, block: Cursor::default() }, |it| Ok(it.input))
            }
            StreamCompression::Lz4 => {
                stream(lz4_flex::frame::FrameDecoder::new(Unending(input)), |it| {
                    Ok(it.into_inner().0)
                })
            }
            StreamCompression::Lzip => stream(LzipReader::new(input), |it| Ok(it.into_inner())),
            StreamCompression::Lzma => {
                let decoder = LzmaReader::new_mem_limit(input, LARGEST_WINDOW >> 10, None)?;
                stream(decoder, |decoder| {
                    let (mut rest, unused) = decoder.into_parts();
                    put_back(&mut rest, &unused);
                    Ok(rest)
                })
            }
        }))
    }
}

impl Read for Concatenated {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut current) = self.current.take() {
            let read = current.read(buffer);
            if buffer.is_empty() || !matches!(read, Ok(0)) {
                self.current = Some(current);
                return read;
            }
            self.current = self.begin(current.finish()?)?;
        }
        Ok(0)
    }
}

fn nothing_before(input: Input) -> Box<dyn Stream> {
    stream(input.take(0), |it| Ok(it.into_inner()))
}

/// A skippable frame, such as pzstd puts before each real one.
fn skip_frame(input: &mut Input) -> io::Result<()> {
    let mut header = [0; 8];
    input.read_exact(&mut header)?;
    let length = Le(&header).u32(4).into();
    let skipped = io::copy(&mut input.take(length), &mut io::sink())?;
    require(header[1..4] == [0x2a, 0x4d, 0x18] && skipped == length, "a frame is damaged")
}

const LEGACY_LZ4: [u8; 4] = [0x02, 0x21, 0x4c, 0x18];

/// Blocks with no end mark. They end where something else begins, which the library does not see.
struct LegacyLz4 {
    input: Input,
    block: Cursor<Vec<u8>>,
}

impl Read for LegacyLz4 {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const BLOCK: usize = 8 << 20;
        while self.block.fill_buf()?.is_empty() {
            let head = peek(&mut self.input)?;
            let length = Le(&head).u32(0) as usize;
            if head.iter().take(4).all(|&byte| byte == 0)
                || StreamCompression::of(&head).is_some()
                || is_initramfs_part(&head)
            {
                return Ok(0);
            }
            require(length <= lz4_flex::block::get_maximum_output_size(BLOCK), DAMAGED_LZ4)?;
            let mut packed = vec![0; 4 + length];
            self.input.read_exact(&mut packed)?;
            // One byte stands for 255 at most.
            let block = lz4_flex::block::decompress(&packed[4..], BLOCK.min(255 * length));
            self.block = Cursor::new(block.map_err(|_| damaged(DAMAGED_LZ4))?);
        }
        self.block.read(buffer)
    }
}

/// The LZ4 decoder would take an end of input between two blocks for the end of its frame.
struct Unending(Input);

impl Read for Unending {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() => Err(damaged("it is cut short")),
            length => Ok(length),
        }
    }
}

#[cfg(feature = "libdeflate")]
fn xz(input: Input, threads: usize) -> io::Result<Box<dyn Stream>> {
    use liblzma::stream::{MtStreamBuilder, Stream};
    // Each thread holds a block, packed and unpacked. Beyond the limit, fewer threads are used.
    let limit = u64::from(LARGEST_WINDOW);
    let decoder = match threads {
        1 => Stream::new_stream_decoder(limit, 0),
        _ => (MtStreamBuilder::new().threads(threads as u32).timeout_ms(0))
            .memlimit_threading(limit)
            .memlimit_stop(limit)
            .decoder(),
    };
    Ok(stream(liblzma::bufread::XzDecoder::new_stream(input, decoder?), |it| Ok(it.into_inner())))
}

#[cfg(not(feature = "libdeflate"))]
fn xz(input: Input, _threads: usize) -> io::Result<Box<dyn Stream>> {
    let decoder = lzma_rust2::XzReader::new_mem_limit(input, true, LARGEST_WINDOW >> 10);
    Ok(stream(decoder, |it| Ok(it.into_inner())))
}

#[cfg(feature = "libdeflate")]
fn zstd_frame(input: Input) -> io::Result<Box<dyn Stream>> {
    let mut decoder = zstd::Decoder::with_buffer(input)?.single_frame();
    decoder.window_log_max(LARGEST_WINDOW.ilog2())?;
    Ok(stream(decoder, |it| Ok(it.into_inner())))
}

#[cfg(not(feature = "libdeflate"))]
fn zstd_frame(input: Input) -> io::Result<Box<dyn Stream>> {
    let decoder =
        ruzstd::decoding::StreamingDecoder::new_with_max_window_size(input, LARGEST_WINDOW.into());
    Ok(stream(decoder.map_err(io::Error::other)?, |decoder| {
        // This decoder leaves the comparison to its caller.
        let (input, frame) = decoder.into_parts();
        let stored = frame.get_checksum_from_data();
        let agrees = stored.is_none() || stored == frame.get_calculated_checksum();
        require(agrees, "a zstd frame does not match its checksum").map(|()| input)
    }))
}
