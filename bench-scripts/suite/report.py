"""Turns results into the tables and charts of docs/performance.md."""

import math
import re
import statistics
from pathlib import Path

from suite import charts
from suite.contestants import FLOOR
from suite.timing import Race, Timing

TIB = 1 << 40
CHARTS = {
    "trees": "Whole trees, from the page cache",
    "small_files": "Files of 2 KiB, md5,sha256",
    "one_file": "One file of 1 GiB",
    "several_digests": "Several digests of one 128 MiB file",
    "cold_cache": "Cold cache, md5,sha256",
}


def table(rows: list[list[str]]) -> str:
    rule = ["---"] * len(rows[0])
    return "".join(f"| {' | '.join(row)} |\n" for row in [rows[0], rule, *rows[1:]])


def with_interval(timing: Timing) -> str:
    """Milliseconds, with about three significant digits."""
    digits = max(0, 2 - math.floor(math.log10(timing.mean * 1000)))
    return f"{timing.mean * 1000:.{digits}f} ± {timing.margin * 1000:.{digits}f}"


def is_peer(timing: Timing) -> bool:
    return timing.contestant != FLOOR and not timing.contestant.startswith("deepsum")


def fastest_peer(race: Race) -> Timing | None:
    return min(filter(is_peer, race.timings), key=lambda timing: timing.mean, default=None)


def lead(race: Race) -> str:
    """deepsum against its fastest peer. Intervals that overlap make a tie."""
    mine, best = race.timings[0], fastest_peer(race)
    if best is None:
        return ""
    ratio = f"{best.mean / mine.mean:.2f}x"
    if abs(best.mean - mine.mean) <= best.margin + mine.margin:
        return f"{ratio} (tie)"
    return ratio if best.mean > mine.mean else f"**{ratio} (lost)**"


def columns(races: list[Race]) -> list[str]:
    names = dict.fromkeys(timing.contestant for race in races for timing in race.timings)
    return sorted(names, key=lambda name: name == FLOOR)


def times(races: list[Race]) -> str:
    names, has_peers = columns(races), any(map(lead, races))
    rows = [["ms", *names, *["Lead"] * has_peers]]
    for race in races:
        cells = {timing.contestant: with_interval(timing) for timing in race.timings}
        rows.append(
            [race.label, *(cells.get(name, "") for name in names), *[lead(race)] * has_peers]
        )
    return table(rows)


def against_the_fastest(races: list[Race]) -> str:
    rows = [["Digest", "deepsum, ms", "GB/s", "Fastest peer", "Its ms", "Lead"]]
    for race in races:
        mine, best = race.timings[0], fastest_peer(race)
        peer = [best.contestant, with_interval(best)] if best else ["", ""]
        rate = f"{race.bytes / mine.mean / 1e9:.2f}"
        rows.append([race.label, with_interval(mine), rate, *peer, lead(race)])
    return table(rows)


def largest(races: list[Race]) -> list[Race]:
    size = max(race.bytes for race in races)
    return [race for race in races if race.bytes == size]


def costs_per_byte(races: list[Race]) -> str:
    """The slope of a least-squares line through every run at every size."""
    names = columns(races)
    rows = [["ns/byte", *names, "Lead at " + ", ".join(sizes(races)), "deepsum, 1 TiB"]]
    for label in dict.fromkeys(race.label for race in races):
        own = [race for race in races if race.label == label]
        slopes = {name: slope(own, name) for name in columns(own)}
        cells = [f"{slopes[name] * 1e9:.3f}" if name in slopes else "" for name in names]
        rows.append([label, *cells, ", ".join(map(lead, own)), minutes(slopes["deepsum"] * TIB)])
    return table(rows)


def sizes(races: list[Race]) -> list[str]:
    return [f"{size >> 20} MiB" for size in sorted({race.bytes for race in races})]


def slope(races: list[Race], name: str) -> float:
    points = [
        (race.bytes, seconds)
        for race in races
        for timing in race.timings
        if timing.contestant == name
        for seconds in timing.seconds
    ]
    return statistics.linear_regression([x for x, _ in points], [y for _, y in points]).slope


def minutes(seconds: float) -> str:
    return f"{seconds / 60:.1f} min"


def seeks(races: list[Race]) -> str:
    rows = [["Modelled", "Program", "ms", "Times the ideal", "Seeks (mean, most)"]]
    for race in races:
        for timing in race.timings:
            ratio = f"{timing.mean / (timing.ideal_seconds or math.nan):.2f}"
            count = f"{statistics.fmean(timing.seeks):.0f}, {max(timing.seeks)}"
            rows.append([race.label, timing.contestant, with_interval(timing), ratio, count])
    return table(rows)


def estimates(races: list[Race], cores: int) -> str:
    rows = [["Extrapolated", "GB/s", "1 TiB", "Cores for 1 TB a minute"]]
    for race in races:
        rate = race.bytes / race.timings[0].mean
        needed = math.ceil(1e12 / 60 / (rate / cores))
        rows.append([race.label, f"{rate / 1e9:.2f}", minutes(TIB / rate), str(needed)])
    return table(rows)


def write(
    page: Path, folder: Path, machine: dict[str, str], sections: dict[str, list[Race]]
) -> None:
    """Writes the charts into `folder`, and each table between its two markers in `page`."""
    special = {
        "tree_digests": against_the_fastest,
        "one_file": costs_per_byte,
        "seeking_disk": seeks,
    }
    tables = {name: special.get(name, times)(races) for name, races in sections.items()}
    tables["machine"] = table([["", ""], *map(list, machine.items())])
    if "trees" in sections:
        tables["estimates"] = estimates(sections["trees"], int(machine["cores"]))
        headline = sections["trees"][:2]
        title = "4,457 files, 1.87 GB, from the page cache"
        (folder / "headline.svg").write_text(charts.speeds(title, headline))
    for name in CHARTS.keys() & sections.keys():
        races = largest(sections[name]) if name == "one_file" else sections[name]
        (folder / f"{name}.svg").write_text(charts.speeds(CHARTS[name], races))
    text = page.read_text()
    for name, content in tables.items():
        between = re.compile(rf"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)")
        text = between.sub(content.replace("\\", "\\\\"), text, count=1)
    page.write_text(text)
