//! What a comparison reports.

use std::path::Path;
use std::sync::Arc;

/// What a file, or an entry of a list, is called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// Its path as given, or its name as listed.
    pub name: Vec<u8>,
    /// The list that it came from.
    pub list: Option<Arc<Path>>,
}

/// What kind of results a comparison will give.
#[derive(Clone, Copy, Debug, Default)]
pub struct CompareMode {
    pub has_groups: bool,
    /// A lower score is a closer match.
    pub is_distance: bool,
    /// Several lists stand on one side, so a name alone does not say which it came from.
    pub names_lists: bool,
}
