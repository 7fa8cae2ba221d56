"""The data to hash. Each corpus is made when it is first needed, and kept."""

import os
import random
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from suite.running import mounted, run, shell

MIB = 1 << 20
# The count and mean size of the files in the t5 corpus (Roussev, 2011).
T5_FILES, T5_MEAN_SIZE = 4457, 418_910
LIBRARIES = Path("/usr/lib")
ACQUIRE = 'ewfacquire -uq -c fast -t "${1%.E01}"'

# What each is made from, and a script that writes it to $1. The draft's folder is $2.
RECIPES: dict[str, tuple[list[str], str]] = {
    "key": ([], 'printf secret >"$1"'),
    "disk.E01": ([], f'tar -c {LIBRARIES} | head -c $((512 * MIB)) >"$2/a"; {ACQUIRE} "$2/a"'),
    "files.ext4": (["disk"], 'mke2fs -q -t ext4 -d disk "$1" $((520 * MIB / 1024))k'),
    "files.ntfs": (
        ["disk"],
        'truncate -s $((520 * MIB)) "$1"; mkntfs -qFQ "$1"; mkdir "$2/m"; ntfs-3g "$1" "$2/m";'
        # ntfs-3g may still be writing when umount returns.
        ' trap \'umount "$2/m"; sleep 2\' EXIT; cp -r disk "$2/m"',
    ),
    "files.E01": (["files.ntfs"], f"{ACQUIRE} files.ntfs"),
    "files.vhdx": (["files.ext4"], 'qemu-img convert -O vhdx files.ext4 "$1"'),
    "files.vmdk": (["files.ext4"], 'qemu-img convert -O vmdk files.ext4 "$1"'),
    "files.luks": (
        ["files.ext4", "key"],
        "qemu-img convert --object secret,id=key,file=key"
        ' -O luks -o key-secret=key,iter-time=10 files.ext4 "$1"',
    ),
    "real.ext4": (["real"], 'mke2fs -q -t ext4 -i 8192 -d real "$1" $((500 * MIB / 1024))k'),
    "real.vmdk": (
        ["real.ext4"],
        'qemu-img convert -O vmdk -o subformat=streamOptimized real.ext4 "$1"',
    ),
    "real.tar.gz": (["real"], 'tar -I pigz -cf "$1" real'),
    "real.tar.zst": (["real"], 'tar -I zstd -cf "$1" real'),
    "real.tar.xz": (["real"], 'tar -I "xz -1 -T2" -cf "$1" real'),
    "real.tar.bz2": (["real"], 'tar -I lbzip2 -cf "$1" real'),
    "real.zip": (["real"], 'zip -qr -1 "$1" real'),
}


@contextmanager
def new_file_system(image: Path, files: int) -> Iterator[Path]:
    """An ext4 image with room for empty files and their list. It is far quicker to delete."""
    size = f"{(16 << 10) + 2 * files}k"
    run(
        ["mke2fs", "-qF", "-t", "ext4", "-b", "4096", "-N", str(files * 11 // 10 + 64), image, size]
    )
    with mounted(["mount", "-o", "loop,noinit_itable", image], image.with_suffix("")) as root:
        yield root


def log_normal_sizes(count: int) -> list[int]:
    """The few extreme ones are clipped."""
    draw = random.Random(count).lognormvariate
    shares = [min(150.0, draw(0, 1.6)) for _ in range(count)]
    mean = sum(shares) / count
    return [round(share / mean * T5_MEAN_SIZE) for share in shares]


def write_file(path: Path, size: int, noise: random.Random) -> None:
    with path.open("wb") as file:
        for start in range(0, size, MIB):
            file.write(noise.randbytes(min(MIB, size - start)))


def write_tree(root: Path, sizes: Sequence[int], per_folder: int) -> None:
    noise = random.Random(len(sizes))
    for first in range(0, len(sizes), per_folder):
        folder = root / f"{first // per_folder:03}"
        folder.mkdir(parents=True)
        for number, size in enumerate(sizes[first : first + per_folder], first):
            write_file(folder / f"{number:06}.bin", size, noise)


def copy_libraries(root: Path, total: int) -> None:
    """Only regular files, since the peers differ on links, and none over a fifteenth of it."""
    copied = 0
    for source in sorted(LIBRARIES.rglob("*")):
        if copied >= total:
            return
        if source.is_file() and not source.is_symlink() and source.stat().st_size < total // 15:
            target = root / source.relative_to(LIBRARIES)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
            copied += target.stat().st_size


@dataclass(frozen=True)
class Corpora:
    folder: Path
    # Every count and size is divided by this.
    divisor: int

    @property
    def million(self) -> int:
        return 1_000_000 // self.divisor

    def provide(self, name: str) -> Path:
        path = self.folder / name
        if not path.exists():
            print(f"making {name}", flush=True)
            with tempfile.TemporaryDirectory(dir=self.folder, prefix="draft-") as drafts:
                self._make(Path(drafts, name))
                Path(drafts, name).rename(path)
            os.sync()
        return path

    def _make(self, draft: Path) -> None:
        mib = MIB // self.divisor
        match draft.name:
            case "mixed":
                write_tree(draft, log_normal_sizes(T5_FILES // self.divisor), 100)
            case "disk":
                write_tree(draft, log_normal_sizes(1000 // self.divisor), 100)
            case "small":
                write_tree(draft, [2048] * (100_000 // self.divisor), 1000)
            case "tiny":
                write_tree(draft, [2048] * 100, 100)
            case "large":
                draft.mkdir()
                write_file(draft / "large.bin", 1024 * mib, random.Random(0))
            case "real":
                copy_libraries(draft, 300 * mib)
            case "million.ext4":
                with new_file_system(draft, self.million) as root:
                    write_tree(root / "files", [0] * self.million, 1000)
            case name:
                sources, script = RECIPES[name]
                for source in sources:
                    self.provide(source)
                # However small its files, a file system needs room of its own.
                script = f"MIB={max(mib, 32 << 10)}; {script}"
                run(shell(script, draft, draft.parent), self.folder)
