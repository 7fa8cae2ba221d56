//! Decodes one block of bzip2.
//!
//! The library spends most of its time waiting for memory, as it undoes the block sort one
//! dependent read after another. This follows many parts of that chain at once. The library still
//! judges every stream that this refuses.

use std::io::{self, Read};

use crc_fast::{CrcAlgorithm, Digest};

use crate::source::kit::{damaged, require};

const DAMAGED: &str = "a block is damaged";
const LONGEST_CODE: usize = 20;
/// Codes of up to this many bits are found with one look-up.
const QUICK_BITS: usize = 10;
const SYMBOLS_PER_SELECTOR: usize = 50;
/// The chain is cut at every so many rows, and this many of its parts are followed at once.
const ROWS_PER_PART: usize = 1024;
const LANES: usize = 16;

/// The block that lies between two bits of `bytes`, from the end of its CRC. It may sort `most` bytes.
pub fn decode(
    bytes: &[u8],
    (start, end): (usize, usize),
    most: usize,
    crc: u32,
) -> io::Result<impl Read + Send + use<>> {
    let mut bits = Bits { bytes, at: start };
    let (is_randomised, origin) = (bits.flag(), bits.take(24));
    let last_column = last_column(&mut bits, most)?;
    require(!is_randomised && origin < last_column.len() && bits.at == end, DAMAGED)?;
    let digest = Digest::new(CrcAlgorithm::Crc32Bzip2);
    Ok(Runs { packed: unsort(&last_column, origin), at: 0, run: (0, 0), digest, crc })
}

/// The most significant first. Zeros follow the last.
struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Bits<'_> {
    fn peek(&self, count: usize) -> usize {
        let rest = self.bytes.get(self.at / 8..).unwrap_or_default();
        let padded = || std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0));
        let word = u64::from_be_bytes(rest.first_chunk().copied().unwrap_or_else(padded));
        (word << (self.at % 8) >> (64 - count)) as usize
    }

    fn take(&mut self, count: usize) -> usize {
        let value = self.peek(count);
        self.at += count;
        value
    }

    fn flag(&mut self) -> bool {
        self.take(1) == 1
    }
}

/// A canonical Huffman code.
struct Code {
    /// By the next bits: a symbol and its length, which is 0 for a longer code.
    quick: [(u16, u8); 1 << QUICK_BITS],
    /// For each length: its first code, and its symbols.
    by_length: Vec<(usize, Vec<u16>)>,
}

impl Code {
    fn read(bits: &mut Bits, symbols: usize) -> io::Result<Self> {
        let mut by_length = vec![(0, Vec::new()); LONGEST_CODE + 1];
        let mut length = bits.take(5);
        for symbol in 0..symbols as u16 {
            loop {
                require((1..=LONGEST_CODE).contains(&length), DAMAGED)?;
                if !bits.flag() {
                    break;
                }
                length = if bits.flag() { length - 1 } else { length + 1 };
            }
            by_length[length].1.push(symbol);
        }
        let (mut quick, mut next) = ([(0, 0); 1 << QUICK_BITS], 0);
        for (length, (first, symbols)) in by_length.iter_mut().enumerate() {
            *first = next;
            require(next + symbols.len() <= 1 << length, DAMAGED)?;
            if let Some(spare) = QUICK_BITS.checked_sub(length) {
                for (code, &symbol) in (next..).zip(&*symbols) {
                    quick[code << spare..][..1 << spare].fill((symbol, length as u8));
                }
            }
            next = 2 * (next + symbols.len());
        }
        Ok(Self { quick, by_length })
    }

    fn next(&self, bits: &mut Bits) -> Option<usize> {
        let (symbol, length) = match self.quick[bits.peek(QUICK_BITS)] {
            (_, 0) => (QUICK_BITS + 1..=LONGEST_CODE).find_map(|length| {
                let (first, symbols) = &self.by_length[length];
                Some((*symbols.get(bits.peek(length).wrapping_sub(*first))?, length as u8))
            })?,
            found => found,
        };
        bits.at += usize::from(length);
        Some(symbol.into())
    }
}

/// Gives the item at `place`, and moves it to the front.
fn move_to_front(items: &mut [u8; 256], place: usize) -> u8 {
    let item = items[place];
    if place < 16 {
        // Most are near the front, where a call to copy would cost more than the copying.
        let front = u128::from_le_bytes(std::array::from_fn(|index| items[index]));
        let moved = u128::MAX >> (120 - 8 * place);
        items[..16].copy_from_slice(&(front & !moved | front << 8 & moved).to_le_bytes());
    } else {
        items.copy_within(..place, 1);
    }
    items[0] = item;
    item
}

