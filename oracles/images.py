"""Holds `--image` and `--verify-image` to qemu-img, ewfacquire and ewfverify.

Usage: oracles/run images [ewf] [damage] [qemu] [empty]     (default: all four)
Needs the Debian packages qemu-utils and ewf-tools, and about 1 GiB of temporary space.
"""

import hashlib
import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import Targets, deepsum, run

KIB, MIB, TIB = 1 << 10, 1 << 20, 1 << 40
BLOCK = 64 * KIB
EWF_FORMATS = [
    "ewf",
    "smart",
    "ftk",
    "encase2",
    "encase3",
    "encase4",
    "encase5",
    "encase6",
    "encase7",
    "encase7-v2",
    "linen5",
    "linen6",
    "linen7",
    "ewfx",
]
LEVELS = ["none", "empty-block", "fast", "best"]
CONVERSIONS = [
    "raw",
    "qcow2",
    "qcow2 -o compat=0.10",
    "qcow2 -o cluster_size=512",
    "qcow2 -o cluster_size=2M",
    "qcow2 -o preallocation=metadata",
    "qcow2 -o lazy_refcounts=on",
    "qcow2 -c",
    "qcow2 -c -o cluster_size=2M",
    "qcow2 -c -o compression_type=zstd",
    "qcow2 -o extended_l2=on",
    "qcow2 -o data_file=data.raw",
    "vmdk",
    "vmdk -o zeroed_grain=on",
    "vmdk -o subformat=streamOptimized",
    "vmdk -o subformat=monolithicFlat",
    "vmdk -o subformat=twoGbMaxExtentSparse",
    "vmdk -o subformat=twoGbMaxExtentFlat",
    "vhdx",
    "vhdx -o subformat=fixed",
    "vdi",
    "vdi -o static=on",
    "vpc -o force_size=on",
    "vpc -o force_size=on,subformat=fixed",
]
# Each is a backing file's format, then its overlay's.
CHAINS = [
    ("raw", "qcow2"),
    ("qcow2 -c", "qcow2"),
    ("qcow2", "qcow2 -o extended_l2=on"),
    ("qcow2 -c -o compression_type=zstd", "qcow2"),
    ("vdi", "qcow2"),
    ("vmdk", "vmdk"),
    ("vmdk -o subformat=twoGbMaxExtentSparse", "vmdk -o subformat=twoGbMaxExtentSparse"),
]


def make_disk(path: Path, size: int, seed: int) -> bytes:
    """Writes a random layout of noise, text, zeros and holes, which ends in noise."""
    rng = random.Random(seed)
    with path.open("wb") as disk:
        while disk.tell() < size:
            length = rng.choice([700, 4 * KIB, 70 * KIB, 200 * KIB])
            match rng.randrange(6):
                case 0:
                    disk.seek(length, os.SEEK_CUR)
                case 1:
                    disk.write(bytes(length))
                case 2:
                    disk.write(bytes(rng.choices(b"forensics ", k=length)))
                case _:
                    disk.write(rng.randbytes(length))
        disk.seek(size - 4 * KIB)
        disk.write(rng.randbytes(4 * KIB))
        disk.truncate(size)
    return path.read_bytes()


def digests(data: bytes) -> list[str]:
    """The size, MD5 and blk-sha256, by their definitions."""
    blocks = (hashlib.sha256(data[at : at + BLOCK]).digest() for at in range(0, len(data), BLOCK))
    blk = hashlib.sha256(b"".join(blocks) + len(data).to_bytes(8, "little"))
    return [str(len(data)), hashlib.md5(data).hexdigest(), blk.hexdigest()]


def attempt(folder: Path, *command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, errors="replace", check=False
    )


def image_digests(folder: Path, *images: str) -> list[str] | None:
    """As `digests`, if the images make exactly one disk."""
    done = attempt(folder, deepsum(), "--image", "-c", "md5,blk-sha256", *images)
    rows = [line for line in done.stdout.splitlines() if not line.startswith(("%", "#"))]
    return rows[0].split(",")[:3] if done.returncode == 0 and len(rows) == 1 else None


def blkhash_of(folder: Path, *arguments: str) -> bytes:
    output = run([deepsum(), "-c", "blk-sha256", "--format", "sum", *arguments], folder).output
    return output.split()[0]


def verify(folder: Path, image: str) -> tuple[int, Any]:
    done = attempt(folder, deepsum(), "--verify-image", "--format", "json", image)
    return done.returncode, json.loads(done.stdout)


