"""Every row of the page. A row's name is TABLE/ROW."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import Command, deepsum

from suite.bench import Bench, Race, Usage, empty_the_cache, let_attributes_expire
from suite.corpora import new_file_system
from suite.running import NotMeasured, shell

CORES = len(os.sched_getaffinity(0))
RHASH = "rhash --md5 --sha256"
SSDEEP_DIGEST = rb"\b\d+:[A-Za-z0-9+/]*:[A-Za-z0-9+/]*(?=,)"

Row = Race | Usage
Rows = Iterator[tuple[str, Row]]


def ours(*arguments: str | Path) -> Command:
    return [deepsum(), *arguments]


def in_parallel(tree: str | Path, command: str, batch: int = 200, jobs: int = CORES) -> Command:
    # Unless each writes whole lines, the processes split each other's digests.
    xargs = f"xargs -0 -P{jobs} -n{batch} stdbuf -oL {command}"
    return shell(f'find "$1" -type f -print0 | {xargs}', tree)


def tree(work: str, corpus: str, peer: str, digests: str = "md5,sha256", batch: int = 200) -> Race:
    mine = ours("-r", "-c", digests, corpus)
    return Race(work, [corpus], mine, peer.split()[0], in_parallel(corpus, peer, batch))


def files() -> Rows:
    for name, work, corpus in (("hashdeep", "Mixed", "mixed"), ("tiny", "100 small", "tiny")):
        peer = ["hashdeep", "-r", corpus]
        yield name, Race(work, [corpus], ours("-r", corpus), "hashdeep", peer)
    mixed, small = tree("Mixed", "mixed", RHASH), tree("Small", "small", RHASH, batch=5000)
    yield "small", small
    yield "libraries", tree("Libraries", "real", RHASH)
    yield "mixed", mixed
    yield "md5", tree("Mixed, MD5", "mixed", "rhash --md5", "md5")
    yield "sha256", tree("Mixed, SHA-256", "mixed", "rhash --sha256", "sha256")
    yield "sha512", tree("Mixed, SHA-512", "mixed", "openssl dgst -sha512", "sha512")
    yield "blake3", tree("Mixed, BLAKE3", "mixed", "b3sum --num-threads 1", "blake3")
    yield "xxh128", tree("Mixed, XXH128", "mixed", "xxh128sum", "xxh128")
    ssdeep = tree("1,000 mixed, ssdeep", "disk", "ssdeep -s", "ssdeep", batch=50)
    yield "ssdeep", replace(ssdeep, answer=SSDEEP_DIGEST)
    for name, work, digests, command in (
        ("large", "Large", "md5,sha256", RHASH.split()),
        ("large-sha256", "Large, SHA-256", "sha256", ["openssl", "dgst", "-sha256"]),
        ("large-blake3", "Large, BLAKE3", "blake3", ["b3sum"]),
    ):
        mine = ours("-c", digests, "large/large.bin")
        yield name, Race(work, ["large"], mine, command[0], [*command, "large/large.bin"])
    read = in_parallel("mixed", "cat >/dev/null", batch=50, jobs=8)
    cold = replace(mixed, peer_name="cat", peer=read, oracle=mixed.peer)
    yield "cold-mixed", replace(cold, work="Mixed, cold", before_each=empty_the_cache)
    yield "cold-small", replace(small, work="Small, cold", before_each=empty_the_cache)


def images() -> Rows:
    verify = ours("-c", "sha256", "--verify-image", "disk.E01")
    ewfverify = ["ewfverify", "-q", "-d", "sha256", "disk.E01"]
    yield "verify", Race("Verify an E01", ["disk.E01"], verify, "ewfverify", ewfverify)
    oracle = in_parallel("disk", "rhash --md5 --sha1")
    for name, work, image, peers_image, options in (
        ("ext4", "ext4", "files.ext4", "files.ext4", []),
        ("e01", "NTFS in E01", "files.E01", "files.E01", []),
        ("vhdx", "ext4 in VHDX", "files.vhdx", "files.ext4", []),
        ("vmdk", "ext4 in VMDK", "files.vmdk", "files.ext4", []),
        ("luks", "ext4 in LUKS", "files.luks", "files.ext4", ["--key-file", "key"]),
    ):
        mine = ours("--inside", "-c", "md5,sha1", *options, image)
        corpora = ["disk", image, peers_image]
        yield name, Race(work, corpora, mine, "fiwalk", ["fiwalk", peers_image], oracle)
    oracle = in_parallel("real", RHASH)
    mine = ours("--inside", "real.vmdk")
    compare = ["qemu-img", "compare", "-q", "real.ext4", "real.vmdk"]
    corpora = ["real", "real.ext4", "real.vmdk"]
    yield "stream", Race("Stream-optimised VMDK", corpora, mine, "qemu-img", compare, oracle)
    for kind, unpack in (
        ("tar.gz", "igzip -dc"),
        ("tar.zst", "zstd -dc"),
        ("tar.xz", "xz -T0 -dc"),
        ("tar.bz2", "lbzip2 -dc"),
        ("zip", "7z t"),
    ):
        archive = f"real.{kind}"
        mine, peer = ours("--inside", archive), shell(f"{unpack} {archive} >/dev/null")
        yield kind, Race(kind, ["real", archive], mine, unpack.split()[0], peer, oracle)


def copies(bench: Bench) -> Rows:
    folder = bench.scratch / "copies"

    def start_afresh(corpus: str) -> None:
        bench.run(shell('rm -rf "$1"; mkdir "$1"; sync', folder))
        bench.cache(corpus)

    for corpus in ("mixed", "small", "large"):
        mine = ours("copy", corpus, "--to", folder / corpus)
        cp = shell('cp -a "$1" "$2"; sync -f "$2"', corpus, folder)
        race = Race(corpus.capitalize(), [corpus], mine, "cp", cp, answer=None)
        yield corpus, replace(race, before_each=partial(start_afresh, corpus))


def models(bench: Bench) -> Rows:
    server, manifest = bench.scratch / "server", bench.scratch / "server.manifest"
    update = ours("update", manifest, server)

    def on_server(work: str, mine: Command, peer: str) -> Race:
        name, command = peer.split()[0], in_parallel(server, peer, 50, 32)
        return Race(work, ["real"], mine, name, command, before_each=let_attributes_expire)

    hashing = on_server("Server, hash", ours("-r", server), RHASH)
    yield "server-hash", replace(hashing, prepare=lambda: bench.server)
    yield (
        "server-update",
        replace(
            on_server("Server, idle `update`", update, "stat"),
            prepare=lambda: bench.run(ours("update", manifest, bench.server)),
            oracle=shell('echo "summary: $(find real -type f | wc -l) unchecked"'),
            answer=rb"summary: .*",
        ),
    )

    def need_the_disk() -> None:
        if bench.disk_model is None:
            raise NotMeasured("no --disk-model was given")

    model = [str(bench.disk_model), "disk", "--"]
    mine, rhash = [*model, *ours("-r", ".")], [*model, *RHASH.split(), "-r", "."]
    disk = Race("Seeking disk", ["disk"], mine, "rhash", rhash, prepare=need_the_disk)
    yield "disk", replace(disk, clocks=("wall", "wall"))
    ideal = replace(disk, peer_name="no seeks", peer=mine, oracle=in_parallel("disk", RHASH))
    yield "ideal", replace(ideal, clocks=("wall", "ideal"))


def scale(bench: Bench) -> Rows:
    manifest = bench.scratch / "million.manifest"

    def walking_share(corpus: str) -> list[float]:
        bench.corpora.provide(corpus)
        bench.cache(corpus)
        runs = [bench.run(ours("-r", corpus)) for _ in range(3)]
        return [run.first_thread_seconds / run.cpu_seconds for run in runs]

    def peak_mib(*arguments: str | Path) -> list[float]:
        # A child's peak starts from its parent's, so a small parent must measure it.
        done = bench.run(["/usr/bin/time", "-f", "%M", *ours(*arguments)])
        return [int(done.stderr.split()[-1]) / 1024]

    def update() -> list[float]:
        bench.run(shell('rm -rf "$1"*', manifest))
        return peak_mib("update", manifest, bench.million)

    def audit() -> list[float]:
        if not manifest.exists():
            update()
        return peak_mib("audit", manifest, bench.million)

    def copy() -> list[float]:
        with new_file_system(bench.scratch / "destination.ext4", bench.corpora.million) as root:
            return peak_mib("copy", bench.million, "--to", root / "copy")

    def inside() -> list[float]:
        return peak_mib("hash", "--inside", bench.corpora.provide("million.ext4"))

    for corpus in ("mixed", "small"):
        work = f"Walking thread, {corpus}"
        yield f"walk-{corpus}", Usage(work, partial(walking_share, corpus), "{:.1%}")
    for name, work, take in (
        ("hash", "`hash`", lambda: peak_mib("hash", bench.million)),
        ("update", "first `update`", update),
        ("audit", "`audit`", audit),
        ("copy", "`copy`", copy),
        ("inside", "`hash --inside` ext4", inside),
    ):
        yield name, Usage(f"Memory, {work}", take, "{:.0f} MiB")


def all_rows(bench: Bench) -> dict[str, Row]:
    tables = {
        "files": files(),
        "images": images(),
        "copies": copies(bench),
        "models": models(bench),
        "scale": scale(bench),
    }
    return {f"{table}/{name}": row for table, rows in tables.items() for name, row in rows}
