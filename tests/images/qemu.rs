//! Each kind of virtual disk that QEMU writes gives the disk that QEMU reads from it.

use std::process::Command;

use super::*;

const KINDS: [&str; 18] = [
    "qcow2 -o cluster_size=512",
    "qcow2 -o compat=0.10",
    "qcow2 -o compression_type=zstd,cluster_size=8192",
    "qcow2 -o extended_l2=on,cluster_size=16384",
    "qcow2 -o extended_l2=on,cluster_size=2M",
    "qcow2 -o data_file=NAME.data",
    "qcow2 -o preallocation=metadata",
    "vmdk",
    "vmdk -o zeroed_grain=on",
    "vmdk -o subformat=monolithicFlat",
    "vmdk -o subformat=twoGbMaxExtentSparse",
    "vmdk -o subformat=streamOptimized",
    "vhdx -o block_size=1M",
    "vhdx -o subformat=fixed,block_size=2M",
    "vpc -o force_size=on",
    "vpc -o force_size=on,subformat=fixed",
    "vdi",
    "vdi -o static=on",
];

fn qemu(scratch: &Scratch, line: &str, commands: &[String]) {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).args(commands.iter().flat_map(|command| ["-c", command]));
    Ran::of(command.current_dir(scratch.root())).exits(0);
}

fn format_of(kind: &str) -> &str {
    kind.split(' ').next().unwrap()
}

/// Writes bytes and zeros in random places, so that the blocks lie in any order.
fn scribble(scratch: &Scratch, rng: &mut fastrand::Rng, kind: &str, name: &str, size: u64) {
    let write = |_| {
        let at = rng.u64(..size / 512) * 512;
        let length = (rng.choice([1, 3, 64, 300, 2100]).unwrap() * 512).min(size - at);
        let what = rng.choice(["-z".into(), format!("-P {}", rng.clone().u8(1..))]).unwrap();
        format!("write {what} {at} {length}")
    };
    let writes: Vec<_> = (0..12).map(write).collect();
    qemu(scratch, &format!("qemu-io -t unsafe -f {} {name}", format_of(kind)), &writes);
}

#[track_caller]
fn assert_agrees(scratch: &Scratch, kind: &str, name: &str) {
    qemu(scratch, &format!("qemu-img convert -f {} -O raw {name} flat", format_of(kind)), &[]);
    let digests = |arguments: &str| {
        let line = scratch.run(&format!("deepsum -l -c crc32,blk-blake3@4k {arguments}")).exits(0);
        line.lines()[0].rsplit_once(',').unwrap().0.to_owned()
    };
    assert_eq!(digests(&format!("--image {name}")), digests("flat"), "{kind}");
}

#[test]
#[ignore = "needs qemu-img and qemu-io"]
fn every_kind_agrees_with_qemu_alone_and_beneath_another() {
    let mut rng = fastrand::Rng::with_seed(1);
    for kind in KINDS {
        let (scratch, size) = (Scratch::new(), rng.u64(3000..9000) * 512);
        scratch.write("raw", sample(size as usize, rng.u32(..)));
        let compressed = if kind.contains("zstd") || kind.contains("0.10") { " -c" } else { "" };
        let options = kind.replace("NAME", "base") + compressed;
        qemu(&scratch, &format!("qemu-img convert -f raw -O {options} raw base"), &[]);
        if !kind.contains("stream") {
            scribble(&scratch, &mut rng, kind, "base", size);
        }
        assert_agrees(&scratch, kind, "base");

        let tops = if kind.starts_with("vmdk") { &KINDS[7..9] } else { &KINDS[..6] };
        let (top, size) = (rng.choice(tops).unwrap(), size + rng.u64(..2000) * 512 - (1 << 19));
        let options = format!("{} -b base -F {}", top.replace("NAME", "top"), format_of(kind));
        qemu(&scratch, &format!("qemu-img create -f {options} top {size}"), &[]);
        scribble(&scratch, &mut rng, top, "top", size);
        assert_agrees(&scratch, top, "top");
    }
}

#[test]
#[ignore = "needs qemu-img and qemu-io"]
fn data_are_found_on_both_sides_of_where_the_tables_change_over() {
    const SIZE: u64 = 9 << 30;
    let writes = [512, 2048, 4096, 8192_u64].map(|mebibytes| (mebibytes << 20) - 512);
    let writes = writes.map(|at| format!("write -P {} {at} 1024", at % 251));
    let digest = |kind: &str| {
        let scratch = Scratch::new();
        qemu(&scratch, &format!("qemu-img create -f {kind} disk {SIZE}"), &[]);
        qemu(&scratch, &format!("qemu-io -t unsafe -f {} disk", format_of(kind)), &writes);
        scratch.run("deepsum --image -l -c blk-blake3@1m disk").exits(0).lines()
    };
    let expected = digest("raw");
    for kind in [KINDS[3], KINDS[10], KINDS[12], KINDS[14], KINDS[16]] {
        assert_eq!(digest(kind), expected, "{kind}");
    }
}
