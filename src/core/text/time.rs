//! Dates in UTC.

use std::fmt;

/// A moment in the Gregorian calendar. It displays as ISO 8601.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Utc {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
}

impl Utc {
    /// `seconds` count from the start of 1970.
    pub fn at(seconds: i64) -> Self {
        let (days, time) = (seconds.div_euclid(86_400), seconds.rem_euclid(86_400));
        // Count from 1 March 2000: the start of a 400-year cycle in which leap days come last.
        let days = days - 11_017;
        let (mut year, mut day) = (2000 + 400 * days.div_euclid(146_097), days.rem_euclid(146_097));
        for (years, length, most) in [(100, 36_524, 3), (4, 1_461, 24), (1, 365, 3)] {
            let count = (day / length).min(most);
            year += count * years;
            day -= count * length;
        }
        let mut month = 3;
        for length in [31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31] {
            if day < length {
                break;
            }
            day -= length;
            month += 1;
        }
        let (year, month) = if month > 12 { (year + 1, month - 12) } else { (year, month) };
        Self {
            year,
            month,
            day: day + 1,
            hour: time / 3600,
            minute: time / 60 % 60,
            second: time % 60,
        }
    }
}

impl fmt::Display for Utc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { year, month, day, hour, minute, second } = self;
        write!(f, "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}Z")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_follow_the_calendar() {
        for (seconds, date) in [
            (0, "1970-01-01T00:00:00Z"),
            (-1, "1969-12-31T23:59:59Z"),
            (951_782_400, "2000-02-29T00:00:00Z"),
            (1_234_567_890, "2009-02-13T23:31:30Z"),
            (1_709_251_199, "2024-02-29T23:59:59Z"),
            (4_107_542_400, "2100-03-01T00:00:00Z"),
        ] {
            assert_eq!(Utc::at(seconds).to_string(), date);
        }
    }
}
