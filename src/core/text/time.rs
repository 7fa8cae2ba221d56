//! Dates in UTC.

use std::fmt;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// A moment in the Gregorian calendar. It displays as ISO 8601.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Utc {
    year: i64,
    /// The same day and time in a year that jiff has.
    alike: DateTime,
}

impl Utc {
    pub fn now() -> Self {
        Self::at(Timestamp::now().as_second())
    }

    /// `seconds` count from the start of 1970.
    pub fn at(seconds: i64) -> Self {
        // jiff stops at the year 9999, and a file's time can be any number. The calendar repeats
        // every 400 years, so whole cycles are counted apart.
        const CYCLE: i64 = 146_097 * 86_400;
        let moment = Timestamp::from_second(seconds.rem_euclid(CYCLE)).expect("it is before 2370");
        let alike = Offset::UTC.to_datetime(moment);
        Self { year: i64::from(alike.year()) + 400 * seconds.div_euclid(CYCLE), alike }
    }

    /// The year, and then the rest as `strftime` spells it.
    pub fn spelt(self, after_year: &'static str) -> impl fmt::Display {
        fmt::from_fn(move |f| write!(f, "{:04}{}", self.year, self.alike.strftime(after_year)))
    }
}

impl fmt::Display for Utc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.spelt("-%m-%dT%H:%M:%SZ"))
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
            (i64::MAX, "292277026596-12-04T15:30:07Z"),
            (i64::MIN, "-292277022657-01-27T08:29:52Z"),
        ] {
            assert_eq!(Utc::at(seconds).to_string(), date);
        }
    }
}
