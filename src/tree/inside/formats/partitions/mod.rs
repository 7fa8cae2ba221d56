//! Partition tables. Each partition is listed as the folder `pN`, N being its number in the table.

pub mod apple;
pub mod gpt;
pub mod layout;
pub mod mbr;

use std::io;

use self::layout::Table;
use crate::source::Medium;

/// The GPT or MBR of a medium that may also be a volume. It is empty if there is neither.
pub fn table(
    head: &[u8],
    medium: &Medium,
    recognises: &dyn Fn(&Medium) -> bool,
) -> io::Result<Table> {
    if gpt::is_in(head, medium) {
        gpt::table(medium)
    } else if mbr::is_in(head, medium) {
        mbr::table(medium, recognises)
    } else {
        Ok(Table::default())
    }
}
