//! A file's times, and within an image its number and owner, for `--times`.

use super::entry::StoredMetadata;
use crate::core::text::{Field, Utc, field};
use crate::sys::{Stat, Timestamp};

/// What a timeline has of a file, as far as that is reported.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileTimes {
    times: [Option<Timestamp>; 4],
    numbers: [Option<u64>; 3],
}

impl FileTimes {
    /// As DFXML and The Sleuth Kit call them.
    const KEYS: [&str; 7] = ["mtime", "ctime", "atime", "crtime", "inode", "uid", "gid"];

    /// The columns of a table. Outside images and archives, copying alters all but the first.
    pub fn columns(is_inside: bool) -> &'static [&'static str] {
        if is_inside { &Self::KEYS } else { &Self::KEYS[..1] }
    }

    pub fn of(stored: Option<&StoredMetadata>, stat: Option<&Stat>) -> Self {
        let Some(it) = stored else {
            let times = [stat.map(|stat| stat.modified), None, None, None];
            return Self { times, ..Self::default() };
        };
        let (user, group) = it.owner.map(|(user, group)| (user.into(), group.into())).unzip();
        Self {
            times: [it.modified, it.changed, it.accessed, it.created],
            numbers: [it.number, user, group],
        }
    }

    /// The number and the owner, each after its key.
    pub fn numbers(self) -> impl Iterator<Item = (&'static str, Option<u64>)> {
        Self::KEYS.into_iter().skip(self.times.len()).zip(self.numbers)
    }

    /// A cell for each of the [`columns`](Self::columns).
    #[cfg(feature = "cli")]
    pub fn cells(self) -> impl Iterator<Item = Option<String>> {
        let numbers = self.numbers.map(|number| number.map(|it| it.to_string()));
        self.texts().into_iter().chain(numbers)
    }

    /// Each time in RFC 3339, with a fraction of a second if it has one.
    pub fn texts(self) -> [Option<String>; 4] {
        self.times.map(|time| {
            let Timestamp { seconds, nanoseconds } = time?;
            let fraction = format!(".{nanoseconds:09}");
            let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
            Some(Utc::at(seconds).to_string().replace('Z', &format!("{fraction}Z")))
        })
    }

    pub fn fields<'a>(self) -> impl Iterator<Item = Field<'a>> {
        let times = Self::KEYS.into_iter().zip(self.texts()).map(|(key, text)| field(key, text));
        times.chain(self.numbers().map(|(key, number)| field(key, number)))
    }
}
