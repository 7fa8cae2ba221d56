#!/usr/bin/env python3
"""Makes the Btrfs, ext, ISO 9660 and XFS fixtures of tests/inside, and lists of their files.

Needs acl, btrfs-progs, dosfstools, e2fsprogs, genisoimage, libarchive-tools, mtools, udftools,
xfsprogs and xorriso, and root.
"""

import gzip
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

FIXTURES = Path(__file__).resolve().parent.parent / "tests/inside/fixtures"
MODIFIED = 1_600_000_000


def run(command: str) -> None:
    subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL)


def write(path: str, content: bytes) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)


def lines(word: str, count: int) -> bytes:
    return b"".join(f"{word} {number:05}\n".encode() + b"." * 200 for number in range(count))


def make_tree() -> None:
    write("tree/empty", b"")
    write("tree/small.txt", b"small\n")
    write("tree/medium.txt", b"m" * 99 + b"\n")
    write("tree/large.bin", lines("large", 1400))
    write("tree/naïve 名前.txt", b"unicode\n")
    write("tree/" + "long" * 24, b"long\n")
    write("tree/a/b/c/d/e/f/g/h/i/deep.txt", b"deep\n")
    for number in range(100):
        write(
            f"tree/many/entry-{number:03}-{'x' * 40}", b"%d\n" % number if number % 20 == 0 else b""
        )
    with open("tree/sparse.bin", "wb") as file:
        for number in range(30):
            file.seek(number << 14)
            file.write(b"piece %d" % number)
    os.link("tree/large.bin", "tree/a/linked.bin")
    os.symlink("small.txt", "tree/fast")
    os.symlink("./" + "a/../" * 30 + "small.txt", "tree/slow")
    listed = []
    for path in sorted(Path("tree").rglob("*")):
        os.utime(path, (MODIFIED, MODIFIED), follow_symlinks=False)
        if path.is_file() and not path.is_symlink():
            listed.append(
                f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to('tree')}\n"
            )
    (FIXTURES / "linux.sha256").write_text("".join(listed))


def keep(name: str) -> None:
    (FIXTURES / f"{name}.gz").write_bytes(gzip.compress(Path(name).read_bytes(), mtime=0))


def debugfs(image: str, *commands: str) -> None:
    subprocess.run(
        ["debugfs", "-w", "-f", "-", image],
        input="\n".join(commands).encode(),
        check=True,
        capture_output=True,
    )


def make_ext() -> None:
    for name, options, size in (
        ("ext2", "-t ext2 -b 1024 -I 128", "2M"),
        (
            "ext4",
            "-t ext4 -b 1024 -O inline_data,meta_bg,^resize_inode,^flex_bg -g 256 -O ^has_journal",
            "5M",
        ),
        (
            "ext4-bigalloc",
            "-t ext4 -b 4096 -C 8192 -O bigalloc,^has_journal,^metadata_csum,uninit_bg",
            "3M",
        ),
    ):
        run(f"mke2fs -q -N 160 {options} -d tree {name} {size} && e2fsck -fyD {name}")
        keep(name)
    for name in ("kept", "gone", "inner", "nameless", "emptied", "reused"):
        write(name, lines(name, 20))
    run("mke2fs -q -t ext4 -b 1024 -O ^has_journal ext4-edited 1M")
    debugfs(
        "ext4-edited",
        *(f"write {name} {name}" for name in ("kept", "gone", "emptied", "reused")),
        *("write kept secret", "sif secret flags 0x80800"),
        *("write nameless unwritten", "punch unwritten 0", "fallocate unwritten 0 4"),
        *("mkdir folder", "write inner folder/inner", "write nameless nameless"),
        *(
            "kill_file nameless",
            "sif nameless links_count 0",
            "unlink nameless",
            "ln kept nameless",
        ),
        *("rm gone", "rm folder/inner", "rmdir folder", "sif emptied size 0", "rm emptied"),
    )
    block = (
        subprocess.check_output(["debugfs", "-R", "bmap reused 2", "ext4-edited"]).decode().strip()
    )
    debugfs("ext4-edited", "rm reused", f"setb {block}", "feature needs_recovery")
    keep("ext4-edited")


