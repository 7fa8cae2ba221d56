//! The names that the binary answers to.

use std::ffi::OsStr;
use std::path::Path;

use clap::{Command, CommandFactory};

use super::flags::{HashdeepFlags, Md5deepFlags};
use crate::core::record::Exact;

/// Which program the binary stands in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Personality {
    /// hashdeep's flags, and subcommands.
    Deepsum,
    Hashdeep,
    /// md5deep, or its twin for another digest.
    Single(Exact),
}

impl Personality {
    /// The programs of the hashdeep family.
    pub fn family() -> impl Iterator<Item = Self> {
        [Self::Hashdeep].into_iter().chain(Exact::HASHDEEP.map(Self::Single))
    }

    /// Case is ignored, and so is whatever follows `deep`: `MD5DEEP64.exe` is md5deep.
    pub fn of(program: &OsStr) -> Self {
        let name = Path::new(program).file_name().unwrap_or_default();
        let name = name.to_string_lossy().to_ascii_lowercase();
        Self::family().find(|member| name.starts_with(&member.name())).unwrap_or(Self::Deepsum)
    }

    pub fn name(self) -> String {
        match self {
            Self::Deepsum => "deepsum".into(),
            Self::Hashdeep => "hashdeep".into(),
            Self::Single(digest) => format!("{}deep", digest.name()),
        }
    }

    /// The definition of its flags.
    pub fn command(self) -> Command {
        match self {
            Self::Deepsum | Self::Hashdeep => HashdeepFlags::command().name(self.name()),
            Self::Single(_) => Md5deepFlags::command().name(self.name()),
        }
    }

    /// The definition of its flags and any subcommands, for manuals and completions.
    pub fn whole_command(self, subcommands: &Command) -> Command {
        let command = self.command();
        if self != Self::Deepsum {
            return command;
        }
        // The family's own -h must not take clap's away from the subcommands.
        let with_help = |subcommand: Command| {
            subcommand
                .arg(clap::arg!(-h --help "Print help").action(clap::ArgAction::Help).global(true))
        };
        let command = command.subcommands(subcommands.get_subcommands().cloned().map(with_help));
        command.args_conflicts_with_subcommands(true).disable_help_subcommand(true)
    }
}
