//! What 7-Zip calls a folder: coders that together turn some packed streams into one run of files.

use std::io::{self, BufReader, Read};
use std::ops::Range;

use deflate64::Deflate64Decoder;
use flate2::read::DeflateDecoder;
use lzma_rust2::filter::bcj::BcjReader;
use lzma_rust2::filter::bcj2::Bcj2Reader;
use lzma_rust2::filter::delta::DeltaReader;
use lzma_rust2::{Lzma2Reader, LzmaReader};

use super::fields::Fields;
use crate::source::Medium;
use crate::source::kit::{Le, damaged, refused};
use crate::tree::inside::compression::{Decoder, LARGEST_WINDOW};

/// 7-Zip's longest chain has BCJ2, three LZMA and four AES.
const MOST_CODERS: usize = 16;

pub struct Folder {
    pub coders: Vec<Coder>,
    /// The one whose output no other takes.
    last: usize,
}

pub struct Coder {
    method: u64,
    properties: Box<[u8]>,
    inputs: Vec<Input>,
    /// The size of its output.
    pub size: u64,
}

#[derive(Clone)]
enum Input {
    Packed(Range<u64>),
    Coder(usize),
}

const LZMA: u64 = 0x03_0101;
const LZMA2: u64 = 0x21;
const BCJ2: u64 = 0x0303_011b;

impl Folder {
    /// Takes as many of the archive's `packed` streams as it needs. The sizes come later.
    pub fn parse(
        fields: &mut Fields,
        packed: &mut impl Iterator<Item = Range<u64>>,
    ) -> Option<Self> {
        let count = fields.count().filter(|count| (1..=MOST_CODERS).contains(count))?;
        let (mut coders, mut widths) = (Vec::new(), Vec::new());
        for _ in 0..count {
            let flags = fields.byte().filter(|flags| flags & 0xc0 == 0 && flags & 15 <= 8)?;
            let id = fields.bytes((flags & 15).into())?;
            let method = id.iter().fold(0, |method, &byte| method << 8 | u64::from(byte));
            let streams =
                if flags & 0x10 != 0 { (fields.number()?, fields.number()?) } else { (1, 1) };
            let (width @ 1..=4, 1) = streams else { return None };
            let length = if flags & 0x20 != 0 { fields.number()? } else { 0 };
            let properties = fields.bytes(length)?.into();
            coders.push(Coder { method, properties, inputs: Vec::new(), size: 0 });
            widths.push(width as usize);
        }
        // Inputs are numbered across the coders. Each output feeds at most one, so what the last
        // coder reaches has no circle.
        let (mut inputs, mut is_taken) = (vec![None; widths.iter().sum()], vec![false; count]);
        for _ in 1..count {
            let (input, coder) = (fields.number()? as usize, fields.number()? as usize);
            (!std::mem::replace(is_taken.get_mut(coder)?, true)).then_some(())?;
            *inputs.get_mut(input)? = Some(Input::Coder(coder));
        }
        let unbound = inputs.len() + 1 - count;
        for _ in 0..unbound {
            let only = inputs.iter().position(Option::is_none);
            let input = if unbound == 1 { only? } else { fields.number()? as usize };
            *inputs.get_mut(input)? = Some(Input::Packed(packed.next()?));
        }
        let mut inputs = inputs.into_iter();
        for (coder, width) in coders.iter_mut().zip(widths) {
            coder.inputs = inputs.by_ref().take(width).collect::<Option<_>>()?;
        }
        Some(Self { coders, last: is_taken.iter().position(|is_taken| !is_taken)? })
    }

    pub fn size(&self) -> u64 {
        self.coders[self.last].size
    }

    pub fn packed_size(&self) -> u64 {
        let length =
            |input: &Input| if let Input::Packed(it) = input { it.end - it.start } else { 0 };
        self.coders.iter().flat_map(|coder| &coder.inputs).map(length).sum()
    }

    /// Fails unless deepsum can decode it.
    pub fn require_known(&self) -> io::Result<()> {
        self.coders.iter().try_for_each(|coder| coder.opener().map(drop))?;
        match self.coders.iter().map(|coder| u64::from(coder.window())).sum::<u64>() {
            sum if sum > LARGEST_WINDOW.into() => {
                Err(refused("its dictionary is larger than 256 MiB"))
            }
            _ => Ok(()),
        }
    }

