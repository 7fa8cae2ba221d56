//! `ring` for the systems that have no io_uring.

use std::fs::File;

use super::platform::Folder;

pub enum FileRing {}

impl FileRing {
    pub const CAPACITY: usize = 1;

    pub fn new() -> Option<Self> {
        None
    }

    pub fn open_cached(&mut self, _: &Folder, _names: &[&[u8]]) -> Vec<Option<File>> {
        match *self {}
    }

    pub fn read_starts<'a>(
        &mut self,
        _: impl Iterator<Item = (&'a File, &'a mut [u8])>,
        _may_wait: bool,
    ) -> Vec<Option<usize>> {
        match *self {}
    }

    pub fn close(&mut self, _: Vec<File>) {
        match *self {}
    }
}
