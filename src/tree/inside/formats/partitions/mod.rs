//! Partition tables. Each partition is listed as the folder `pN`, N being its number in the table.

pub mod apple;
pub mod gpt;
pub mod layout;
pub mod mbr;
