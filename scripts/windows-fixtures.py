#!/usr/bin/env python3
"""Makes the NTFS, FAT and exFAT images in tests/inside/fixtures, or in the folder given.

Beside an image, NAME.sha256 lists the bytes that were written to it, deleted files included.
Needs root, FUSE, and Debian's ntfs-3g, libwim15, dosfstools, mtools, exfatprogs and exfat-fuse.
"""

import ctypes
import errno
import gzip
import hashlib
import os
import random
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

FIXTURES = Path(__file__).resolve().parent.parent / "tests/inside/fixtures"
LONG_NAME = "A long name, with ünïcödé and 🦀, in several pieces.text"
MODIFIED = 1_600_000_000


def run(*words: object, stderr: int | None = None) -> bytes:
    command = [str(word) for word in words]
    environment = os.environ | {"TZ": "UTC", "LC_ALL": "C.UTF-8"}
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, stderr=stderr, env=environment
    ).stdout


def text(name: str, size: int) -> bytes:
    """Differs from file to file and from cluster to cluster, and packs well."""
    lines = (
        f"{name} {number}".encode().ljust(255, b".") + b"\n" for number in range(size // 256 + 1)
    )
    return b"".join(lines)[:size]


def program(size: int) -> bytes:
    """Has x86 calls, rare bytes, long runs, and matches at aligned and repeated distances."""
    rng = random.Random(1)
    records = [rng.randbytes(8) for _ in range(40)]
    calls = b"".join(b"\xe8" + struct.pack("<i", rng.randrange(-9000, 9000)) for _ in range(60))
    table = b"".join(rng.choice(records) for _ in range(1500))
    return ((calls + table + bytes(700) + text("program", 9000)) * 9)[:size]


class Volume:
    def __init__(self, name: str, size: int, scratch: Path) -> None:
        self.name = name
        self.written: dict[str, bytes] = {}
        self.image, self.root = scratch / name, scratch / f"{name}.mounted"
        self.image.write_bytes(bytes(size))
        self.root.mkdir()

    @contextmanager
    def mounted(self, *driver: str | Path) -> Iterator[Path]:
        process = subprocess.Popen(
            [*driver, self.root], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while not self.root.is_mount():
            assert process.poll() is None, f"{driver[0]} failed"
            time.sleep(0.05)
        try:
            yield self.root
        finally:
            run("umount", self.root)
            process.wait()

    def write(self, path: str, content: bytes | int) -> None:
        content = text(path, content) if isinstance(content, int) else content
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content)
        os.utime(self.root / path.split(":")[0], (MODIFIED, MODIFIED))
        self.written[path] = content

    def deleted(self, *paths: str) -> None:
        for path in paths:
            self.written[f"$Deleted/{path}"] = self.written.pop(path)

    def save(self, folder: Path) -> None:
        image = self.image.read_bytes()
        if image[3:7] == b"NTFS":
            # The table of capitals would be most of the packed image, and no reader needs it.
            capitals = run("ntfscat", self.image, "$UpCase")
            image = image.replace(capitals, bytes(len(capitals)))
        (folder / f"{self.name}.gz").write_bytes(gzip.compress(image, mtime=0))
        lines = [
            f"{hashlib.sha256(data).hexdigest()}  {path}\n"
            for path, data in sorted(self.written.items())
        ]
        if lines:
            (folder / f"{self.name}.sha256").write_text("".join(lines))


def mounted_ntfs(volume: Volume, *layout: object) -> AbstractContextManager[Path]:
    run("mkntfs", "-qFQ", *layout, volume.image, stderr=subprocess.DEVNULL)
    return volume.mounted(
        "ntfs-3g", "-o", "no_detach,compression,streams_interface=windows", volume.image
    )


def set_reparse_point(path: Path, tag: int, data: bytes) -> None:
    os.setxattr(path, "system.ntfs_reparse_data", struct.pack("<IHH", tag, len(data), 0) + data)


def write_wof(volume: Volume, path: str, method: int, content: bytes) -> None:
    """wimlib compresses as Windows does."""
    wimlib, compressor = ctypes.CDLL("libwim.so.15"), ctypes.c_void_p()
    size, size_t = [4096, 32768, 8192, 16384][method], ctypes.c_size_t
    assert (
        wimlib.wimlib_create_compressor(
            2 if method == 1 else 1, size_t(size), 0, ctypes.byref(compressor)
        )
        == 0
    )
    table, chunks, packed = b"", b"", ctypes.create_string_buffer(size)
    for start in range(0, len(content), size):
        chunk = content[start : start + size]
        length = wimlib.wimlib_compress(
            chunk, size_t(len(chunk)), packed, size_t(len(chunk) - 1), compressor
        )
        table += struct.pack("<I", len(chunks)) if start else b""
        chunks += packed.raw[:length] or chunk
    volume.write(path, b"")
    os.truncate(volume.root / path, len(content))
    (volume.root / f"{path}:WofCompressedData").write_bytes(table + chunks)
    set_reparse_point(volume.root / path, 0x80000017, struct.pack("<4I", 1, 2, 1, method))
    volume.written[path] = content


def write_sparse(volume: Volume, path: str, size: int, offsets: range) -> None:
    content = bytearray(size)
    with open(volume.root / path, "wb", buffering=0) as file:
        for offset in offsets:
            content[offset : offset + 9] = piece = b"%9d" % offset
            os.pwrite(file.fileno(), piece, offset)
        file.truncate(size)
    volume.written[path] = bytes(content)


def write_basics(volume: Volume) -> None:
    for path, size in [
        ("empty", 0),
        ("small.txt", 600),
        ("UPPER.TXT", 9000),
        (f"folder/inner/{LONG_NAME}", 5000),
    ]:
        volume.write(path, size)


def ntfs(volume: Volume) -> None:
    with mounted_ntfs(volume, "-c", 1024) as root:
        volume.write("moved", 30)
        write_basics(volume)
        (root / "moved").rename(root / "folder/moved")
        volume.written["folder/moved"] = volume.written.pop("moved")
        for path, size in [
            ("UPPER.TXT:stream", 3000),
            ("folder:note", 20),
            ("cloud", 2000),
            ("long name", 9),
        ]:
            volume.write(path, size)
        os.setxattr(root / "long name", "system.ntfs_dos_name", b"LONGNA~1")
        set_reparse_point(root / "cloud", 0x9000601A, bytes(8))
        # These two need attribute lists.
        write_sparse(volume, "sparse", 700_000, range(3000, 600_000, 2048))
        volume.write("linked", 1500)
        for name in (f"folder/{'link' * 20}{number}" for number in range(8)):
            os.link(root / "linked", root / name)
            volume.written[name] = volume.written["linked"]

        noise = random.Random(2).randbytes(4500)
        (root / "packed").mkdir()
        os.setxattr(root / "packed", "system.ntfs_attrib", struct.pack("<I", 0x810))
        volume.write(
            "packed/lznt1", program(40_000) + bytes(40_000) + noise * 9 + text("end", 5001)
        )
        volume.write("packed/tiny", 40)
        for method, name in enumerate(["xpress4k", "lzx", "xpress8k", "xpress16k"]):
            write_wof(volume, name, method, program(65_536) + noise)
        write_wof(volume, "one chunk", 0, text("one chunk", 4096))

        target = "small.txt".encode("utf-16le")
        names = struct.pack("<4H", 0, len(target), len(target), len(target))
        (root / "link").touch()
        set_reparse_point(root / "link", 0xA000000C, names + struct.pack("<I", 1) + 2 * target)
        (root / "junction").mkdir()
        set_reparse_point(root / "junction", 0xA0000003, names + 2 * target)

        gone = {"gone.txt": 5000, "old/deep/gone too": 3000, "old/tiny": 50}
        for path, size in gone.items():
            volume.write(path, size)
        (root / "gone.txt").unlink()
        shutil.rmtree(root / "old")
        volume.deleted(*gone)


def ntfs_large_clusters(volume: Volume) -> None:
    with mounted_ntfs(volume, "-s", 4096, "-c", 131072):
        write_basics(volume)
        volume.write("resident", 3500)
        volume.write("large", 300_000)


def ntfs_fragmented(volume: Volume) -> None:
    """The file table must grow into so many holes that it needs an attribute list."""
    with mounted_ntfs(volume, "-c", 1024) as root:
        for number in range(450):
            (root / f"a{number}").write_bytes(bytes(5120))
        with open(root / "filler", "wb", buffering=0) as filler:
            try:
                while filler.write(bytes(1024)):
                    pass
            except OSError as error:
                assert error.errno == errno.ENOSPC
        for number in range(450):
            os.truncate(root / f"a{number}", 1024)
        for number in range(1200):
            (root / f"b{number}").write_text(str(number))
    assert b"$ATTRIBUTE_LIST" in run("ntfsinfo", "-i", 0, volume.image)


def write_cards(volume: Volume) -> None:
    write_basics(volume)
    for path, size in [("Gone for good.txt", 5000), ("Old folder/Deep folder/Gone too", 3000)]:
        volume.write(path, size)


def fat(volume: Volume, *layout: object) -> None:
    run("mkfs.fat", *layout, volume.image, stderr=subprocess.DEVNULL)

    def mtool(name: str, *words: object) -> None:
        run(name, "-i", volume.image, *words)

    write_cards(volume)
    # mtools cannot write beyond the Basic Multilingual Plane.
    plain = f"folder/inner/{LONG_NAME.replace('🦀', 'Ж')}"
    (volume.root / f"folder/inner/{LONG_NAME}").rename(volume.root / plain)
    volume.written[plain] = volume.written.pop(f"folder/inner/{LONG_NAME}")
    for path, size in [("ÄÖ.TXT", 10), ("lower.TXT", 20), ("hole", 2000), ("wall", 2000)]:
        volume.write(path, size)
    mtool("mcopy", "-sm", *sorted(volume.root.iterdir()), "::")
    mtool("mdel", "::hole")
    del volume.written["hole"]
    volume.write("pieces", 20_000)
    mtool("mcopy", volume.root / "pieces", "::")
    mtool("mdel", "::Gone for good.txt")
    mtool("mdeltree", "::Old folder")
    volume.deleted("Gone for good.txt", "Old folder/Deep folder/Gone too")
    if volume.name == "fat32":
        # mtools needs 65,525 clusters to take a volume for FAT32. The unused ones are cut off.
        image = volume.image.read_bytes()[: 2048 * 512]
        volume.image.write_bytes(image[:32] + struct.pack("<I", 2048) + image[36:])


def exfat(volume: Volume) -> None:
    run("mkfs.exfat", "-c", "1K", "-b", "4K", volume.image)
    device = run("losetup", "--find", "--show", volume.image).decode().strip()
    try:
        with volume.mounted("mount.exfat-fuse", "-d", device) as root:
            write_cards(volume)
            names = ["pieces", "Gone in pieces"]
            for start in range(0, 6144, 2048):
                for name in names:
                    volume.written[name] = text(name, 6000)
                    with open(root / name, "ab") as file:
                        file.write(volume.written[name][start : start + 2048])
            for name in ["Gone for good.txt", "Gone in pieces"]:
                (root / name).unlink()
            shutil.rmtree(root / "Old folder")
            volume.deleted("Gone for good.txt", "Old folder/Deep folder/Gone too", "Gone in pieces")
    finally:
        run("losetup", "--detach", device)


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else FIXTURES
    images: list[tuple[str, int, Callable[[Volume], None]]] = [
        ("ntfs", 2560, ntfs),
        ("ntfs-large-clusters", 6144, ntfs_large_clusters),
        ("ntfs-fragmented", 6144, ntfs_fragmented),
        ("fat12", 360, lambda volume: fat(volume, "-F", 12)),
        ("fat16", 2200, lambda volume: fat(volume, "-F", 16, "-s", 1)),
        ("fat32", 33_400, lambda volume: fat(volume, "-F", 32, "-s", 1)),
        ("exfat", 3072, exfat),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for name, kibibytes, make in images:
            volume = Volume(name, kibibytes << 10, Path(scratch))
            make(volume)
            volume.save(folder)


if __name__ == "__main__":
    main()
