//! The flags that choose files, and the sizes that they take.

use clap::ArgMatches;

use super::Personality;
use super::flags::SharedFlags;
use super::messages::{EarlyExit, Messages, refuse_if};
use super::request::places;
use crate::core::error::Error;
use crate::core::names;
use crate::core::record::parse_size;
use crate::jobs::hash::{PathArguments, PathStyle};
use crate::tree::{FileTypes, ImageUse, NameList, Selection, SizeLimit, TypeLetters};

pub fn arguments(flags: &SharedFlags) -> Result<PathArguments, EarlyExit> {
    let style = match (flags.as_given, flags.bare) {
        (true, true) => return Err(EarlyExit::Usage("-l and -b cannot be used together".into())),
        (true, _) => PathStyle::AsGiven,
        (_, true) => PathStyle::Bare,
        _ => PathStyle::Absolute,
    };
    let list = |path| NameList { path, is_nul_ended: flags.selecting.files0_from.is_some() };
    let names_from = flags.names_from.clone().or(flags.selecting.files0_from.clone()).map(list);
    let arguments = PathArguments { names_from, paths: flags.paths.clone(), style };
    if arguments.is_stdin() {
        refuse_if(flags.is_tree(), "--format tree cannot read standard input; name a folder")?;
        refuse_if(flags.image, "--image cannot read standard input; name the image")?;
        refuse_if(flags.shard.is_some(), "--shard cannot split standard input; name a folder")?;
    }
    Ok(arguments)
}

pub fn selection(
    flags: &SharedFlags,
    matches: &ArgMatches,
    messages: &Messages,
) -> Result<Selection, EarlyExit> {
    let (selecting, types) = (&flags.selecting, types(&flags.types, messages)?);
    if !selecting.allow_backing.is_empty() && !flags.image && !selecting.is_inside() {
        return Err(EarlyExit::BadValue("--allow-backing needs --image or --inside".into()));
    }
    if !selecting.key_file.is_empty() && !flags.image && !selecting.is_inside() {
        return Err(EarlyExit::BadValue("--key-file needs --image or --inside".into()));
    }
    let selection =
        selecting.selection(&flags.paths, &flags.tuning).map_err(|error| match error {
            Error::Refused(problem) => EarlyExit::Usage(problem),
            error => error.into(),
        })?;
    Ok(Selection {
        recursive: selecting.recursive || flags.is_tree(),
        follow_links: !types.ignores_links(),
        types,
        size_limit: size_limit(flags, matches, messages)?,
        shard: flags.shard,
        images: if flags.image { ImageUse::Contents } else { ImageUse::AsFile },
        repeats: true,
        ..selection
    })
}

pub fn piece_size(flags: &SharedFlags, messages: &Messages) -> Result<Option<u64>, EarlyExit> {
    let parse = |text| size("-p", text, messages).map_err(EarlyExit::BadValue);
    flags.piece_size.as_deref().map(parse).transpose()
}

/// Everything besides its arguments that decides what a share holds. Shares of different releases
/// are compared by this text, so its words must not change.
pub fn share_settings(
    flags: &SharedFlags,
    style: PathStyle,
    selection: &Selection,
    piece_size: Option<u64>,
) -> String {
    let mut words = vec![match style {
        PathStyle::Absolute => "names=absolute".to_owned(),
        PathStyle::AsGiven => "names=given".to_owned(),
        PathStyle::Bare => "names=bare".to_owned(),
    }];
    let inside = selection.inside.as_ref();
    let switches = [
        (inside.is_some(), "inside"),
        (inside.is_some_and(|it| it.nested), "nested"),
        (inside.is_some_and(|it| it.deleted), "deleted"),
        (inside.is_some_and(|it| it.snapshots), "snapshots"),
        (!flags.selecting.key_file.is_empty(), "unlocked"),
        (selection.one_file_system, "one-file-system"),
        (selection.gitignore, "gitignore"),
        (flags.selecting.recursive, "recursive"),
        (flags.ascii, "ascii"),
        (flags.image, "image"),
    ];
    words.extend(switches.iter().filter(|switch| switch.0).map(|switch| switch.1.to_owned()));
    words.extend(piece_size.map(|size| format!("pieces={size}")));
    if let Some(types) = &selection.types.letters {
        words.push(format!("types={}", types.letters()));
    }
    words.extend(selection.size_limit.map(|SizeLimit { largest, lists_larger }| {
        format!("{}={largest}", if lists_larger { "star-above" } else { "omit-above" })
    }));
    let excluded = flags.selecting.exclude.iter().map(|glob| ("exclude", glob.as_bytes().to_vec()));
    let only = selection.filter.only().iter().map(|path| ("only", path.clone()));
    let quoted = |(key, value): (_, Vec<u8>)| format!("{key}=\"{}\"", value.escape_ascii());
    let mut filters: Vec<_> = excluded.chain(only).map(quoted).collect();
    filters.sort();
    [words, filters].concat().join(" ")
}

fn types(letters: &[String], messages: &Messages) -> Result<FileTypes, EarlyExit> {
    if letters.is_empty() {
        return Ok(FileTypes { reads_disks: true, letters: None });
    }
    let mut types = TypeLetters::default();
    for letter in letters.iter().flat_map(|letters| letters.chars()) {
        if !types.add(letter) {
            if messages.personality == Personality::Deepsum {
                let problem = "-o takes types of file, of b c d e f l p s; to write to a file, use --output FILE";
                return Err(EarlyExit::BadValue(problem.into()));
            }
            let letter = letter.escape_default();
            messages
                .warn(format_args!("-o: ignoring '{letter}', which is none of b c d e f l p s"));
        }
    }
    Ok(FileTypes { reads_disks: true, letters: Some(types) })
}

/// As in hashdeep, the last size counts, and any `-I` asks for stars.
fn size_limit(
    flags: &SharedFlags,
    matches: &ArgMatches,
    messages: &Messages,
) -> Result<Option<SizeLimit>, EarlyExit> {
    let is_stars_last =
        places(matches, "star_larger").last() > places(matches, "omit_larger").last();
    let (flag, text) =
        if is_stars_last { ("-I", &flags.star_larger) } else { ("-i", &flags.omit_larger) };
    let largest = text.as_deref().map(|text| size(flag, text, messages).map_err(EarlyExit::Usage));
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
