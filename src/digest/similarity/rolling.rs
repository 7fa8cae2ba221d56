//! The rolling hash with which ssdeep and mrsh-v2 choose where to cut.
//!
//! It depends on the last seven bytes alone. Computing it afresh at each position leaves no chain
//! from one to the next, so the compiler can do many positions at once.

pub const WIDTH: usize = 7;

/// How many bytes the hashers examine at a time.
pub const BATCH: usize = 16 << 10;

/// Oldest byte first.
pub type RollingWindow = [u8; WIDTH];

#[inline(always)]
pub fn hash(window: &RollingWindow) -> u32 {
    let (high, low) = halves(window);
    u32::from(high) << 16 | u32::from(low)
}

/// The hash is a weighted sum of the bytes, plus the XOR of each shifted by five times its age.
/// Computing it in halves fits twice as many positions in a vector.
#[inline(always)]
pub fn halves(window: &RollingWindow) -> (u16, u16) {
    let aged = |age: usize| u16::from(window[WIDTH - 1 - age]);
    let mut weighted = 0;
    for age in 0..WIDTH {
        weighted += (WIDTH + 1 - age) as u16 * aged(age);
    }
    let low = aged(0) ^ aged(1) << 5 ^ aged(2) << 10 ^ aged(3) << 15;
    let high = aged(2) >> 6 ^ aged(3) >> 1 ^ aged(4) << 4 ^ aged(5) << 9 ^ aged(6) << 14;
    let low = low.wrapping_add(weighted);
    (high.wrapping_add((low < weighted).into()), low)
}

/// The low byte of [`hash`], in arithmetic narrow enough to fill a vector with positions.
#[inline(always)]
pub fn low_byte(window: &RollingWindow) -> u8 {
    let (mut sum, mut weighted) = (0u8, 0u8);
    for &byte in window.iter().rev() {
        sum = sum.wrapping_add(byte);
        weighted = weighted.wrapping_add(sum);
    }
    weighted.wrapping_add(sum).wrapping_add(window[6] ^ (window[5] << 5))
}

/// The window once `bytes` have entered it.
#[inline(always)]
pub fn advanced(window: &RollingWindow, bytes: &[u8]) -> RollingWindow {
    if let Some(last) = bytes.last_chunk() {
        return *last;
    }
    let mut window = *window;
    for &byte in bytes {
        let [_, b, c, d, e, f, g] = window;
        window = [b, c, d, e, f, g, byte];
    }
    window
}

/// Sets `marks[i]` to `mark` of the window that ends at `bytes[i]`, where `before` precedes `bytes`.
#[inline(always)]
pub fn mark(
    before: &RollingWindow,
    bytes: &[u8],
    marks: &mut [u8],
    mark: impl Fn(&RollingWindow) -> u8,
) {
    let (seam, body) = marks[..bytes.len()].split_at_mut(bytes.len().min(WIDTH - 1));
    let mut window = *before;
    for (place, &byte) in seam.iter_mut().zip(bytes) {
        window = advanced(&window, &[byte]);
        *place = mark(&window);
    }
    for (place, window) in body.iter_mut().zip(bytes.array_windows()) {
        *place = mark(window);
    }
}
