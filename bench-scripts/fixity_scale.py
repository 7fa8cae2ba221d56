#!/usr/bin/env python3
"""Measures audit, a rolling audit, diff and an idle update on 100,000 and 1,000,000 files.

Each size is tried with distinct files (about 4 GiB of disk for a million) and with identical
ones (hard links). Trees are kept in FOLDER for the next run. Linux, with a warm cache.
"""

import argparse
import os
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import Targets, deepsum, fastest, run

SMALL, LARGE = 100_000, 1_000_000
FILES_PER_FOLDER = 1000
# Ten times the files may cost this many times as much: sorting and cache misses add a little.
LINEAR = 15.0


def prepare(case: Path, count: int, identical: bool) -> None:
    """Makes `tree` and its manifest `m`; `moved`, the manifest after its top folder is renamed;
    and `shuffled`, the same list as another tool would have it."""
    if (case / "shuffled").exists():
        return
    for start in range(0, count, FILES_PER_FOLDER):
        folder = case / f"tree/archive/year-{start // 50_000:02}/batch-{start:07}"
        folder.mkdir(parents=True)
        names = [folder / f"scan-{n:07}.tif" for n in range(start, start + FILES_PER_FOLDER)]
        for name in names:
            if identical and name != names[0]:
                os.link(names[0], name)
            else:
                name.write_text("the same" if identical else name.name)
    run([deepsum(), "update", "m", "tree"], case)
    lines = (case / "m").read_bytes().splitlines(keepends=True)
    (case / "moved").write_bytes(b"".join(lines).replace(b",./archive/", b",./renamed/"))
    records = [line.replace(b",./", b",/mnt/old/") for line in lines[3:]]
    random.Random(1).shuffle(records)
    (case / "shuffled").write_bytes(b"".join(lines[:2] + records))


@contextmanager
def renamed(case: Path) -> Iterator[None]:
    (case / "tree/archive").rename(case / "tree/renamed")
    try:
        yield
    finally:
        (case / "tree/renamed").rename(case / "tree/archive")


def measure_audit(case: Path, count: int) -> dict[str, float]:
    intact = run([deepsum(), "audit", "m", "tree"], case)
    assert intact.output == b"summary: %d ok\n" % count
    with renamed(case):
        moved = run([deepsum(), "audit", "m", "tree"], case, statuses=[1])
    assert moved.output.endswith(b"summary: %d moved\n" % count)
    return {
        "audit, s": intact.seconds,
        "audit, MiB": intact.peak_mib,
        "audit of all moved, s": moved.seconds,
        "audit of all moved, MiB": moved.peak_mib,
    }


def measure_diff(case: Path, count: int) -> dict[str, float]:
    figures = {}
    for other, status, word in [("m", 0, b"ok"), ("moved", 1, b"moved"), ("shuffled", 0, b"ok")]:
        best = fastest([deepsum(), "diff", "m", other], case, statuses=[status], runs=2)
        assert best.output.endswith(b"summary: %d %s\n" % (count, word))
        figures[f"diff m {other}, s"] = best.seconds
    return figures


def measure_update(case: Path, count: int) -> dict[str, float]:
    find = fastest(["find", "tree", "-printf", "%s %T@"], case)
    idle = fastest([deepsum(), "update", "m", "tree"], case)
    assert idle.output == b"summary: %d unchecked\n" % count
    return {"idle update, s": idle.seconds, "idle update / find": idle.seconds / find.seconds}


def measure_night(case: Path, count: int) -> dict[str, float]:
    """`--for 0s` reads one file and then reports, so it takes longer than any night does to start
    reading. Each is run with no dates, and then with those of three whole audits."""
    figures = {}
    for dates, audits in [("no dates", 0), ("long dates", 3)]:
        (case / "m.verified").unlink(missing_ok=True)
        for _ in range(audits):
            run([deepsum(), "audit", "m", "tree"], case)
        start = run([deepsum(), "audit", "m", "tree", "--for", "0s"], case)
        assert start.output.startswith(b"summary: 1 ok, %d unchecked" % (count - 1))
        night = run([deepsum(), "audit", "m", "tree", "--portion", "1/30"], case)
        assert int(night.output.split()[1]) >= count // 30
        figures[f"night with {dates}, s to start"] = start.seconds
        figures[f"night with {dates}, MiB"] = max(start.peak_mib, night.peak_mib)
    return figures


MEASURES = {
    "audit": measure_audit,
    "night": measure_night,
    "diff": measure_diff,
    "update": measure_update,
}


def judge(kind: str, small: dict[str, float], large: dict[str, float], targets: Targets) -> None:
    for what, figure in large.items():
        label = f"{kind}: {what}"
        if what.endswith("find"):
            targets.at_most(label, figure, 1.5)
            continue
        if what.startswith("night"):
            targets.at_most(label, figure, 500 if what.endswith("MiB") else 5)
        elif what.endswith("MiB"):
            targets.at_most(label, figure, 550 if "moved" in what else 300)
        elif what.startswith("diff"):
            targets.at_most(label, figure, 3)
        else:
            print(f"     {label}: {figure:.3f}")
        targets.at_most(f"{label}, growth from {SMALL:,}", figure / small[what], LINEAR)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=[*MEASURES, "prepare"], help="do one step")
    arguments = parser.parse_args()
    targets = Targets()
    for kind in ("distinct", "identical"):
        cases = {count: arguments.folder / f"{kind}-{count}" for count in (SMALL, LARGE)}
        for count, case in cases.items():
            prepare(case, count, kind == "identical")
        for name, measure in MEASURES.items():
            if arguments.only in (None, name):
                judge(kind, measure(cases[SMALL], SMALL), measure(cases[LARGE], LARGE), targets)
    return targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