    pub fn decoder(&self, archive: &Medium) -> io::Result<Decoder> {
        self.output_of(self.last, archive)
    }

    fn output_of(&self, coder: usize, archive: &Medium) -> io::Result<Decoder> {
        let coder = &self.coders[coder];
        let input = |input: &Input| match input {
            Input::Packed(it) => {
                Ok(Box::new(archive.part(it.start, it.end - it.start).reader()) as _)
            }
            Input::Coder(other) => self.output_of(*other, archive),
        };
        let mut inputs: Vec<_> = coder.inputs.iter().map(input).collect::<io::Result<_>>()?;
        let output = match coder.method {
            BCJ2 => Box::new(Bcj2Reader::try_new(inputs, coder.size)?),
            _ => coder.opener()?(inputs.remove(0), coder)?,
        };
        Ok(Box::new(output.take(coder.size)))
    }
}

impl Coder {
    /// No more of a dictionary is used than there is output.
    fn window(&self) -> u32 {
        let stated = match (self.method, &*self.properties) {
            (LZMA, properties) => Le(properties).wide32(1),
            (LZMA2, &[bits, ..]) => (2 | u64::from(bits & 1)) << (bits.min(40) / 2 + 11),
            _ => return 0,
        };
        stated.min(self.size).clamp(4096, u32::MAX.into()) as u32
    }

    /// Where a filter for programs takes its first byte to lie.
    fn origin(&self) -> usize {
        Le(&self.properties).u32(0) as usize
    }

    /// What decodes its one input.
    fn opener(&self) -> io::Result<fn(Decoder, &Self) -> io::Result<Decoder>> {
        if self.inputs.len() != if self.method == BCJ2 { 4 } else { 1 } {
            return Err(damaged("one of its coders has the wrong number of inputs"));
        }
        Ok(match self.method {
            0 | BCJ2 => |input, _| Ok(input),
            LZMA => |input, it| {
                let properties = Le(&it.properties).u8(0);
                Ok(Box::new(LzmaReader::new_with_props(
                    input,
                    it.size,
                    properties,
                    it.window(),
                    None,
                )?))
            },
            LZMA2 => |input, it| Ok(Box::new(Lzma2Reader::new(input, it.window(), None))),
            0x04_0108 => |input, _| Ok(Box::new(DeflateDecoder::new(input))),
            0x04_0109 => {
                |input, _| Ok(Box::new(Deflate64Decoder::with_buffer(BufReader::new(input))))
            }
            0x04_0202 => |input, _| Ok(Box::new(bzip2::read::MultiBzDecoder::new(input))),
            0x03 => |input, it| {
                Ok(Box::new(DeltaReader::new(input, usize::from(Le(&it.properties).u8(0)) + 1)))
            },
            0x0303_0103 => |input, it| Ok(Box::new(BcjReader::new_x86(input, it.origin()))),
            0x0303_0205 => |input, it| Ok(Box::new(BcjReader::new_ppc(input, it.origin()))),
            0x0303_0401 => |input, it| Ok(Box::new(BcjReader::new_ia64(input, it.origin()))),
            0x0303_0501 => |input, it| Ok(Box::new(BcjReader::new_arm(input, it.origin()))),
            0x0303_0701 => |input, it| Ok(Box::new(BcjReader::new_arm_thumb(input, it.origin()))),
            0x0303_0805 => |input, it| Ok(Box::new(BcjReader::new_sparc(input, it.origin()))),
            0x0a => |input, it| Ok(Box::new(BcjReader::new_arm64(input, it.origin()))),
            0x0b => |input, it| Ok(Box::new(BcjReader::new_riscv(input, it.origin()))),
            0x06f1_0701 => return Err(refused("it is encrypted")),
            method => {
                let name = if method == 0x03_0401 { " (PPMd)" } else { "" };
                let problem = "which deepsum does not read";
                return Err(refused(format!(
                    "it is compressed by method {method:X}{name}, {problem}"
                )));
            }
        })
    }
}