def acquire(folder: Path, options: str) -> list[str]:
    """Images `disk.raw`, and gives the segments."""
    for old in folder.glob("image.*"):
        old.unlink()
    run(["ewfacquire", "-u", "-q", *options.split(), "-t", "image", "disk.raw"], folder)
    return sorted(path.name for path in folder.glob("image.*"))


class Tally:
    def __init__(self) -> None:
        self.tried = self.failed = 0

    def check(self, what: str, found: object, expected: object) -> None:
        self.tried += 1
        if found != expected:
            self.failed += 1
            print(f"WRONG {what}: {found}, not {expected}", flush=True)

    def conclude(self, targets: Targets, what: str) -> None:
        targets.at_most(f"{what}, wrong of {self.tried}", self.failed, 0)


def check_ewf(folder: Path, targets: Targets) -> None:
    tally = Tally()

    def check(options: str, expected: list[str]) -> None:
        segments = acquire(folder, options)
        tally.check(f"--image, {options}", image_digests(folder, *segments), expected)
        status, report = verify(folder, segments[0])
        found = status, report.get("digests", [{}])[0].get("computed")
        tally.check(f"--verify-image, {options}", found, (0, expected[1]))

    expected = digests(make_disk(folder / "disk.raw", 2 * MIB + 37 * 512, 1))
    for name, level, split in itertools.product(EWF_FORMATS, LEVELS, ["", "-S 1MiB"]):
        check(f"-f {name} -c {level} {split}", expected)
    for options in ["-b 16", "-b 1024", "-b 32768", "-d sha1", "-m optical", "-m memory"]:
        check(f"-c fast {options}", expected)
    for size, options in [(MIB + 100, ""), (MIB + 777, "-c best"), (MIB + 4096, "-P 4096")]:
        check(options, digests(make_disk(folder / "disk.raw", size, size)))
    # More than 99 segments, and then more than one table in a segment.
    expected = digests(make_disk(folder / "disk.raw", 140 * MIB + 512, 2))
    for options in ["-S 1MiB", "-f smart -S 1MiB", "-f encase5 -b 16", "-f smart -b 16"]:
        check(options, expected)
    tally.conclude(targets, "images by ewfacquire")


def sectors_by_ewfverify(folder: Path, image: str) -> tuple[bool, list[tuple[int, int]]]:
    done = attempt(folder, "ewfverify", "-q", image)
    runs = re.findall(r"at sector\(s\): (\d+) - (\d+)", done.stdout)
    return done.returncode == 0, [(int(first), int(last)) for first, last in runs]


def chunk_areas(segment: bytes) -> list[range]:
    """Where the chunks of a segment are, and none of its tables."""
    areas, at = [], 13
    while (name := segment[at : at + 16].rstrip(b"\0")) not in (b"next", b"done"):
        end = int.from_bytes(segment[at + 16 : at + 24], "little")
        if name == b"sectors":
            areas.append(range(at + 76, end))
        elif name == b"table" and not areas:
            entries = int.from_bytes(segment[at + 76 : at + 80], "little")
            areas.append(range(at + 100 + 4 * entries, end))
        at = end
    return areas


def check_damage(folder: Path, targets: Targets) -> None:
    tally, rng = Tally(), random.Random(3)
    make_disk(folder / "disk.raw", 4 * MIB + 37 * 512, 3)
    for name, level in itertools.product(["encase6", "encase2", "ftk", "smart"], LEVELS):
        segments = acquire(folder, f"-f {name} -c {level} -S 1MiB")
        originals = {path: path.read_bytes() for path in map(folder.joinpath, segments)}
        for trial in range(8):
            for path, original in originals.items():
                damaged, (area,) = bytearray(original), chunk_areas(original)
                for _ in range(rng.randrange(3)):
                    at = rng.choice([area[0], area[-1], *rng.choices(area, k=4)])
                    length = min(rng.choice([1, 1, 512, 70_000]), area.stop - at)
                    damaged[at : at + length] = bytes(b ^ 0x55 for b in original[at : at + length])
                if trial == 0 and path.name == segments[-1]:
                    del damaged[rng.choice(area) :]
                path.write_bytes(damaged)
            status, report = verify(folder, segments[0])
            runs = [(bad["first"], bad["last"]) for bad in report["bad_sectors"]]
            expected = sectors_by_ewfverify(folder, segments[0])
            tally.check(f"{name} {level}, trial {trial}", (status == 0, runs), expected)
    tally.conclude(targets, "bad sectors against ewfverify")


