//! The libraries' decoders, each of which reads one stream, joined into one that reads a file.

use std::io::{self, BufRead, Cursor, Read};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use lzma_rust2::{LzipReader, LzmaReader};

use super::format::StreamCompression;
use crate::source::Medium;
use crate::source::kit::{Le, damaged, require};

/// The most that a decoder may keep of what it has decoded. `xz -9` needs 64 MiB, and `zstd --long`
/// 128.
pub const LARGEST_WINDOW: u32 = 256 << 20;

pub type Decoder = Box<dyn Read + Send>;

impl StreamCompression {
    /// Decodes all the streams on a medium as one, on the thread that reads.
    pub fn decoder(self, packed: &Medium) -> Decoder {
        Box::new(Concatenated::new(self, packed, 1))
    }
}

type Input = Box<dyn BufRead + Send>;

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
    compression: StreamCompression,
    threads: usize,
    /// `None` once it has ended.
    current: Option<Box<dyn Stream>>,
}

impl Concatenated {
    pub fn new(compression: StreamCompression, packed: &Medium, threads: usize) -> Self {
        Self { compression, threads, current: Some(nothing_before(Box::new(packed.reader()))) }
    }

    fn begin(&self, mut input: Input) -> io::Result<Option<Box<dyn Stream>>> {
        loop {
            match input.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                0 if input.fill_buf()?.is_empty() => return Ok(None),
                0 => break,
                zeros => input.consume(zeros),
            }
        }
        let first = input.fill_buf()?[0];
        Ok(Some(match self.compression {
            StreamCompression::Gzip => stream(GzDecoder::new(input), |it| Ok(it.into_inner())),
            StreamCompression::Bzip2 => stream(BzDecoder::new(input), |it| Ok(it.into_inner())),
            StreamCompression::Xz => xz(input, self.threads)?,
            StreamCompression::Zstd | StreamCompression::Lz4 if first & 0xf0 == 0x50 => {
                skip_frame(&mut input)?;
                nothing_before(input)
            }
            StreamCompression::Zstd => zstd_frame(input)?,
            // The legacy form has no end mark.
            StreamCompression::Lz4 if first == 2 => {
                stream(lz4_flex::frame::FrameDecoder::new(input), |it| Ok(it.into_inner()))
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
                    let (rest, unused) = decoder.into_parts();
                    let mut after = Cursor::new(unused).chain(rest).bytes();
                    let problem = "there is data after its end";
                    require(after.find(|it| !matches!(it, Ok(0))).transpose()?.is_none(), problem)?;
                    Ok(Box::new(io::empty()))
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
