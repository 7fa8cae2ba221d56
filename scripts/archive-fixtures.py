#!/usr/bin/env python3
"""Makes the archive, partition and nested-image fixtures, and the manual's sample image.

Needs GNU tar, zip, xz, zstd, pzstd, bzip2, lz4, lzip, fdisk, 7z, ewfacquire, qemu-img,
mke2fs, mkfs.fat, mtools, cpio, ar, bsdtar and dpkg-deb.
"""

import gzip
import hashlib
import os
import subprocess
import tempfile
import zipfile
from pathlib import Path

FIXTURES = Path(__file__).resolve().parent.parent / "tests/inside/fixtures"


def shell(command: str) -> bytes:
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE).stdout


def keep(name: str, content: bytes) -> None:
    (FIXTURES / f"{name}.gz").write_bytes(gzip.compress(content, 9, mtime=0))


def make_tree() -> None:
    files = {
        "a.txt": b"first file\n",
        "empty": b"",
        "d/café": b"0123456789" * 300,
        f"d/{'n' * 90}/{'m' * 60}": b"deep",
    }
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
    with open("sparse", "wb") as sparse:
        for part in range(1, 31):
            sparse.seek(part * 8192)
            sparse.write(b"part %d" % part)
        sparse.truncate(300_000)
    os.link("a.txt", "d/second")
    os.symlink("a.txt", "link")
    names = sorted([*files, "sparse", "d/second"])
    sums = (f"{hashlib.sha256(Path(name).read_bytes()).hexdigest()}  {name}\n" for name in names)
    (FIXTURES / "archives.sha256").write_text("".join(sums))
    shell("find . -exec touch -h -d '2020-01-02 03:04:05.25 UTC' {} +")


def make_tars() -> None:
    tar = "tar c --sort=name --owner=:1000 --group=:1000"
    keep("tar-ustar", shell(f"{tar} --format=ustar ."))
    keep("tar-gnu", shell(f"{tar} --format=gnu --sparse ."))
    keep("tar-v7", shell(f"{tar} --format=v7 a.txt"))
    for version in ("0.0", "0.1", "1.0"):
        keep(
            f"tar-pax-{version}", shell(f"{tar} --format=pax --sparse --sparse-version={version} .")
        )
    for packer in ("gzip", "bzip2", "xz", "zstd", "pzstd", "lz4", "lzip"):
        keep(f"tar-{packer}", shell(f"{tar} --sparse . | split -b 70000 --filter='{packer} -c'"))
    for name, packer in (("lzma", "xz --format=lzma"), ("lz4-legacy", "lz4 -l")):
        keep(f"tar-{name}", shell(f"{tar} --sparse . | {packer} -c"))


def make_zips() -> None:
    for name, flags in {
        "stored": "-0",
        "deflate": "",
        "64": "-fz",
        "bzip2": "-Z bzip2",
        "secret": "-P word",
    }.items():
        keep(f"zip-{name}", shell(f"zip -qry {flags} ../{name}.zip . && cat ../{name}.zip"))
    keep("zip-streamed", shell("zip -qry - . | cat"))
    for method in ("Deflate64", "LZMA", "XZ"):
        shell(f"7z a -tzip -mm={method} ../{method}.zip . -x!link")
        keep(f"zip-{method.lower()}", Path(f"../{method}.zip").read_bytes())
    with zipfile.ZipFile("../dos.zip", "w") as archive:
        member = zipfile.ZipInfo("d\\caf_")
        member.create_system = 0
        archive.writestr(member, "text")
    keep("zip-dos", Path("../dos.zip").read_bytes().replace(b"caf_", b"caf\x82"))


def make_7zs() -> None:
    for name, flags in {
        "lzma2": "",
        "lzma-apart": "-m0=LZMA -ms=off -mhc=off",
        "stored": "-m0=Copy -mhc=off",
        "bcj2": "-mf=BCJ2",
        "bcj-bzip2": "-m0=BCJ -m1=BZip2",
        "delta-deflate": "-m0=Delta:3 -m1=Deflate",
        "deflate64": "-m0=Deflate64",
        "ppmd": "-m0=PPMd",
        "secret": "-pword",
        "secret-names": "-pword -mhe=on",
    }.items():
        shell(f"7z a -snl {flags} ../{name}.7z .")
        keep(f"7z-{name}", Path(f"../{name}.7z").read_bytes())
    shell("bsdtar --format 7zip -cf ../libarchive.7z .")
    keep("7z-libarchive", Path("../libarchive.7z").read_bytes())


