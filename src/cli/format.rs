//! `--format` and `--output`, for every subcommand that reports.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use itertools::Itertools;

use super::colour::ColourFlag;
use super::console::warn;
use super::shared::{OutputFlag, QuietFlag};
use super::tuning::Tuning;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::text::Output;
use crate::fixity::paths::quoted;
use crate::jobs::provenance;
use crate::jobs::tally::Exit;
use crate::report::{FORMATS, Printer, ReportFormat};

#[derive(Debug, clap::Args)]
pub struct FormatFlag {
    /// How to print the results
    #[arg(long, default_value = "text", value_parser = formats(), overrides_with = "format")]
    format: ReportFormat,

    /// With --format html, the case that the page is about
    #[arg(long, value_name = "TEXT", hide_short_help = true)]
    case: Option<OsString>,

    #[command(flatten)]
    pub output: OutputFlag,

    #[command(flatten)]
    pub quiet: QuietFlag,

    #[command(flatten)]
    colour: ColourFlag,
}

fn formats() -> impl TypedValueParser<Value = ReportFormat> {
    PossibleValuesParser::new(FORMATS.iter().map(|it| PossibleValue::new(it.name).help(it.help)))
        .try_map(|name| ReportFormat::named(&name).ok_or("no such format"))
}

impl FormatFlag {
    /// Runs a job that has a report. All that can fail belongs in `job`, so that the report
    /// has the error.
    pub fn report(&self, job: impl FnOnce(&mut Printer) -> Result<()>) -> Result<Exit> {
        let (out, refusal) = match Output::to(self.output.path.as_deref()) {
            Ok(out) => (out, None),
            Err(error) => (Output::stdout()?, Some(error)),
        };
        let is_for_program = self.format.name != "text" && out.target().is_none();
        let mut printer = printer(self.colour.applied_to(out), self.format);
        if self.is_page() {
            self.case.iter().for_each(|case| printer.about("Case", names::bytes(case)));
            let words = std::env::args_os().map(|word| quoted(&names::shown(&word))).join(" ");
            printer.about("Program", concat!("deepsum ", env!("CARGO_PKG_VERSION")).as_bytes());
            printer.about("Command", words.as_bytes());
            printer.about("Folder", names::bytes(&std::env::current_dir().unwrap_or_default()));
        }
        printer.run(|printer| {
            if let Some(error) = refusal {
                return Err(error);
            } else if self.case.is_some() && !self.is_page() {
                return Err(Error::Refused("--case needs --format html".into()));
            } else if self.quiet.is_set && is_for_program {
                return Err(Error::Refused("with --quiet, a --format needs --output FILE".into()));
            }
            printer.is_quiet = self.quiet.is_set;
            job(printer)
        })
    }

    /// On a page, says exactly which lists and images the run rests on.
    pub fn name_evidence(
        &self,
        printer: &mut Printer,
        lists: &[PathBuf],
        images: &[PathBuf],
    ) -> Result<()> {
        if self.is_page() {
            let mut about = |label: &str, text: &str| printer.about(label, text.as_bytes());
            provenance::of_images(images, &mut about);
            Tuning::default()
                .with_engine(|engine| provenance::of_lists(engine, lists, &mut about))?;
        }
        Ok(())
    }

    /// A test report has its passes too, and so has a record of events.
    pub fn shows_passes(&self, is_verbose: bool) -> bool {
        is_verbose || ["junit", "premis"].contains(&self.format.name)
    }

    /// Whether the report shows only what needs attention, even where text would show all.
    pub fn is_for_failures(&self) -> bool {
        self.is_page() || self.format.name == "github"
    }

    pub fn is_json(&self) -> bool {
        self.format.name == "json"
    }

    fn is_page(&self) -> bool {
        self.format.name == "html"
    }
}

/// Prints results to `output`, and notices on stderr.
pub fn printer(output: Output, format: ReportFormat) -> Printer<'static> {
    Printer::new(output, format, &|notice| warn(notice))
}
