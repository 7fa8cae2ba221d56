"""What the rows of one run share, and the ways to measure a row."""

import os
import re
import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness import Command

from suite.corpora import Corpora
from suite.running import Finished, NotMeasured, mounted, run

FEWEST_TURNS, MOST_TURNS, SECONDS_A_ROW = 2, 100, 3.0
HEX_DIGEST = rb"\b[0-9a-f]{32,128}\b"

# Every run's figure, under "deepsum" and, in a race, "peer".
Result = dict[str, list[float]]


@dataclass
class Bench:
    corpora: Corpora
    scratch: Path
    disk_model: Path | None
    server_model: Path | None
    mounts: ExitStack

    def run(self, command: Command) -> Finished:
        return run(command, self.corpora.folder)

    def cache(self, *corpora: str) -> None:
        """deepsum reads cold files past the page cache, so a run of its own would not fill it."""
        script = 'find "$@" -type f -exec cat {} + >/dev/null'
        self.run(["sh", "-c", script, "sh", *corpora])

    @cached_property
    def server(self) -> Path:
        if self.server_model is None:
            raise NotMeasured("no --server-model was given")
        mount = [self.server_model, self.corpora.provide("real")]
        return self.mounts.enter_context(mounted(mount, self.scratch / "server"))

    @cached_property
    def million(self) -> Path:
        mount: Command = ["mount", "-o", "loop,ro", self.corpora.provide("million.ext4")]
        root = self.mounts.enter_context(mounted(mount, self.scratch / "million"))
        self.run(["find", root, "-size", "+0", "-type", "f"])  # caches the inodes
        return root / "files"


def empty_the_cache() -> None:
    os.sync()
    Path("/proc/sys/vm/drop_caches").write_text("3")


def let_attributes_expire() -> None:
    """The kernel keeps those of a FUSE mount for a second."""
    time.sleep(1.1)


@dataclass(frozen=True)
class Race:
    """deepsum and a peer at the same work. Commands run in the folder of the corpora."""

    work: str
    corpora: list[str]
    ours: Command
    peer_name: str
    peer: Command
    # Gives the right answer, where the peer does not print it.
    oracle: Command | None = None
    # What deepsum's output must have in common with it. `None` if deepsum verifies its own work.
    answer: bytes | None = HEX_DIGEST
    prepare: Callable[[], object] = lambda: None
    before_each: Callable[[], object] = lambda: None
    # For a model: the names under which it prints deepsum's time and the peer's.
    clocks: tuple[str, str] | None = None

    def measure(self, bench: Bench) -> Result:
        for name in self.corpora:
            bench.corpora.provide(name)
        self.prepare()
        bench.cache(*self.corpora)
        ours, peers = self._turn(bench)
        self._check(ours, bench.run(self.oracle) if self.oracle else peers)
        if self.clocks:
            mine, theirs = map(modelled_seconds, (ours, peers), self.clocks)
            return {"deepsum": [mine], "peer": [theirs]}
        turns = [(ours.seconds, peers.seconds)]
        while len(turns) < FEWEST_TURNS or (
            len(turns) < MOST_TURNS and sum(map(sum, turns)) < SECONDS_A_ROW
        ):
            ours, peers = self._turn(bench)
            turns.append((ours.seconds, peers.seconds))
        return {"deepsum": [turn[0] for turn in turns], "peer": [turn[1] for turn in turns]}

    def _turn(self, bench: Bench) -> tuple[Finished, Finished]:
        self.before_each()
        peers = bench.run(self.peer)
        self.before_each()
        return bench.run(self.ours), peers

    def _check(self, ours: Finished, reference: Finished) -> None:
        if self.answer:
            got, right = (set(re.findall(self.answer, one.stdout)) for one in (ours, reference))
            if got != right or not right:
                counts = f"{len(right - got)} of {len(right)} lacking, {len(got - right)} extra"
                raise NotMeasured(f"the answers differ: {counts}")

    def cells(self, result: Result | None) -> list[str]:
        if result is None:
            return [self.work, "not measured", self.peer_name, "", ""]
        ours, peers = min(result["deepsum"]), min(result["peer"])
        return [self.work, rounded(ours), self.peer_name, rounded(peers), rounded(peers / ours)]


@dataclass(frozen=True)
class Usage:
    """A figure of deepsum's alone."""

    work: str
    take: Callable[[], list[float]]
    template: str

    def measure(self, _bench: Bench) -> Result:
        return {"deepsum": self.take()}

    def cells(self, result: Result | None) -> list[str]:
        if result is None:
            return [self.work, "not measured"]
        return [self.work, self.template.format(statistics.median(result["deepsum"]))]


def modelled_seconds(done: Finished, clock: str) -> float:
    found = re.findall(rf"\b{clock}=([\d.]+)", done.stderr.decode(errors="replace"))
    if not found or not float(found[-1]):
        raise NotMeasured(f"the model gave no time as {clock}=")
    return float(found[-1])


def rounded(number: float) -> str:
    """Two digits, or three from 1 up."""
    return f"{number:#.{3 if number >= 0.995 else 2}g}".rstrip(".")
