//! The flags of `sha256sum` and its kin, translated into settings.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, CommandFactory, FromArgMatches, Parser};

use super::check::{Checking, QUIET_HELP, each_list};
use super::status::Statuses;
use super::tuning::Tuning;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::record::{Algorithm, Exact};
use crate::core::text::{Output, screen};
use crate::jobs::check::lines;
use crate::jobs::event::Notice;
use crate::jobs::hash::sums;
use crate::jobs::named;
use crate::list::CoreutilsGrammar;
use crate::list::write::{BsdSums, GnuSums, LineStyle, ListWriter, WriterSettings};
use crate::report::{FORMATS, Printer};
use crate::sys;

#[derive(Clone, Copy)]
pub struct CoreutilsProgram {
    pub name: &'static str,
    digest: Exact,
}

pub const PROGRAMS: [CoreutilsProgram; 7] = [
    CoreutilsProgram { name: "md5sum", digest: Exact::Md5 },
    CoreutilsProgram { name: "sha1sum", digest: Exact::Sha1 },
    CoreutilsProgram { name: "sha224sum", digest: Exact::Sha224 },
    CoreutilsProgram { name: "sha256sum", digest: Exact::Sha256 },
    CoreutilsProgram { name: "sha384sum", digest: Exact::Sha384 },
    CoreutilsProgram { name: "sha512sum", digest: Exact::Sha512 },
    CoreutilsProgram { name: "b2sum", digest: Exact::Blake2b },
];

/// Print or check the digests of files, as the program of this name in coreutils does
#[derive(Debug, Parser)]
#[command(args_override_self = true, infer_long_args = true)]
#[command(version = concat!("(deepsum) ", env!("CARGO_PKG_VERSION")))]
#[command(disable_help_flag = true, disable_version_flag = true)]
struct CoreutilsFlags {
    /// Files, or with -c, lists; - is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<OsString>,

    /// Put * before each name
    #[arg(short, long)]
    binary: bool,

    /// Check the files that each FILE lists
    #[arg(short, long)]
    check: bool,

    /// Print lines of the form TAG (NAME) = DIGEST
    #[arg(long)]
    tag: bool,

    /// Put a space before each name, as by default
    #[arg(short, long)]
    text: bool,

    /// End lines with NUL, and escape no names
    #[arg(short, long)]
    zero: bool,

    /// Print this help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,

    /// Print the version
    #[arg(long, action = ArgAction::Version)]
    version: Option<bool>,

    #[arg(long, help = QUIET_HELP, help_heading = "With -c", overrides_with_all = ["status", "warn"])]
    quiet: bool,

    #[command(flatten, next_help_heading = "With -c")]
    checking: Checking,
}

impl CoreutilsProgram {
    pub fn called(program: &OsStr) -> Option<Self> {
        let name = Path::new(program).file_stem()?;
        PROGRAMS.into_iter().find(|it| name.eq_ignore_ascii_case(it.name))
    }

    fn command(self) -> Command {
        let length = Arg::new("length").short('l').long("length").value_name("BITS");
        let length = length.value_parser(blake2b).help_heading(None).allow_hyphen_values(true);
        let length = length.help("The digest's length: a multiple of 8, up to 512");
        CoreutilsFlags::command()
            .name(self.name)
            .args((self.digest == Exact::Blake2b).then_some(length))
    }

    fn warn(self, message: impl Display) {
        screen::tell(format!("{}: {message}\n", self.name).as_bytes());
    }

