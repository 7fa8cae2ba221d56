//! One manual page for every flag, subcommand and personality.

use std::io::{self, Write};

use clap::{Arg, ArgAction, Command};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use itertools::Itertools;

use crate::cli::coreutils;
use crate::cli::hashdeep::{Personality, help};
use crate::core::record::Exact;

const FORMS: [(&str, &str); 3] = [
    ("deepsum COMMAND [ARGUMENT]...", "Run a command, which counts only as the first argument."),
    ("deepsum [FLAGS] [PATH]...", "Hash, match or audit, as hashdeep does."),
    ("deepsum --check [OPTIONS] [LIST]...", "Check lists, with the statuses of sha256sum -c."),
];

const DESCRIPTION: [&str; 3] = [
    "deepsum computes the digests of the files in folders, archives and disk images, and compares \
     them with lists of known hashes. It keeps manifests that tell an edit from damage, makes \
     verified copies, and sorts files into known and unknown.",
    "A pass means that every byte was read and matched. What was asked for and could not be read \
     is reported, and fails the run. Results go to standard output, and messages to standard error.",
    "Each command has a section below, and takes -h for its help. Under the name of hashdeep, \
     md5deep, sha256sum or one of their kin, the program takes that one's flags and no commands. \
     `deepsum generate links` makes those names.",
];

const HASHDEEP: &str = "With no command, or called hashdeep, the program takes the flags below.";
const MD5DEEP: &str = "Called md5deep, sha1deep, sha256deep, tigerdeep or whirlpooldeep, the \
                       program computes that one digest, and takes the flags below.";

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

const FILES: [(&str, &str); 11] = [
    (
        "~/.config/deepsum/settings.toml",
        "Settings for speed, which never change a result. The folder is $XDG_CONFIG_HOME if that \
         is set, ~/Library/Application Support on macOS, and %APPDATA% on Windows.",
    ),
    ("MANIFEST", "The list that `update` keeps, in hashdeep's format. The rest lie beside it."),
    ("MANIFEST.state", "A copy of the records, with the file times that tell an edit from damage."),
    ("MANIFEST.suspects", "The contents that were found damaged."),
    ("MANIFEST.history", "Every record that was replaced, dropped or moved, for `update --undo`."),
    ("MANIFEST.verified", "When each file was last verified."),
    ("MANIFEST.pending", "The files that the last suggested command names."),
    ("MANIFEST.prev", "The manifest before records were last replaced or dropped."),
    ("MANIFEST.damaged/", "The files that a repair or a rebuild replaced."),
    ("MANIFEST.lock", "Locked during an update. One that a killed run leaves blocks nothing."),
    ("MANIFEST.minisig", "The signature that `sign` writes and --pubkey requires."),
];

/// A command that has a section, under the words that call it.
struct Section {
    name: String,
    command: Command,
}

pub fn page(commands: &Command) -> io::Result<Vec<u8>> {
    let mut whole = Personality::Deepsum.whole_command(commands);
    whole.build();
    let mut sections = Vec::new();
    add_subcommands(&mut sections, &whole, "deepsum");
    for (program, about) in
        [(Personality::Hashdeep, HASHDEEP), (Personality::Single(Exact::Md5), MD5DEEP)]
    {
        let mut command = program.command().long_about(about);
        command.build();
        sections.push(Section { name: program.name(), command });
    }
    let is_shared = |arg: &Arg| takers(&sections, arg).len() > 1;

    // clap_mangen drops an empty date, which moves the fields after it.
    let title = format!(".TH DEEPSUM 1 \"\" \"{}\" \"User Commands\"", help::VERSION);
    // No hyphenation, which would break the names of options.
    let mut page = format!("{title}\n.nr HY 0\n.nh\n.ad l\n").into_bytes();
    Man::new(whole).render_name_section(&mut page)?;
    table(&mut page, "SYNOPSIS", FORMS)?;
    Roff::new().control("SH", ["DESCRIPTION"]).to_writer(&mut page)?;
    DESCRIPTION.iter().try_for_each(|text| paragraph(&mut page, text))?;
    table(&mut page, "EXAMPLES", help::examples(Personality::Deepsum))?;
    shared_options(&mut page, &sections)?;
    for Section { name, command } in &sections {
        section(&mut page, name, command, is_shared)?;
    }
    section(&mut page, "sha256sum", &coreutils::manual(), |_| false)?;
    table(&mut page, "EXIT STATUS", STATUSES)?;
    table(&mut page, "ENVIRONMENT", VARIABLES)?;
    table(&mut page, "FILES", FILES)?;
    Roff::new().control("SH", ["SEE ALSO"]).to_writer(&mut page)?;
    paragraph(&mut page, "hashdeep(1), md5deep(1), sha256sum(1), minisign(1)")?;
    paragraph(&mut page, "The guides and the reference are in the docs folder of each package.")?;
    Ok(page)
}

