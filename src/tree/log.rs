//! What a walk has to tell besides its entries.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam_channel::{Receiver, Sender};

use super::entry::Name;

type Notice = (Name, String);

/// Clones share one log, so a walk may write on its own thread while its job reads.
#[derive(Clone, Debug)]
pub struct WalkLog {
    notices: (Sender<Notice>, Receiver<Notice>),
    left_out: Arc<AtomicU64>,
    names: Arc<AtomicU64>,
}

impl Default for WalkLog {
    fn default() -> Self {
        Self {
            notices: crossbeam_channel::unbounded(),
            left_out: Arc::default(),
            names: Arc::default(),
        }
    }
}

impl WalkLog {
    pub fn notice(&self, name: &Name, text: &str) {
        _ = self.notices.0.send((name.clone(), text.into()));
    }

    /// Counts a file, or a whole folder, that the selection leaves out. Gives nothing to yield.
    pub(super) fn leave_out<T>(&self) -> Option<T> {
        self.left_out.fetch_add(1, Relaxed);
        None
    }

    pub(super) fn add_name(&self, key: u64) {
        self.names.fetch_add(key, Relaxed);
    }

    /// The wrapping sum of the keys of all files that a walk for one share met, whoever they fall to.
    #[cfg(feature = "cli")]
    pub fn sum_of_names(&self) -> u64 {
        self.names.load(Relaxed)
    }

    pub fn take_notices(&self) -> impl Iterator<Item = Notice> {
        self.notices.1.try_iter()
    }

    pub fn take_left_out(&self) -> u64 {
        self.left_out.swap(0, Relaxed)
    }
}
