//! A file's times, for `--times`.

use super::entry::StoredMetadata;
use crate::core::text::{Field, Utc, field};
use crate::sys::{Stat, Timestamp};

/// When a file was modified, changed, accessed and created, as far as that is reported.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileTimes([Option<Timestamp>; 4]);

impl FileTimes {
    /// As DFXML and The Sleuth Kit call them.
    const KEYS: [&str; 4] = ["mtime", "ctime", "atime", "crtime"];

    /// The columns of a table. Outside images and archives, copying alters all but the first time.
    pub fn columns(is_inside: bool) -> &'static [&'static str] {
        &Self::KEYS[..if is_inside { 4 } else { 1 }]
    }

    pub fn of(stored: Option<&StoredMetadata>, stat: Option<&Stat>) -> Self {
        Self(match stored {
            Some(it) => [it.modified, it.changed, it.accessed, it.created],
            None => [stat.map(|stat| stat.modified), None, None, None],
        })
    }

    /// Each time in RFC 3339, with a fraction of a second if it has one.
    pub fn texts(self) -> [Option<String>; 4] {
        self.0.map(|time| {
            let Timestamp { seconds, nanoseconds } = time?;
            let fraction = format!(".{nanoseconds:09}");
            let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
            Some(Utc::at(seconds).to_string().replace('Z', &format!("{fraction}Z")))
        })
    }

    pub fn fields<'a>(self) -> impl Iterator<Item = Field<'a>> {
        Self::KEYS.into_iter().zip(self.texts()).map(|(key, text)| field(key, text))
    }
}
