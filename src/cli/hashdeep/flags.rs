//! The flags as typed. Nothing here touches a file or weighs one flag against another.

use std::path::PathBuf;

use clap::ArgAction::{Append, Count};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser};

use crate::cli::colour::ColourFlag;
use crate::cli::selecting::Selecting;
use crate::cli::shared::OutputFlag;
use crate::cli::tuning::Tuning;
use crate::core::record::Algorithms;
use crate::jobs::expected::ExpectedDigest;
use crate::list::write::{OUTPUT_FORMATS, OutputFormat};
use crate::tree::Shard;

/// Hash file trees and audit them against known hashes
#[derive(Debug, Parser)]
#[command(args_override_self = true, disable_help_flag = true)]
pub struct HashdeepFlags {
    /// Digests to compute [default: md5,sha256]
    ///
    /// Exact: md5 sha1 sha256 tiger whirlpool (`all` is these five) sha224 sha384 sha512 sha3-224
    /// sha3-256 sha3-384 sha3-512 ripemd160 blake3 sha512-256 blake2b[-BITS] blk-INNER[+OUTER][@SIZE].
    /// Checksums, which show accidents but not forgery: xxh32 xxh64 xxh3 xxh128 crc32 crc32c.
    /// Similarity: ssdeep tlsh sdhash mrsh-v2.
    #[arg(short = 'c', long = "algorithm", value_name = "NAMES")]
    pub algorithms: Option<Algorithms>,

    /// Add a list of known hashes, and its digests
    #[arg(short = 'k', value_name = "LIST")]
    pub known: Vec<PathBuf>,

    /// Audit: the files must be exactly those known
    #[arg(short = 'a', action = Count)]
    pub audit: u8,

    /// Print the names of known files
    #[arg(short = 'm', action = Count)]
    pub names_known: u8,

    /// Print the names of unknown files
    #[arg(short = 'x', action = Count)]
    pub names_unknown: u8,

    /// As -m, with digests
    #[arg(short = 'M', action = Count, hide_short_help = true)]
    pub rows_known: u8,

    /// As -x, with digests
    #[arg(short = 'X', action = Count, hide_short_help = true)]
    pub rows_unknown: u8,

    /// In an audit, add counts; -vv findings; -vvv every file
    #[arg(short = 'v', action = Count)]
    pub verbosity: u8,

    /// In an audit, ignore the ASCII case of names
    #[arg(short = 'E', hide_short_help = true)]
    pub ignore_case: bool,

    /// The weakest similarity that matches, with lists of similarity digests
    #[arg(long, value_name = "SCORE", hide_short_help = true)]
    pub threshold: Option<u32>,

    /// Print the version; as hashdeep, the version that it stands in for
    #[arg(short = 'V', hide_short_help = true)]
    pub family_version: bool,

    #[command(flatten)]
    pub family: FamilyFlags,

    #[command(flatten)]
    pub common: SharedFlags,
}

/// Hash files with one digest, or match them against known hashes
#[derive(Debug, Parser)]
#[command(args_override_self = true, disable_help_flag = true)]
pub struct Md5deepFlags {
    /// Print the names of files that are in LIST
    #[arg(short = 'm', value_name = "LIST")]
    pub names_in: Vec<PathBuf>,

    /// Print the names of files that are not in LIST
    #[arg(short = 'x', value_name = "LIST")]
    pub names_not_in: Vec<PathBuf>,

    /// As -m, with digests
    #[arg(short = 'M', value_name = "LIST", hide_short_help = true)]
    pub rows_in: Vec<PathBuf>,

    /// As -x, with digests
    #[arg(short = 'X', value_name = "LIST", hide_short_help = true)]
    pub rows_not_in: Vec<PathBuf>,

    /// As -m, for one digest
    #[arg(short = 'a', value_name = "DIGEST", hide_short_help = true)]
    pub equal_to: Vec<String>,

    /// As -x, for one digest
    #[arg(short = 'A', value_name = "DIGEST", hide_short_help = true)]
    pub not_equal_to: Vec<String>,

    /// Print only the known entries that no file matched
    #[arg(short = 'n')]
    pub unused: bool,

    /// Print each file's size first
    #[arg(short = 'z')]
    pub size: bool,

    /// Print no names
    #[arg(short = 'q', hide_short_help = true)]
    pub nameless: bool,

    /// Separate fields with commas
    #[arg(short = 'c', hide_short_help = true)]
    pub commas: bool,

    /// Print an asterisk before each name
    #[arg(short = 'k', hide_short_help = true)]
    pub asterisk: bool,

    /// Print each file's change time, in UTC
    #[arg(short = 't', hide_short_help = true)]
    pub time: bool,

    /// Print the size, the digest of the first 512 bytes, the digest and the name
    #[arg(short = 'Z', hide_short_help = true)]
    pub triage: bool,

    /// As -s, but still report bad lines in lists
    #[arg(short = 'S', action = Append, num_args = 0, default_missing_value = "true")]
    #[arg(hide_short_help = true)]
    pub only_bad_lines: Vec<bool>,

    /// Print the version of md5deep that this stands in for
    #[arg(short = 'v', hide_short_help = true)]
    pub family_version: bool,

    /// Print the licence
    #[arg(short = 'V', hide_short_help = true)]
    pub licence: bool,

    #[command(flatten)]
    pub family: FamilyFlags,

    #[command(flatten)]
    pub common: SharedFlags,
}

// What the verb `hash` does not take.
#[derive(Debug, Args)]
pub struct FamilyFlags {
    /// Check EWF images against their own checksums and stored digests
    #[arg(long, hide_short_help = true)]
    pub verify_image: bool,

