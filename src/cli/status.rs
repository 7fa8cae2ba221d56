//! The exit statuses of each family of command lines.

use super::console::is_closed_pipe;
use crate::core::error::{Error, Result};
use crate::jobs::tally::Exit;

/// The statuses of a pass, of findings, and of a run with no complete answer.
#[derive(Clone, Copy)]
pub struct Statuses([u8; 3]);

impl Statuses {
    pub const VERBS: Self = Self([0, 1, 2]);
    pub const HASHDEEP: Self = Self([0, 1, 1]);
    pub const COREUTILS: Self = Self([0, 1, 1]);

    pub fn code(self, exit: Exit) -> u8 {
        self.0[exit as usize]
    }

    /// `warn` reports the error that stopped the run, if one did.
    pub fn of(self, ended: Result<Exit>, warn: impl FnOnce(&Error)) -> u8 {
        let exit = ended.unwrap_or_else(|error| {
            if !is_closed_pipe(&error) {
                warn(&error);
            }
            Exit::of_error(&error)
        });
        self.code(exit)
    }
}