def make_attributes() -> None:
    """One tree with extended attributes, as ext4 and as GNU tar and bsdtar pack it."""
    write("marked/folder/file", b"file\n")
    os.link("marked/folder/file", "marked/twin")
    os.symlink("folder/file", "marked/link")
    os.chown("marked/folder", 70_000, 12)
    os.chmod("marked/folder", 0o2750)
    os.chmod("marked", 0o711)
    os.setxattr("marked", "user.top", b"root")
    os.setxattr("marked/folder", "user.a=b%", b"\0\n\xff")
    os.setxattr("marked/folder/file", "user.empty", b"")
    os.setxattr("marked/folder/file", "trusted.long", b"long" * 100)
    run("setfacl -m u::rw,u:7:r,g::r,o::- marked/folder/file")
    run("mke2fs -q -t ext4 -b 1024 -O inline_data,ea_inode,^has_journal -d marked ext4-marked 1M")
    write("huge", b"huge" * 256)
    debugfs("ext4-marked", "ea_set -f huge lost+found user.huge", "ea_set / user.top root")
    debugfs("ext4-marked", "sif / mode 040711")
    run("tar -C marked --sort=name --xattrs --xattrs-include='*' -cf tar-marked .")
    run("bsdtar -C marked --format pax --options xattrheader=LIBARCHIVE -cf tar-marked-bsd .")
    for name in ("ext4-marked", "tar-marked", "tar-marked-bsd"):
        keep(name)


def make_mounted_ext() -> None:
    """Copies of mounted volumes, whose files are in the journal alone."""
    for name, options in (("ext3-mounted", "-t ext3 -I 128"), ("ext4-mounted", "-t ext4")):
        write("before/small.txt", b"replaced\n")
        write("before/removed", b"removed\n")
        run(f"mke2fs -q -N 160 -b 1024 {options} -d before {name}.live 4M && mkdir -p mounted")
        run(f"mount -t ext4 -o loop,nodelalloc {name}.live mounted")
        try:
            # A folder's block is journalled, then revoked, and then given to a file.
            run("mkdir mounted/brief && touch mounted/brief/file && sync mounted/brief")
            run("rm -r mounted/brief mounted/removed && sync mounted")
            run("cp -a tree/. mounted && sync mounted/small.txt mounted")
            run(f"cp {name}.live {name}")
        finally:
            run("umount mounted")
        keep(name)


def make_odd_discs() -> None:
    for name in ("both", "joliet", "rock", "neither", "first", "second"):
        write(f"odd/{name}", lines(name, 20))
    mkisofs = "genisoimage -quiet -no-pad -R -J -m first -m second"
    run(f"{mkisofs} -m neither -hide joliet -hide-joliet rock -o iso-trees odd")
    run(f"{mkisofs} -hide neither -hide-joliet neither -o iso-hidden odd")
    mkisofs = "xorriso -report_about SORRY -as mkisofs -quiet -no-pad -R -J"
    run(f"{mkisofs} -o one odd/both odd/first")
    following = Path("one").stat().st_size // 2048 + 100
    run(f"truncate -s {following * 2048} one")
    run(f"{mkisofs} -M one -C 0,{following} -o two odd/second -- -rm /first")
    run("cat one two > iso-sessions")
    xorriso = "xorriso -report_about SORRY -padding 0 -md5 on -dev iso-overwritten"
    run(f"{xorriso} -map odd/both /both -map odd/first /first")
    run(f"{xorriso} -map odd/second /second -rm /first")
    run("mkfs.fat -C boot 64 && mcopy -i boot odd/first ::")
    run(f"{mkisofs} -partition_offset 16 -append_partition 2 0xef boot -o iso-appended odd/both")
    run("mkdir mac && echo both > mac/both && echo mac > mac/neither && ln -s both mac/link")
    xorriso = "xorriso -report_about SORRY -padding 0 -hfsplus on"
    run(f"{xorriso} -outdev iso-hfs -map mac /")
    run(f"{xorriso} -outdev iso-hfs-only -map mac / -hide iso_rr:joliet /neither --")
    for name in ("trees", "hidden", "sessions", "overwritten", "appended", "hfs", "hfs-only"):
        keep(f"iso-{name}")


