//! How a message names an option: by its flag once the command line has asked for that, and
//! otherwise by the library's method. `tests/architecture` finds a flag that is named in any other way.
//!
//! Messages arise in every layer and on every thread, and who reads them is the same for a whole
//! process. So this is the one setting that is not passed down. It changes words, and nothing else.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static NAMES_FLAGS: AtomicBool = AtomicBool::new(false);

#[cfg(feature = "cli")]
pub fn name_flags() {
    NAMES_FLAGS.store(true, Relaxed);
}

/// The words for the command line, or those for a library's user.
pub fn either<T>(with_flags: T, without: T) -> T {
    if NAMES_FLAGS.load(Relaxed) { with_flags } else { without }
}

/// Advice that only a user of the command line can follow. For others it is empty.
pub fn hint<T: Default>(with_flags: T) -> T {
    either(with_flags, T::default())
}

#[derive(Clone, Copy)]
pub struct OptionName(&'static str, &'static str);

impl fmt::Display for OptionName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(either(self.0, self.1))
    }
}

pub const ACCEPT: OptionName = OptionName("--accept", "`accept`");
pub const ACCEPT_FILE: OptionName = OptionName("--accept-file", "`accept_file`");
pub const ALGORITHM: OptionName = OptionName("-c", "`digests`");
pub const BAD: OptionName = OptionName("--bad", "`bad`");
pub const EXCLUDE: OptionName = OptionName("--exclude", "`exclude`");
pub const EXPECT: OptionName = OptionName("--expect", "`expect_digest`");
pub const FOLLOW: OptionName = OptionName("--follow", "`follow_links`");
pub const INSIDE: OptionName = OptionName("--inside", "`inside`");
pub const KEY_FILE: OptionName = OptionName("--key-file", "`key_file`");
pub const MAX_CHANGES: OptionName = OptionName("--max-changes", "`max_changes`");
pub const NESTED: OptionName = OptionName("--nested", "`nested`");
pub const ONLY: OptionName = OptionName("--only", "`only`");
pub const PRUNE: OptionName = OptionName("--prune", "`prune`");
pub const PUBKEY: OptionName = OptionName("--pubkey", "`signed_by`");
pub const THRESHOLD: OptionName = OptionName("--threshold", "`threshold`");

// The library has none of these.
pub const DIGEST: OptionName = OptionName("--digest", "the digest");
pub const FROM: OptionName = OptionName("--from", "the list to begin from");
pub const INFO: OptionName = OptionName("--info", "the package's information");
pub const QUICK: OptionName = OptionName("--quick", "a quick audit");
pub const REPAIR_FROM: OptionName = OptionName("--repair-from", "the replica");
pub const RESTORE: OptionName = OptionName("--restore", "the path to restore");
pub const RESUME: OptionName = OptionName("--resume", "the checkpoint");
pub const STRIP_PREFIX: OptionName = OptionName("--strip-prefix", "the prefix");
pub const TRACK: OptionName = OptionName("--track", "tracking");
pub const UNEXCLUDE: OptionName = OptionName("--unexclude", "lifting the exclusion");
pub const UNTRACK: OptionName = OptionName("--untrack", "untracking");
