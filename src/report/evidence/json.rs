//! A report for programs: one object, on one line, for each image.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::{Check, Examined, FileCheck, Report};
use crate::core::error::Result;
use crate::core::names;
use crate::core::text::Output;
use crate::core::text::json::{self, Object, array};

pub fn write_json(output: &mut Output, report: &Report) -> Result<()> {
    let mut object = Object::new(output.line());
    object.text("status", report.verdict().word()).name("path", names::bytes(&report.path));
    match &report.outcome {
        Ok(image) => add_image(&mut object, image),
        Err(unexamined) => _ = object.text("error", &unexamined.reason),
    }
    drop(object);
    output.end_line()
}

fn add_image(object: &mut Object, image: &Examined) {
    object.text("format", image.format);
    add_segments(object, &image.segments);
    object.number("size", image.size).number("sector_size", image.sector_size);
    let mut case = object.object("case");
    for (name, detail) in &image.case {
        case.text(name, &detail.text());
    }
    drop(case);
    array(object.key("acquisition_errors"), &image.acquisition_errors, |line, run| {
        add_sectors(&mut Object::new(line), run);
    });
    add_digests(object, &image.digests);
    array(object.key("bad_sections"), &image.bad_sections, |line, (segment, problem)| {
        Object::new(line).name("segment", names::bytes(segment)).text("problem", problem);
    });
    array(object.key("bad_sectors"), &image.bad_sectors, |line, bad| {
        let mut object = Object::new(line);
        add_sectors(&mut object, &bad.sectors);
        add_segments(&mut object, &bad.segments);
        object.text("problem", &bad.problems.join("; "));
    });
    if let Some(files) = &image.files {
        array(object.key("files"), files, |line, file| add_file(&mut Object::new(line), file));
    }
}

/// Segments differ from `path`, which is exact, only in their ASCII extensions.
fn add_segments(object: &mut Object, segments: &[PathBuf]) {
    array(object.key("segments"), segments, |line, path| {
        json::string(line, &path.to_string_lossy())
    });
}

fn add_sectors(object: &mut Object, sectors: &RangeInclusive<u64>) {
    object.number("first", *sectors.start()).number("last", *sectors.end());
}

fn add_digests(object: &mut Object, checks: &[Check]) {
    array(object.key("digests"), checks, |line, check| {
        let mut object = Object::new(line);
        object.text("algorithm", &check.algorithm.to_string());
        object.digest("stored", check.algorithm, check.stored.as_deref());
        object.digest("computed", check.algorithm, check.computed.as_deref());
        let matches = check.matches().map_or("null", |same| if same { "true" } else { "false" });
        object.key("matches").extend(matches.as_bytes());
    });
}

fn add_file(object: &mut Object, file: &FileCheck) {
    object.text("status", file.verdict().word()).text("path", &file.path).number("size", file.size);
    add_digests(object, &file.digests);
    if let Some(error) = &file.error {
        object.text("error", error);
    }
}
