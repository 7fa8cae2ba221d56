//! FAT12, FAT16, FAT32 and exFAT. They differ in their boot sectors and in the entries of their
//! folders, and share the chains of clusters and the walk.

pub mod classic;
mod classic_folder;
mod entry;
pub mod exfat;
mod exfat_folder;
mod heap;
mod walk;
