//! What the decompressors share: bits and Huffman codes.

/// Reads little-endian 16-bit words from their highest bit, always 16 bits ahead or more.
pub struct WordBits<'a> {
    input: &'a [u8],
    /// The next byte to load, which may be beyond the end: zeros are read there.
    next: usize,
    /// The bits in hand, at the top.
    bits: u32,
    count: u32,
}

impl<'a> WordBits<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        let mut reader = Self { input, next: 0, bits: 0, count: 32 };
        reader.bits = reader.word() << 16 | reader.word();
        reader
    }

    /// The byte after the words in hand.
    pub fn byte(&mut self) -> u32 {
        self.next += 1;
        self.input.get(self.next - 1).map_or(0, |&byte| byte.into())
    }

    pub fn word(&mut self) -> u32 {
        self.byte() | self.byte() << 8
    }

    /// Up to 16 bits.
    pub fn take(&mut self, count: u32) -> usize {
        let value = self.bits >> 16 >> (16 - count);
        self.bits <<= count;
        self.count -= count;
        if self.count < 16 {
            self.bits |= self.word() << (16 - self.count);
            self.count += 16;
        }
        value as usize
    }

    fn bits_taken(&self) -> usize {
        self.next * 8 - self.count as usize
    }

    pub fn is_within_input(&self) -> bool {
        self.bits_taken() <= self.input.len() * 8
    }

    /// The input after the word that holds the next bit.
    pub fn after_word(&self) -> Option<&'a [u8]> {
        self.input.get(self.bits_taken() / 16 * 2 + 2..)
    }
}

const LONGEST_CODE: usize = 16;
const TABLE_BITS: usize = 10;

/// A canonical Huffman code.
pub struct HuffmanCode {
    /// For the short codes, the symbol and its length by the next bits.
    table: [(u16, u8); 1 << TABLE_BITS],
    /// For each length, where its codes end when they are padded to 16 bits, and where its symbols do.
    ends: [(usize, usize); LONGEST_CODE + 1],
    symbols: [u16; 512],
}

impl HuffmanCode {
    /// From the length of each symbol's code, for up to 512 symbols.
    pub fn new(lengths: &[u8]) -> Option<Self> {
        let mut counts = [0; LONGEST_CODE + 1];
        for &length in lengths {
            *counts.get_mut(usize::from(length))? += 1;
        }
        let mut ends = [(0, 0); LONGEST_CODE + 1];
        for length in 1..=LONGEST_CODE {
            let (code, symbol) = ends[length - 1];
            ends[length] =
                (code + (counts[length] << (LONGEST_CODE - length)), symbol + counts[length]);
        }
        if ends[LONGEST_CODE].0 > 1 << LONGEST_CODE {
            return None;
        }
        let mut huffman = Self { table: [(0, 0); _], ends, symbols: [0; _] };
        for (symbol, &length) in (0..).zip(lengths).filter(|(_, length)| **length > 0) {
            // The codes of one length start where those of the length before it end.
            let (code, place) = &mut ends[usize::from(length) - 1];
            let (next, shift) =
                (*code + (1 << (LONGEST_CODE - usize::from(length))), LONGEST_CODE - TABLE_BITS);
            if usize::from(length) <= TABLE_BITS {
                huffman.table[*code >> shift..next >> shift].fill((symbol, length));
            }
            huffman.symbols[*place] = symbol;
            (*code, *place) = (next, *place + 1);
        }
        Some(huffman)
    }

    pub fn decode(&self, input: &mut WordBits) -> Option<usize> {
        let code = (input.bits >> 16) as usize;
        let (mut symbol, mut length) = self.table[code >> (LONGEST_CODE - TABLE_BITS)];
        if length == 0 {
            let long =
                (TABLE_BITS + 1..=LONGEST_CODE).find(|&length| code < self.ends[length].0)?;
            let (first, place) = self.ends[long - 1];
            (symbol, length) =
                (self.symbols[place + ((code - first) >> (LONGEST_CODE - long))], long as u8);
        }
        input.take(length.into());
        Some(symbol.into())
    }
}
