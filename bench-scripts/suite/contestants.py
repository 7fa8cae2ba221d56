"""How each program is asked for the same digests."""

import os
import shlex
import shutil
from dataclasses import dataclass

from harness import deepsum

CORES = len(os.sched_getaffinity(0))
HASHDEEP_DIGESTS = ["md5", "sha1", "sha256", "tiger", "whirlpool"]
OPENSSL_DIGESTS = ["md5", "sha1", "sha256", "sha224", "sha384", "sha512", "ripemd160"]
OPENSSL_DIGESTS += [f"sha3-{bits}" for bits in (224, 256, 384, 512)]
OWN_PROGRAMS = {"blake3": "b3sum", "blake2b": "b2sum", "xxh128": "xxh128sum"}
ALL_DIGESTS = list(dict.fromkeys([*HASHDEEP_DIGESTS, *OPENSSL_DIGESTS, *OWN_PROGRAMS]))
PEERS = ["hashdeep", "rhash", "openssl", *OWN_PROGRAMS.values(), "blazehash"]
PEERS += ["ssdeep", "ewfverify", "fiwalk"]
FLOOR = "read only"


@dataclass(frozen=True)
class Contestant:
    name: str
    command: list[str]


def present(*contestants: Contestant) -> list[Contestant]:
    """Those that are installed. A name begins with its program's."""
    return [one for one in contestants if shutil.which(one.name.split()[0])]


def ours(*arguments: str, name: str = "deepsum") -> Contestant:
    return Contestant(name, [str(deepsum()), *arguments])


def on_every_core(name: str, command: list[str], tree: str, files: int) -> Contestant:
    batch = min(5000, max(50, files // (10 * CORES)))
    if command[0] in ("openssl", "xxh128sum"):
        command = ["stdbuf", "-oL", *command]  # or its processes would split each other's lines
    script = f"find {tree} -type f -print0 | xargs -0 -P{CORES} -n{batch} {shlex.join(command)}"
    return Contestant(name, ["sh", "-c", script])


def for_digests(digests: list[str], path: str, files: int) -> list[Contestant]:
    """deepsum, then every peer that has all of `digests`, each used as well as it can be."""

    def single_threaded(name: str, *command: str) -> Contestant:
        if files == 1:
            return Contestant(name, [*command, path])
        return on_every_core(f"{name} on every core", list(command), path, files)

    names, peers = ",".join(digests), []
    if set(digests) <= set(HASHDEEP_DIGESTS):
        peers.append(Contestant("hashdeep", ["hashdeep", "-r", "-c", names, path]))
        peers.append(single_threaded("rhash", "rhash", *(f"--{digest}" for digest in digests)))
    if len(digests) == 1 and names in OPENSSL_DIGESTS:
        peers.append(single_threaded("openssl", "openssl", "dgst", f"-{names}"))
    if program := OWN_PROGRAMS.get(names):
        peers.append(single_threaded(program, program))
    if names == "crc32":
        peers.append(single_threaded("rhash", "rhash", "--printf", r"%s,%c,%p\n"))
    if set(digests) <= {*HASHDEEP_DIGESTS, "blake3"}:
        peers.append(Contestant("blazehash", ["blazehash", "-r", "-c", names, path]))
    return [ours("-r", "-c", names, path), *present(*peers)]


def without(name: str, contestants: list[Contestant]) -> list[Contestant]:
    return [one for one in contestants if one.name != name]


def floor(path: str, files: int) -> Contestant:
    """Reads the same files on every core, and hashes nothing."""
    name, command = FLOOR, on_every_core(FLOOR, ["cat"], path, files).command
    return Contestant(name, [*command[:-1], f"{command[-1]} >/dev/null"])


def verifiers(image: str) -> list[Contestant]:
    ewfverify = Contestant("ewfverify", ["ewfverify", "-q", "-d", "sha256", image])
    return [ours("-c", "sha256", "--verify-image", image), *present(ewfverify)]
