//! Zeroes one sector at a time of those that are read to list a fixture, as a failing drive's image
//! has them. Every live file must then be as it was, or there must be a gap.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::fixtures;
use crate::source::kit::ByteRuns;
use crate::source::{Medium, Source, image};
use crate::tree::entry::Name;
use crate::tree::inside::catalogue::Catalogue;
use crate::tree::inside::formats::{format_of, require_start};
use crate::tree::inside::lister::MemberLister;
use crate::tree::inside::member::MemberContent;
use crate::tree::selection::InsideOptions;

const SECTOR: usize = 512;

struct Failing {
    bytes: Arc<[u8]>,
    lost: Option<usize>,
    read: Mutex<BTreeSet<usize>>,
}

impl Source for Failing {
    fn size(&self) -> Option<u64> {
        Some(self.bytes.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let start = offset as usize;
        let end = start + self.bytes.get(start..).unwrap_or_default().read(buffer)?;
        match self.lost {
            Some(lost) => {
                let [from, to] = [lost, lost + 1].map(|it| (it * SECTOR).clamp(start, end) - start);
                buffer[from..to].fill(0);
            }
            None => self.read.lock().unwrap().extend(start / SECTOR..end.div_ceil(SECTOR)),
        }
        Ok(end - start)
    }
}

/// `None` if that ends in a gap. A medium of no known format has an empty catalogue.
fn list(source: &Arc<Failing>) -> Option<Catalogue> {
    let (medium, options) = (Medium::new(source.clone(), source.size()?), InsideOptions::default());
    let fill = |lister: &mut MemberLister| match (image::open_medium(&medium)?, format_of(&medium)?)
    {
        (Some(image), _) => lister.image(image),
        (None, Some(format)) => lister.list(Vec::new(), medium.clone(), format),
        (None, None) => require_start(&medium),
    };
    let catalogue =
        MemberLister::catalogue(Name::root(Path::new("x")), medium.len(), &options, fill).ok()?;
    catalogue.rows.iter().all(|row| row.content.is_ok()).then_some(catalogue)
}

/// The size and the place of each file and link.
fn files(catalogue: &Catalogue) -> BTreeMap<String, (u64, ByteRuns)> {
    let rows = catalogue.rows.iter().enumerate().filter(|(_, row)| !row.is_folder());
    let file = |content: &MemberContent| match content {
        MemberContent::Runs(size @ 1.., runs) => (*size, runs.clone()),
        other => (other.size(), ByteRuns::new()),
    };
    rows.map(|(at, row)| {
        (catalogue.path(at).escape_ascii().to_string(), file(row.content.as_ref().unwrap()))
    })
    .collect()
}

fn fails_to_read(catalogue: &Catalogue) -> bool {
    catalogue.rows.iter().any(|row| {
        let (content, medium) =
            (row.content.as_ref().unwrap(), &catalogue.media[row.medium as usize]);
        let read = |file: Medium| io::copy(&mut file.reader(), &mut io::sink());
        content.size() > 0 && content.as_medium(medium).and_then(read).is_err()
    })
}

/// Tries the first and the last sector that is read in each fixture, and `DEEPSUM_SECTORS` others.
#[test]
fn a_zeroed_sector_loses_no_file_in_silence() {
    let most: usize = std::env::var("DEEPSUM_SECTORS").map_or(24, |it| it.parse().unwrap());
    let (mut random, mut losses, mut gaps) = (fastrand::Rng::with_seed(1), Vec::new(), 0);
    for (name, bytes) in fixtures(&[""]) {
        let bytes: Arc<[u8]> = bytes.into();
        let failing =
            |lost| Arc::new(Failing { bytes: bytes.clone(), lost, read: Mutex::default() });
        let whole = failing(None);
        // Nothing is left of a fixture of one sector, and one with a gap cannot pass anyway.
        let Some(before) = list(&whole).filter(|_| bytes.len() > SECTOR).map(|it| files(&it))
        else {
            continue;
        };
        let is_used =
            |&sector: &usize| bytes[sector * SECTOR..].iter().take(SECTOR).any(|&it| it != 0);
        let read = Vec::from_iter(whole.read.lock().unwrap().iter().copied().filter(is_used));
        let ends = [read[0], read[read.len() - 1]];
        for sector in random
            .choose_multiple(read.iter().copied(), most.min(read.len()))
            .into_iter()
            .chain(ends)
        {
            let Some(catalogue) = list(&failing(Some(sector))) else {
                gaps += 1;
                continue;
            };
            // Without its last commit block, a journal is just what a crash would have left.
            let is_crash =
                catalogue.remarks.iter().any(|(_, text)| text.contains("never committed"));
            let after = files(&catalogue);
            if let Some((path, _)) =
                before.iter().find(|(path, file)| after.get(*path) != Some(file))
                && !is_crash
                && !fails_to_read(&catalogue)
            {
                losses.push(format!("{name} loses {path} with sector {sector}"));
            }
        }
    }
    assert!(losses.is_empty() && gaps > 200, "{gaps} gaps, and:\n{}", losses.join("\n"));
}
