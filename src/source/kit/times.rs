//! Times as structures on a medium hold them.

use crate::sys::Timestamp;

/// From a year, and its month, day, hour, minute and second in UTC.
pub fn civil_time(year: i16, rest: [i8; 5]) -> Option<Timestamp> {
    let [month, day, hour, minute, second] = rest;
    let time = jiff::civil::DateTime::new(year, month, day, hour, minute, second, 0).ok()?;
    let seconds = jiff::tz::Offset::UTC.to_timestamp(time).ok()?.as_second();
    Some(Timestamp { seconds, nanoseconds: 0 })
}

/// The date and time of FAT and zip. They have no zone, and are taken to be UTC.
pub fn dos_time(date: u16, time: u16) -> Option<Timestamp> {
    let rest = [date >> 5 & 15, date & 31, time >> 11, time >> 5 & 63, 2 * (time & 31)];
    civil_time(1980 + (date >> 9) as i16, rest.map(|field| field as i8))
}

/// Tenths of a microsecond since 1601, where 0 is no time at all.
pub fn filetime(ticks: u64) -> Option<Timestamp> {
    const SECONDS_BEFORE_1970: i64 = 11_644_473_600;
    let seconds = (ticks / 10_000_000) as i64 - SECONDS_BEFORE_1970;
    (ticks != 0).then_some(Timestamp { seconds, nanoseconds: (ticks % 10_000_000) as u32 * 100 })
}
