#!/usr/bin/env python3
"""Prints the licences of all that is linked into the program, to be shipped with it.

usage: notices.py TARGET [GLIBC]      (GLIBC: the Debian package whose glibc is linked statically)
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
NOTICE_NAME = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
# These come with xz, whose library is 0BSD, and with zstd, which is also BSD.
GNU_LICENCE = re.compile(r"\s*GNU (LESSER )?GENERAL PUBLIC LICENSE")
Json = dict[str, Any]

OPENING = """\
The deepsum program contains the software below. Where a part offers a choice of licences, it is
used under a permissive one. It also contains Rust's standard library, copyright The Rust Project
Contributors, under MIT OR Apache-2.0, and may contain SQLite, which is in the public domain."""

GLIBC = """\
This program is linked statically with the GNU C Library, from the package {package}.
That library is under the GNU Lesser General Public License, version 2.1 or later, whose text
follows. You may change the library, link the program with it again, and reverse-engineer the
program to debug your changes. The release that this program came from has the library's source
(*-glibc-source.tar) and deepsum's (*.crate). Whoever passes the program on must offer both too.
In deepsum's source, this links it again:

    cargo rustc --locked --release --bin deepsum -- -C target-feature=+crt-static"""


def output(*command: str) -> str:
    return subprocess.check_output(command, cwd=REPOSITORY, encoding="utf-8")


def linked_crates(target: str) -> list[Json]:
    edges = ("--edges=normal,no-proc-macro", "--prefix=none", "--color=never")
    tree = output("cargo", "tree", "--locked", f"--target={target}", *edges)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()[1:]}
    metadata = json.loads(output("cargo", "metadata", "--locked", "--format-version=1"))
    crates = [it for it in metadata["packages"] if (it["name"], f"v{it['version']}") in linked]
    if len(crates) != len(linked):
        sys.exit("cargo tree names a crate that cargo metadata lacks")
    return crates


def texts(crate: Json) -> Iterator[str]:
    """Its notices, with those of any C library that it bundles."""
    paths = sorted(Path(crate["manifest_path"]).parent.rglob("*"))
    paths = [it for it in paths if NOTICE_NAME.match(it.name) and it.suffix not in (".rs", ".sh")]
    found = [path.read_text("utf-8").strip() for path in paths if path.is_file()]
    yield from (text for text in found if not GNU_LICENCE.match(text))
    if not found:
        holders = ", ".join(crate["authors"]) or f"the authors of {crate['repository']}"
        yield f"Copyright {holders}. Under {crate['license']}, whose text this file has elsewhere."


def sections(target: str, glibc: str | None) -> Iterator[tuple[str, str]]:
    crates = linked_crates(target)
    listed = "\n".join(f"{it['name']} {it['version']}: {it['license']}" for it in crates)
    yield "Third-party software", f"{OPENING}\n\n{listed}"
    if glibc:
        package = output("dpkg-query", "-W", "-f", "${Package} ${Version}", glibc)
        yield "glibc", GLIBC.format(package=package)
        yield "glibc", Path("/usr/share/common-licenses/LGPL-2.1").read_text("utf-8")
        yield "glibc", Path("/usr/share/doc", package.split()[0], "copyright").read_text("utf-8")
    users = defaultdict(list)
    for crate in crates:
        for text in texts(crate):
            users[text].append(crate["name"])
    yield from ((", ".join(names), text) for text, names in users.items())


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    for heading, text in sections(sys.argv[1], sys.argv[2] if sys.argv[2:] else None):
        sys.stdout.buffer.write(f"{'=' * 100}\n{heading}\n\n{text}\n\n".encode())


if __name__ == "__main__":
    main()
