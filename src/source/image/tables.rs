//! Reads the entries of an image's tables through a few pages that each thread keeps. So no worker
//! waits for another, and memory does not grow with the disk.

use std::cell::RefCell;
use std::io;

use super::handle::Handle;
use crate::source::kit::array;

const PAGE: u64 = 4096;
const KEPT: usize = 32;

/// A file's key and a page's number there, with its bytes. The latest to be used comes first.
type Pages = Vec<((u64, u64), Vec<u8>)>;

thread_local!(static PAGES: RefCell<Pages> = RefCell::default());

impl Handle {
    /// As [`array`](Self::array), for bytes whose neighbours are likely to be wanted next.
    pub fn entry<const N: usize>(&self, offset: u64) -> io::Result<[u8; N]> {
        let (id, skip) = ((self.key, offset / PAGE), (offset % PAGE) as usize);
        if skip + N > PAGE as usize || !self.holds(offset, N as u64) {
            return self.array(offset);
        }
        let kept = PAGES.with_borrow_mut(|pages| {
            let at = pages.iter().position(|page| page.0 == id)?;
            pages[..=at].rotate_right(1);
            Some(array(&pages[0].1, skip))
        });
        if let Some(entry) = kept {
            return Ok(entry);
        }
        // The pages are not borrowed meanwhile, as this file may lie in another image.
        let mut page = vec![0; PAGE.min(self.size - id.1 * PAGE) as usize];
        self.fill_aside(id.1 * PAGE, &mut page)?;
        let entry = array(&page, skip);
        PAGES.with_borrow_mut(|pages| {
            pages.truncate(KEPT - 1);
            pages.insert(0, (id, page));
        });
        Ok(entry)
    }
}
