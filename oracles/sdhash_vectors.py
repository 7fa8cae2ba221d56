"""Holds sdhash digests to the stream vectors of github.com/eciavatta/sdhash.

usage: oracles/run sdhash_vectors TESTDATA

TESTDATA is that repository's `testdata` folder. Each vector's input is the output of Go's
math/rand seeded with its length, so Go must be installed.
"""

import sys
import tempfile
from pathlib import Path

from harness import Targets, deepsum, run

GENERATOR = """package main

import ("io"; "math/rand"; "os"; "strconv")

func main() {
    length, _ := strconv.ParseInt(os.Args[1], 10, 64)
    io.CopyN(os.Stdout, rand.New(rand.NewSource(length)), length)
}
"""

# These inputs are too small, so their vectors are empty and do not give their length.
LENGTHS_WITHOUT_DIGEST = {"zero-length": 0, "small": 256}


def main(testdata: Path) -> int:
    vectors = sorted(testdata.glob("stream/*.sdbf"))
    if not vectors:
        sys.exit(f"{testdata} has no stream/*.sdbf")
    targets = Targets()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "generate.go").write_text(GENERATOR)
        run(["go", "build", "generate.go"], scratch)
        for vector in vectors:
            expected = vector.read_text().replace("%d:%s", f"{len(vector.stem)}:{vector.stem}")
            length = expected.split(":")[4] if expected else LENGTHS_WITHOUT_DIGEST[vector.stem]
            (scratch / vector.stem).write_bytes(run([scratch / "generate", str(length)]).output)
            ours = run([deepsum(), "-l", "--format", "sdhash", vector.stem], scratch).output
            targets.at_most(f"{vector.stem} ({length} bytes) differs", ours.decode() != expected, 0)
    return targets.exit_status()


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
