"""Keeps the results, and writes them between the marks <!-- NAME --> and <!-- end --> of a page."""

import json
import platform
import re
import shutil
import subprocess
from pathlib import Path

from suite.bench import Race, Result
from suite.rows import CORES, Row

PAGES = ["README.md", "docs/performance.md"]
RESULTS = "docs/benchmarks/results.json"
HEADLINE = ["files/hashdeep", "files/mixed", "images/e01"]
# Each peer, and the argument that makes it print its version.
PEERS = {
    **dict.fromkeys(["hashdeep", "ssdeep", "ewfverify", "fiwalk", "xxh128sum"], "-V"),
    **dict.fromkeys(["rhash", "b3sum", "qemu-img", "igzip", "zstd", "xz", "lbzip2"], "--version"),
    "openssl": "version",
    "7z": "i",
}


def version(peer: str) -> str:
    said = subprocess.run([peer, PEERS[peer]], capture_output=True, text=True, check=False)
    number = re.search(r"\d+\.[\d.]+|\d{8}", said.stdout + said.stderr)
    return number[0] if number else "unknown"


def machine() -> str:
    cpu = dict(re.findall(r"(?m)^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text()))
    flags = cpu.get("flags", cpu.get("Features", "")).split()
    features = [flag for flag in ("avx2", "avx512f", "sha_ni", "vaes", "sha2") if flag in flags]
    cores = f"{CORES} virtual cores" if "hypervisor" in flags else f"{CORES} cores"
    model = f"{cpu.get('model name', platform.machine())}, family {cpu.get('cpu family', '?')}"
    linux = platform.release().partition("-")[0]
    return f"Measured on {cores} of {model} ({', '.join(features)}), under Linux {linux}."


class Report:
    def __init__(self, top: Path, rows: dict[str, Row]) -> None:
        self.top, self.rows, self.machine = top, rows, machine()
        self.peers = {peer: version(peer) for peer in PEERS if shutil.which(peer)}
        self.results: dict[str, Result] = {}
        saved = json.loads((top / RESULTS).read_text()) if (top / RESULTS).exists() else {}
        # The pages name one machine, so another's results are not kept.
        if saved.get("machine") == self.machine:
            self.results = saved["rows"]

    def write(self) -> None:
        results = {
            name: {who: [round(run, 5) for run in runs] for who, runs in self.results[name].items()}
            for name in self.rows
            if name in self.results
        }
        text = json.dumps({"machine": self.machine, "peers": self.peers, "rows": results}, indent=1)
        one_line_a_list = re.sub(r"\[[^]]*]", lambda found: " ".join(found[0].split()), text)
        (self.top / RESULTS).parent.mkdir(parents=True, exist_ok=True)
        (self.top / RESULTS).write_text(one_line_a_list + "\n")
        for page in (self.top / name for name in PAGES):
            page.write_text(
                re.sub(r"(?s)<!-- (\w+) -->.*?<!-- end -->", self._block, page.read_text())
            )

    def _block(self, marks: re.Match[str]) -> str:
        match name := marks[1]:
            case "machine":
                text = self.machine
            case "headline":
                text = self._table(HEADLINE)
            case _:
                text = self._table([row for row in self.rows if row.startswith(f"{name}/")])
        return f"<!-- {name} -->\n{text}\n<!-- end -->"

    def _table(self, names: list[str]) -> str:
        is_race = isinstance(self.rows[names[0]], Race)
        heading = ["Work", "deepsum", *(["Peer", "Time", "Lead"] if is_race else [])]
        rows = [self.rows[name].cells(self.results.get(name)) for name in names]
        lines = [f"| {' | '.join(cells)} |" for cells in (heading, *rows)]
        return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])