def make_cpios() -> None:
    for form in ("bin", "odc", "newc", "crc"):
        keep(f"cpio-{form}", shell(f"find . | sort | cpio -o --quiet --reproducible -H {form}"))


def make_ars() -> None:
    files = "a.txt empty d/café d/n*/m*"
    keep("ar-gnu", shell(f"ar rcU ../gnu.a {files} && cat ../gnu.a"))
    keep("ar-bsd", shell(f"bsdtar --format arbsd -cf ../bsd.a {files} && cat ../bsd.a"))
    shell("mkdir -p -m 755 ../package/DEBIAN && cp a.txt ../package")
    control = "Package: a\nVersion: 1\nArchitecture: all\nMaintainer: a\nDescription: a\n"
    Path("../package/DEBIAN/control").write_text(control)
    keep("ar-deb", shell("dpkg-deb -b ../package ../a.deb > /dev/null && cat ../a.deb"))


def make_disks() -> None:
    """Each partition that holds files is a tar of a.txt."""
    volume = shell("tar c -b1 --owner=:0 --group=:0 a.txt")
    gpt = "g n 1 40 47 n 3 48 55 n 4 56 63 t 4 0657FD6D-A4AB-43C4-84E5-0933C84B4F4F"
    mbr = "o n p 1 40 47 n e 2 48 99 n l 50 57 n l 60 67"
    for sector in (512, 4096):
        for name, keys, starts in (("gpt", gpt, (40, 48)), ("mbr", mbr, (40, 50, 60))):
            disk = Path("../disk")
            disk.write_bytes(bytes(128 * sector))
            shell(f"printf '%s\\n' {keys} w | fdisk -b {sector} {disk}")
            content = bytearray(disk.read_bytes())
            for start in starts:
                content[start * sector : start * sector + len(volume)] = volume
            keep(f"{name}-{sector}", bytes(content))


def make_images() -> None:
    """Disk images of gpt-512, alone and in a file system."""
    Path("../disk.raw").write_bytes(gzip.decompress((FIXTURES / "gpt-512.gz").read_bytes()))
    shell("mkdir ../images && ewfacquire -uq -c best -t ../images/disk ../disk.raw")
    shell("qemu-img convert -c -O qcow2 -o cluster_size=4096 ../disk.raw ../images/disk.qcow2")
    shell("qemu-img convert -O vpc -o subformat=fixed,force_size ../disk.raw ../images/disk.vhd")
    for image in Path("../images").iterdir():
        keep(f"image-{image.suffix[1:].lower()}", image.read_bytes())
    shell("mke2fs -q -t ext2 -N 16 -d ../images ../holder 200k")
    keep("image-holder", Path("../holder").read_bytes())
    shell("ewfacquire -uq -c best -t ../outer ../holder")
    keep("image-e01-in-e01", Path("../outer.E01").read_bytes())


def make_sample() -> None:
    """The image that docs/triage.md examines. That page gives its digest."""
    for line in (
        "echo 'system file' > kernel.dll; echo 'a letter' > letter.txt",
        "echo malware > invoice.exe; echo 'a draft' > draft.txt",
        "touch -d '2024-05-06 07:08:10' *; zip -qX mail.zip invoice.exe; touch -r letter.txt *",
        "truncate -s 2M disk.raw; echo 2048,,1 | sfdisk -q disk.raw",
        "mkfs.fat --invariant --offset 2048 disk.raw 1024",
        "mcopy -m -i disk.raw@@1M kernel.dll letter.txt mail.zip draft.txt ::",
        "mdel -i disk.raw@@1M ::draft.txt; ewfacquire -uq -c best -t laptop disk.raw",
    ):
        shell(f"set -e; mkdir -p ../sample; cd ../sample; {line}")
    sample = FIXTURES.parents[2] / "docs/samples/laptop.E01"
    sample.write_bytes(Path("../sample/laptop.E01").read_bytes())


with tempfile.TemporaryDirectory() as scratch:
    os.mkdir(f"{scratch}/tree")
    os.chdir(f"{scratch}/tree")
    make_tree()
    make_tars()
    make_zips()
    make_7zs()
    make_cpios()
    make_ars()
    make_disks()
    make_images()
    make_sample()
