#!/usr/bin/env python3
"""Race deepsum against the peers that are installed, and publish the results.

Writes docs/benchmarks/results.json, the charts beside it and the tables of docs/performance.md.
Sections that are not run keep their results. Installs nothing. Keep the machine idle.
"""

import argparse
import json
import platform
import re
import shutil
import subprocess
from dataclasses import asdict
from pathlib import Path

from harness import REPOSITORY
from suite import report
from suite.contestants import CORES, PEERS
from suite.corpora import Corpora
from suite.shapes import SECTIONS, Shapes
from suite.timing import Race, Timing

RESULTS = REPOSITORY / "docs/benchmarks/results.json"
VERSION_FLAGS = {"openssl": "version", "rhash": "--version", "b2sum": "--version"}


def version(program: str) -> str:
    command = [program, VERSION_FLAGS.get(program, "-V")]
    said = subprocess.run(command, capture_output=True, text=True, check=False)
    number = re.search(r"\d+\.[\d.]+|\d{8}", said.stdout + said.stderr)
    return f"{program} {number[0] if number else ''}".strip()


def machine() -> dict[str, str]:
    cpu = dict(re.findall(r"(?m)^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text()))
    flags = cpu.get("flags", cpu.get("Features", "")).split()
    features = [flag for flag in ("avx2", "avx512f", "sha_ni", "asimd", "sha2") if flag in flags]
    model = f"{cpu.get('model name', platform.machine())}, family {cpu.get('cpu family', '?')}"
    return {
        "CPU": f"{model} ({', '.join(features)})",
        "cores": str(CORES),
        "system": f"Linux {platform.release().partition('-')[0]}"
        + (", in a virtual machine" if "hypervisor" in flags else ""),
        "peers": ", ".join(version(peer) for peer in PEERS if shutil.which(peer)),
    }


def load() -> dict[str, list[Race]]:
    saved = json.loads(RESULTS.read_text())["sections"] if RESULTS.exists() else {}
    return {
        name: [
            Race(**race | {"timings": [Timing(**timing) for timing in race["timings"]]})
            for race in races
        ]
        for name, races in saved.items()
    }


def save(sections: dict[str, list[Race]]) -> None:
    described = machine()
    plain = {name: [asdict(race) for race in races] for name, races in sections.items()}
    text = json.dumps({"machine": described, "sections": plain}, indent=1)
    one_line_a_timing = re.sub(
        r'(?s)\{\s*"contestant".*?\}', lambda m: " ".join(m[0].split()), text
    )
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(one_line_a_timing + "\n")
    report.write(REPOSITORY / "docs/performance.md", RESULTS.parent, described, sections)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to keep about 5 GB of generated data")
    parser.add_argument("--only", nargs="*", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--real-tree", type=Path, default=Path("/usr/share"))
    parser.add_argument(
        "--disk-model",
        type=Path,
        help="a program that, called as MODEL DIR -- COMMAND, runs COMMAND in DIR on a cold disk "
        "and ends its stderr with wall=S bytes=N seeks=N ideal=S",
    )
    options = parser.parse_args()
    if absent := [peer for peer in PEERS if not shutil.which(peer)]:
        print(f"Not installed, so not raced: {', '.join(absent)}")
    corpora = Corpora(options.folder.absolute(), options.real_tree)
    shapes = Shapes(corpora, options.disk_model and options.disk_model.absolute())
    sections = load()
    for name in options.only:
        print(name, flush=True)
        races = []
        for race in SECTIONS[name](shapes):
            races.append(race)
            means = (f"{timing.contestant} {timing.mean:.4f} s" for timing in race.timings)
            print(f"  {race.label}: {', '.join(means)}", flush=True)
        if races:
            sections[name] = races
            save(sections)
    save(sections)


if __name__ == "__main__":
    main()
