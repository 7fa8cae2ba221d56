//! Counts the events of a run, and gives its status. No job has a status of its own, so a report and
//! its status cannot disagree.

use super::event::{Event, Standing};
use crate::core::error::Error;
use crate::fixity::verdict::{Action, Finding, Status};

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Everything that was asked for was done, and nothing is wrong. The program exits with 0.
    Passed,
    /// Something is wrong with the data. The program exits with 1.
    Findings,
    /// There is no complete answer. The program exits with 2.
    Incomplete,
}

impl Exit {
    /// Of a run that an error has stopped. A bad signature is an answer.
    pub(crate) fn of_error(error: &Error) -> Self {
        if matches!(error, Error::Unauthentic { .. }) { Self::Findings } else { Self::Incomplete }
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    allowed: Vec<Status>,
    has_proof: bool,
    faults: u64,
    gaps: u64,
    /// The files and folders that the selection left out.
    pub left_out: u64,
}

impl Tally {
    pub fn count(&mut self, event: Event) -> Standing {
        let standing = match event {
            Event::Notice(notice) => notice.standing(),
            Event::Conclusion(standing) => standing,
            Event::Finding(finding) => self.standing_of(finding),
            Event::LastCheck(line) => match line.last.status {
                Status::Unchecked => Standing::LeftOut,
                status if status.is_match() => Standing::Matched,
                _ => Standing::Earlier,
            },
            Event::Classified(file) => file.class.standing(),
            Event::Checked(file) => file.verdict.standing(),
            Event::Copied(result) => result.status.standing(),
            Event::Image(report) => report.standing(),
            Event::Indexed(..) => Standing::Read,
            Event::Allow(statuses) => {
                self.allowed.extend(statuses);
                Standing::Notice
            }
            Event::LeftOut(count) => {
                self.left_out += count;
                Standing::LeftOut
            }
            _ => Standing::Notice,
        };
        match standing {
            Standing::Matched | Standing::Read => self.has_proof = true,
            Standing::Fault => self.faults += 1,
            Standing::Gap | Standing::Unread => self.gaps += 1,
            Standing::LeftOut | Standing::Allowed | Standing::Notice | Standing::Earlier => {}
        }
        standing
    }

    fn standing_of(&mut self, finding: &Finding) -> Standing {
        self.has_proof |= finding.status.is_match();
        match finding.status {
            Status::Unreadable => Standing::Gap,
            _ if finding.action.is_some_and(Action::keeps_record) => Standing::Fault,
            Status::Ok => Standing::Matched,
            Status::Unchecked => Standing::LeftOut,
            status if status.is_difference() && !self.allowed.contains(&status) => Standing::Fault,
            _ => Standing::Allowed,
        }
    }

    /// A gap outranks a fault, and a pass needs proof: that nothing objected is not enough.
    pub fn exit(&self) -> Exit {
        match self {
            Self { gaps: 1.., .. } => Exit::Incomplete,
            Self { faults: 1.., .. } => Exit::Findings,
            Self { has_proof: true, .. } => Exit::Passed,
            _ => Exit::Incomplete,
        }
    }

    /// Why a run with no gap and no fault has not passed.
    pub fn shortfall(&self) -> Option<Error> {
        (self.gaps + self.faults == 0 && !self.has_proof)
            .then(|| Error::Refused("nothing was verified: no file was read and matched".into()))
    }

    pub fn has_gaps(&self) -> bool {
        self.gaps > 0
    }
}
