//! Expert Witness evidence: E01, S01, L01, Ex01 and Lx01.
//!
//! Opening an image checks every section and notes each flaw. Chunks are checked as they are read.

mod case;
mod logical;
mod media;
mod reader;
mod segment;
mod survey;
mod table;
mod v1;
mod v2;

use std::io;
use std::path::Path;
use std::sync::Arc;

pub use case::{Case, Value};
pub use logical::File;
pub use media::Fault;
pub use reader::{BadSectors, Reader, View};
pub use segment::Format;
pub(super) use segment::{first_by_name, first_segment, has_signature, is_remnant};

use super::bytes::{damaged, in_file, is_damage, refused};
use super::detect::Container;
use super::files::{Files, Handle};
use super::{missing_segment, unsupported};
use crate::core::names;
use crate::core::record::Exact;
use crate::sys::FileId;
use media::Media;
use reader::{Extent, Filling};
use segment::Header;
use survey::{Ending, Survey};

/// A digest that was computed when the image was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredDigest {
    pub algorithm: Exact,
    pub value: Box<[u8]>,
}

impl StoredDigest {
    /// A digest of zeros is one that was not computed.
    fn new(algorithm: Exact, value: &[u8]) -> Option<Self> {
        value.iter().any(|&byte| byte != 0).then(|| Self { algorithm, value: value.into() })
    }
}

/// Damage to anything but a chunk.
pub struct Flaw {
    pub segment: usize,
    pub problem: String,
}

pub struct Evidence {
    pub format: Format,
    pub case: Case,
    pub digests: Vec<StoredDigest>,
    /// The first sector and the count of each run that could not be read from the original disk.
    pub acquisition_errors: Vec<(u64, u64)>,
    pub flaws: Vec<Flaw>,
    /// The files of logical evidence.
    pub files: Vec<File>,
    /// Whether every chunk can be found.
    pub is_whole: bool,
    media: Arc<Media>,
    /// Fails on damage.
    strict: Arc<Reader>,
}

impl Evidence {
    /// Opens the set that begins with `first`. Damage is an error only if nothing can be read.
    pub fn open(first: &Path) -> io::Result<Self> {
        let file = Handle::open(first)?;
        match Container::of(&file)? {
            Some(Container::Ewf) => {}
            Some(other @ Container::Unsupported(_)) => return Err(unsupported(other)),
            None if is_remnant(first, &file)? => {}
            _ => {
                return Err(refused(
                    "not an EWF image, so it stores no digest; hash it with --image",
                ));
            }
        }
        let header = Header::read(&file)?;
        if header.number != 1 {
            return Err(refused(format!("this is segment {}; name the first", header.number)));
        }
        let (survey, files) = survey_set(first, file, header)?;
        Self::assemble(survey, files, header)
    }

    fn assemble(mut survey: Survey, files: Files, header: Header) -> io::Result<Self> {
        let Some(geometry) = survey.geometry else {
            let cause = survey.flaws.first().map(|flaw| &*flaw.problem);
            return Err(damaged(cause.unwrap_or("no section gives the size of the disk")));
        };
        let mut listed =
            if survey.format.is_logical() { list_files(&mut survey) } else { Vec::new() };
        let mut media = Media::new(files, survey.tables, survey.gap, header.codec, geometry)?;
        let needed = listed.iter().map(File::reach).max().unwrap_or(0);
        // Other damage is the likely cause of a size that makes no sense.
        media.settle(survey.format, needed).map_err(|error| match survey.flaws.first() {
            Some(flaw) if is_damage(&error) => damaged(format!("{}; {error}", flaw.problem)),
            _ => error,
        })?;
        for file in listed.iter_mut().filter(|file| file.reach() > media.located()) {
            file.extents = None;
        }
        media.files.close();
        let media = Arc::new(media);
        Ok(Self {
            format: survey.format,
            case: survey.case,
            digests: survey.digests,
            acquisition_errors: survey.acquisition_errors,
            flaws: survey.flaws,
            files: listed,
            is_whole: media.located() == media.size,
            strict: Reader::new(&media, false),
            media,
        })
    }

    pub fn size(&self) -> u64 {
        self.media.size
    }

    pub fn sector_size(&self) -> u64 {
        self.media.sector_size
    }

