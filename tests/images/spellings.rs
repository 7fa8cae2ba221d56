//! What a format allows gives the right digest, or is refused by name and not called damaged.

use super::*;

#[track_caller]
fn is_unsupported(scratch: &Scratch, name: &str, words: &str) {
    refuses(scratch, name, words);
    assert!(!hash(scratch, name).stderr.contains("damaged"), "{name}");
}

#[test]
fn the_copy_of_an_e01s_volume_may_leave_fields_at_zero() {
    for zeros in [8..12, 12..16, 16..24, 0..1048] {
        let scratch = with_fixtures(&["encase6.E01"]);
        edit(&scratch, "encase6.E01", |bytes| {
            let data = section(bytes, "data") + 76;
            bytes[data..][zeros].fill(0);
            seal(bytes, data, 1048);
        });
        assert_eq!(report(&scratch, "encase6.E01", 0)["digests"][0]["computed"], md5(disk()));
    }
}

#[test]
fn kinds_that_cannot_be_read_are_named() {
    for (name, at, byte, words) in [
        ("encase6.E01", 8, 0x21, "zstd"),
        ("encase6.E01", 8, 0x81, "encrypted"),
        ("encase6.E01", 8, 0xa1, "encrypted"),
        ("zlib.Ex01", 8, 3, "version 3"),
        ("zlib.Ex01", 10, 3, "compression method 3"),
        ("plain.qcow2", 78, 1, "feature of bit 8"),
        ("empty.vdi", 68, 0, "another version"),
        ("empty.vdi", 76, 4, "differencing"),
        ("empty.vdi", 381, 2, "extra data"),
        ("stream.vmdk", 77, 2, "anything but deflate"),
        ("stream.vmdk", 12, 64, "listed with"),
    ] {
        let scratch = with_fixtures(&[name]);
        edit(&scratch, name, |bytes| bytes[at] = byte);
        is_unsupported(&scratch, name, words);
        assert_eq!(report(&scratch, name, 2)["status"], "unreadable");
    }
}

/// Gives a VHD footer another creator, a geometry of 68 sectors, and its checksum.
fn as_virtualbox_writes(footer: &mut [u8]) {
    put(footer, 28, b"vbox");
    put(footer, 56, &[0, 1, 4, 17]);
    put(footer, 64, &[0; 4]);
    let sum: u32 = footer.iter().map(|&byte| u32::from(byte)).sum();
    put(footer, 64, &(!sum).to_be_bytes());
}

fn fixed_vhd() -> Vec<u8> {
    let mut footer = fixture("empty.vhd")[..512].to_vec();
    put(&mut footer, 48, &(disk().len() as u64).to_be_bytes());
    footer[63] = 2;
    as_virtualbox_writes(&mut footer);
    [disk(), footer].concat()
}

#[test]
fn a_fixed_vhd_is_as_long_as_its_footer_says() {
    let (scratch, image) = (Scratch::new(), fixed_vhd());
    for length in [image.len(), image.len() - 1] {
        scratch.write("a.vhd", &image[..length]);
        assert_eq!(rows(hash(&scratch, "a.vhd")), [row(&disk(), "a.vhd")]);
    }
    scratch.write("a.vhd", &image[512..]);
    refuses(&scratch, "a.vhd", "truncated");
    scratch.write("a.vhd", &image);
    edit(&scratch, "a.vhd", |bytes| bytes[disk().len() + 54] = 1);
    refuses(&scratch, "a.vhd", "checksum");
    scratch.write("a.vhd", &image[..20_480]);
    scratch.write("a.v01", &image[20_480..]);
    is_unsupported(&scratch, "a.vhd", "split");
}

#[test]
fn a_dynamic_vhd_is_as_long_as_its_footer_says() {
    let scratch = with_fixtures(&["empty.vhd"]);
    edit(&scratch, "empty.vhd", |bytes| {
        as_virtualbox_writes(&mut bytes[..512]);
        as_virtualbox_writes(&mut bytes[2048..]);
    });
    assert_eq!(rows(hash(&scratch, "empty.vhd")), [row(&[0; 65_536], "empty.vhd")]);
}

const DESCRIPTOR: &str = "version=1\nCID=1\nparentCID=ffffffff\ncreateType=\"custom\"\n\
                          RW 3 FLAT \"data\" 1\nRDONLY 70 VMFS \"data\" 4\n";

fn with_descriptor(text: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("data", [vec![9; 512], disk()].concat());
    scratch.write("a.vmdk", text);
    scratch
}

fn descriptors() -> Vec<String> {
    let remarks = "# a remark\n".repeat(500);
    let starts =
        ["", "\n\n  ", "# disk descriptor file\n", "\u{feff}", "encoding=\"UTF-8\"\n", &remarks];
    let mut all = starts.map(|start| format!("{start}{DESCRIPTOR}")).to_vec();
    all.extend([DESCRIPTOR.to_lowercase(), DESCRIPTOR.replace('\n', " \r\n").replace('=', " = ")]);
    all
}

#[test]
fn a_vmdk_descriptor_is_never_hashed_as_text() {
    for text in descriptors() {
        let scratch = with_descriptor(&text);
        std::fs::remove_file(scratch.path("data")).unwrap();
        refuses(&scratch, "a.vmdk", "extent data");
    }
    for (line, words) in [
        ("encryption.keySafe = \"x\"", "encrypted"),
        ("RW 8 VMFSRDM \"data\"", "VMFSRDM"),
        ("WRONLY 8 FLAT \"data\" 0", "WRONLY"),
    ] {
        is_unsupported(&with_descriptor(&format!("{DESCRIPTOR}{line}\n")), "a.vmdk", words);
    }
    let text = "# settings\nversion=1\nname=other\n";
    assert_eq!(rows(hash(&with_descriptor(text), "a.vmdk")), [row(text.as_bytes(), "a.vmdk")]);
}

#[test]
fn each_spelling_of_a_vmdk_descriptor_gives_its_disk() {
    for text in descriptors() {
        assert_eq!(rows(hash(&with_descriptor(&text), "a.vmdk")), [row(&disk(), "a.vmdk")]);
    }
}

#[test]
fn a_vmdk_extent_of_zeros_needs_no_file() {
    let scratch = with_descriptor(&format!("{DESCRIPTOR}RW 8 ZERO\nRW 1 FLAT \"data\" 0\n"));
    let content = [disk(), vec![0; 4096], vec![9; 512]].concat();
    assert_eq!(rows(hash(&scratch, "a.vmdk")), [row(&content, "a.vmdk")]);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs root and losetup"]
fn an_image_on_a_block_device_gives_its_disk() {
    for (name, content) in
        [("zstd.qcow2", disk()), ("stream.vmdk", disk()), ("empty.vhd", vec![0; 65_536])]
    {
        let scratch = with_fixtures(&[name]);
        edit(&scratch, name, |bytes| bytes.resize(1 << 20, 0));
        let losetup = |arguments: &[&str]| {
            let mut command = std::process::Command::new("losetup");
            Ran::of(command.args(arguments).current_dir(scratch.root())).exits(0).lines()
        };
        let device = losetup(&["--read-only", "--find", "--show", name]).remove(0);
        let ran = hash(&scratch, &device);
        losetup(&["--detach", &device]);
        assert_eq!(rows(ran), [row(&content, &device)]);
    }
}
