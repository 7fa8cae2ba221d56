//! Tells the tally of everything that a walk meets, before a job sees it.

use std::io;
use std::path::Path;

use super::event::{Event, Listener, Notice, NoticeKind, Standing};
use super::findings::counted;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::options::{EXCLUDE, FOLLOW, ONLY, hint};
use crate::core::record::{Algorithm, Algorithms};
use crate::engine::{Outcome, Taken};
use crate::tree::{WalkLog, Walked};

pub struct Intake<'a, 'l> {
    pub listener: &'a mut Listener<'l>,
    log: &'a WalkLog,
    /// Files that were read.
    pub read: u64,
    pub unread: u64,
    /// Links, special files and others that were listed and not read.
    pub left_out: u64,
}

impl<'a, 'l> Intake<'a, 'l> {
    pub fn new(log: &'a WalkLog, listener: &'a mut Listener<'l>) -> Self {
        Self { listener, log, read: 0, unread: 0, left_out: 0 }
    }

    pub fn take(&mut self, walked: Walked, outcome: Outcome) -> Result<Taken> {
        let taken = Taken::new(walked, outcome);
        let failed =
            if let Taken::Unread(it) = &taken { names::bytes(&*it.name.path) } else { b"" };
        self.count(&taken, failed).map(|()| taken)
    }

    /// For a job that prints names in a way of its own. A failure goes by the name `failed`.
    pub fn count(&mut self, taken: &Taken, failed: &[u8]) -> Result<()> {
        self.send_notices()?;
        match taken {
            Taken::Read(..) => self.read += 1,
            Taken::LeftOut(_) => self.left_out += 1,
            Taken::Unread(failure) => {
                self.unread += 1;
                (self.listener)(Event::about(failed, NoticeKind::Unread(&failure.error)))?;
            }
        }
        Ok(())
    }

    /// Follows the last file.
    pub fn finish(&mut self) -> Result<()> {
        self.send_notices()?;
        (self.listener)(Event::LeftOut(self.left_out + self.log.take_left_out()))
    }

    /// As [`finish`](Self::finish), for a job that compares the walk with a list, so that each
    /// entry has a finding. `undescribed` counts those that the list could not have named.
    pub fn finish_scan(mut self, undescribed: usize, root: Option<&Path>) -> Result<()> {
        self.left_out += undescribed as u64;
        self.finish()?;
        if undescribed == 0 {
            return Ok(());
        }
        let text = format!(
            "passed over {} that the list has no way to describe (links, devices, pipes or sockets)",
            counted(undescribed, "name")
        );
        let (name, kind) = (root.map(names::bytes), NoticeKind::Remark(&text));
        (self.listener)(Event::Notice(Notice { name, kind }))
    }

    /// For a job to which a tree without files is a mistake.
    pub fn require_files(&mut self) -> Result<()> {
        let problem = match (self.read + self.unread, self.left_out) {
            (1.., _) => return (self.listener)(Event::Conclusion(Standing::Read)),
            (0, 0) => {
                format!(
                    "found no files; is the drive mounted, and do {ONLY} and {EXCLUDE} leave any?"
                )
            }
            _ => format!(
                "found only links and special files, so nothing was read; {FOLLOW} follows links"
            ),
        };
        Err(Error::Refused(problem))
    }

    fn send_notices(&mut self) -> Result<()> {
        self.log.take_notices().try_for_each(|(name, text)| {
            (self.listener)(Event::about(names::bytes(&*name.path), NoticeKind::Remark(&text)))
        })
    }
}

/// Makes a failure of what differs from a digest that its evidence stores. A chunk that was rewritten
/// with its checksum, or a foreign segment, shows in nothing else.
pub fn held_to_stored_digests(walked: &Walked, outcome: Outcome, columns: &Algorithms) -> Outcome {
    let (Ok(entry), Outcome::Hashed(hashed)) = (walked, &outcome) else { return outcome };
    let differing = entry.stored_digests().iter().find_map(|stored| {
        let algorithm = Algorithm::from(stored.algorithm);
        (*hashed.record.digest(columns, algorithm)? != *stored.value).then_some(algorithm)
    });
    differing.map_or(outcome, |algorithm| {
        let advice = hint("; --verify-image shows both");
        let problem = format!("its {algorithm} is not the one that the image stores{advice}");
        Outcome::Failed(io::Error::other(problem))
    })
}