    pub fn segments(&self) -> impl Iterator<Item = &Path> {
        (0..self.media.files.count()).map(|index| self.segment(index))
    }

    pub fn segment(&self, index: usize) -> &Path {
        self.media.files.path(index)
    }

    pub fn segment_ids(&self) -> impl Iterator<Item = FileId> {
        self.media.files.ids()
    }

    /// Fails if any segment has changed since the image was opened.
    pub fn confirm(&self) -> io::Result<()> {
        self.media.files.confirm_all()
    }

    /// Fails on the first flaw, if there is one.
    pub(super) fn require_sound(&self) -> io::Result<()> {
        let Some(Flaw { segment, problem }) = self.flaws.first() else { return Ok(()) };
        let place = format!("segment {}: ", names::shown(self.segment(*segment)));
        let place = if *segment == 0 { "" } else { &place };
        Err(damaged(format!("{place}{problem}; --verify-image lists all the damage")))
    }

    /// The whole disk. Reading it fails on damage.
    pub(super) fn disk(&self) -> View {
        View::new(&self.strict, vec![Extent { end: self.size(), filling: Filling::From(0) }])
    }

    /// Every chunk that can be found, and the reader that notes the damage that is met in them.
    pub fn inspection(&self) -> (View, Arc<Reader>) {
        let reader = Reader::new(&self.media, true);
        let whole = Extent { end: self.media.located(), filling: Filling::From(0) };
        (View::new(&reader, vec![whole]), reader)
    }

    /// One of the [`files`](Self::files). Reading it fails on damage.
    pub fn content(&self, file: &File) -> io::Result<View> {
        let absurd =
            || damaged("its size or its place in the image is absurd, or its data are lost");
        Ok(View::new(&self.strict, file.extents.clone().ok_or_else(absurd)?))
    }
}

fn list_files(survey: &mut Survey) -> Vec<File> {
    let listed = match survey.catalogue.take() {
        Some(bytes) => logical::parse(&case::decode(&bytes)),
        None => Err(damaged("the list of files is missing")),
    };
    listed.unwrap_or_else(|error| {
        survey.flaw(error.to_string());
        Vec::new()
    })
}

fn survey_set(first: &Path, file: Handle, header: Header) -> io::Result<(Survey, Files)> {
    let (mut survey, mut files) = (Survey::new(header.format, header.set), Files::default());
    files.add(first, &file);
    let mut ending = survey_segment(&mut survey, &file)?;
    drop(file);
    // Some writers end every segment as if it were the last.
    while ending != Ending::Done || survey.expects_more() {
        let number = files.count() as u64 + 1;
        let path = match segment::segment_path(first, number) {
            Some(path) if path.exists() => path,
            // A damaged segment may have been the last.
            _ if ending != Ending::Next && !survey.flaws.is_empty() => break,
            Some(path) => return Err(missing_segment(&path)),
            None => {
                return Err(refused(format!(
                    "segment {number} is missing, or cannot be found because the first is not \
                     named like disk.{}",
                    survey.format.name()
                )));
            }
        };
        let file = Handle::open(&path).map_err(in_file("segment", &path))?;
        survey.segment = files.add(&path, &file);
        ending = survey_later(&mut survey, &file, Header { number, ..header })
            .map_err(in_file("segment", &path))?;
    }
    Ok((survey, files))
}

fn survey_later(survey: &mut Survey, file: &Handle, expected: Header) -> io::Result<Ending> {
    match Header::read(file) {
        Ok(header) if header == expected => {}
        Ok(header) if (Header { number: expected.number, ..header }) == expected => {
            return Err(refused(format!(
                "it calls itself segment {}, not {}: it was renamed, or belongs to another image",
                header.number, expected.number
            )));
        }
        Ok(_) => return Err(survey::foreign()),
        // Its sections may be sound all the same.
        Err(error) if is_damage(&error) => survey.flaw(error.to_string()),
        Err(error) => return Err(error),
    }
    survey_segment(survey, file)
}

fn survey_segment(survey: &mut Survey, file: &Handle) -> io::Result<Ending> {
    match survey.format.is_version_2() {
        true => v2::survey_segment(survey, file),
        false => v1::survey_segment(survey, file),
    }
}
