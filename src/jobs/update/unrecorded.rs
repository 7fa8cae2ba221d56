//! The differences that an update has reported and not recorded.

use crate::fixity::verdict::{Action, Finding, Status};

#[derive(Default)]
pub struct Unrecorded {
    pub held: Vec<Vec<u8>>,
    /// The others that a refusal has left as they were.
    pub refused: Vec<Vec<u8>>,
    pub has_suspects: bool,
    pub has_missing: bool,
}

impl Unrecorded {
    pub fn add(&mut self, finding: &Finding) {
        let Some(action) = finding.action else { return };
        let paths = if action.keeps_record() { &mut self.held } else { &mut self.refused };
        paths.push(finding.path.into());
        self.has_suspects |= action == Action::NeedsAcceptFile;
        self.has_missing |= finding.status == Status::Missing;
    }
}
