"""Holds similarity digests and scores to the reference programs, on real files and edge cases.

Needs Debian's ssdeep and `pip install mrshw py-tlsh`. For sdhash, give a build of version 4.0.
"""

import argparse
import importlib
import itertools
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from harness import Command, Targets, deepsum, run
from similarity_inputs import Pairs, compared, edge_cases, numbered, real_files, sample

Key = TypeVar("Key")

# Bloom filter scores take time in the product of two sizes, so only smaller files are scored.
LARGEST_BLOOM_SCORED = 400_000


@dataclass
class Check:
    folder: Path
    names: list[str]
    targets: Targets

    def lines(self, command: Command) -> list[str]:
        return run([*command, *self.names], self.folder).output.decode().splitlines()

    def agree(self, what: str, ours: Mapping[Key, object], theirs: Mapping[Key, object]) -> None:
        wrong = [key for key in ours.keys() | theirs.keys() if ours.get(key) != theirs.get(key)]
        for key in wrong[:3]:
            print(f"  {key}: {ours.get(key)!s:.100} should be {theirs.get(key)!s:.100}")
        self.targets.at_most(f"{what} that differ, of {len(theirs)}", len(wrong), 0)
        if not theirs:
            sys.exit(f"the reference gave no {what}")

    def digests(self, algorithm: str, theirs: list[str]) -> None:
        ours = self.lines([deepsum(), "-l", "--format", algorithm])
        self.agree(f"{algorithm} rows", dict(enumerate(ours)), dict(enumerate(theirs)))

    def listing(self, name: str, rows: list[str]) -> Path:
        path = self.folder.parent / name
        path.write_text("".join(f"{row}\n" for row in rows))
        return path

    def scored(self) -> list[str]:
        sizes = ((name, (self.folder / name).stat().st_size) for name in self.names)
        return [name for name, size in sizes if size <= LARGEST_BLOOM_SCORED]


def all_pairs(names: list[str], score: Callable[[str, str], int]) -> Pairs:
    return {(a, b): score(a, b) for a, b in itertools.combinations(names, 2)}


def check_ssdeep(check: Check) -> None:
    rows = check.lines(["ssdeep", "-l"])
    check.digests("ssdeep", rows)
    theirs = {}
    for line in filter(None, check.lines(["ssdeep", "-l", "-d"])):
        later, _, earlier, score = line.split()
        theirs[earlier, later] = int(score.strip("()"))
    check.agree("ssdeep scores", compared(["-c", "ssdeep", *check.names], check.folder), theirs)
    listed = compared(["--lists", check.listing("theirs.ssdeep", rows)], check.folder)
    check.agree("ssdeep scores from its list", listed, theirs)
    ours = check.listing("ours.ssdeep", check.lines([deepsum(), "-l", "--format", "ssdeep"]))
    found = {line.split()[0] for line in check.lines(["ssdeep", "-l", "-m", ours]) if line}
    check.agree("files found by ssdeep -m", dict.fromkeys(found, 1), dict.fromkeys(check.names, 1))


def check_tlsh(check: Check) -> None:
    tlsh = importlib.import_module("tlsh")
    digests = {name: tlsh.hash((check.folder / name).read_bytes()) for name in check.names}
    check.digests("tlsh", [f"{digest}\t{name}" for name, digest in digests.items()])
    names = [name for name, digest in digests.items() if digest != "TNULL"]
    ours = compared(["-c", "tlsh", "--threshold", "9999", *check.names], check.folder)
    theirs = all_pairs(names, lambda a, b: tlsh.diff(digests[a], digests[b]))
    check.agree("tlsh distances", ours, theirs)


def check_mrsh(check: Check) -> None:
    mrsh = importlib.import_module("mrsh")
    prints = {name: mrsh.Fingerprint((str(check.folder / name), name)) for name in check.names}
    check.digests("mrsh-v2", [fingerprint.hexdigest() for fingerprint in prints.values()])
    names = check.scored()
    theirs = all_pairs(names, lambda a, b: prints[a].compare(prints[b]))
    theirs = {pair: score for pair, score in theirs.items() if score > 0}
    check.agree("mrsh-v2 scores", compared(["-c", "mrsh-v2", *names], check.folder), theirs)


def check_sdhash(check: Check, sdhash: Path) -> None:
    # On one thread it keeps to the order of its arguments.
    check.digests("sdhash", check.lines([sdhash, "-p", "1", "-b", "0"]))
    scored = Check(check.folder, check.scored(), check.targets)
    for mode, block_size in [("stream", "0"), ("block", "16")]:
        listing = check.listing(mode, scored.lines([sdhash, "-p", "1", "-b", block_size]))
        rows = [line.split("|") for line in run([sdhash, "-c", listing]).output.decode().split()]
        theirs = {(a, b): int(score) for a, b, score in rows}
        check.agree(f"sdhash {mode} scores", compared(["--lists", listing], check.folder), theirs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path("/usr"), help="where real files are")
    parser.add_argument("--files", type=int, default=2_000, help="how many of them to take")
    parser.add_argument("--sdhash", type=Path, help="the sdhash program")
    arguments = parser.parse_args()
    files = sample(list(real_files([arguments.root], largest=40 << 20)), arguments.files)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "files")
        names = numbered(folder, itertools.chain(map(Path.read_bytes, files), edge_cases()))
        print(f"{len(files)} real files and {len(names) - len(files)} edge cases")
        check = Check(folder, names, Targets())
        check_ssdeep(check)
        check_tlsh(check)
        check_mrsh(check)
        if arguments.sdhash:
            check_sdhash(check, arguments.sdhash.absolute())
        else:
            print("sdhash is not checked: give --sdhash, or use `oracles/run sdhash_vectors`")
    return check.targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
