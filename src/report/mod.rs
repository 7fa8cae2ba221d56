//! Writers. Digests become hex and names become text only here.

pub mod compare;
pub mod evidence;
pub mod findings;
pub mod triage;

/// How `triage` and `compare` print their results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
    /// Lines for people to read
    Text,
    /// One object a line
    Json,
    /// A header, then one row a result; any summary goes to stderr
    Csv,
}
