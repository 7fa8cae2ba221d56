//! Gathers the members of one JSON object into an entry.

use data_encoding::BASE64;

use super::tokens;
use crate::core::record::Algorithm;
use crate::list::entry::EntryBuffer;
use crate::list::formats::Step;
use crate::list::headings::Heading;
use crate::list::{algorithm_names, fields};
use NameSource::{Base64, Name, Path};

/// More than there are lengths of digest.
const UNNAMED_LIMIT: usize = 16;

/// What a key introduces.
#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    /// An array of records, or of objects that hold such arrays.
    Records,
    /// An object of digests, if it is an object.
    Digests,
    /// The name's exact bytes.
    Base64Name,
    /// A sign that the object describes a case or a whole run, not a file.
    Overview,
    /// What the run could not read, if it is an array of objects. It too marks an overview.
    Gaps,
    Category,
    Column(Heading),
}

impl Key {
    pub fn of(text: &[u8]) -> Self {
        match fields::letters(text).as_str() {
            "value" | "media" | "files" | "entries" => Self::Records,
            "digests" | "hashes" | "checksums" => Self::Digests,
            "pathbase64" => Self::Base64Name,
            "caseid" | "summary" | "faults" | "notices" => Self::Overview,
            "gaps" => Self::Gaps,
            "category" => Self::Category,
            _ => Self::Column(Heading::of(text)),
        }
    }
}

/// The keys that can give a file's name, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NameSource {
    Base64,
    Path(usize),
    Name(usize),
}

#[derive(Default)]
pub struct Record {
    name_source: Option<NameSource>,
    folder: Vec<u8>,
    offset: Option<u64>,
    /// Digests whose algorithm another member may state.
    unnamed_digests: Vec<Vec<u8>>,
    algorithm: Option<Algorithm>,
    secondary_digests: Vec<(Algorithm, Vec<u8>)>,
    category: Vec<u8>,
    has_digest_key: bool,
    is_overview: bool,
    problem: Option<String>,
}

impl Record {
    pub fn member(&mut self, key: Key, value: &[u8], row: &mut EntryBuffer) {
        if matches!(key, Key::Overview | Key::Gaps) {
            self.is_overview = true;
        } else if key != Key::Column(Heading::Unknown) && self.problem.is_none() {
            self.problem = tokens::text(value).and_then(|text| self.store(key, &text, row)).err();
        }
    }

    pub fn refuse(&mut self, problem: &str) {
        self.problem.get_or_insert_with(|| problem.into());
    }

    fn store(&mut self, key: Key, text: &[u8], row: &mut EntryBuffer) -> Result<(), String> {
        self.has_digest_key |= matches!(key, Key::Column(Heading::Digest(_)));
        match key {
            Key::Column(Heading::Digest(Some(algorithm))) => {
                row.parse_optional_digest(Some(algorithm), text.trim_ascii())?;
            }
            _ if text.is_empty() => {}
            Key::Column(Heading::Digest(None)) => self.add_unnamed(text.trim_ascii())?,
            Key::Column(Heading::Secondary(it)) if self.secondary_digests.len() < UNNAMED_LIMIT => {
                self.secondary_digests.push((it, text.trim_ascii().into()));
            }
            Key::Column(Heading::Algorithm) => self.algorithm = algorithm_names::stated_by(text)?,
            Key::Column(Heading::Size) => row.size = fields::size(text)?,
            Key::Column(Heading::Offset) => self.offset = fields::size(text)?,
            Key::Column(Heading::Label) => text.clone_into(&mut row.label),
            Key::Column(Heading::Folder) => text.clone_into(&mut self.folder),
            Key::Category => {
                self.category = [b"category ", text].concat();
                self.category.clone_into(&mut row.label);
            }
            Key::Base64Name => {
                let name = BASE64.decode(text).map_err(|_| "path_base64 is damaged")?;
                self.offer_name(Base64, &name, row)?;
            }
            Key::Column(Heading::Path { rank }) => self.offer_name(Path(rank), text, row)?,
            Key::Column(Heading::Name { rank }) => self.offer_name(Name(rank), text, row)?,
            _ => {}
        }
        Ok(())
    }

    fn add_unnamed(&mut self, digest: &[u8]) -> Result<(), String> {
        if self.unnamed_digests.len() == UNNAMED_LIMIT {
            return Err("the record has too many digests".into());
        }
        if !self.unnamed_digests.iter().any(|other| other == digest) {
            self.unnamed_digests.push(digest.into());
        }
        Ok(())
    }

    fn offer_name(
        &mut self,
        source: NameSource,
        name: &[u8],
        row: &mut EntryBuffer,
    ) -> Result<(), String> {
        if self.name_source == Some(source) && row.name != name {
            return Err("the file has two names".into());
        }
        if self.name_source.is_none_or(|best| source < best) {
            self.name_source = Some(source);
            name.clone_into(&mut row.name);
        }
        Ok(())
    }

    /// `None` for an object that rightly has no digest. Project VIC has records whose only digests
    /// are perceptual, and gives 0 for a size that it does not know.
    pub fn finish(self, is_vic: bool, row: &mut EntryBuffer) -> Option<Step> {
        let mut secondary = self.secondary_digests.iter().filter(|_| !is_vic);
        let unnamed = (self.unnamed_digests.iter())
            .try_for_each(|digest| row.parse_optional_digest(self.algorithm, digest))
            .and_then(|()| match row.has_digests() {
                true => Ok(()),
                false => secondary.try_for_each(|(it, text)| row.offer_digest(Some(*it), text)),
            });
        if let Some(problem) = self.problem.or(unnamed.err()) {
            return Some(Step::Damaged(problem));
        }
        if !row.has_digests() && !row.lacks_similarity {
            let is_expected = self.is_overview || (is_vic && self.has_digest_key);
            return (!is_expected).then(|| Step::Damaged(fields::NO_DIGEST.into()));
        }
        if matches!(self.name_source, Some(Name(_))) && !self.folder.is_empty() {
            let name = std::mem::take(&mut row.name);
            fields::push_folder(&mut row.name, &self.folder);
            row.name.extend(name);
        }
        // A comment that follows the category must not take its place.
        if is_vic && !self.category.is_empty() && row.label != self.category {
            row.label = [&self.category[..], b": ", &row.label].concat();
        }
        row.size = row.size.filter(|&size| size > 0 || !is_vic);
        self.offset.inspect(|&offset| row.name_as_piece(offset));
        Some(Step::Entry)
    }
}
