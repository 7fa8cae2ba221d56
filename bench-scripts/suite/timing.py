"""Times contestants side by side, and checks that their digests agree."""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from suite.contestants import FLOOR, Contestant

RUNS = 7
T_95 = 2.447  # Student's t for a two-sided 95% interval, with RUNS - 1 degrees of freedom
HEX_DIGEST = rb"\b[0-9a-f]{32,128}\b"
MODEL_COST = re.compile(rb"wall=([\d.]+) bytes=\d+ seeks=(\d+) ideal=([\d.]+)")


@dataclass
class Timing:
    contestant: str
    seconds: list[float] = field(default_factory=list)
    # From the model of a seeking disk only.
    seeks: list[int] = field(default_factory=list)
    ideal_seconds: float | None = None

    @property
    def mean(self) -> float:
        return statistics.fmean(self.seconds)

    @property
    def margin(self) -> float:
        """Half the width of the mean's 95% interval."""
        return float(T_95 * statistics.stdev(self.seconds) / len(self.seconds) ** 0.5)


@dataclass
class Race:
    """One piece of work, with deepsum's timing first."""

    label: str
    files: int
    bytes: int
    timings: list[Timing]


def run_once(contestant: Contestant, folder: Path, timing: Timing) -> bytes:
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        done = subprocess.run(
            contestant.command, cwd=folder, stdout=output, stderr=subprocess.PIPE, check=False
        )
        seconds = time.perf_counter() - started
        if done.returncode:
            sys.exit(f"{contestant.command} exited {done.returncode}: {done.stderr[-400:]!r}")
        if cost := MODEL_COST.search(done.stderr):
            seconds, timing.ideal_seconds = float(cost[1]), float(cost[3])
            timing.seeks.append(int(cost[2]))
        timing.seconds.append(round(seconds, 6))
        output.seek(0)
        return output.read()


def time_all(
    contestants: list[Contestant],
    folder: Path,
    before_each: Callable[[], None] = lambda: None,
    digest: bytes = HEX_DIGEST,
    peers_list_more: bool = False,
) -> list[Timing]:
    """A warm-up that compares digests, then RUNS turns each, interleaved to share the noise."""
    answers = {
        one.name: set(re.findall(digest, run_once(one, folder, Timing(one.name))))
        for one in contestants
    }
    expected = answers[contestants[0].name]
    for name, answer in answers.items():
        agrees = answer >= expected if peers_list_more else answer == expected
        if name != FLOOR and not (agrees and expected):
            sys.exit(
                f"{name} and {contestants[0].command} disagree on {len(answer ^ expected)} digests"
            )
    timings = [Timing(one.name) for one in contestants]
    for _ in range(RUNS):
        for contestant, timing in zip(contestants, timings, strict=True):
            before_each()
            run_once(contestant, folder, timing)
    return timings
