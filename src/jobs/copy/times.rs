//! Tells whether a program has written to a copy since it was verified.

use crate::sys::Timestamp;

const SECOND: i64 = 1_000_000_000;
const NONE: i64 = i64::MIN;

/// For each row, its copy's modification time in nanoseconds, which may wrap.
pub struct VerifiedTimes(Vec<i64>);

impl VerifiedTimes {
    pub fn new(rows: usize) -> Self {
        Self(vec![NONE; rows])
    }

    pub fn note(&mut self, row: usize, modified: Option<Timestamp>) {
        self.0[row] = modified.map_or(NONE, nanoseconds);
    }

    pub fn is_noted(&self, row: usize) -> bool {
        self.0[row] != NONE
    }

    /// FAT may show a time as it was given at first, and later as it was stored: in hundredths of a
    /// second, or in even seconds.
    pub fn has_changed(&self, row: usize, now: Timestamp) -> bool {
        let (then, now) = (self.0[row], nanoseconds(now));
        let is_rounded = now % (SECOND / 100) == 0 && now.abs_diff(then) < 2 * SECOND as u64;
        now != then && !is_rounded
    }
}

fn nanoseconds(time: Timestamp) -> i64 {
    time.seconds.wrapping_mul(SECOND).wrapping_add(time.nanoseconds.into())
}
