//! Errors that several kinds of image give.

use std::io;
use std::path::Path;

use crate::core::error::describe;
use crate::core::names;
use crate::source::kit::refused;

/// For `map_err`: says which of an image's files is at fault, and what that file is to the image.
pub fn in_file<'a>(role: &'a str, path: &'a Path) -> impl Fn(io::Error) -> io::Error + 'a {
    move |error| {
        io::Error::new(error.kind(), format!("{role} {}: {}", names::shown(path), describe(&error)))
    }
}

pub fn missing_segment(path: &Path) -> io::Error {
    let name = names::shown(path);
    refused(format!("segment {name} is missing; put all of the image's segments in one folder"))
}

pub fn encrypted() -> io::Error {
    refused("the image is encrypted; decrypt it with the program that made it")
}

pub fn unsupported(name: &str) -> io::Error {
    refused(format!("{name} images cannot be read; convert this one to raw, qcow2 or EWF"))
}
