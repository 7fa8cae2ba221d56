"""The shapes of work, each as a section of races."""

import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from suite.contestants import (
    ALL_DIGESTS,
    CORES,
    HASHDEEP_DIGESTS,
    OWN_PROGRAMS,
    Contestant,
    floor,
    for_digests,
    ours,
    present,
    verifiers,
    without,
)
from suite.corpora import Corpora
from suite.timing import HEX_DIGEST, Race, time_all

DEFAULT = ["md5", "sha256"]
FILE_SIZES_MIB = (64, 128, 1024)
TREE_DIGESTS = ["sha1", "sha256", "sha512", "sha3-256", "ripemd160", *OWN_PROGRAMS, "crc32"]
CRC_DIGEST = rb"(?<=\d,)[0-9a-f]{8}(?=,)"
SSDEEP_DIGEST = rb"\b\d+:[A-Za-z0-9+/]*:[A-Za-z0-9+/]*(?=,)"


@dataclass(frozen=True)
class Shapes:
    corpora: Corpora
    disk_model: Path | None

    def _race(self, label: str, path: str, contestants: list[Contestant], **how: Any) -> Race:
        files = self.corpora.files(path)
        size = sum(file.stat().st_size for file in files)
        return Race(label, len(files), size, time_all(contestants, self.corpora.folder, **how))

    def _digests(self, label: str, path: str, digests: list[str], **how: Any) -> Race:
        count = len(self.corpora.files(path))
        return self._race(
            label, path, [*for_digests(digests, path, count), floor(path, count)], **how
        )

    def trees(self) -> Iterator[Race]:
        for digests in (DEFAULT, ["md5"]):
            yield self._digests(f"mixed, {','.join(digests)}", self.corpora.mixed(), digests)
        yield self._digests("real tree, md5,sha256", self.corpora.real(), DEFAULT)

    def tree_digests(self) -> Iterator[Race]:
        """hashdeep is left out, as it is never the fastest peer."""
        path = self.corpora.mixed()
        count = len(self.corpora.files(path))
        for name in TREE_DIGESTS:
            contestants = without("hashdeep", for_digests([name], path, count))
            pattern = CRC_DIGEST if name == "crc32" else HEX_DIGEST
            yield self._race(name, path, contestants, digest=pattern)

    def small_files(self) -> Iterator[Race]:
        for count in (100, 1000, 10_000, 100_000):
            yield self._digests(f"{count:,} files", self.corpora.small_files(count), DEFAULT)

    def one_file(self) -> Iterator[Race]:
        """The largest size is slow, so only the fastest peer runs it."""
        for digest in ALL_DIGESTS:
            outrun: list[str] = []
            for mib in FILE_SIZES_MIB:
                path = self.corpora.one_file(mib)
                contestants = for_digests([digest], path, 1)
                if mib == FILE_SIZES_MIB[-1]:
                    contestants = [one for one in contestants if one.name not in outrun]
                race = self._race(digest, path, contestants)
                peers = sorted(race.timings[1:], key=lambda timing: timing.mean)
                outrun = [timing.contestant for timing in peers[1:]]
                yield race

    def several_digests(self) -> Iterator[Race]:
        path = self.corpora.one_file(128)
        for digests in (["md5"], DEFAULT, HASHDEEP_DIGESTS[:3], HASHDEEP_DIGESTS):
            yield self._digests(",".join(digests), path, digests)
        hashdeep = Contestant("hashdeep", ["hashdeep", "-p", "1m", path])
        yield self._race(
            "md5,sha256 in 1 MiB pieces", path, [ours("-p", "1m", path), *present(hashdeep)]
        )

    def cold_cache(self) -> Iterator[Race]:
        def empty_the_cache() -> None:
            Path("/proc/sys/vm/drop_caches").write_text("3")

        if os.geteuid() != 0:
            print("  skipped: emptying the page cache needs root")
            return
        for label, path in (
            ("mixed", self.corpora.mixed()),
            ("100,000 files of 2 KiB", self.corpora.small_files(100_000)),
            ("one file of 256 MiB", self.corpora.one_file(256)),
        ):
            count = len(self.corpora.files(path))
            mine, *peers = without("hashdeep", for_digests(DEFAULT, path, count))
            uncached = ours("-r", "--uncached", path, name="deepsum --uncached")
            reader = floor(path, count)
            race = self._race(
                label, path, [mine, uncached, *peers, reader], before_each=empty_the_cache
            )
            # The reader ran last, and has left the files in the cache.
            warm = ours("-r", path, name="deepsum, warm")
            race.timings[2:2] = time_all([warm], self.corpora.folder)
            yield race

    def seeking_disk(self) -> Iterator[Race]:
        if self.disk_model is None:
            print("  skipped: no --disk-model was given")
            return
        path = self.corpora.mixed(300)
        contestants = [
            ours("-r", "."),
            ours("-r", "--seeking-disk", ".", name="deepsum --seeking-disk"),
            *present(
                Contestant("hashdeep -j0", ["hashdeep", "-j0", "-r", "."]),
                Contestant("rhash", ["rhash", "--md5", "--sha256", "-r", "."]),
            ),
        ]
        yield self._modelled("300 files", path, contestants)
        if shutil.which("ewfacquire"):
            image = Path(self.corpora.evidence())
            yield self._modelled("verify an E01", str(image.parent), verifiers(image.name))

    def _modelled(self, label: str, folder: str, contestants: list[Contestant]) -> Race:
        model = [str(self.disk_model), folder, "--"]
        on_the_model = [Contestant(one.name, model + one.command) for one in contestants]
        return self._race(label, folder, on_the_model)

    def threads(self) -> Iterator[Race]:
        counts = sorted({CORES, 2 * CORES, *(1 << n for n in range(CORES.bit_length()))})
        for label, path, digests in (
            ("mixed, md5,sha256", self.corpora.mixed(), "md5,sha256"),
            ("mixed, md5", self.corpora.mixed(), "md5"),
            ("100,000 files of 2 KiB", self.corpora.small_files(100_000), "md5,sha256"),
        ):
            runs = [
                ours("-r", "-c", digests, f"-j{n}", path, name=f"deepsum -j{n}") for n in counts
            ]
            # deepsum reads cold files past the cache, so another program must fill it.
            for file in self.corpora.files(path):
                file.read_bytes()
            yield self._race(label, path, runs)

    def forensic(self) -> Iterator[Race]:
        path = self.corpora.mixed(1000)
        both = [
            ours("-r", "-c", "ssdeep", path),
            *present(Contestant("ssdeep", ["ssdeep", "-r", path])),
        ]
        yield self._race("ssdeep of 1,000 files", path, both, digest=SSDEEP_DIGEST)
        if shutil.which("ewfacquire"):
            path = self.corpora.evidence()
            yield self._race("verify an E01 of 512 MiB", path, verifiers(path))

    def inside(self) -> Iterator[Race]:
        if not (shutil.which("mke2fs") and shutil.which("ewfacquire")):
            print("  skipped: making the images needs mke2fs and ewfacquire")
            return
        for label, name in (("raw", "files.raw"), ("E01", "files.E01")):
            path = f"{self.corpora.file_system()}/{name}"
            mine = ours("--inside", "-c", "md5,sha1", path)
            both = [mine, *present(Contestant("fiwalk", ["fiwalk", path]))]
            yield self._race(f"1,000 files on ext4, {label}", path, both, peers_list_more=True)


SECTIONS: dict[str, Callable[[Shapes], Iterator[Race]]] = {
    section.__name__: section
    for section in (
        Shapes.trees,
        Shapes.tree_digests,
        Shapes.small_files,
        Shapes.one_file,
        Shapes.several_digests,
        Shapes.cold_cache,
        Shapes.seeking_disk,
        Shapes.threads,
        Shapes.forensic,
        Shapes.inside,
    )
}
