"""Copies between mounted ext4, XFS, Btrfs, NTFS, exFAT and a FUSE pool, as root and not.

Each copy is killed a few times and then finished. Once the source is called safe to erase, the
power is cut, and Python's own reading of the volume must equal the source.
Needs root, loop devices, mkfs for each file system, ntfs-3g, exfat-fuse, mergerfs and xfs_io.
Arguments name the volumes to try, by default all.
"""

import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import deepsum

NOBODY = 65534
KILLS = 3
MKFS = {
    "ext4": ["mkfs.ext4", "-q"],
    "xfs": ["mkfs.xfs", "-q"],
    "btrfs": ["mkfs.btrfs", "-q"],
    "ntfs": ["mkntfs", "-qFQ"],
    "exfat": ["mkfs.exfat"],
    "pool": ["mkfs.ext4", "-q"],
}
PACKAGES = {"manifest": [], "bag": ["--package", "bag"], "mhl": ["--package", "mhl"]}
# For each path: a file's digest and modification time, and the extended attributes.
Contents = dict[str, tuple[str, int, dict[str, bytes]]]


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def unmount(point: Path) -> None:
    """A FUSE server takes a moment to let go of the volume beneath it."""
    deadline = time.monotonic() + 30
    while subprocess.run(["umount", point], capture_output=True, check=False).returncode != 0:
        if time.monotonic() > deadline:
            sys.exit(f"cannot unmount {point}")
        time.sleep(0.1)


class Volume:
    def __init__(self, kind: str, folder: Path) -> None:
        self.kind = kind
        self.image = folder / f"{kind}.img"
        self.point = folder / kind
        self.branch = folder / "branch" if kind == "pool" else self.point
        self.branch.mkdir()
        self.point.mkdir(exist_ok=True)
        self.image.touch()
        os.truncate(self.image, 320 << 20)
        run(*MKFS[kind], self.image)

    @contextmanager
    def mounted(self, user: int) -> Iterator[Path]:
        device = run("losetup", "--find", "--show", self.image)
        driver = {"ntfs": "ntfs-3g", "exfat": "mount.exfat-fuse"}.get(self.kind)
        try:
            if driver:
                run(driver, "-o", f"uid={user},gid={user},allow_other", device, self.point)
            else:
                run("mount", device, self.branch)
                self.branch.chmod(0o777)
            if self.kind == "pool":
                run("mergerfs", "-o", "allow_other,minfreespace=1M", self.branch, self.point)
            yield self.point
        finally:
            for point in dict.fromkeys([self.point, self.branch]):
                if str(point) in Path("/proc/self/mounts").read_text().split():
                    unmount(point)
            run("losetup", "--detach", device)

    @contextmanager
    def until_a_power_cut(self, user: int) -> Iterator[Path]:
        """Afterwards the image has only what had reached the drive when the block ended."""
        kept = self.image.with_suffix(".cut")
        with self.mounted(user) as point:
            yield point
            if self.kind in ("ext4", "xfs", "pool"):
                run("xfs_io", "-x", "-c", "shutdown", self.branch)
            run("cp", "--sparse=always", self.image, kept)
        kept.replace(self.image)


def make_card(card: Path, rng: random.Random, *, has_attributes: bool) -> None:
    """A write-protected card. Its times are even, as FAT's are."""
    for number in range(60):
        path = card / "DCIM" / str(number % 4) / f"clip {number} é"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(rng.randbytes(rng.choice([0, 30, 3000, 70_000, 300_000])))
        if has_attributes and number % 7 == 0:
            os.setxattr(path, "user.fork", rng.randbytes(200))
        os.utime(path, (0, 1_500_000_000 + 2 * number))
    (card / "unused").mkdir()
    if has_attributes:
        os.setxattr(card / "DCIM", "user.label", b"day one")
    run("chmod", "-R", "a=rX", card)


