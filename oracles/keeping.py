"""Holds repair and rolling audits to mounted file systems, as root and as another user.

Rot is a byte changed in the volume's image, so it is real. Needs root, FUSE, and e2fsprogs,
xfsprogs, btrfs-progs, ntfs-3g, exfatprogs, exfat-fuse and mergerfs. Arguments choose volumes.
"""

import fcntl
import json
import mmap
import os
import random
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import deepsum

MAKERS = {
    "ext4": "mkfs.ext4 -q",
    "xfs": "mkfs.xfs -q",
    "btrfs": "mkfs.btrfs -q",
    "ntfs-3g": "mkfs.ntfs -qFf",
    "exfat": "mkfs.exfat",
    "mergerfs": "mkfs.ext4 -q",
}
# FS_IOC_SHUTDOWN, and its flag for writing neither data nor the journal.
SHUTDOWN, NO_FLUSH = 0x8004587D, 2
OLD_TIME = 1_500_000_000
FILES = {f"{'abc'[n % 3]}/{n}": random.Random(n).randbytes(150_000) for n in range(12)}


def system(line: str) -> str:
    return subprocess.run(line.split(), check=True, capture_output=True, text=True).stdout.strip()


def require(holds: bool, what: object) -> None:
    if not holds:
        raise AssertionError(what)


class Volume:
    def __init__(self, kind: str, folder: Path, user: int) -> None:
        self.kind, self.user = kind, user
        self.image, self.point, self.branch = folder / "image", folder / "mnt", folder / "branch"
        self.undo: list[str] = []
        self.server: subprocess.Popen[bytes] | None = None
        for place in self.point, self.branch:
            place.mkdir()
        system(f"truncate -s {320 if kind == 'xfs' else 128}M {self.image}")
        system(f"{MAKERS[kind]} {self.image}")

    def mount(self) -> None:
        loop = system(f"losetup -f --show {self.image}")
        self.undo.append(f"losetup -d {loop}")
        ids = f"uid={self.user},gid={self.user},allow_other"
        server = {
            "ntfs-3g": f"ntfs-3g -o no_detach,{ids} {loop}",
            "exfat": f"mount.exfat-fuse -d -o {ids} {loop}",
            "mergerfs": f"mergerfs -f -o allow_other,minfreespace=1M {self.branch}",
        }.get(self.kind)
        if self.kind not in ("ntfs-3g", "exfat"):
            place = self.branch if server else self.point
            system(f"mount {loop} {place}")
            self.undo.append(f"umount {place}")
        if server:
            words, quiet = [*server.split(), str(self.point)], subprocess.DEVNULL
            self.server = subprocess.Popen(words, stdout=quiet, stderr=quiet)
            while not self.point.is_mount():
                require(self.server.poll() is None, f"{server} has failed")
                time.sleep(0.02)

    def unmount(self) -> None:
        if self.server:
            subprocess.run(["umount", str(self.point)], check=False)
            self.server.wait()
            self.server = None
        while self.undo:
            system(self.undo.pop())

    def rot(self, content: bytes) -> None:
        self.unmount()
        with self.image.open("r+b") as file, mmap.mmap(file.fileno(), 0) as image:
            at = image.find(content[8192:8256])
            require(at >= 0, "the file is not in the image")
            image[at] ^= 1
        self.mount()

    def cut_power(self, run: subprocess.Popen[str]) -> None:
        """Keeps only what has reached the device: by a shutdown, or else as a copy of the image."""
        lost = self.image.with_suffix(".cut")
        if self.kind in ("ext4", "xfs", "mergerfs"):
            top = os.open(self.branch if self.server else self.point, os.O_RDONLY)
            fcntl.ioctl(top, SHUTDOWN, struct.pack("I", NO_FLUSH))
            os.close(top)
        else:
            run.send_signal(signal.SIGSTOP)
            time.sleep(0.2)
            system(f"cp --sparse=always {self.image} {lost}")
        run.kill()
        run.communicate()
        self.unmount()
        if lost.exists():
            lost.replace(self.image)
        self.mount()


