#!/usr/bin/env python3
"""Races deepsum against its peers, and rewrites the figures in docs/performance.md and README.md.

Run it as root on an idle Linux machine: it mounts images and empties the page cache. $DEEPSUM names
the binary, if that is not the release build. A row that fails reads "not measured", the others go
on, and the exit status is 1.

On Debian: apt-get install hashdeep rhash b3sum openssl xxhash ssdeep ewf-tools sleuthkit ntfs-3g
qemu-utils isal pigz zstd xz-utils lbzip2 zip p7zip-full time
"""

import argparse
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from harness import REPOSITORY
from suite.bench import Bench
from suite.corpora import Corpora
from suite.report import PAGES, Report
from suite.rows import all_rows
from suite.running import NotMeasured

TRIAL_DIVISOR = 100


def absolute(path: str) -> Path:
    return Path(path).absolute()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=absolute, help="where to make and keep 9 GB of data")
    parser.add_argument(
        "--only",
        nargs="+",
        default=[""],
        metavar="PREFIX",
        help="the rows to measure, such as images or files/cold; the others keep their figures",
    )
    parser.add_argument(
        "--scratch", type=absolute, help="a folder with 3 GB free, for copies [default: FOLDER]"
    )
    parser.add_argument(
        "--disk-model",
        type=absolute,
        help="a program that, called as MODEL DIR -- COMMAND, runs COMMAND in DIR on a cold disk "
        "and ends its stderr with wall=SECONDS and ideal=SECONDS",
    )
    parser.add_argument(
        "--server-model",
        type=absolute,
        help="a program that, called as MODEL DIR MOUNT_POINT, mounts DIR as a distant share",
    )
    parser.add_argument(
        "--trial",
        action="store_true",
        help="try the script on a hundredth of the data, and write only in FOLDER/trial",
    )
    return parser.parse_args()


def measure(names: list[str], bench: Bench, report: Report) -> list[str]:
    """Returns the rows that failed. The pages are whole after each row."""
    for name in names:
        report.results.pop(name, None)
    for name in names:
        row, started = report.rows[name], time.monotonic()
        try:
            report.results[name] = row.measure(bench)
            outcome = " | ".join(row.cells(report.results[name]))
        except (NotMeasured, OSError) as error:
            outcome = f"FAILED: {error}"
        print(f"{name:21} {time.monotonic() - started:4.0f} s  {outcome}", flush=True)
        report.write()
    return [name for name in names if name not in report.results]


def main() -> int:
    options = parse_arguments()
    top, corpora = REPOSITORY, Corpora(options.folder, 1)
    if options.trial:
        top = options.folder / "trial"
        corpora = Corpora(top, TRIAL_DIVISOR)
        for page in PAGES:
            (top / page).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(REPOSITORY / page, top / page)
    corpora.folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=options.scratch or corpora.folder) as scratch,
        ExitStack() as mounts,
    ):
        bench = Bench(corpora, Path(scratch), options.disk_model, options.server_model, mounts)
        rows = all_rows(bench)
        names = [name for name in rows if name.startswith(tuple(options.only))]
        if not names:
            sys.exit(f"--only matches none of: {' '.join(rows)}")
        failed = measure(names, bench, Report(top, rows))
    if failed:
        print(f"To try again, add: --only {' '.join(failed)}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
