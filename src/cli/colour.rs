//! `--color`.

use anstream::{AutoStream, ColorChoice};

use crate::core::text::Output;

#[derive(Debug, clap::Args)]
pub struct ColourFlag {
    /// When to colour status words; auto does so on a terminal, unless NO_COLOR is set
    #[arg(long, value_name = "WHEN", default_value = "auto", hide_short_help = true)]
    #[arg(overrides_with = "color")]
    color: clap::ColorChoice,
}

impl ColourFlag {
    pub fn applied_to(&self, mut out: Output) -> Output {
        let detect = || AutoStream::auto(std::io::stdout()).current_choice();
        out.is_coloured = match self.color {
            clap::ColorChoice::Auto => out.is_terminal() && detect() == ColorChoice::AlwaysAnsi,
            choice => choice == clap::ColorChoice::Always,
        };
        out
    }
}