/// The last byte of each rotation of the block, in their sorted order.
fn last_column(bits: &mut Bits, most: usize) -> io::Result<Vec<u8>> {
    let (mut recent, mut used) = ([0; 256], 0);
    for high in Vec::from_iter((0..16).filter(|_| bits.flag())) {
        for low in (0..16).filter(|_| bits.flag()) {
            recent[used] = 16 * high + low;
            used += 1;
        }
    }
    let (code_count, selector_count) = (bits.take(3), bits.take(15));
    require(used > 0 && (2..=6).contains(&code_count), DAMAGED)?;
    let mut recent_codes = std::array::from_fn(|index| index as u8);
    let selectors = (0..selector_count).map(|_| {
        let place = (0..code_count).find(|_| !bits.flag()).ok_or_else(|| damaged(DAMAGED))?;
        Ok(usize::from(move_to_front(&mut recent_codes, place)))
    });
    let selectors: Vec<_> = selectors.collect::<io::Result<_>>()?;
    let codes: Vec<_> =
        (0..code_count).map(|_| Code::read(bits, used + 2)).collect::<io::Result<_>>()?;

    // Symbols 0 and 1 are the digits 1 and 2 of a count, the least significant first.
    let (mut column, mut run, mut digit) = (Vec::with_capacity(most + 1), 0, 1);
    for code in selectors.into_iter().map(|selector| &codes[selector]) {
        for _ in 0..SYMBOLS_PER_SELECTOR {
            let Some(symbol) = code.next(bits).filter(|_| column.len() + run <= most) else {
                return Err(damaged(DAMAGED));
            };
            if symbol < 2 {
                (run, digit) = (run + (digit << symbol), 2 * digit);
                continue;
            } else if run > 0 {
                column.resize(column.len() + run, recent[0]);
                (run, digit) = (0, 1);
            }
            if symbol > used {
                return Ok(column);
            }
            column.push(move_to_front(&mut recent, symbol - 1));
        }
    }
    Err(damaged(DAMAGED))
}

/// The rotation in row `origin`.
fn unsort(last_column: &[u8], origin: usize) -> Vec<u8> {
    let mut next_row = [0; 256];
    last_column.iter().for_each(|&byte| next_row[usize::from(byte)] += 1);
    next_row.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
    // For each row: its first byte, and above that the row of the rotation that follows it.
    let mut rows = vec![0_u32; last_column.len()];
    for (following, &byte) in (0_u32..).zip(last_column) {
        rows[next_row[usize::from(byte)]] = following << 8 | u32::from(byte);
        next_row[usize::from(byte)] += 1;
    }

    // A part runs from one cut to the next that it meets. Each step takes a byte in every lane.
    let (cut, part_count) = (origin % ROWS_PER_PART, rows.len().div_ceil(ROWS_PER_PART));
    let mut starts = (cut..rows.len()).step_by(ROWS_PER_PART);
    let mut steps = Vec::with_capacity(rows.len() / LANES + 8 * ROWS_PER_PART);
    // For each part: its lane, its steps, and the part that follows it.
    let mut parts = vec![(0, 0..0, 0); part_count];
    let (mut at, mut in_hand) = ([origin; LANES], [None; LANES]);
    loop {
        for lane in (0..LANES).filter(move |&lane| at[lane] % ROWS_PER_PART == cut) {
            if let Some((part, first_step)) = in_hand[lane].take() {
                parts[part] = (lane, first_step..steps.len(), at[lane] / ROWS_PER_PART);
            }
            if let Some(row) = starts.next() {
                (at[lane], in_hand[lane]) = (row, Some((row / ROWS_PER_PART, steps.len())));
            }
        }
        if in_hand.iter().all(Option::is_none) {
            break;
        }
        loop {
            let found = at.map(|row| rows[row]);
            steps.push(found.map(|it| it as u8));
            at = found.map(|it| (it >> 8) as usize);
            if at.iter().any(|row| row % ROWS_PER_PART == cut) {
                break;
            }
        }
    }
    // The chain of a block that repeats itself comes round more than once.
    let (mut block, mut part) = (Vec::with_capacity(rows.len()), origin / ROWS_PER_PART);
    while block.len() < rows.len() {
        let (lane, range, next) = parts[part].clone();
        block.extend(steps[range].iter().map(|step| step[lane]));
        part = next;
    }
    block.truncate(rows.len());
    block
}

/// After four equal bytes comes a count of further ones.
struct Runs {
    packed: Vec<u8>,
    at: usize,
    /// A byte, and how many of it are still to be given.
    run: (u8, usize),
    digest: Digest,
    crc: u32,
}

impl Read for Runs {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut rest = &mut *buffer;
        while !rest.is_empty() && (self.run.1 > 0 || self.at < self.packed.len()) {
            let packed = &self.packed[self.at..];
            let is_run = |four: &[u8; 4]| *four == [four[0]; 4];
            let length = if self.run.1 > 0 {
                let length = self.run.1.min(rest.len());
                rest[..length].fill(self.run.0);
                self.run.1 -= length;
                length
            } else if packed.first_chunk().is_some_and(is_run) {
                let count = packed.get(4).ok_or_else(|| damaged(DAMAGED))?;
                (self.run, self.at) = ((packed[0], 4 + usize::from(*count)), self.at + 5);
                0
            } else {
                let most = packed.len().min(rest.len());
                let length = packed.array_windows().take(most).position(is_run).unwrap_or(most);
                rest[..length].copy_from_slice(&packed[..length]);
                self.at += length;
                length
            };
            rest = &mut rest[length..];
        }
        let spare = rest.len();
        self.digest.update(&buffer[..buffer.len() - spare]);
        require(spare == 0 || self.digest.finalize() == u64::from(self.crc), DAMAGED)?;
        Ok(buffer.len() - spare)
    }
}
