//! How a job ended.

/// A job's exit status. A worse one outranks a better one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Passed = 0,
    /// Something is wrong with the data.
    Findings = 1,
    /// There is no complete answer.
    Incomplete = 2,
}

impl Exit {
    /// A run that left something unread is incomplete, whatever it found in the rest.
    pub fn new(is_complete: bool, has_failures: bool) -> Self {
        match (is_complete, has_failures) {
            (false, _) => Self::Incomplete,
            (true, true) => Self::Findings,
            (true, false) => Self::Passed,
        }
    }
}