def make_iso() -> None:
    xorriso = "xorriso -report_about SORRY -padding 0 -outdev {} -map tree / {}"
    run("genisoimage -quiet -no-pad -R -J -joliet-long -o iso-rock-ridge tree")
    run("genisoimage -quiet -no-pad -D -J -joliet-long -o iso-joliet tree")
    compress = "-set_filter_r --zisofs /large.bin /sparse.bin --"
    run(xorriso.format("iso-zisofs", compress))
    run(xorriso.format("iso-zisofs2 -zisofs version_2=on", compress))
    write("plain/readme", b"read me\n")
    write("plain/folder/one.txt", b"1" * 2048)
    write("plain/folder/two.txt", b"two\n")
    run("genisoimage -quiet -no-pad -o iso-plain plain && genisoimage -quiet -udf -o iso-udf plain")
    run("mkudffs --new-file -b 2048 udf 400")
    for name in (
        "iso-rock-ridge",
        "iso-joliet",
        "iso-zisofs",
        "iso-zisofs2",
        "iso-plain",
        "iso-udf",
        "udf",
    ):
        keep(name)


def prototype(folder: Path) -> str:
    """The folder in the form that mkfs.xfs reads, which has no room for a space in a name."""
    text = ""
    for path in sorted(folder.iterdir()):
        if path.is_symlink():
            text += f"{path.name} l--777 0 0 {os.readlink(path)}\n"
        elif path.is_dir():
            text += f"{path.name} d--755 0 0\n{prototype(path)}"
        elif " " not in path.name:
            text += f"{path.name} ---644 0 0 {path}\n"
    return text + "$\n"


def make_xfs() -> None:
    mkfs = "mkfs.xfs -q --unsupported -d file,size=16m,agcount=1,name="
    write("prototype", f"boot\n0 0\nd--755 0 0\n{prototype(Path('tree'))}".encode())
    run(f"{mkfs}xfs4 -m crc=0 -n ftype=0 -b size=1024 -p prototype")
    run(f"{mkfs}xfs5 -m bigtime=1,reflink=0,finobt=0 -i nrext64=1,maxpct=0 -b size=1024")
    run("mkdir -p mounted && mount -o loop xfs5 mounted")
    try:
        run("cp -a tree/. mounted && sync -f mounted")
        run("fallocate -n -o 8192 -l 4096 mounted/sparse.bin")
        run(f"touch -d @{MODIFIED} mounted/sparse.bin && sync -f mounted && cp xfs5 xfs5-mounted")
    finally:
        run("umount mounted")
    for name in ("xfs4", "xfs5", "xfs5-mounted"):
        keep(name)


def make_btrfs() -> None:
    """As Linux wrote it. Its list is of what Linux then read."""
    run("truncate -s 16M btrfs && mkfs.btrfs -q --mixed btrfs && mkdir -p mounted")
    run("mount -o loop btrfs mounted")
    try:
        run("cp -a tree/. mounted && btrfs subvolume create mounted/a/inner")
        for method in ("zlib", "lzo", "zstd"):
            run(f"mount -o remount,compress-force={method} mounted")
            write(f"mounted/a/inner/{method}", lines(method, 700))
            write(f"mounted/a/inner/{method}-inline", lines(method, 5))
            run("sync -f mounted")
        run("mount -o remount,compress=no mounted")
        run("btrfs subvolume create mounted/a/inner/innermost")
        write("mounted/a/inner/innermost/plain", lines("plain", 30))
        run("btrfs subvolume snapshot mounted/a/inner mounted/snapshot")
        run("dd if=tree/small.txt of=mounted/snapshot/zlib bs=5000 seek=1 conv=notrunc status=none")
        run("cp --reflink mounted/large.bin mounted/clone && truncate -s 100000 mounted/clone")
        run("fallocate -l 20000 mounted/unwritten")
        run("touch mounted/unchecked && chattr +C mounted/unchecked")
        run("cat tree/large.bin >> mounted/unchecked")
        listing = "find . -type f -printf '%P\\0' | sort -z | xargs -0 sha256sum"
        run(f"cd mounted && {listing} > {FIXTURES}/btrfs.sha256")
    finally:
        run("umount mounted")
    keep("btrfs")


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    make_tree()
    make_ext()
    make_attributes()
    make_mounted_ext()
    make_odd_discs()
    make_iso()
    make_xfs()
    make_btrfs()
