//! `generate`: the manual, shell completions and the family's names.

mod links;
mod manual;

use std::path::PathBuf;

use clap::{Arg, Command};
use clap_complete::Shell;

use super::console::print;
use super::hashdeep::Personality;
use crate::core::error::{Error, Result};
use crate::jobs::tally::Exit;

/// Make the manual, shell completions or links with the names of other programs
#[derive(Debug, clap::Subcommand)]
#[command(before_help = "Examples:
  deepsum generate links ~/bin
  deepsum generate man > deepsum.1
  source <(deepsum generate bash)")]
pub enum Generate {
    /// Print the manual page
    Man,
    /// Print completions for bash
    Bash,
    /// Print completions for zsh
    Zsh,
    /// Print completions for fish
    Fish,
    /// Print completions for PowerShell
    Powershell,
    /// Link hashdeep, md5deep, sha1deep, sha256deep, tigerdeep and whirlpooldeep to this program
    Links {
        /// Where to make the links
        dir: PathBuf,
        /// Also link md5sum, sha1sum, sha224sum, sha256sum, sha384sum, sha512sum and b2sum
        #[arg(long)]
        coreutils: bool,
        /// Replace files that already have those names
        #[arg(long)]
        force: bool,
    },
}

/// Offers `--check` and its options beside hashdeep's flags.
fn with_check(whole: Command) -> Command {
    let is_new = |arg: &&Arg| !whole.get_arguments().any(|it| it.get_long() == arg.get_long());
    let own = whole.find_subcommand("check").into_iter().flat_map(Command::get_arguments);
    // Copies, as the originals refer to other options and may have a letter that is taken.
    let copy = |arg: &Arg| {
        let long = arg.get_long()?.to_owned();
        let help = arg.get_help().cloned().unwrap_or_default();
        Some(Arg::new(&long).long(long).help(help).action(arg.get_action().clone()))
    };
    let options: Vec<_> = own.filter(is_new).filter_map(copy).collect();
    whole.args(options)
}

pub fn run(command: &Generate, subcommands: &Command) -> Result<Exit> {
    let complete = |shell: Shell| {
        let whole = Personality::Deepsum.whole_command(subcommands);
        let (mut whole, mut script) = (with_check(whole), Vec::new());
        clap_complete::generate(shell, &mut whole, "deepsum", &mut script);
        print(&script)
    };
    match command {
        Generate::Man => print(&manual::page(subcommands).map_err(Error::Output)?),
        Generate::Bash => complete(Shell::Bash),
        Generate::Zsh => complete(Shell::Zsh),
        Generate::Fish => complete(Shell::Fish),
        Generate::Powershell => complete(Shell::PowerShell),
        Generate::Links { dir, coreutils, force } => links::make(dir, *coreutils, *force),
    }?;
    Ok(Exit::Passed)
}
