//! `--format`, for every subcommand that reports.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::console::warn;
use crate::core::error::Result;
use crate::core::text::Output;
use crate::report::{FORMATS, Printer, ReportFormat};

#[derive(Debug, clap::Args)]
pub struct FormatFlag {
    /// How to print the results
    #[arg(long, default_value = "text", value_parser = formats(), overrides_with = "format")]
    format: ReportFormat,
}

fn formats() -> impl TypedValueParser<Value = ReportFormat> {
    PossibleValuesParser::new(FORMATS.iter().map(|it| PossibleValue::new(it.name).help(it.help)))
        .try_map(|name| ReportFormat::named(&name).ok_or("no such format"))
}

impl FormatFlag {
    /// Prints results on stdout.
    pub fn printer(&self) -> Result<Printer<'static>> {
        Ok(printer(Output::stdout()?, self.format))
    }
}

/// Prints results to `output`, and notices on stderr.
pub fn printer(output: Output, format: ReportFormat) -> Printer<'static> {
    Printer::new(output, format, &|notice| warn(notice))
}