class Trial:
    def __init__(self, volume: Volume, folder: Path) -> None:
        self.volume, self.folder, self.tree = volume, folder, volume.point / "tree"
        self.options: list[str] = []

    def start(self, line: str) -> subprocess.Popen[str]:
        verb, *rest = line.split()
        words = ["./deepsum", verb, "m", str(self.tree), *rest, *self.options, "--format", "json"]
        user, pipe = self.volume.user, subprocess.PIPE
        return subprocess.Popen(
            words, cwd=self.folder, user=user, group=user, stdout=pipe, stderr=pipe, text=True
        )

    def run(self, line: str, *statuses: int) -> list[dict[str, str]]:
        run = self.start(line)
        out, self.errors = run.communicate()
        require(run.returncode in statuses, f"{line}: {run.returncode}\n{out}{self.errors}")
        return [json.loads(row) for row in out.splitlines()]

    def fill(self, root: Path) -> None:
        for name, content in FILES.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
            os.utime(root / name, (OLD_TIME, OLD_TIME))
        subprocess.run(["chown", "-R", f"{self.volume.user}:{self.volume.user}", root], check=False)

    def require_sound(self) -> None:
        for name, content in FILES.items():
            found = (self.tree / name).read_bytes(), (self.tree / name).stat().st_mtime
            require(found == (content, OLD_TIME), f"{name} is not as it was")

    def scramble(self) -> None:
        for name, content in FILES.items():
            (self.tree / name).write_bytes(content[::-1])
        self.volume.unmount()
        self.volume.mount()

    def require_whole(self) -> None:
        for name, content in FILES.items():
            require((self.tree / name).read_bytes() in (content, content[::-1]), f"{name} is torn")

    def rolling(self) -> str:
        self.run("update", 0)
        self.run("audit --history", 0, 2)
        if "--root-name" in self.errors:
            self.options = ["--root-name", "one"]
            self.run("update", 0)
        for _ in range(3):
            self.volume.unmount()
            self.volume.mount()
            self.run("audit --portion 1/3", 0)
        dates = [row["verified"] for row in self.run("audit --history", 0) if "path" in row]
        require(len(dates) == len(FILES) and all(dates), "three thirds left a file unread")
        return "by --root-name" if self.options else "by its volume"

    def rot(self) -> str:
        self.run("update", 0)
        self.volume.rot(FILES["b/4"])
        shutil.rmtree(self.tree / "c")
        self.run("audit --repair-from replica", 0, 1)
        is_asked = "--restore b/4" in self.errors
        # exFAT has no ctime. A pool's inode numbers may change with its branch's device.
        kind = self.volume.kind
        require(is_asked == (kind == "exfat") or kind == "mergerfs", self.errors)
        if is_asked:
            self.run("audit --repair-from replica --restore b/4", 0)
        self.require_sound()
        owners = {path.stat().st_uid for path in self.tree.rglob("*")}
        require(owners == {self.volume.user}, f"the owners are {owners}")
        return "with --restore" if is_asked else "unasked"

    def interruptions(self) -> None:
        restore = "audit --repair-from replica --restore ."
        self.scramble()
        began = time.monotonic()
        finished = self.start(restore)
        require(finished.wait() == 0, "the restore has failed")
        took = time.monotonic() - began
        self.volume.cut_power(finished)
        self.require_sound()
        for share, is_cut in (0.3, False), (0.6, False), (0.8, False), (0.4, True), (0.7, True):
            self.scramble()
            run = self.start(restore)
            time.sleep(took * share)
            if is_cut:
                self.volume.cut_power(run)
            else:
                run.kill()
                run.communicate()
            self.require_whole()
            self.run(restore, 0)
            self.require_sound()
        self.run("update", 0)


def try_volume(kind: str, user: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.chown(folder, user, user)
        shutil.copy(deepsum(), folder / "deepsum")
        volume = Volume(kind, folder, user)
        try:
            volume.mount()
            trial = Trial(volume, folder)
            trial.fill(trial.tree)
            trial.fill(folder / "replica")
            known, repaired = trial.rolling(), trial.rot()
            trial.interruptions()
            print(f"{kind} as user {user}: known {known}; rot repaired {repaired}", flush=True)
        finally:
            volume.unmount()


if __name__ == "__main__":
    os.environ["DEEPSUM_CONFIG"] = os.devnull
    for chosen in sys.argv[1:] or MAKERS:
        for uid in 0, 1234:
            try_volume(chosen, uid)
