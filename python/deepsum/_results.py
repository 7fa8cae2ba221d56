"""What the calls give. A path is a `str` as `os.listdir` spells it: `os.fsencode` has its bytes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Record:
    """A file and its digests."""

    path: str
    size: int
    digests: dict[str, str]
    """By algorithm, in hex. A similarity digest is its text, or absent if the file has none."""
    details: dict[str, Any] = field(repr=False)
    """The program's whole JSON object, with any times and note."""


@dataclass(frozen=True)
class Finding:
    """What a run says of one file."""

    status: str
    path: str
    note: str | None
    details: dict[str, Any] = field(repr=False)
    """The program's whole JSON object."""


@dataclass(frozen=True)
class Note:
    """A gap, fault or notice. `path` is empty if it is about the run as a whole."""

    path: str
    note: str


@dataclass(frozen=True)
class Result:
    """The report of a run. It is true only if `ok` is."""

    ok: bool
    """Whether the run passed, as with exit status 0."""
    findings: list[Finding]
    summary: dict[str, int]
    """How many files have each status."""
    gaps: list[Note]
    """What was asked for and not read."""
    faults: list[Note]
    """What is wrong and is no one file's result, such as a bad signature."""
    notices: list[Note]
    """What lay beyond the request."""
    safe_to_erase: bool
    """Whether `copy` proved that. A copy of a part of the source may be `ok` without it."""
    messages: str = field(repr=False)
    """The program's standard error, which names the command that resolves a failure."""

    def __bool__(self) -> bool:
        return self.ok


class Error(Exception):
    """There is no answer, or `hash` could not read everything."""

    def __init__(self, message: str, gaps: Sequence[Note] = ()) -> None:
        super().__init__(message)
        self.gaps = list(gaps)
