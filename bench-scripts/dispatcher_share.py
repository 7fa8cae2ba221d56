#!/usr/bin/env python3
"""Measures the share of a run's CPU time that goes to the thread which walks, looks up and formats.

usage: dispatcher_share.py ARGUMENT...      (deepsum's own, such as -r TREE; Linux only)

No other core can take that work, so its share says how many cores a run can keep busy.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import deepsum

RUNS = 5


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def share(arguments: list[str]) -> float:
    before = children_seconds()
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen([deepsum(), *arguments], stdout=output)
        # The first thread's figures last until the process is reaped.
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        nanoseconds = int(Path(f"/proc/{child.pid}/schedstat").read_text().split()[0])
        if child.wait():
            sys.exit(f"deepsum exited {child.returncode}")
    return nanoseconds / 1e9 / (children_seconds() - before)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    median = statistics.median(share(sys.argv[1:]) for _ in range(RUNS))
    print(f"{median:.1%} of the CPU time, so at most {1 / median:.0f} cores")


if __name__ == "__main__":
    main()