def contents(root: Path) -> Contents:
    found: Contents = {}
    for path in root.rglob("*"):
        name = str(path.relative_to(root))
        attributes = {}
        with suppress(OSError):
            attributes = {key: os.getxattr(path, key) for key in os.listxattr(path)}
        if path.is_file():
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            found[name] = (digest, int(path.stat().st_mtime), attributes)
        else:
            found[name] = ("", 0, attributes)
    return {name: it for name, it in found.items() if not name.startswith("ascmhl")}


class Copier:
    def __init__(self, binary: Path, user: int) -> None:
        self.binary = binary
        self.user = user

    def start(self, *arguments: str | Path) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [self.binary, *arguments, "--format", "json"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            user=self.user,
            group=self.user,
            extra_groups=[],
            cwd=self.binary.parent,
        )

    def passes(self, *arguments: str | Path) -> str:
        process = self.start(*arguments)
        output = process.communicate()[0]
        if process.returncode != 0:
            sys.exit(f"{arguments} gave {process.returncode}:\n{output}")
        return output

    def copy_safely(self, *arguments: str | Path) -> None:
        lines = self.passes("copy", *arguments).splitlines()
        if not any(json.loads(it).get("safe_to_erase") for it in lines if it.startswith("{")):
            sys.exit(f"{arguments} was not safe to erase: {lines}")


def require_equal(found: Contents, wanted: Contents, what: str) -> None:
    if found != wanted:
        wrong = sorted(name for name in found | wanted if found.get(name) != wanted.get(name))
        sys.exit(f"{what}: {len(wrong)} paths differ, such as {wrong[:3]}")


def try_volume(volume: Volume, copier: Copier, package: str, card: Path, rng: random.Random) -> int:
    """Returns how many kills stopped a copy that was under way."""
    wanted, landed = contents(card), 0
    name = f"{package}-{copier.user}"
    to = volume.point / name
    payload = to / "data" if package == "bag" else to
    record = [to.with_suffix(".manifest"), to] if package == "manifest" else [to]
    arguments: list[str | Path] = [card, "--to", to, *PACKAGES[package]]
    with volume.until_a_power_cut(copier.user) as point:
        began = time.monotonic()
        copier.copy_safely(card, "--to", point / f"timed-{name}")
        whole_run = time.monotonic() - began
        for _ in range(KILLS):
            process = copier.start("copy", *arguments)
            time.sleep(rng.uniform(0, whole_run))
            process.kill()
            process.communicate()
            landed += process.returncode < 0 and to.exists()
            named = {path: it[0] for path, it in contents(payload).items() if path in wanted}
            if any(digest != wanted[path][0] for path, digest in named.items()):
                sys.exit(f"{to}: a kill left part of a file under its name")
        copier.copy_safely(*arguments)
    with volume.mounted(copier.user):
        require_equal(contents(payload), wanted, f"{to} after a power cut")
        copier.passes("audit", "--uncached", *record)
        back = card.parent / "back" / f"{volume.kind}-{name}"
        copier.copy_safely(payload, "--to", back, "--reread")
        require_equal(contents(back), wanted, f"the copy of {to}")
    return landed


def main() -> None:
    rng = random.Random(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        # Where the other user can run it.
        binary = Path(shutil.copy(deepsum(), folder))
        (folder / "back").mkdir()
        (folder / "back").chmod(0o777)
        make_card(folder / "card", rng, has_attributes=True)
        make_card(folder / "plain", rng, has_attributes=False)
        for kind in sys.argv[1:] or MKFS:
            volume = Volume(kind, folder)
            card = folder / ("plain" if kind == "exfat" else "card")
            trials = [(user, package) for user in (0, NOBODY) for package in PACKAGES]
            landed = sum(
                try_volume(volume, Copier(binary, user), package, card, rng)
                for user, package in trials
            )
            if landed == 0:
                sys.exit(f"{kind}: no kill stopped a copy that was under way")
            print(f"{kind}: {len(trials)} copies are whole after {landed} kills", flush=True)
            volume.image.unlink()


if __name__ == "__main__":
    main()
