//! A packing list: a history flattened into one hash list, which travels without its chain.

use std::path::Path;

use super::history::History;
use super::xml::Element;
use crate::core::error::{Error, Result};
use crate::core::names;
use crate::core::own_file::read_start;
use crate::fixity::package::claims::Claims;
use crate::fixity::package::files::LARGEST_LIST;

/// Room for what precedes the process.
const HEAD: u64 = 64 << 10;

pub struct PackingList {
    name: String,
    list: Element,
}

impl PackingList {
    pub const NAME: &str = "ASC MHL packing list";

    /// `None` if the file is something else, such as one generation of a history.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let read = |length| read_start(path, length);
        let head = path.is_file().then(|| read(HEAD).ok()).flatten().unwrap_or_default();
        let (head, ..) = encoding_rs::UTF_8.decode(&head);
        let is_xml = head.trim_start().starts_with('<');
        if !(is_xml && head.contains("urn:ASC:MHL") && head.contains(">flatten</")) {
            return Ok(None);
        }
        let list = Element::parse(&read(LARGEST_LIST).map_err(Error::at(path))?, "hashlist");
        let list = list.map_err(|problem| Error::damaged(path, None, &problem))?;
        Ok(Some(Self { name: names::shown(path).into(), list }))
    }

    pub fn read(&self, claims: &mut Claims) {
        let history = History::of_list(claims, &self.name, &self.list);
        claims.require_listed(|path| !history.ignores(path, false));
    }
}
