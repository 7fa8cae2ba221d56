"""Validates `--format premis` with xmllint. The argument is the file of PREMIS 3's schema."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import deepsum

NAMES = [b"plain", b"<&\"'>", b"line\nfeed\x01", b"\xff", "\ufffe".encode()]
RUNS = [
    "audit m tree",
    "audit m tree --repair-from replica --repair-from absent",
    "audit m tree --portion 1/3",
    "audit m tree --history",
    "audit absent tree",
    "update m tree --dry-run",
    "diff m replica",
]


def main(schema: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tree = folder / "tree"
        tree.mkdir()
        for file in NAMES:
            (tree / os.fsdecode(file)).write_bytes(file)
        (tree / "link").symlink_to("plain")
        subprocess.run([deepsum(), "update", "-q", "m", "tree"], cwd=folder, check=True)
        shutil.copytree(tree, folder / "replica", symlinks=True)
        (tree / "plain").write_text("edited")
        (tree / "new").write_text("new")
        (tree / os.fsdecode(NAMES[2])).unlink()
        for line in RUNS:
            words = [str(deepsum()), *line.split(), "--format", "premis"]
            report = subprocess.run(words, cwd=folder, capture_output=True, check=False).stdout
            lint = ["xmllint", "--noout", "--quiet", "--schema", str(schema), "-"]
            subprocess.run(lint, input=report, check=True)
            print(f"{line}: valid, with {report.count(b'<event>')} events")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
