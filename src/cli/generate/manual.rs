//! One manual page for every flag, subcommand and personality.

use std::io::{self, Write};

use clap::{Arg, Command};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use crate::cli::coreutils;
use crate::cli::hashdeep::{Personality, help};
use crate::core::record::Exact;

const STATUSES: [(&str, &str); 4] = [
    ("0", "Everything was read and written, and matched where that was asked."),
    (
        "1",
        "Something is wrong with the data. With hashdeep's or md5deep's flags, also: an input or \
         list could not be read, the results could not be written, or a known entry stayed unused. \
         With hashdeep's, also an unknown flag or a bad value. With --check or the flags of \
         sha256sum, any failure.",
    ),
    ("2", "A command or --verify-image has no complete answer, or was called wrongly."),
    (
        "64",
        "The flags of hashdeep or md5deep contradict each other, or no known hashes loaded. With \
         md5deep's, also an unknown flag or a bad value.",
    ),
];

const VARIABLES: [(&str, &str); 3] = [
    ("NO_COLOR", "If it is not empty, --color auto colours nothing."),
    ("DEEPSUM_CONFIG", "The settings file that `deepsum bench calibrate` writes."),
    ("DEEPSUM_SIMD", "The kernels to use: scalar, avx2, avx512 or neon."),
];

pub fn page(commands: &Command) -> io::Result<Vec<u8>> {
    let mut command = in_full(Personality::Deepsum.whole_command(commands));
    command.build();
    let man = Man::new(command.clone());
    // clap_mangen drops an empty date, which moves the fields after it.
    let mut page =
        format!(".TH DEEPSUM 1 \"\" \"{}\" \"User Commands\"\n", help::VERSION).into_bytes();
    man.render_name_section(&mut page)?;
    let forms = [
        ("deepsum [FLAGS] [PATH]...", "Hash, match or audit, as hashdeep does."),
        ("deepsum --check [OPTIONS] [LIST]...", "Check lists, with the statuses of sha256sum -c."),
        (
            "deepsum COMMAND [ARGUMENT]...",
            "Run a command, which counts only as the first argument.",
        ),
    ];
    table(&mut page, "SYNOPSIS", forms)?;
    table(&mut page, "EXAMPLES", help::examples(Personality::Deepsum))?;
    man.render_options_section(&mut page)?;
    subcommands(&mut page, &command, "deepsum")?;
    section(&mut page, "md5deep", &md5deep(&command))?;
    section(&mut page, "sha256sum", &coreutils::manual())?;
    table(&mut page, "EXIT STATUS", STATUSES)?;
    table(&mut page, "ENVIRONMENT", VARIABLES)?;
    Ok(page)
}

/// md5deep's flags, less those that it shares with `deepsum`.
fn md5deep(deepsum: &Command) -> Command {
    let about = "Called md5deep, sha1deep, sha256deep, tigerdeep or whirlpooldeep, the program \
                 takes the flags below. It also takes the OPTIONS that they do not replace, except \
                 -E and --threshold. Called hashdeep, it takes deepsum's flags and no commands.";
    let is_shared = |arg: &Arg| {
        let help = |arg: &Arg| arg.get_help().map(ToString::to_string);
        deepsum.get_arguments().any(|it| it.get_id() == arg.get_id() && help(it) == help(arg))
    };
    let command = in_full(Personality::Single(Exact::Md5).command());
    let own = command.get_arguments().filter(|arg| arg.is_positional() || !is_shared(arg));
    Command::new("md5deep").disable_help_flag(true).args(own.cloned()).long_about(about)
}

/// clap_mangen would leave the flags that short help omits without their descriptions.
fn in_full(command: Command) -> Command {
    command.mut_args(|arg| arg.hide_short_help(false)).mut_subcommands(in_full)
}

/// A subcommand with no arguments gets an entry in its parent's section, and the rest their own.
fn subcommands(page: &mut Vec<u8>, command: &Command, name: &str) -> io::Result<()> {
    let is_plain = |it: &&Command| {
        !it.has_subcommands() && it.get_arguments().all(|arg| arg.get_id() == "help")
    };
    let listed = command.get_subcommands().filter(|it| it.get_name() != "help");
    let (plain, others): (Vec<_>, Vec<_>) = listed.partition(is_plain);
    let full_name = |subcommand: &Command| format!("{name} {}", subcommand.get_name());
    let about = |subcommand: &Command| subcommand.get_about().unwrap_or_default().to_string();
    if !plain.is_empty() {
        Roff::new().control("SS", ["COMMANDS"]).to_writer(page)?;
    }
    entries(page, plain.into_iter().map(|it| (full_name(it), about(it))))?;
    for subcommand in others {
        section(page, &full_name(subcommand), subcommand)?;
        subcommands(page, subcommand, &full_name(subcommand))?;
    }
    Ok(())
}

/// A section for a command, with what would be its own page's sections as subsections.
fn section(page: &mut Vec<u8>, name: &str, command: &Command) -> io::Result<()> {
    Roff::new().control("SH", [name.to_uppercase().as_str()]).to_writer(page)?;
    let (man, mut parts) = (Man::new(command.clone()), Vec::new());
    // clap_mangen's own synopsis leaves out the values of options.
    let usage = command.clone().bin_name(name).render_usage().to_string();
    let forms: Vec<_> = usage.trim_start_matches("Usage:").lines().map(str::trim).collect();
    verbatim(&mut parts, "SYNOPSIS", &forms.join("\n"))?;
    man.render_description_section(&mut parts)?;
    man.render_options_section(&mut parts)?;
    for notes in command.get_before_help().into_iter().chain(command.get_after_help()) {
        verbatim(&mut parts, "NOTES", &notes.to_string())?;
    }
    page.write_all(String::from_utf8_lossy(&parts).replace("\n.SH ", "\n.SS ").as_bytes())
}

fn verbatim(page: &mut Vec<u8>, heading: &str, text: &str) -> io::Result<()> {
    let mut roff = Roff::new();
    roff.control("SH", [heading]).control("nf", []).text([roman(text)]).control("fi", []);
    roff.to_writer(page)
}

fn table(
    page: &mut Vec<u8>,
    heading: &str,
    rows: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
) -> io::Result<()> {
    Roff::new().control("SH", [heading]).to_writer(page)?;
    entries(page, rows)
}

fn entries(
    page: &mut Vec<u8>,
    rows: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
) -> io::Result<()> {
    let mut roff = Roff::new();
    for (term, meaning) in rows {
        roff.control("TP", []).text([bold(term)]).text([roman(meaning)]);
    }
    roff.to_writer(page)
}