def convert(folder: Path, options: str, target: str) -> None:
    run(["qemu-img", "convert", "-f", "raw", "-O", *options.split(), "disk.raw", target], folder)


def check_qemu(parent: Path, targets: Targets) -> None:
    tally = Tally()

    def fresh(size: int) -> tuple[Path, list[str]]:
        # The name has what QEMU's option parsers would trip over.
        folder = Path(tempfile.mkdtemp(prefix='a b,c:"d', dir=parent))
        return folder, digests(make_disk(folder / "disk.raw", size, size))

    for options, size in itertools.product(CONVERSIONS, [3 * MIB, 5 * MIB + 3 * 512]):
        folder, expected = fresh(size)
        convert(folder, options, "image.img")
        tally.check(f"{options}, {size}", image_digests(parent, f"{folder}/image.img"), expected)
        if options != "raw" and options != "vpc -o force_size=on,subformat=fixed":
            files = [path for path in folder.iterdir() if path.name != "disk.raw"]
            largest = max(files, key=lambda path: path.stat().st_size)
            os.truncate(largest, min(size, largest.stat().st_size) * 2 // 3)
            tally.check(f"{options}, cut short", image_digests(folder, "image.img"), None)

    # Data far apart, on both sides of where each format's tables change over.
    folder, _ = fresh(MIB)
    with (folder / "disk.raw").open("r+b") as disk:
        for at in [512 * MIB, 2048 * MIB, 4096 * MIB, 4200 * MIB, 9000 * MIB]:
            disk.seek(at - 512)
            disk.write(random.Random(at).randbytes(1024))
    whole = blkhash_of(folder, "disk.raw")
    for options in ["qcow2", "vhdx", "vdi", "vmdk -o subformat=twoGbMaxExtentSparse"]:
        convert(folder, options, "image.img")
        tally.check(f"{options}, sparse", blkhash_of(folder, "--image", "image.img"), whole)

    for below, above in CHAINS:
        folder, _ = fresh(3 * MIB)
        convert(folder, below, "base.img")
        (folder / "vm").mkdir()
        backing = ["-b", "../base.img", "-F", below.split()[0]]
        run(["qemu-img", "create", "-f", *above.split(), *backing, "vm/top.img", "4M"], folder)
        writes = ["-c", "write -P 7 5k 70k", "-c", "write -z 1M 256k", "-c", "write 3500k 1k"]
        run(["qemu-io", *writes, "vm/top.img"], folder)
        run(["qemu-img", "convert", "-O", "raw", "vm/top.img", "flat.raw"], folder)
        found = image_digests(folder, "--allow-backing", ".", "vm/top.img")
        tally.check(f"{above} on {below}", found, digests((folder / "flat.raw").read_bytes()))
        tally.check(f"{above} on {below}, not allowed", image_digests(folder, "vm/top.img"), None)
    tally.conclude(targets, "images by qemu-img")


def check_empty(folder: Path, targets: Targets) -> None:
    size, outer = 8 * TIB, hashlib.sha256()
    batch = hashlib.sha256(bytes(BLOCK)).digest() * MIB
    for _ in range(size // BLOCK // MIB):
        outer.update(batch)
    outer.update(size.to_bytes(8, "little"))
    for name in ["raw", "qcow2", "vhdx"]:
        run(["qemu-img", "create", "-f", name, f"empty.{name}", str(size)], folder)
        done = run([deepsum(), "--image", "-c", "blk-sha256", f"empty.{name}"], folder)
        is_wrong = outer.hexdigest().encode() not in done.output
        targets.at_most(f"empty 8 TiB {name}, wrong digests", is_wrong, 0)
        targets.at_most(f"empty 8 TiB {name}, seconds", done.seconds, 10)
        targets.at_most(f"empty 8 TiB {name}, MiB", done.peak_mib, 64)


PARTS: dict[str, Callable[[Path, Targets], None]] = {
    "ewf": check_ewf,
    "damage": check_damage,
    "qemu": check_qemu,
    "empty": check_empty,
}


def main(names: list[str]) -> int:
    if not set(names) <= set(PARTS):
        sys.exit(__doc__)
    targets = Targets()
    for name in names or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder), targets)
    return targets.exit_status()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
