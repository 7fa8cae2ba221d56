"""What the benchmarks and oracles/ share: the binary, and one timed run."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
Command = Sequence[str | Path]


def deepsum() -> Path:
    """The binary to measure: $DEEPSUM, or else the release build."""
    binary = Path(os.environ.get("DEEPSUM", REPOSITORY / "target/release/deepsum")).absolute()
    if not binary.is_file():
        sys.exit(f"{binary} does not exist: run `cargo build --release` first")
    return binary


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: bytes


def run(command: Command, cwd: Path | None = None, statuses: Sequence[int] = (0,)) -> Run:
    """Runs a command once, and stops the script if its exit status is not among `statuses`."""
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("r") as usage:
        # A child's peak memory starts from its parent's, so a small parent must measure it.
        measured = ["/usr/bin/time", "-q", "-f", "%U %S %M", "-o", usage.name, *command]
        started = time.perf_counter()
        done = subprocess.run(measured, cwd=cwd, stdout=output, stderr=subprocess.PIPE, check=False)
        seconds = time.perf_counter() - started
        if done.returncode not in statuses:
            sys.exit(f"{command} exited {done.returncode}: {done.stderr[-400:]!r}")
        user, system, peak_kib = map(float, usage.read().split())
        output.seek(0)
        return Run(seconds, user + system, peak_kib / 1024, output.read())


def fastest(
    command: Command, cwd: Path | None = None, statuses: Sequence[int] = (0,), runs: int = 3
) -> Run:
    return min((run(command, cwd, statuses) for _ in range(runs)), key=lambda one: one.seconds)


class Targets:
    """Prints each figure beside its target, and remembers the misses."""

    def __init__(self) -> None:
        self.missed = 0

    def at_most(self, what: str, figure: float, limit: float) -> None:
        self._report(what, figure, f"at most {limit:g}", figure <= limit)

    def at_least(self, what: str, figure: float, limit: float) -> None:
        self._report(what, figure, f"at least {limit:g}", figure >= limit)

    def _report(self, what: str, figure: float, target: str, met: bool) -> None:
        self.missed += not met
        print(f"{'ok  ' if met else 'MISS'} {what}: {figure:.3f} ({target})", flush=True)

    def exit_status(self) -> int:
        return int(self.missed > 0)
