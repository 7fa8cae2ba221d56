//! The options that `audit`, `update` and `diff` share.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::cli::format::FormatFlag;
use crate::cli::reach::ReachFlags;
use crate::core::error::Result;
use crate::fixity::verdict::Status;
use crate::jobs::root::Reach;
use crate::report::{Printer, Show};

#[derive(Debug, clap::Args)]
pub struct Selecting {
    /// Leave out what matches; relative to ROOT, and at any depth if it has no slash
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,

    /// Take only this file or folder, relative to ROOT
    #[arg(long, value_name = "PATH")]
    pub only: Vec<PathBuf>,
}

#[derive(Debug, clap::Args)]
pub struct Reporting {
    #[command(flatten)]
    format: FormatFlag,

    /// List ok and unchecked files too
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
}

impl Reporting {
    pub fn printer(&self) -> Result<Printer<'static>> {
        let mut printer = self.format.printer()?;
        printer.show = if self.verbose > 0 { Show::All } else { Show::Failures };
        Ok(printer)
    }
}

#[derive(Debug, clap::Args)]
pub struct Allowing {
    /// Findings that are reported but do not fail
    #[arg(long, value_name = "STATUS,...", value_delimiter = ',', value_parser = difference())]
    pub allow: Vec<Status>,
}

fn difference() -> impl TypedValueParser<Value = Status> {
    let all = || Status::ALL.iter().copied().filter(|status| status.is_difference());
    let named = move |name: String| all().find(|one| one.name() == name).ok_or("no such status");
    PossibleValuesParser::new(all().map(Status::name)).try_map(named)
}

#[derive(Debug, clap::Args)]
pub struct Reaching {
    /// Read through links and junctions instead of taking their targets
    #[arg(long)]
    follow: bool,

    #[command(flatten)]
    reach: ReachFlags,
}

impl Reaching {
    pub fn reach(&self) -> Reach {
        let (follow_links, one_file_system) = (self.follow, self.reach.one_file_system);
        Reach { follow_links, one_file_system, inside: self.reach.options() }
    }
}
