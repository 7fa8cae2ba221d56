#!/usr/bin/env python3
"""Builds indexes of generated SHA-256 digests, and times triage against them.

CORPUS is a folder of many small files, such as 100,000 of 2 KiB. The lists are bare digests under
a name that does not give their algorithm away. Each million takes 105 MB of scratch space.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from harness import Run, Targets, deepsum, fastest, run

CHUNK = 1000
ROUNDS = 7


def write_list(path: Path, count: int, planted: list[bytes]) -> None:
    """Random digests, with the planted ones scattered evenly among them."""
    rng = random.Random(count)
    planted = rng.sample(planted, len(planted))
    chunks = count // CHUNK
    with path.open("wb") as file:
        for chunk in range(chunks):
            own = planted[chunk * len(planted) // chunks : (chunk + 1) * len(planted) // chunks]
            noise = rng.randbytes(32 * (CHUNK - len(own))).hex("\n", 32).encode()
            file.write(b"\n".join([*own, noise, b""]))


def time_triage(index: Path, corpus: Path, known: int, targets: Targets) -> None:
    one_file = next(path for path in corpus.rglob("*") if path.is_file())
    single = fastest([deepsum(), "triage", "--good", index, one_file], runs=ROUNDS)
    targets.at_most("triage of one file, ms", 1000 * single.seconds, 50)
    # In turn, so that a change in the machine's load meets both.
    rounds = [
        (
            run([deepsum(), "-c", "sha256", "-r", corpus]),
            run([deepsum(), "triage", "--good", index, corpus]),
        )
        for _ in range(ROUNDS)
    ]
    good = sum(line.startswith(b"good ") for line in rounds[0][1].output.splitlines())
    if good != known:
        sys.exit(f"{good} files were found good, of {known} that the list holds")
    hashing, triage = (min(one.seconds for one in runs) for runs in zip(*rounds, strict=True))
    print(f"     hashing {hashing:.3f} s, triage {triage:.3f} s with {known} files known")
    hashing_cpu, triage_cpu = (
        min(one.cpu_seconds for one in runs) for runs in zip(*rounds, strict=True)
    )
    print(f"     of CPU: hashing {hashing_cpu:.2f} s, triage {triage_cpu:.2f} s")
    targets.at_most("triage of the corpus against hashing it", triage / hashing, 1.15)


def build(index: Path, count: int, planted: list[bytes], targets: Targets) -> Run:
    listing = index.with_suffix(".txt")
    write_list(listing, count, planted)
    built = run([deepsum(), "index", "-o", index, listing])
    listing.unlink()
    print(f"{count} digests: built in {built.seconds:.1f} s, {built.cpu_seconds:.1f} s of CPU")
    targets.at_most("memory to build, MiB", built.peak_mib, 1024)
    targets.at_most("bytes a digest", index.stat().st_size / count, 40)
    return built


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--millions", type=int, nargs="+", default=[5, 50])
    parser.add_argument("--known", type=float, default=0.5, help="the share of CORPUS to list")
    parser.add_argument("--keep", type=Path, help="keep the indexes in this folder, and reuse them")
    options = parser.parse_args()

    sums = run([deepsum(), "-c", "sha256", "--format", "sum", "-r", options.corpus]).output
    digests = [line.lstrip(b"\\")[:64] for line in sums.splitlines()]
    planted = set(random.Random(0).sample(digests, int(options.known * len(digests))))
    targets, costs = Targets(), []
    with tempfile.TemporaryDirectory() as scratch:
        for millions in options.millions:
            index = Path(options.keep or scratch) / f"set-{millions}-{options.known}.idx"
            if not index.exists():
                built = build(index, millions * 1_000_000, sorted(planted), targets)
                costs.append(built.cpu_seconds / millions)
            time_triage(index, options.corpus, sum(it in planted for it in digests), targets)
    if len(costs) > 1:
        targets.at_most("CPU a digest, largest set against smallest", costs[-1] / costs[0], 1.5)
    return targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
