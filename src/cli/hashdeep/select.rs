//! The flags that choose files, and the sizes that they take.

use clap::ArgMatches;

use super::flags::Common;
use super::messages::{Messages, Stop, refuse_if};
use super::request::places;
use crate::core::names;
use crate::core::record::parse_size;
use crate::jobs::hash::{FileTypes, Naming, Selection, SizeLimit};
use crate::tree::Filter;

pub fn selection(
    flags: &Common,
    matches: &ArgMatches,
    messages: &Messages,
) -> Result<Selection, Stop> {
    refuse_if(flags.as_given && flags.bare, "-l and -b cannot be used together")?;
    let filter = Filter::from_flags(&flags.exclude, &flags.only);
    let selection = Selection {
        names_from: flags.names_from.clone(),
        paths: flags.paths.clone(),
        recursive: flags.recursive,
        naming: match (flags.as_given, flags.bare) {
            (true, _) => Naming::AsGiven,
            (_, true) => Naming::Bare,
            _ => Naming::Absolute,
        },
        filter: filter.map_err(|error| Stop::Usage(error.to_string()))?,
        types: (!flags.types.is_empty()).then(|| types(&flags.types, messages)),
        size_limit: size_limit(flags, matches, messages)?,
        shard: flags.shard,
        images: flags.image.then(|| flags.allow_backing.clone()),
    };
    if selection.is_stdin() {
        refuse_if(flags.image, "--image cannot read standard input; name the image")?;
        refuse_if(flags.shard.is_some(), "--shard cannot split standard input; name a folder")?;
    }
    Ok(selection)
}

pub fn piece_size(flags: &Common, messages: &Messages) -> Result<Option<u64>, Stop> {
    let parse = |text| size("-p", text, messages).map_err(Stop::BadValue);
    flags.piece_size.as_deref().map(parse).transpose()
}

/// Everything besides its arguments that decides what a share holds. Shares of different releases
/// are compared by this text, so its words must not change.
pub fn share_settings(flags: &Common, selection: &Selection, piece_size: Option<u64>) -> String {
    let mut words = vec![match selection.naming {
        Naming::Absolute => "names=absolute".to_owned(),
        Naming::AsGiven => "names=given".to_owned(),
        Naming::Bare => "names=bare".to_owned(),
    }];
    let switches = [(flags.recursive, "recursive"), (flags.ascii, "ascii"), (flags.image, "image")];
    words.extend(switches.iter().filter(|switch| switch.0).map(|switch| switch.1.to_owned()));
    words.extend(piece_size.map(|size| format!("pieces={size}")));
    words.extend(selection.types.as_ref().map(|types| format!("types={}", types.letters())));
    words.extend(selection.size_limit.map(|SizeLimit { largest, lists_larger }| {
        format!("{}={largest}", if lists_larger { "star-above" } else { "omit-above" })
    }));
    let excluded = flags.exclude.iter().map(|glob| ("exclude", glob.as_bytes().to_vec()));
    let only = selection.filter.only().iter().map(|path| ("only", path.clone()));
    let quoted = |(key, value): (_, Vec<u8>)| format!("{key}=\"{}\"", value.escape_ascii());
    let mut filters: Vec<_> = excluded.chain(only).map(quoted).collect();
    filters.sort();
    [words, filters].concat().join(" ")
}

fn types(letters: &[String], messages: &Messages) -> FileTypes {
    let mut types = FileTypes::default();
    for letter in letters.iter().flat_map(|letters| letters.chars()) {
        if !types.add(letter) {
            let letter = letter.escape_default();
            messages
                .warn(format_args!("-o: ignoring '{letter}', which is none of b c d e f l p s"));
        }
    }
    types
}

/// As in hashdeep, the last size counts, and any `-I` asks for stars.
fn size_limit(
    flags: &Common,
    matches: &ArgMatches,
    messages: &Messages,
) -> Result<Option<SizeLimit>, Stop> {
    let is_stars_last =
        places(matches, "star_larger").last() > places(matches, "omit_larger").last();
    let (flag, text) =
        if is_stars_last { ("-I", &flags.star_larger) } else { ("-i", &flags.omit_larger) };
    let largest = text.as_deref().map(|text| size(flag, text, messages).map_err(Stop::Usage));
    let lists_larger = flags.star_larger.is_some();
    Ok(largest.transpose()?.map(|largest| SizeLimit { largest, lists_larger }))
}

/// A size above zero. As in hashdeep, one final letter that is no unit draws only a warning.
fn size(flag: &str, text: &str, messages: &Messages) -> Result<u64, String> {
    let shown = names::shown(text);
    let size = parse_size(text).or_else(|problem| {
        let is_no_unit = |letter: char| {
            letter.is_ascii_alphabetic() && parse_size(&format!("0{letter}")).is_err()
        };
        let digits =
            text.strip_suffix(is_no_unit).filter(|rest| rest.bytes().all(|b| b.is_ascii_digit()));
        let size = digits.and_then(|digits| digits.parse().ok());
        size.inspect(|size| {
            messages.warn(format_args!("{flag} {shown}: no such unit; taking {size} bytes"))
        })
        .ok_or_else(|| format!("{flag} {shown}: {problem}"))
    })?;
    if size == 0 { Err(format!("{flag} {shown}: the size must be at least 1")) } else { Ok(size) }
}
