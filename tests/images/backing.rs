//! The files that an image names.

use super::*;

/// The overlay, naming `backing`. Unless that `is_raw`, its format is left to be found.
fn overlay(backing: &str, is_raw: bool) -> Vec<u8> {
    let mut bytes = fixture("overlay.qcow2");
    let at = find(&bytes, b"base.raw");
    put(&mut bytes, at, backing.as_bytes());
    put(&mut bytes, 16, &(backing.len() as u32).to_be_bytes());
    if !is_raw {
        let extension = find(&bytes, b"\xe2\x79\x2a\xca");
        bytes[extension] = 1;
    }
    bytes
}

fn overlaid(mut base: Vec<u8>) -> Vec<u8> {
    base.resize(48 << 10, 0);
    base[1 << 10..3 << 10].fill(7);
    base[9 << 10..12 << 10].fill(0);
    base
}

fn descriptor(rest: &str) -> String {
    format!("# Disk DescriptorFile\nversion=1\nCID=1\ncreateType=\"monolithicFlat\"\n{rest}\n")
}

#[test]
fn a_chain_within_the_folder_is_followed() {
    let scratch = Scratch::new();
    scratch.write("vm/top", overlay("old/middle", false));
    scratch.write("vm/old/middle", overlay("../base", false));
    scratch.write("vm/base", fixture("deflate.qcow2"));
    assert_eq!(rows(hash(&scratch, "vm/top")), [row(&overlaid(disk()), "vm/top")]);
}

#[test]
fn a_backing_file_declared_raw_is_not_probed() {
    let scratch = with_fixtures(&["plain.qcow2"]);
    scratch.write("top", overlay("plain.qcow2", true));
    assert_eq!(rows(hash(&scratch, "top")), [row(&overlaid(fixture("plain.qcow2")), "top")]);
}

#[test]
fn a_backing_file_must_be_in_its_declared_format() {
    let declaring = |format: &str| {
        let mut bytes = overlay("base", true);
        let extension = find(&bytes, b"\xe2\x79\x2a\xca");
        put(&mut bytes, extension + 4, &(format.len() as u32).to_be_bytes());
        put(&mut bytes, extension + 8, format.as_bytes());
        bytes
    };
    let scratch = Scratch::new();
    scratch.write("base", fixture("plain.qcow2"));
    scratch.write("top", declaring("qcow2"));
    assert_eq!(rows(hash(&scratch, "top")), [row(&overlaid(disk()), "top")]);
    edit(&scratch, "base", |bytes| bytes[0] ^= 1);
    refuses(&scratch, "top", "backing file base: it should be a qcow2 image");
    scratch.write("top", declaring("luks"));
    refuses(&scratch, "top", "in the format luks");
    scratch.write("flat", disk());
    scratch.write("top", descriptor("RW 73 FLAT \"flat\" 0\nparentFileNameHint=\"base\""));
    refuses(&scratch, "top", "it should be a VMDK image");
}

#[test]
fn a_file_elsewhere_needs_its_folder_allowed() {
    let scratch = Scratch::new();
    scratch.write("vm-private/base", disk());
    scratch.write("other/file", "");
    for name in ["../vm-private/base", scratch.path("vm-private/base").to_str().unwrap()] {
        scratch.write("vm/top", overlay(name, true));
        refuses(&scratch, "vm/top", "--allow-backing");
        refuses(&scratch, "--allow-backing other vm/top", "--allow-backing");
        let allowed = hash(&scratch, "--allow-backing other --allow-backing vm-private vm/top");
        assert_eq!(rows(allowed), [row(&overlaid(disk()), "vm/top")]);
    }
}

#[test]
fn every_command_takes_the_advice_to_allow_a_folder() {
    let scratch = Scratch::with_files(&[("t/a", "abc")]);
    let mut top = overlay("../base/disk", true);
    // With no clusters of its own, the overlay is its backing file.
    let table = u64::from_be_bytes(top[40..48].try_into().unwrap());
    put(&mut top, table as usize, &[0; 8]);
    scratch.write("vm/top", top);
    scratch.write("base/disk", packing::tar([("a", "abc")]));
    scratch.run("deepsum update m t").exits(0);
    for command in ["triage --good m", "compare", "audit m", "update m", "diff t"] {
        let line = format!("deepsum {command} vm/top --inside");
        scratch.run(&line).exits(2).mentions("--allow-backing");
        scratch.run(&format!("{line} --allow-backing base")).exits(0);
    }
}

#[test]
fn every_way_of_naming_a_file_elsewhere_is_refused() {
    let mut with_data_file = overlay("", true);
    let extension = find(&with_data_file, b"\xe2\x79\x2a\xca");
    put(&mut with_data_file, extension, b"DATA\0\0\0\x07../base");
    with_data_file[79] = 4;
    for image in [
        with_data_file,
        overlay("inner", false),
        descriptor("RW 73 FLAT \"../base\" 0").into(),
        descriptor("RW 73 FLAT \"own\" 0\nparentFileNameHint=\"../base\"").into(),
    ] {
        let scratch = Scratch::new();
        scratch.write("base", disk());
        scratch.write("vm/own", disk());
        scratch.write("vm/inner", overlay("../base", true));
        scratch.write("vm/top", image);
        refuses(&scratch, "vm/top", "outside the image's folder");
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_judged_by_where_it_leads() {
    let scratch = Scratch::new();
    scratch.write("private/base", disk());
    scratch.write("vm/by-file", overlay("file", true));
    scratch.write("vm/by-folder", overlay("folder/base", true));
    std::os::unix::fs::symlink("../private/base", scratch.path("vm/file")).unwrap();
    std::os::unix::fs::symlink("../private", scratch.path("vm/folder")).unwrap();
    refuses(&scratch, "vm/by-file", "outside the image's folder");
    refuses(&scratch, "vm/by-folder", "outside the image's folder");
}

#[test]
fn a_protocol_is_never_opened() {
    let scratch = Scratch::new();
    for name in ["nbd+unix:///?socket=absent", r#"json:{"driver":"null-co"}"#, "file:base"] {
        scratch.write("top", overlay(name, true));
        refuses(&scratch, "--allow-backing . top", "never opened");
    }
    scratch.write("top", descriptor("RW 1 FLAT \"nbd:unix:absent\" 0"));
    refuses(&scratch, "top", "never opened");
}

#[test]
fn a_missing_or_looping_chain_is_refused() {
    let scratch = Scratch::new();
    scratch.write("a", overlay("b", false));
    refuses(&scratch, "a", "backing file b");
    scratch.write("b", overlay("a", false));
    refuses(&scratch, "a", "loops");
}

#[test]
fn vmdk_extents_must_be_whole_and_hold_data() {
    let scratch = Scratch::new();
    scratch.write("flat", disk());
    let mut nested = fixture("stream.vmdk");
    nested[12..20].fill(0);
    scratch.write("nested", nested);
    for (extent, words) in [
        ("RW 74 FLAT \"flat\" 0", "truncated"),
        ("RW 73 FLAT \"flat\" 0\nRW 8 VMFSRAW \"flat\"", "cannot be read"),
        ("RW 73 SPARSE \"nested\"", "it is a descriptor"),
        ("", "no extents"),
    ] {
        scratch.write("top", descriptor(extent));
        refuses(&scratch, "top", words);
    }
}