    pub fn run(self, arguments: Vec<OsString>) -> u8 {
        let mut command = self.command();
        let parsed = command.try_get_matches_from_mut(arguments).and_then(|matches| {
            let flags = CoreutilsFlags::from_arg_matches(&matches)?;
            match flags.contradiction(&matches) {
                Some(problem) => Err(command.error(ErrorKind::ArgumentConflict, problem)),
                None => Ok((flags, matches)),
            }
        });
        let (flags, matches) = parsed.unwrap_or_else(|error| exit_for(&error));
        let paths = Vec::from_iter(flags.files.iter().map(PathBuf::from));
        let notices = &|notice: Notice| self.warn(notice);
        let ended = Output::stdout().and_then(|out| match flags.check {
            true => Printer::new(out, FORMATS[0], notices).run(|it| self.check(&flags, &paths, it)),
            false => {
                let length = matches.try_get_one("length").ok().flatten().copied();
                let algorithm = length.unwrap_or(self.digest.into());
                Printer::listing(out, flags.writer(algorithm, &matches), notices).run(|printer| {
                    Tuning::default().with_engine(|engine| {
                        sums::list(engine, algorithm, &paths, &mut |event| printer.print(event))
                    })
                })
            }
        });
        Statuses::COREUTILS.of(ended, |error| self.warn(error))
    }

    fn check(self, flags: &CoreutilsFlags, lists: &[PathBuf], printer: &mut Printer) -> Result<()> {
        let mut grammar = CoreutilsGrammar::new(self.digest);
        let options = flags.checking.options(flags.quiet, printer);
        Tuning::default().with_engine(|engine| {
            each_list(lists, &mut |event| printer.print(event), |path, listener| {
                let is_stdin = names::bytes(path) == named::STDIN;
                let list = if is_stdin { sys::stdin_file() } else { File::open(path) };
                let lines = grammar.lines(BufReader::new(list.map_err(Error::at(path))?), path);
                lines::run(engine, path, lines, options, listener)
            })
        })
    }
}

/// The flags of all the programs, for the manual.
pub fn manual() -> Command {
    let names = PROGRAMS.map(|program| program.name).join(", ");
    let about = format!(
        "Called by one of the names {names}, the program takes the flags below, as in GNU coreutils. Only b2sum has -l."
    );
    CoreutilsProgram { name: "sha256sum", digest: Exact::Blake2b }.command().long_about(about)
}

impl CoreutilsFlags {
    /// Whether the last flag to set the mode is `-t`. `--tag` counts as `-b`.
    fn ends_in_text_mode(matches: &ArgMatches) -> bool {
        let is_typed = |id: &&str| matches.value_source(id) == Some(ValueSource::CommandLine);
        ["binary", "tag", "text"].into_iter().filter(is_typed).max_by_key(|id| matches.index_of(id))
            == Some("text")
    }

    fn contradiction(&self, matches: &ArgMatches) -> Option<&'static str> {
        if self.tag && Self::ends_in_text_mode(matches) {
            Some("--tag has no text mode")
        } else if self.check && (self.binary || self.text || self.tag || self.zero) {
            Some("-b, -t, -z and --tag are for printing digests, and not for -c")
        } else if !self.check && (self.quiet || self.checking != Checking::default()) {
            Some("--ignore-missing, --quiet, --status, --strict and --warn need -c")
        } else {
            None
        }
    }

    fn writer(&self, algorithm: Algorithm, matches: &ArgMatches) -> Box<dyn ListWriter> {
        let settings = WriterSettings {
            columns: [algorithm].into_iter().collect(),
            style: LineStyle { nul: self.zero, ascii: false },
            marks_binary: self.binary && !Self::ends_in_text_mode(matches),
            ..WriterSettings::default()
        };
        if self.tag { Box::new(BsdSums(settings)) } else { Box::new(GnuSums(settings)) }
    }
}

/// As in coreutils, a wrong call has status 1.
fn exit_for(error: &clap::Error) -> ! {
    let is_failure = error.print().is_err() || error.use_stderr();
    std::process::exit(is_failure.into())
}

/// 0 stands for the whole digest.
fn blake2b(bits: &str) -> std::result::Result<Algorithm, &'static str> {
    let algorithm =
        |bits| if bits == 0 { Some(Exact::Blake2b.into()) } else { Algorithm::blake2b(bits) };
    bits.parse().ok().and_then(algorithm).ok_or("give a multiple of 8, up to 512")
}