    /// Accepted and ignored (hashdeep: use Common Crypto)
    #[arg(short = 'C', hide_short_help = true)]
    _common_crypto: bool,

    /// Accepted and ignored (hashdeep: debugging level)
    #[arg(short = 'D', value_name = "N", hide_short_help = true)]
    _debug: Option<String>,

    /// Print a summary; -hh describes every flag
    #[arg(short, long, action = Count, hide_short_help = true)]
    pub help: u8,

    /// Print deepsum's version
    #[arg(long, hide_short_help = true)]
    pub version: bool,
}

#[derive(Debug, Args)]
// A verb always enters folders and takes -r only out of habit. Here links are followed unasked.
#[command(mut_arg("recursive", |it| it.hide(false).display_order(0)))]
#[command(mut_arg("follow", |it| it.hide_short_help(true).conflicts_with("types")))]
#[command(mut_arg("only", |it| it.hide_short_help(true)))]
pub struct SharedFlags {
    /// Files or folders; with none, standard input is hashed
    #[arg(value_name = "PATH", hide_short_help = true)]
    pub paths: Vec<PathBuf>,

    /// Print paths as given, not made absolute
    #[arg(short = 'l')]
    pub as_given: bool,

    /// Print names without their folders
    #[arg(short = 'b', long, hide_short_help = true)]
    pub bare: bool,

    #[command(flatten)]
    pub output: OutputFlag,

    /// sum (as sha256sum), tree (one digest for a folder), csv, ...
    ///
    /// sum, bsd and tree default to SHA-256, and tree implies -r. json is one object a line. The formats of the similarity
    /// digests imply their digest.
    #[arg(long, value_name = "FORMAT", value_parser = formats())]
    pub format: Option<OutputFormat>,

    #[command(flatten)]
    pub selecting: Selecting,

    /// Hash the names in FILE, one a line, before any PATH
    #[arg(
        short = 'f',
        value_name = "FILE",
        hide_short_help = true,
        conflicts_with = "files0_from"
    )]
    pub names_from: Option<PathBuf>,

    /// Take only these types of file
    ///
    /// f regular, l link, b block device, c character device, p named pipe, s socket, d door,
    /// e Windows executable. A link needs l and its target's type.
    #[arg(short = 'o', value_name = "LETTERS", hide_short_help = true)]
    pub types: Vec<String>,

    /// Leave out files larger than SIZE
    #[arg(short = 'i', value_name = "SIZE", hide_short_help = true)]
    pub omit_larger: Option<String>,

    /// List files larger than SIZE with stars for digests
    #[arg(short = 'I', value_name = "SIZE", hide_short_help = true)]
    pub star_larger: Option<String>,

    /// Hash each file in pieces of SIZE, such as 4096, 64k or 1g
    #[arg(short = 'p', value_name = "SIZE", hide_short_help = true)]
    pub piece_size: Option<String>,

    /// When matching, say which known entry matched
    #[arg(short = 'w', hide_short_help = true)]
    pub which: bool,

    /// Add modification times to CSV, JSON and DFXML; in an image, all times, number and owner
    #[arg(long, hide_short_help = true)]
    pub times: bool,

    /// Exit with 0 only if the one PATH has this digest, and with 1 if it has another
    #[arg(long, value_name = "ALG:HEX", hide_short_help = true)]
    #[arg(conflicts_with_all = ["inside", "nested", "deleted", "piece_size", "shard", "names_from", "files0_from"])]
    pub expect: Vec<ExpectedDigest>,

    /// As --format dfxml
    #[arg(short = 'd', hide_short_help = true)]
    pub dfxml: bool,

    /// End lines with NUL
    #[arg(short = '0', hide_short_help = true)]
    pub nul: bool,

    /// Write characters beyond ASCII as U+00E9
    #[arg(short = 'u', hide_short_help = true)]
    pub ascii: bool,

    // Each occurrence is kept, since it quiets only the lists that follow it.
    /// Hide errors; the exit status still reports them
    #[arg(short = 's', action = Append, num_args = 0, default_missing_value = "true")]
    #[arg(hide_short_help = true)]
    pub silent: Vec<bool>,

    /// Hash what disk images hold, not their containers
    #[arg(long, hide_short_help = true, conflicts_with_all = ["inside", "nested", "deleted"])]
    pub image: bool,

    /// Hash only share I of N, for `deepsum merge` to join
    #[arg(long, value_name = "I/N", hide_short_help = true)]
    pub shard: Option<Shard>,

    /// How to read files: b or u with reads, m with memory maps
    #[arg(short = 'F', value_name = "MODE", value_parser = is_mapped, hide_short_help = true)]
    pub map_files: Option<bool>,

    #[command(flatten)]
    pub colour: ColourFlag,

    #[command(flatten)]
    pub tuning: Tuning,
}

impl SharedFlags {
    pub fn is_tree(&self) -> bool {
        self.format.is_some_and(|format| format.name == "tree")
    }
}

fn formats() -> impl TypedValueParser<Value = OutputFormat> {
    PossibleValuesParser::new(OUTPUT_FORMATS.iter().map(|format| format.name))
        .try_map(|name| OutputFormat::named(&name).ok_or("no such format"))
}

/// As in hashdeep, the first letter decides.
fn is_mapped(mode: &str) -> Result<bool, &'static str> {
    match mode.as_bytes() {
        [b'b' | b'u', ..] => Ok(false),
        [b'm', ..] => Ok(true),
        _ => Err("choose b (buffered), u (unbuffered) or m (mapped)"),
    }
}
