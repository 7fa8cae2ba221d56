//! A set of segment files, opened as one image.

use std::io;
use std::path::Path;
use std::sync::Arc;

use super::case::{self, Case};
use super::logical::{self, File};
use super::media::Media;
use super::reader::MediaReader;
use super::scan::{EwfFormat, Flaw, SectionScan, SegmentEnd, StoredDigest, foreign};
use super::segment::{self, SegmentHeader};
use super::{v1, v2};
use crate::core::names;
use crate::core::options::hint;
use crate::source::image::errors::{in_file, missing_segment};
use crate::source::image::files::ImageFiles;
use crate::source::image::handle::Handle;
use crate::source::image::place::Place;
use crate::source::kit::{damaged, is_damage, refused};
use crate::source::{Medium, Source};
use crate::sys::FileId;

pub struct Evidence {
    pub format: EwfFormat,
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
    /// The disk, or all the files' data. Reading it fails on damage.
    pub(super) bytes: Medium,
}

impl Evidence {
    /// Opens the set that begins with `first`. Damage is an error only if nothing can be read.
    pub(in crate::source::image) fn open(
        place: &dyn Place,
        first: &Path,
        file: Handle,
    ) -> io::Result<Self> {
        let (mut scan, files, header) = scan_set(place, first, file)?;
        let Some(geometry) = scan.geometry else {
            let cause = scan.flaws.first().map(|flaw| &*flaw.problem);
            return Err(damaged(cause.unwrap_or("no section gives the size of the disk")));
        };
        let mut listed = if scan.format.is_logical() { list_files(&mut scan) } else { Vec::new() };
        let mut media = Media::new(files, scan.tables, scan.gap, header.codec, geometry)?;
        let needed = listed.iter().map(File::reach).max().unwrap_or(0);
        // Other damage is the likely cause of a size that makes no sense.
        media.correct_size(scan.format, needed).map_err(|error| match scan.flaws.first() {
            Some(flaw) if is_damage(&error) => damaged(format!("{}; {error}", flaw.problem)),
            _ => error,
        })?;
        for file in listed.iter_mut().filter(|file| file.reach() > media.located()) {
            file.storage = None;
        }
        media.files.close();
        let media = Arc::new(media);
        Ok(Self {
            format: scan.format,
            case: scan.case,
            digests: scan.digests,
            acquisition_errors: scan.acquisition_errors,
            flaws: scan.flaws,
            files: listed,
            is_whole: media.located() == media.size,
            bytes: Medium::new(MediaReader::new(&media, false), media.located()),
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
        Err(damaged(format!("{place}{problem}{}", hint("; --verify-image lists all the damage"))))
    }

    /// Every chunk that can be found, and the reader that notes the damage that is met in them.
    pub fn inspection(&self) -> (Medium, Arc<MediaReader>) {
        let reader = MediaReader::new(&self.media, true);
        (Medium::new(reader.clone(), self.media.located()), reader)
    }

    /// One of the [`files`](Self::files). Reading it fails on damage.
    pub fn content(&self, file: &File) -> io::Result<Box<dyn Source>> {
        file.open(&self.bytes)
    }
}

fn list_files(scan: &mut SectionScan) -> Vec<File> {
    let text = scan.catalogue.take().ok_or_else(|| damaged("the list of files is missing"));
    let listed = text.and_then(|bytes| logical::parse(&case::decode(&bytes)));
    listed.inspect_err(|error| scan.flaw(error.to_string())).unwrap_or_default()
}

fn scan_set(
    place: &dyn Place,
    first: &Path,
    file: Handle,
) -> io::Result<(SectionScan, ImageFiles, SegmentHeader)> {
    let header = SegmentHeader::read(&file)?;
    if header.number != 1 {
        return Err(refused(format!("this is segment {}; name the first", header.number)));
    }
    let mut scan = SectionScan { format: header.format, set: header.set, ..Default::default() };
    let mut files = ImageFiles::default();
    files.add(first, &file);
    let mut ending = scan_segment(&mut scan, &file)?;
    drop(file);
    // Some writers end every segment as if it were the last.
    while ending != SegmentEnd::Done || scan.expects_more() {
        let number = files.count() as u64 + 1;
        let path = match segment::segment_path(place, first, number) {
            Some(path) if place.exists(&path) => path,
            // A damaged segment may have been the last.
            _ if ending != SegmentEnd::Next && !scan.flaws.is_empty() => break,
            Some(path) => return Err(missing_segment(&path)),
            None => {
                return Err(refused(format!(
                    "segment {number} is missing, or cannot be found because the first is not \
                     named like disk.{}",
                    scan.format.name()
                )));
            }
        };
        let file = place.open(&path).map_err(in_file("segment", &path))?;
        scan.segment = files.add(&path, &file);
        let checked = check_header(&mut scan, &file, SegmentHeader { number, ..header });
        ending = (checked.and_then(|()| scan_segment(&mut scan, &file)))
            .map_err(in_file("segment", &path))?;
    }
    Ok((scan, files, header))
}

fn check_header(scan: &mut SectionScan, file: &Handle, expected: SegmentHeader) -> io::Result<()> {
    match SegmentHeader::read(file) {
        Ok(header) if header == expected => {}
        Ok(header) if (SegmentHeader { number: expected.number, ..header }) == expected => {
            return Err(refused(format!(
                "it calls itself segment {}, not {}: it was renamed, or belongs to another image",
                header.number, expected.number
            )));
        }
        Ok(_) => return Err(foreign()),
        // Its sections may be sound all the same.
        Err(error) if is_damage(&error) => scan.flaw(error.to_string()),
        Err(error) => return Err(error),
    }
    Ok(())
}

fn scan_segment(scan: &mut SectionScan, file: &Handle) -> io::Result<SegmentEnd> {
    match scan.format.is_version_2() {
        true => v2::scan_segment(scan, file),
        false => v1::scan_segment(scan, file),
    }
}
