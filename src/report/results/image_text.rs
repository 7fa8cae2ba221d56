//! An image report in words: what the image says of itself, what is wrong, then its status.

use std::ops::RangeInclusive;

use crate::core::error::Result;
use crate::core::names;
use crate::core::text::{self, Part};
use crate::jobs::event::image::{DigestCheck, Examined, FileCheck, ImageReport, ImageStatus};
use crate::report::describe::{EachLine, Totals};

pub fn write(line: &mut EachLine, report: &ImageReport) -> Result<()> {
    let path = Part::Name(names::bytes(&report.path));
    if let Ok(image) = &report.outcome {
        line(&[Part::Text("image "), path])?;
        write_description(line, image)?;
        image.digests.iter().try_for_each(|check| write_check(line, "", check))?;
        write_damage(line, image)?;
        if let Some(files) = &image.files {
            write_files(line, image, files)?;
        }
    }
    line(&[Part::Text(report.status().word()), Part::Text(" "), path])
}

/// Text from an image is spelt out wherever it goes, since a report is read later in a terminal.
fn row(line: &mut EachLine, label: &str, value: impl AsRef<[u8]>) -> Result<()> {
    let (label, value) = (format!("{label}:"), names::printable(value.as_ref()));
    line(&[Part::Text(&format!("  {label:20} {value}"))])
}

fn span(sectors: &RangeInclusive<u64>) -> String {
    let (first, last) = (sectors.start(), sectors.end());
    format!("{first}-{last} ({})", (last - first).saturating_add(1))
}

fn write_description(line: &mut EachLine, image: &Examined) -> Result<()> {
    let Examined { size, sector_size, .. } = *image;
    row(line, "format", image.format)?;
    row(line, "segments", image.segments.len().to_string())?;
    let sectors = size.div_ceil(sector_size);
    let note =
        if size % sector_size == 0 || image.files.is_some() { "" } else { ", the last short" };
    row(line, "size", format!("{size} bytes ({sectors} sectors of {sector_size}{note})"))?;
    for (name, detail) in &image.case {
        row(line, &name.replace('_', " "), detail)?;
    }
    image
        .acquisition_errors
        .iter()
        .try_for_each(|run| row(line, "acquisition error", format!("sectors {}", span(run))))
}

fn write_check(line: &mut EachLine, indent: &str, check: &DigestCheck) -> Result<()> {
    let algorithm = check.algorithm;
    let spelt = |digest: &[u8], suffix: &str| {
        let mut value = Vec::new();
        text::digest(&mut value, algorithm, digest);
        value.extend(suffix.as_bytes());
        value
    };
    if let Some(stored) = &check.stored {
        row(line, &format!("{indent}{algorithm} stored"), spelt(stored, ""))?;
    }
    let value = match (&check.computed, check.matches()) {
        (Some(computed), Some(true)) => spelt(computed, " (matches)"),
        (Some(computed), Some(false)) => spelt(computed, " (MISMATCH)"),
        (Some(computed), None) => spelt(computed, ""),
        (None, _) => "none".into(),
    };
    row(line, &format!("{indent}{algorithm} computed"), value)
}

fn write_damage(line: &mut EachLine, image: &Examined) -> Result<()> {
    for (segment, problem) in &image.bad_sections {
        row(line, "bad section", format!("in {}: {problem}", names::shown(segment)))?;
    }
    for bad in &image.bad_sectors {
        let segments: Vec<_> = bad.segments.iter().map(names::shown).collect();
        let (span, segments, problems) = (span(&bad.sectors), segments.join(", "), bad.problem());
        row(line, "bad sectors", format!("{span} in {segments}: {problems}"))?;
    }
    Ok(())
}

fn write_files(line: &mut EachLine, image: &Examined, files: &[FileCheck]) -> Result<()> {
    for file in files {
        let status = file.status();
        row(line, &format!("{} file", status.word()), &file.path)?;
        if let Some(error) = &file.error {
            row(line, "  problem", error)?;
            continue;
        }
        // A digest that matches is said by the status.
        let is_news = |check: &&DigestCheck| check.matches() != Some(true);
        file.digests.iter().filter(is_news).try_for_each(|check| write_check(line, "  ", check))?;
    }
    let counts = [ImageStatus::Ok, ImageStatus::Damaged, ImageStatus::Unchecked]
        .map(|status| (status.word(), image.count_files(status) as u64));
    let comma = if files.is_empty() { "" } else { ", " };
    row(line, "files", format!("{} in all{comma}{}", files.len(), Totals::listed(&counts)))
}
