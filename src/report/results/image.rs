//! The reports of `--verify-image`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use itertools::Itertools;

use crate::core::error::{Result, describe};
use crate::core::names;
use crate::core::text::{self, Field, FieldValue, Part, field};
use crate::jobs::event::image::{DigestCheck, Examined, FileCheck, ImageReport, ImageStatus};
use crate::report::describe::{Describe, EachLine, EachRow, Headline, Totals};

pub fn columns() -> Vec<String> {
    ["status", "path", "format", "size", "error"].map(String::from).into()
}

impl Describe for ImageReport {
    fn headline(&self) -> Option<Headline<'_>> {
        Some(Headline { status: self.status().into_str(), path: names::bytes(&self.path) })
    }

    /// What the image says of itself, what is wrong, then its status.
    fn lines(&self, line: &mut EachLine) -> Result<()> {
        let path = Part::Name(names::bytes(&self.path));
        if let Ok(image) = &self.outcome {
            line(&[Part::Text("image "), path])?;
            write_examined(line, image)?;
        }
        line(&[Part::Text(self.status().into_str()), Part::Text(" "), path])
    }

    fn fields(&self, object: &mut EachRow) -> Result<()> {
        let mut fields = Vec::from_iter(self.headline().into_iter().flat_map(Headline::fields));
        match &self.outcome {
            Ok(image) => {
                fields.extend(examined(image));
                fields.extend((!image.expected.is_empty()).then(|| expected(&image.expected)));
            }
            Err(error) => fields.push(field("error", describe(error))),
        }
        object(&fields)
    }
}

fn examined(image: &Examined) -> [Field<'_>; 10] {
    let case = image.case.iter().map(|(name, detail)| field(*name, &**detail));
    let bad_sections = image.bad_sections.iter().map(|(segment, problem)| {
        vec![field("segment", names::bytes(segment)), field("problem", &**problem)]
    });
    let bad_sectors = image.bad_sectors.iter().map(|bad| {
        let mut fields = sectors(&bad.sectors);
        fields.extend([segments(&bad.segments), field("problem", bad.problem())]);
        fields
    });
    [
        field("format", image.format),
        segments(&image.segments),
        field("size", image.size),
        field("sector_size", image.sector_size),
        field("case", Vec::from_iter(case)),
        field("acquisition_errors", FieldValue::list(image.acquisition_errors.iter().map(sectors))),
        digests(&image.digests),
        field("bad_sections", FieldValue::list(bad_sections)),
        field("bad_sectors", FieldValue::list(bad_sectors)),
        field("files", image.files.as_ref().map(|files| FieldValue::list(files.iter().map(file)))),
    ]
}

/// Segments differ from `path`, which is exact, only in their ASCII extensions.
fn segments(segments: &[PathBuf]) -> Field<'_> {
    field("segments", FieldValue::list(segments.iter().map(|path| path.to_string_lossy())))
}

fn sectors(sectors: &RangeInclusive<u64>) -> Vec<Field<'_>> {
    vec![field("first", *sectors.start()), field("last", *sectors.end())]
}

fn digests(checks: &[DigestCheck]) -> Field<'_> {
    let checks = checks.iter().map(|check| {
        vec![
            field("algorithm", check.algorithm.to_string()),
            field("stored", FieldValue::digest(check.algorithm, check.stored.as_deref())),
            field("computed", FieldValue::digest(check.algorithm, check.computed.as_deref())),
            field("matches", check.matches().map_or(FieldValue::Null, FieldValue::Flag)),
        ]
    });
    field("digests", FieldValue::list(checks))
}

fn expected(checks: &[DigestCheck]) -> Field<'_> {
    let checks = checks.iter().map(|check| {
        vec![
            field("algorithm", check.algorithm.to_string()),
            field("digest", FieldValue::digest(check.algorithm, check.stored.as_deref())),
            field("matches", check.matches().map_or(FieldValue::Null, FieldValue::Flag)),
        ]
    });
    field("expected", FieldValue::list(checks))
}

fn file(file: &FileCheck) -> Vec<Field<'_>> {
    vec![
        field("status", file.status().into_str()),
        field("path", &*file.path),
        field("size", file.size),
        digests(&file.digests),
        field("error", file.error.as_deref()),
    ]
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

fn write_examined(line: &mut EachLine, image: &Examined) -> Result<()> {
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
    for run in &image.acquisition_errors {
        row(line, "acquisition error", format!("sectors {}", span(run)))?;
    }
    image.digests.iter().try_for_each(|check| write_check(line, "", check))?;
    for check in &image.expected {
        let digest = const_hex::encode(check.stored.as_deref().unwrap_or_default());
        let verdict = if check.matches() == Some(true) { "matches" } else { "MISMATCH" };
        row(line, &format!("{} expected", check.algorithm), format!("{digest} ({verdict})"))?;
    }
    for (segment, problem) in &image.bad_sections {
        row(line, "bad section", format!("in {}: {problem}", names::shown(segment)))?;
    }
    for bad in &image.bad_sectors {
        let (span, segments) =
            (span(&bad.sectors), bad.segments.iter().map(names::shown).join(", "));
        row(line, "bad sectors", format!("{span} in {segments}: {}", bad.problem()))?;
    }
    image.files.iter().try_for_each(|files| write_files(line, image, files))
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

fn write_files(line: &mut EachLine, image: &Examined, files: &[FileCheck]) -> Result<()> {
    for file in files {
        let status = file.status();
        row(line, &format!("{} file", status.into_str()), &file.path)?;
        if let Some(error) = &file.error {
            row(line, "  problem", error)?;
            continue;
        }
        // A digest that matches is said by the status.
        let is_news = |check: &&DigestCheck| check.matches() != Some(true);
        file.digests.iter().filter(is_news).try_for_each(|check| write_check(line, "  ", check))?;
    }
    let counts = [ImageStatus::Ok, ImageStatus::Damaged, ImageStatus::Unchecked]
        .map(|status| (status.into_str(), image.count_files(status) as u64));
    let comma = if files.is_empty() { "" } else { ", " };
    row(line, "files", format!("{} in all{comma}{}", files.len(), Totals::listed(&counts)))
}
