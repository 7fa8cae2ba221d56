//! A line of `MANIFEST.history` or `MANIFEST.suspects`: what happened to some content at a path.

use itertools::Itertools;
use jiff::Timestamp;

use super::log::{LogLines, word};
use crate::core::record::{Algorithm, Algorithms, Digests, Record};
use crate::fixity::verdict::{PackedDigests, Recorded};

/// No path holds two slashes in a row, so the first of these ends the path.
const AFTER_PATH: &[u8] = b" // ";

/// A size and digests that name their algorithms, and so outlast a manifest's change of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fingerprint {
    pub size: Option<u64>,
    algorithms: Algorithms,
    digests: Digests,
}

impl Fingerprint {
    pub fn new<D: AsRef<[u8]>>(
        size: Option<u64>,
        digests: impl IntoIterator<Item = (Algorithm, Option<D>)>,
    ) -> Self {
        let present = digests.into_iter().filter_map(|(one, digest)| Some((one, digest?)));
        let sorted = present.sorted_by_key(|(one, _)| *one).dedup_by(|a, b| a.0 == b.0);
        let (algorithms, digests): (_, Vec<D>) = sorted.unzip();
        Self { size, algorithms, digests: digests.into_iter().map(Some).collect() }
    }

    pub fn of(size: u64, digests: PackedDigests) -> Self {
        Self::new(Some(size), digests.algorithms.iter().map(|&one| (one, digests.get(one))))
    }

    /// What the engine has read.
    pub fn of_record(algorithms: &Algorithms, record: &Record) -> Self {
        Self::new(Some(record.size), algorithms.iter().copied().zip(record.digests.iter()))
    }

    /// Whether `found` has this size, if there is one, and these digests.
    pub fn is_met_by(&self, found: &Self) -> bool {
        self.size.is_none_or(|size| Some(size) == found.size)
            && self.digests().agrees_with(found.digests()) == Some(true)
    }

    /// Each exact digest, to look content up by.
    pub fn keys(&self) -> impl Iterator<Item = (Algorithm, Vec<u8>)> {
        self.digests().exact().map(|(algorithm, digest)| (algorithm, digest.into()))
    }

    pub fn digests(&self) -> PackedDigests<'_> {
        PackedDigests::of(&self.algorithms, &self.digests)
    }

    pub fn recorded(&self) -> Recorded<'_> {
        Recorded { size: self.size, digests: self.digests() }
    }

    /// Such as `md5:9f9f,sha1:d046`, or `-` if it has no digest.
    fn spelt(&self) -> String {
        let spell = |&one: &Algorithm| {
            format!("{one}:{}", const_hex::encode(self.digests().get(one).unwrap_or_default()))
        };
        if self.algorithms.is_empty() {
            "-".into()
        } else {
            self.algorithms.iter().map(spell).join(",")
        }
    }

    fn parse(size: &str, digests: &str) -> Option<Self> {
        let size = if size == "-" { None } else { Some(size.parse().ok()?) };
        let digest = |spelt: &str| {
            let (name, hex) = spelt.split_once(':')?;
            Some((name.parse().ok()?, Some(const_hex::decode(hex).ok()?)))
        };
        let digests = digests.split(',').filter(|&spelt| spelt != "-").map(digest);
        Some(Self::new(size, digests.collect::<Option<Vec<_>>>()?))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum LogEvent {
    /// In the history: the record gave way to other content.
    Replaced,
    /// In the history: the record was dropped.
    Dropped,
    /// In the history: the record went to the other path.
    Moved,
    /// In the history: the record gave way to other digests of the same content.
    Converted,
    /// In the history: the path lost these attributes.
    Attributes,
    /// The content was found under the modification time of the other path's record.
    Corrupt,
    /// The content may be a damaged form of the other path's record.
    Suspect,
    /// The user has accepted the content.
    Accepted,
    /// The path has its recorded content again, or the user has given that record up.
    Settled,
    /// The path was one of so many that `--max-changes` refused. The count stands for the size.
    /// Without one, no `--max-changes` lifts the path's marks.
    Bulk,
    /// An update has made allowance for the damaged lines before this one.
    Noted,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogEntry {
    pub event: LogEvent,
    /// Empty for a link, and where no content is meant.
    pub content: Fingerprint,
    pub path: Vec<u8>,
    /// A second path, a link's target, or attributes.
    pub other: Option<Vec<u8>>,
}

impl LogEntry {
    /// An entry that concerns no content.
    pub fn about(event: LogEvent, path: &[u8]) -> Self {
        Self { event, content: Fingerprint::default(), path: path.into(), other: None }
    }

    pub fn bulk(path: &[u8], count: Option<u64>) -> Self {
        let content = Fingerprint { size: count, ..Fingerprint::default() };
        Self { content, ..Self::about(LogEvent::Bulk, path) }
    }

    /// Says that `content`, found at `path`, may be damage of the record at `origin`.
    pub fn mark(event: LogEvent, content: Fingerprint, path: &[u8], origin: &[u8]) -> Self {
        Self { event, content, path: path.into(), other: Some(origin.into()) }
    }

    pub fn write(&self, time: Timestamp, lines: &mut LogLines) {
        let Self { event, content, path, other } = self;
        let size = content.size.map_or("-".into(), |size| size.to_string());
        let rest = other.as_ref().map_or(path.clone(), |other| [path, AFTER_PATH, other].concat());
        lines.push(time, format_args!("{event} {size} {} ./", content.spelt()), &rest);
    }

    pub fn parse(mut text: &[u8]) -> Option<Self> {
        let event = word(&mut text)?.parse().ok()?;
        let content = Fingerprint::parse(word(&mut text)?, word(&mut text)?)?;
        let rest = text.strip_prefix(b"./")?;
        let end = memchr::memmem::find(rest, AFTER_PATH);
        let other = end.map(|end| rest[end + AFTER_PATH.len()..].into());
        Some(Self { event, content, path: rest[..end.unwrap_or(rest.len())].into(), other })
    }
}

/// Reads `bytes` as an entry. One that they yield must survive being written and read again.
#[cfg(any(test, fuzzing))]
pub fn exercise(bytes: &[u8]) -> bool {
    let Some(entry) = LogEntry::parse(bytes) else { return false };
    let (mut lines, mut again) = (LogLines::default(), Vec::new());
    entry.write(Timestamp::UNIX_EPOCH, &mut lines);
    let file = [b"\n", lines.as_slice()].concat();
    let each = |line: super::log::LogLine| again.push(LogEntry::parse(line.unwrap().1));
    super::log::read_lines(&file[..], b"\n", each).unwrap();
    assert_eq!(again, [Some(entry)]);
    true
}

#[cfg(test)]
mod tests {
    #[test]
    fn mutated_entries_survive_being_written_again() {
        let mut rng = fastrand::Rng::with_seed(1);
        crate::core::mutation::assert_past_header(10, 2_000, || {
            let mut text = b"corrupt 6 md5:9f9f,sha1:d046 ./a long\n name // d/b".to_vec();
            let at = rng.usize(..text.len());
            text[at] = *rng.choice(b" /\\\n\r-:,0\xff").unwrap();
            super::exercise(&text)
        });
    }
}
