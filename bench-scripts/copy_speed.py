#!/usr/bin/env python3
"""Times `deepsum copy` beside `cp -a`, `sync` and one cold read of the copy. Needs root.

usage: copy_speed.py SOURCE [FOLDER]      (where to put the copies, one at a time)
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from harness import Command, Targets, deepsum, run

ROUNDS = 5
BY_HAND = (
    'cp -a "$0" "$1" && sync && echo 1 >/proc/sys/vm/drop_caches &&'
    ' find "$1" -type f -print0 | xargs -0 -P8 -n50 cat >/dev/null'
)


def seconds(command: Command, scratch: Path) -> float:
    """The source is cold, as a card is."""
    scratch.mkdir()
    os.sync()
    Path("/proc/sys/vm/drop_caches").write_text("3")
    taken = run(command).seconds
    shutil.rmtree(scratch)
    return taken


def main() -> int:
    source, *folder = sys.argv[1:] or sys.exit(__doc__)
    with tempfile.TemporaryDirectory(dir=next(iter(folder), None)) as place:
        scratch = Path(place) / "scratch"
        commands: list[Command] = [
            [deepsum(), "copy", source, "--to", scratch / "copy"],
            ["sh", "-c", BY_HAND, source, scratch / "copy"],
        ]
        rounds = [[seconds(command, scratch) for command in commands] for _ in range(ROUNDS)]
    ours, by_hand = map(min, zip(*rounds, strict=True))
    print(f"fastest of {ROUNDS}: deepsum {ours:.2f} s; cp, sync and read {by_hand:.2f} s")
    targets = Targets()
    targets.at_most("times as long as cp, sync and read", ours / by_hand, 1.2)
    return targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
