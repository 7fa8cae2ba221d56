//! The options that `audit`, `update` and `diff` share.

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use crate::cli::format::FormatFlag;
use crate::core::error::Result;
use crate::fixity::attributes::Attribute;
use crate::fixity::verdict::Status;
use crate::jobs::advice::CommandLine;
use crate::jobs::event::Event;
use crate::jobs::tally::Exit;
use crate::report::Printer;

#[derive(Debug, clap::Args)]
pub struct Reporting {
    #[command(flatten)]
    pub format: FormatFlag,

    /// List ok and unchecked files too
    #[arg(short, long, action = clap::ArgAction::Count, conflicts_with = "quiet")]
    verbose: u8,
}

impl Reporting {
    /// For findings beneath `root`, of which the `allowed` ones are no failures.
    pub fn report(
        &self,
        root: &Path,
        allowed: &[Status],
        job: impl FnOnce(&mut Printer) -> Result<()>,
    ) -> Result<Exit> {
        self.format.report(|printer| {
            printer.shows_passes = self.format.shows_passes(self.verbose > 0);
            printer.print(Event::Allow(allowed))?;
            if root.is_dir() {
                printer.root(root);
            }
            job(printer)
        })
    }
}

#[derive(Debug, clap::Args)]
pub struct Allowing {
    /// Findings that are reported but do not fail
    #[arg(long, value_name = "STATUS,...", value_delimiter = ',', value_parser = difference())]
    pub allow: Vec<Status>,
}

/// What started this run, for advice to add to. Advice is for doing, so `--dry-run` is left out.
pub fn command_line() -> CommandLine {
    CommandLine::of_words(std::env::args_os().filter(|word| word != "--dry-run"))
}

fn difference() -> impl TypedValueParser<Value = Status> {
    let all = || Status::ALL.iter().copied().filter(|status| status.is_difference());
    let named = move |name: String| all().find(|one| one.name() == name).ok_or("no such status");
    PossibleValuesParser::new(all().map(Status::name)).try_map(named)
}

pub fn attribute() -> impl TypedValueParser<Value = Attribute> {
    PossibleValuesParser::new(Attribute::VARIANTS).try_map(|name| name.parse::<Attribute>())
}
