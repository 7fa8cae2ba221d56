//! The library's API. Like the command line, it only describes a job, runs its driver in `jobs`, and
//! hands each event to the tally and then to the caller.

mod digests;
mod jobs;
mod list;
mod options;
mod summary;
mod tree;

pub use digests::{Contents, Digests, HashedFile};
pub use list::{List, ListedFile, build_index};
pub use options::{TriageOptions, UpdateOptions};
pub use summary::Summary;
pub use tree::Tree;