fn add_subcommands(sections: &mut Vec<Section>, parent: &Command, parent_name: &str) {
    for command in subcommands(parent).filter(|it| !is_bare(it)) {
        let name = format!("{parent_name} {}", command.get_name());
        // The description says once that every command has -h.
        let hide_help = |arg: Arg| if is_help(&arg) { arg.hide(true) } else { arg };
        sections.push(Section { name: name.clone(), command: command.clone().mut_args(hide_help) });
        add_subcommands(sections, command, &name);
    }
}

fn subcommands(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|it| it.get_name() != "help")
}

/// A subcommand with no arguments gets only an entry in its parent's section.
fn is_bare(command: &Command) -> bool {
    !command.has_subcommands() && command.get_arguments().all(is_help)
}

fn is_help(arg: &Arg) -> bool {
    matches!(arg.get_action(), ArgAction::Help)
}

fn options(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|arg| !arg.is_positional() && !arg.is_hide_set())
}

/// The names of the commands that have this option, with the same spelling, value and help.
fn takers<'a>(sections: &'a [Section], option: &Arg) -> Vec<&'a str> {
    let is_same = |it: &Arg| {
        (it.get_short(), it.get_long()) == (option.get_short(), option.get_long())
            && (it.get_value_names(), it.get_help())
                == (option.get_value_names(), option.get_help())
    };
    let taking = sections.iter().filter(|section| options(&section.command).any(is_same));
    taking.map(|section| section.name.as_str()).collect()
}

/// Each option that several commands take, under a heading that names those commands.
fn shared_options(page: &mut Vec<u8>, sections: &[Section]) -> io::Result<()> {
    Roff::new().control("SH", ["SHARED OPTIONS"]).to_writer(page)?;
    let groups = sections.iter().flat_map(|Section { command, .. }| {
        options(command).map(move |arg| (takers(sections, arg), command))
    });
    let groups = groups.filter(|(names, _)| names.len() > 1).unique_by(|(names, _)| names.clone());
    for (names, command) in groups.sorted_by_key(|(names, _)| std::cmp::Reverse(names.len())) {
        let heading = names.iter().map(|name| name.trim_start_matches("deepsum ")).join(", ");
        let shown = showing(command, |arg| takers(sections, arg) == names);
        let mut part = Vec::new();
        Man::new(shown.mut_args(|arg| arg.help_heading(None))).render_options_section(&mut part)?;
        let heading = format!(".SS \"For {heading}\"");
        page.write_all(String::from_utf8_lossy(&part).replace(".SH OPTIONS", &heading).as_bytes())?;
    }
    Ok(())
}

/// `command` with only the wanted arguments in sight.
fn showing(command: &Command, is_wanted: impl Fn(&Arg) -> bool) -> Command {
    command.clone().mut_args(|arg| {
        let is_hidden = arg.is_hide_set() || !is_wanted(&arg);
        // clap_mangen would leave the flags that short help omits without their descriptions.
        arg.hide(is_hidden).hide_short_help(false)
    })
}

/// A section for a command, with what would be its own page's sections as subsections.
fn section(
    page: &mut Vec<u8>,
    name: &str,
    command: &Command,
    is_shared: impl Fn(&Arg) -> bool,
) -> io::Result<()> {
    Roff::new().control("SH", [name.to_uppercase().as_str()]).to_writer(page)?;
    let (man, mut parts) = (Man::new(showing(command, |arg| !is_shared(arg))), Vec::new());
    // clap_mangen's own synopsis leaves out the values of options.
    let usage = command.clone().bin_name(name).render_usage().to_string();
    let forms: Vec<_> = usage.trim_start_matches("Usage:").lines().map(str::trim).collect();
    verbatim(&mut parts, "SYNOPSIS", &forms.join("\n"))?;
    man.render_description_section(&mut parts)?;
    man.render_options_section(&mut parts)?;
    let shared = options(command).filter(|arg| is_shared(arg)).map(|arg| match arg.get_long() {
        Some(long) => format!("--{long}"),
        None => format!("-{}", arg.get_short().unwrap_or_default()),
    });
    let shared = shared.sorted().join(" ");
    if !shared.is_empty() {
        Roff::new()
            .control("SH", ["SHARED OPTIONS"])
            .text([roman(shared)])
            .to_writer(&mut parts)?;
    }
    for notes in command.get_before_help().into_iter().chain(command.get_after_help()) {
        verbatim(&mut parts, "NOTES", &notes.to_string())?;
    }
    let bare = subcommands(command).filter(|it| is_bare(it)).map(|it| {
        (format!("{name} {}", it.get_name()), it.get_about().unwrap_or_default().to_string())
    });
    let bare = bare.collect_vec();
    if !bare.is_empty() {
        table(&mut parts, "COMMANDS", bare)?;
    }
    page.write_all(String::from_utf8_lossy(&parts).replace("\n.SH ", "\n.SS ").as_bytes())
}

fn paragraph(page: &mut Vec<u8>, text: &str) -> io::Result<()> {
    Roff::new().control("PP", []).text([roman(text)]).to_writer(page)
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
    let mut roff = Roff::new();
    roff.control("SH", [heading]);
    for (term, meaning) in rows {
        roff.control("TP", []).text([bold(term)]).text([roman(meaning)]);
    }
    roff.to_writer(page)
}
