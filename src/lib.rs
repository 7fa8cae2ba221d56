#![doc = include_str!("../docs/library.md")]

#[allow(unsafe_code, reason = "platform calls")]
mod sys;

mod core;
#[allow(unsafe_code, reason = "SIMD kernels")]
mod digest;
mod engine;
mod fixity;
mod jobs;
mod known;
mod library;
mod list;
mod report;
mod source;
mod tree;
#[cfg(feature = "cli")]
mod tuning;

pub use crate::core::error::{Error, Result};
pub use crate::engine::Cancel;
pub use crate::fixity::verdict::{Action, Finding, Note, Status};
pub use crate::jobs::copy::Packaging;
pub use crate::jobs::event::copy::{CopyResult as CopiedFile, CopyStatus};
pub use crate::jobs::event::triage::{Class, Classified as ClassifiedFile, Match};
pub use crate::jobs::event::{Notice, NoticeKind};
pub use crate::jobs::tally::Exit as Outcome;
pub use crate::library::{
    Contents, Digests, HashedFile, List, ListedFile, Summary, Tree, TriageOptions, UpdateOptions,
    build_index,
};

/// The binary's entry point. Not part of the promised API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

/// What the benchmarks and the fuzzer drive. Not part of the promised API.
#[doc(hidden)]
pub mod internals {
    pub use crate::core::record::*;
    pub use crate::digest::*;

    #[cfg(fuzzing)]
    pub type Parser = Box<dyn Fn(&[u8]) -> bool + Send + Sync>;

    /// The function that drives a parser and checks its invariants, by its name in `scripts/fuzz`.
    #[cfg(fuzzing)]
    pub fn parser(name: &str) -> Option<Parser> {
        Some(Box::new(match name {
            "lists" => crate::list::exercise,
            "state" => crate::fixity::manifest::exercise,
            "index" => crate::known::index::exercise,
            "images" => crate::source::image::testing::exercise,
            "similarity" => crate::digest::similarity::exercise,
            "git" => crate::tree::gitignore::exercise,
            "shares" => crate::list::share::exercise,
            "settings" => crate::tuning::saved::exercise,
            _ => {
                let fixtures = crate::tree::inside::testing::FixtureSet::of_reader(name)?;
                return Some(Box::new(move |input| fixtures.exercise(input)));
            }
        }))
    }
}
