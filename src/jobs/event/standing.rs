//! How an event bears on the status of its run.

/// Everything that a run meets ends as exactly one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It was read, and is what it should be.
    Matched,
    /// It was read, and nothing says what it should be.
    Read,
    /// It was not read, since nobody asked for that.
    LeftOut,
    /// It differs in a way that the request permits.
    Allowed,
    /// It is worth knowing, and changes no status.
    Notice,
    /// An earlier run failed over it, and this one only tells of that.
    Earlier,
    /// Something is wrong with the data.
    Fault,
    /// It was asked for, and not read.
    Gap,
    /// The row of a file whose gap has been sent as a notice.
    Unread,
}

impl Standing {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Earlier | Self::Fault | Self::Gap | Self::Unread)
    }

    pub fn fault_if(is_wrong: bool) -> Self {
        if is_wrong { Self::Fault } else { Self::Matched }
    }
}
