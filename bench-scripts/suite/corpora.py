"""The data to hash. It is seeded, and made once under the folder given."""

import os
import random
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

MIB = 1 << 20
# The count and mean size of the files in the t5 corpus (Roussev, 2011).
T5_FILES, T5_MEAN_SIZE = 4457, 418_910


class Corpora:
    def __init__(self, folder: Path, real_tree: Path) -> None:
        self.folder, self.real_tree = folder, real_tree

    def _made(self, name: str, make: Callable[[Path], None]) -> str:
        """Makes a corpus unless it is there, and returns its name within the folder."""
        if not (self.folder / name).exists():
            draft = self.folder / f"{name}.draft"
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            make(draft)
            draft.rename(self.folder / name)
            os.sync()
        return name

    def _of_sizes(self, name: str, sizes: Sequence[int], per_folder: int) -> str:
        def make(root: Path) -> None:
            noise = random.Random(name)
            for number, size in enumerate(sizes):
                path = root / f"d{number // per_folder}" / f"f{number}"
                path.parent.mkdir(exist_ok=True)
                with path.open("wb") as file:
                    for start in range(0, size, MIB):
                        file.write(noise.randbytes(min(MIB, size - start)))

        return self._made(name, make)

    def one_file(self, mib: int) -> str:
        return self._of_sizes(f"one-{mib}m", [mib * MIB], 1) + "/d0/f0"

    def small_files(self, count: int) -> str:
        return self._of_sizes(f"small-{count}", [2048] * count, 1000)

    def mixed(self, count: int = T5_FILES) -> str:
        """Log-normal sizes, with the few extreme ones clipped."""
        draw = random.Random(count).lognormvariate
        shares = [min(150.0, draw(0, 1.6)) for _ in range(count)]
        mean = sum(shares) / count
        sizes = [round(share / mean * T5_MEAN_SIZE) for share in shares]
        return self._of_sizes(f"mixed-{count}", sizes, 100)

    def real(self) -> str:
        """The regular files of a real tree, without the links on which the peers differ."""

        def make(root: Path) -> None:
            for source in self.real_tree.rglob("*"):
                if source.is_file() and not source.is_symlink():
                    target = root / source.relative_to(self.real_tree)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(source, target)

        return self._made("real", make)

    def evidence(self) -> str:
        """An E01 image of the real tree's first 512 MiB."""
        real = self.folder / self.real()

        def make(root: Path) -> None:
            script = (
                'tar -c -C "$1" . | head -c 512M >a.raw && ewfacquire -uq -c fast -t disk a.raw'
            )
            subprocess.run(
                ["sh", "-c", script, "sh", real], cwd=root, check=True, capture_output=True
            )
            (root / "a.raw").unlink()

        return self._made("evidence", make) + "/disk.E01"

    def file_system(self) -> str:
        """1,000 mixed files on ext4, as files.raw and as files.E01."""
        files = self.folder / self.mixed(1000)

        def make(root: Path) -> None:
            for command in (
                ["mke2fs", "-q", "-t", "ext4", "-d", str(files), "files.raw", "520M"],
                ["ewfacquire", "-uq", "-c", "fast", "-t", "files", "files.raw"],
            ):
                subprocess.run(command, cwd=root, check=True, capture_output=True)

        return self._made("file-system", make)

    def files(self, name: str) -> list[Path]:
        root = self.folder / name
        return [root] if root.is_file() else [path for path in root.rglob("*") if path.is_file()]
