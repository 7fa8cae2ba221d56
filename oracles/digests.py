"""Checks every exact digest, on every backend of this CPU, against independent programs.

Needs rhash, b3sum, xxhsum and openssl, which between them cover every digest. Also uses b2sum
and hashdeep if they are installed.
blkhash is checked against its definition, by Python's hashlib.
"""

import hashlib
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import deepsum

COMMON = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512", "ripemd160"]
COMMON += ["sha3-224", "sha3-256", "sha3-384", "sha3-512"]
HASHDEEP = ["md5", "sha1", "sha256", "tiger", "whirlpool"]
XXHASHES = ["xxh32", "xxh64", "xxh128", "xxh3"]
NEEDED = ["rhash", "b3sum", "xxhsum", "openssl"]
BLKHASHES = [("sha256", "sha256", 65536), ("md5", "sha1", 4096), ("sha512", "sha256", 1000)]
BLKHASHES += [("blake2b", "sha3-256", 4096)]
BACKENDS = ["scalar", "single", "sha-ni", "avx2", "avx512", "arm-sha", "neon"]
# Either side of the padding, of a read, of the parallel threshold and of a segment.
SIZES = [*range(260), *(2**power + step for power in range(9, 24) for step in (-1, 0, 1))]
DIGEST_AND_NAME = re.compile(r"([0-9a-f]{8,128})[ ,*]+(\d+)$", re.MULTILINE)
Digests = dict[str, str]


def write_files(folder: Path) -> list[str]:
    """Random bytes, with runs of zeros for blkhash to find. Each file is named for its size."""
    rng = random.Random(1)
    for size in SIZES:
        zeros = bytes(rng.randrange(size // 2 + 1))
        head = rng.randbytes(rng.randrange(size - len(zeros) + 1))
        (folder / str(size)).write_bytes(head + zeros + rng.randbytes(size - len(head + zeros)))
    return [str(size) for size in SIZES]


def digests_by(command: list[str], folder: Path, backend: str = "") -> Digests:
    environment = {**os.environ, "DEEPSUM_SIMD": backend}
    output = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    # Some releases of xxhsum print XXH3 only with a tag.
    output = re.sub(r"XXH3 \((\d+)\) = (\w+)", r"\2  \1", output)
    return {name: digest for digest, name in DIGEST_AND_NAME.findall(output)}


def blkhash(data: bytes, inner: str, outer: str, size: int) -> str:
    blocks = (hashlib.new(inner, data[at : at + size]).digest() for at in range(0, len(data), size))
    return hashlib.new(outer, b"".join(blocks) + len(data).to_bytes(8, "little")).hexdigest()


def answers(folder: Path, names: list[str]) -> Iterator[tuple[str, str, Digests]]:
    """An algorithm, an oracle, and that oracle's digest of each file."""
    commands = [(name, ["rhash", f"--{name}"]) for name in [*COMMON, "tiger", "whirlpool"]]
    commands += [(name, ["openssl", "dgst", "-r", f"-{name}"]) for name in COMMON]
    commands += [(name, ["hashdeep", "-l", "-c", name]) for name in HASHDEEP]
    commands += [("blake3", ["b3sum"]), ("blake2b", ["b2sum"]), ("blake2b", ["rhash", "--blake2b"])]
    commands += [("sha512-256", ["openssl", "dgst", "-r", "-sha512-256"])]
    commands += [(name, ["rhash", "-p", f"%{{{name}}}  %p\n"]) for name in ["crc32", "crc32c"]]
    commands += [(name, ["xxhsum", "-q", f"-H{number}"]) for number, name in enumerate(XXHASHES)]
    for algorithm, command in commands:
        if shutil.which(command[0]):
            yield algorithm, command[0], digests_by(command + names, folder)
    for inner, outer, size in BLKHASHES:
        digests = {
            name: blkhash((folder / name).read_bytes(), inner, outer, size) for name in names
        }
        yield f"blk-{inner}+{outer}@{size}", "hashlib", digests


def runs_here(backend: str) -> bool:
    environment = {**os.environ, "DEEPSUM_SIMD": backend}
    done = subprocess.run([deepsum()], input=b"", env=environment, capture_output=True, check=False)
    return done.returncode == 0


def main() -> int:
    if not all(map(shutil.which, NEEDED)):
        sys.exit(f"install {', '.join(NEEDED)} first")
    backends = [backend for backend in BACKENDS if runs_here(backend)]
    if not backends:
        sys.exit(f"{deepsum()} does not run")
    print("backends:", *backends)
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        names = write_files(folder)
        for algorithm, oracle, expected in answers(folder, names):
            ours = [str(deepsum()), "-l", "-c", algorithm, *names]
            wrong = [it for it in backends if digests_by(ours, folder, it) != expected]
            agreed = len(expected) == len(names) and not wrong
            failures += not agreed
            verdict = "ok  " if agreed else "FAIL"
            print(f"{verdict} {algorithm} against {oracle}, {len(expected)} files", *wrong)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
