//! The reports of `--verify-image`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::image_text;
use crate::core::error::{Result, describe};
use crate::core::names;
use crate::core::text::{Field, FieldValue, field};
use crate::jobs::event::image::{DigestCheck, Examined, FileCheck, ImageReport, ImageStatus};
use crate::report::describe::{Describe, EachLine, EachRow, Headline};

pub fn columns() -> Vec<String> {
    ["status", "path", "format", "size", "error"].map(String::from).into()
}

impl Describe for ImageReport {
    fn headline(&self) -> Option<Headline<'_>> {
        let (status, path) = (self.status(), names::bytes(&self.path));
        Some(Headline { status: status.word(), path, is_failure: status != ImageStatus::Ok })
    }

    fn lines(&self, line: &mut EachLine) -> Result<()> {
        image_text::write(line, self)
    }

    fn fields(&self, object: &mut EachRow) -> Result<()> {
        let mut fields = Vec::from_iter(self.headline().into_iter().flat_map(Headline::fields));
        match &self.outcome {
            Ok(image) => fields.extend(examined(image)),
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

fn file(file: &FileCheck) -> Vec<Field<'_>> {
    vec![
        field("status", file.status().word()),
        field("path", &*file.path),
        field("size", file.size),
        digests(&file.digests),
        field("error", file.error.as_deref()),
    ]
}
