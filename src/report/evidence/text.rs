//! A report for people: what the image says of itself, what is wrong, then a line with the verdict.

use std::ops::RangeInclusive;

use super::{Check, Examined, FileCheck, Report, Verdict};
use crate::core::error::Result;
use crate::core::names;
use crate::core::text::{self, Output, Part};

pub fn write_text(output: &mut Output, report: &Report) -> Result<()> {
    let path = Part::Name(names::bytes(&report.path));
    if let Ok(image) = &report.outcome {
        output.report(&[Part::Text("image "), path])?;
        write_description(output, image)?;
        image.digests.iter().try_for_each(|check| write_check(output, "", check))?;
        write_damage(output, image)?;
        if let Some(files) = &image.files {
            write_files(output, image, files)?;
        }
    }
    output.report(&[Part::Text(report.verdict().word()), Part::Text(" "), path])
}

/// Text from an image is spelt out wherever it goes, since a report is read later in a terminal.
fn row(output: &mut Output, label: &str, value: impl AsRef<[u8]>) -> Result<()> {
    let (label, value) = (format!("{label}:"), names::printable(value.as_ref()));
    output.report(&[Part::Text(&format!("  {label:20} {value}"))])
}

fn span(sectors: &RangeInclusive<u64>) -> String {
    let (first, last) = (sectors.start(), sectors.end());
    format!("{first}-{last} ({})", (last - first).saturating_add(1))
}

fn write_description(output: &mut Output, image: &Examined) -> Result<()> {
    let Examined { size, sector_size, .. } = *image;
    row(output, "format", image.format)?;
    row(output, "segments", image.segments.len().to_string())?;
    let sectors = size.div_ceil(sector_size);
    let note =
        if size % sector_size == 0 || image.files.is_some() { "" } else { ", the last short" };
    row(output, "size", format!("{size} bytes ({sectors} sectors of {sector_size}{note})"))?;
    for (name, detail) in &image.case {
        row(output, &name.replace('_', " "), detail.text())?;
    }
    image
        .acquisition_errors
        .iter()
        .try_for_each(|run| row(output, "acquisition error", format!("sectors {}", span(run))))
}

fn write_check(output: &mut Output, indent: &str, check: &Check) -> Result<()> {
    let algorithm = check.algorithm;
    let spelt = |digest: &[u8], suffix: &str| {
        let mut value = Vec::new();
        text::digest(&mut value, algorithm, digest);
        value.extend(suffix.as_bytes());
        value
    };
    if let Some(stored) = &check.stored {
        row(output, &format!("{indent}{algorithm} stored"), spelt(stored, ""))?;
    }
    let value = match (&check.computed, check.matches()) {
        (Some(computed), Some(true)) => spelt(computed, " (matches)"),
        (Some(computed), Some(false)) => spelt(computed, " (MISMATCH)"),
        (Some(computed), None) => spelt(computed, ""),
        (None, _) => "none".into(),
    };
    row(output, &format!("{indent}{algorithm} computed"), value)
}

fn write_damage(output: &mut Output, image: &Examined) -> Result<()> {
    for (segment, problem) in &image.bad_sections {
        row(output, "bad section", format!("in {}: {problem}", names::shown(segment)))?;
    }
    for bad in &image.bad_sectors {
        let segments: Vec<_> = bad.segments.iter().map(names::shown).collect();
        let (span, segments, problems) =
            (span(&bad.sectors), segments.join(", "), bad.problems.join("; "));
        row(output, "bad sectors", format!("{span} in {segments}: {problems}"))?;
    }
    Ok(())
}

fn write_files(output: &mut Output, image: &Examined, files: &[FileCheck]) -> Result<()> {
    for file in files {
        let verdict = file.verdict();
        row(output, &format!("{} file", verdict.word()), &file.path)?;
        if let Some(error) = &file.error {
            row(output, "  problem", error)?;
            continue;
        }
        // A digest that matches is said by the verdict.
        let is_news = |check: &&Check| check.matches() != Some(true);
        file.digests
            .iter()
            .filter(is_news)
            .try_for_each(|check| write_check(output, "  ", check))?;
    }
    let counts = [Verdict::Ok, Verdict::Damaged, Verdict::Unchecked]
        .map(|verdict| (image.count_files(verdict), verdict.word()));
    let counts =
        counts.iter().filter(|count| count.0 > 0).map(|(count, word)| format!(", {count} {word}"));
    row(output, "files", format!("{} in all{}", files.len(), counts.collect::<String>()))
}
