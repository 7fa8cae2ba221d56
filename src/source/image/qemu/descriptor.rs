//! The descriptor of a VMDK image, which lists the files that hold its data.

/// An image whose data are in other files.
#[cfg_attr(not(unix), expect(dead_code, reason = "only qemu-nbd is told"))]
pub struct VmdkDescriptor {
    /// Its content id and its parent's. QEMU checks that a parent was not written to since.
    pub ids: [u32; 2],
    pub extents: Vec<(usize, VmdkExtent)>,
}

pub struct VmdkExtent {
    pub sectors: u64,
    pub kind: &'static str,
    pub name: Vec<u8>,
    /// Where a flat extent begins in its file, in sectors.
    pub start: u64,
}

#[cfg(unix)]
impl VmdkDescriptor {
    /// A new descriptor for QEMU, with only the extents that were checked and none of the original text.
    pub fn rewritten(&self, name_of: impl Fn(usize) -> String) -> String {
        let [own, parent] = self.ids;
        let mut text = format!(
            "# Disk DescriptorFile\nversion=1\nCID={own:08x}\nparentCID={parent:08x}\n\
             createType=\"monolithicFlat\"\n"
        );
        for (file, VmdkExtent { sectors, kind, start, .. }) in &self.extents {
            let start = if *kind == "FLAT" { format!(" {start}") } else { String::new() };
            text += &format!("RW {sectors} {kind} \"{}\"{start}\n", name_of(*file));
        }
        text
    }
}
