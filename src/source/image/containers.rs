//! The table of disk containers. To add one, write its file and give it a line here.

use std::io;
use std::path::Path;

use super::content::OpenedImage;
use super::handle::Handle;
use super::layer::{self, OpenNamed};
use super::place::Place;
use super::{ewf, qcow2, vdi, vhd, vhdx, vmdk};
use OpenWith::{Layer, Nothing, Whole};

use crate::source::kit::has;

/// Tried in order. Footers come last, since a disk inside another container may end in one.
#[rustfmt::skip]
static CONTAINERS: &[DiskContainer] = &[
    row(ewf::NAME, |it| ewf::has_signature(&it.head), Whole(ewf::open)),
    row("qcow version 1", |it| it.begins(b"QFI\xfb\0\0\0\x01"), Nothing),
    row("qcow2", |it| it.begins(b"QFI\xfb"), Layer(qcow2::read)),
    row(vmdk::NAME, |it| vmdk::has_signature(&it.head), Layer(vmdk::read)),
    row(vhdx::NAME, |it| it.begins(b"vhdxfile"), Layer(vhdx::read)),
    row(vhd::NAME, |it| it.begins(vhd::SIGNATURE), Layer(vhd::read)),
    row("VDI", |it| has(&it.head, 64, b"\x7f\x10\xda\xbe"), Layer(vdi::read)),
    row("QED", |it| it.begins(b"QED\0"), Nothing),
    row("Parallels", |it| it.begins(b"WithoutFreeSpace") || it.begins(b"WithouFreSpacExt"), Nothing),
    row("AFF", |it| it.begins(b"AFF10\r\n\0"), Nothing),
    row("AD1", |it| it.begins(b"ADSEGMENTEDFILE\0"), Nothing),
    row("encrypted FTK Imager", |it| it.begins(b"ADCRYPT\0"), Nothing),
    row("Android sparse", |it| it.begins(b"\x3a\xff\x26\xed\x01\0"), Nothing),
    row("Bochs", |it| it.begins(b"Bochs Virtual HD Image\0"), Nothing),
    row("cloop", |it| it.begins(b"#!/bin/sh\n#V2.0 Format\n"), Nothing),
    row("Partclone", |it| it.begins(b"partclone-image"), Nothing),
    row("ntfsclone", |it| it.begins(b"\0ntfsclone-image"), Nothing),
    row("Proxmox VMA", |it| it.begins(b"VMA\0\0\0\0\x01"), Nothing),
    row("Apple sparse", |it| it.begins(b"sprs\0\0\0\x03") || it.begins(b"shdw\0\0\0\x01"), Nothing),
    row("encrypted Apple DMG", |it| it.begins(b"encrcdsa") || it.footer.ends_with(b"cdsaencr"), Nothing),
    row("AFF4", |it| it.begins(b"PK\x03\x04") && has(&it.head, 30, b"container.description"), Nothing),
    row(vhd::NAME, |it| vhd::footer_in(&it.footer).is_some(), Layer(vhd::read)),
    row("AFF4", |it| it.begins(b"PK\x03\x04") && ends_as_aff4(&it.footer), Nothing),
    row("Apple DMG", |it| it.footer.starts_with(b"koly\0\0\0\x04"), Nothing),
];

const HEAD: u64 = 1024;
const FOOTER: u64 = 512;

type MagicTest = fn(&FileEnds) -> bool;

pub struct DiskContainer {
    pub name: &'static str,
    has_magic: MagicTest,
    pub open: OpenWith,
}

pub enum OpenWith {
    /// A function that opens the whole image, given its first file.
    Whole(fn(&dyn Place, &Path, Handle) -> io::Result<OpenedImage>),
    /// A function that reads the header of one layer of a virtual disk, which may have a backing file.
    Layer(fn(&Handle, &mut OpenNamed) -> io::Result<layer::Layer>),
    /// It cannot be read. It is listed so that it is never mistaken for a raw disk.
    Nothing,
}

/// The first [`HEAD`] bytes of a file, or more of a text, and its last [`FOOTER`] bytes.
struct FileEnds {
    head: Vec<u8>,
    footer: Vec<u8>,
}

impl FileEnds {
    fn begins(&self, signature: &[u8]) -> bool {
        self.head.starts_with(signature)
    }
}

/// The zip's comment is the volume's name, and its description is one of the last members.
fn ends_as_aff4(footer: &[u8]) -> bool {
    let end = memchr::memmem::rfind(footer, b"PK\x05\x06");
    let is_entry = |at: usize| at >= 46 && has(footer, at - 46, b"PK\x01\x02");
    end.is_some_and(|end| has(footer, end + 22, b"aff4://"))
        || memchr::memmem::find_iter(footer, b"container.description").any(is_entry)
}

const fn row(name: &'static str, has_magic: MagicTest, open: OpenWith) -> DiskContainer {
    DiskContainer { name, has_magic, open }
}

impl DiskContainer {
    /// The container that `file` is, or `None` if it is only its own bytes. Its name plays no part.
    pub fn of(file: &Handle) -> io::Result<Option<&'static Self>> {
        let mut ends = FileEnds { head: file.up_to(0, HEAD)?, footer: Vec::new() };
        if vmdk::may_be_descriptor(&ends.head) {
            ends.head = file.up_to(0, vmdk::LONGEST_DESCRIPTOR)?;
        }
        let find = |ends: &FileEnds| CONTAINERS.iter().find(|row| (row.has_magic)(ends));
        // The end is read only if it is needed, so that a bad sector there hides no container.
        if find(&ends).is_none() && file.is_seekable() {
            ends.footer = file.up_to(file.size.saturating_sub(FOOTER), FOOTER)?;
        }
        Ok(find(&ends))
    }
}
