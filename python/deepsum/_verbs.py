"""One call for each verb."""

from __future__ import annotations

import warnings
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing

from ._program import FINDINGS, NO_COMPLETE_ANSWER, PASSED, AnyPath, Json, Option, Run, notes
from ._results import Finding, Record, Result

# Every other key of a record names an algorithm.
NOT_DIGESTS = {"path", "size", "note", "mtime", "ctime", "atime", "crtime", "inode", "uid", "gid"}
# With these options no file is read, and the report has no summary.
UNCOUNTED = ("history", "rebuild", "undo")


def hash(
    path: AnyPath,
    *paths: AnyPath,
    algorithms: str | Sequence[str] | None = None,
    inside: bool = False,
    **options: Option,
) -> Generator[Record, None, None]:
    """Yields each file's record as it is ready. The default algorithms are MD5 and SHA-256.

    If anything could not be read, `Error` is raised after the last record. Notices are warnings.
    Closing or dropping the iterator stops the program.
    """
    options = {"algorithms": algorithms, "inside": inside, **options}
    return records(Run("hash", [path, *paths], options))


def audit(list: AnyPath, root: AnyPath | None = None, **options: Option) -> Result:
    """Compares `root`, by default the working folder, with a list. A package needs no root."""
    return report("audit", [list] if root is None else [list, root], options)


def update(manifest: AnyPath, root: AnyPath = ".", **options: Option) -> Result:
    """Makes or refreshes the manifest of `root`."""
    return report("update", [manifest, root], options)


def diff(old: AnyPath, new: AnyPath, **options: Option) -> Result:
    """Compares two lists, folders, images or archives."""
    return report("diff", [old, new], options)


def check(thing: AnyPath, *things: AnyPath, **options: Option) -> Result:
    """Verifies whatever carries digests, or one file against `expect="sha256:HEX"`."""
    return report("check", [thing, *things], options)


def triage(
    path: AnyPath,
    *paths: AnyPath,
    good: AnyPath | Sequence[AnyPath] | None = None,
    bad: AnyPath | Sequence[AnyPath] | None = None,
    **options: Option,
) -> Result:
    """Sorts files by lists of known hashes. `ok` means that all were read and none is flagged."""
    return report("triage", [path, *paths], {"good": good, "bad": bad, **options})


def copy(source: AnyPath, to: AnyPath | Sequence[AnyPath], **options: Option) -> Result:
    """Copies `source` into each folder of `to`, and verifies the copies. See `safe_to_erase`."""
    return report("copy", [source], {"to": to, **options})


def records(run: Run) -> Generator[Record, None, None]:
    ending: Json = {}
    has_records = False
    with closing(run.objects()) as objects:
        for fields in objects:
            if "path" in fields:
                has_records = True
                digests = {key: it for key, it in fields.items() if it and key not in NOT_DIGESTS}
                yield Record(fields["path"], fields["size"], digests, fields)
            else:
                ending.update(fields)
    if run.status != PASSED or not has_records:
        raise run.failure(ending)
    for message in run.messages.splitlines():
        warnings.warn(message, stacklevel=2)


def report(verb: str, paths: Sequence[AnyPath], options: Mapping[str, Option]) -> Result:
    run = Run(verb, paths, options)
    findings: list[Finding] = []
    ending: Json = {}
    with closing(run.objects()) as objects:
        for fields in objects:
            if "status" in fields:
                findings.append(
                    Finding(fields["status"], fields["path"], fields.get("note"), fields)
                )
            # The last object has the gaps, even if it is a finding.
            ending.update(fields)
    summary: dict[str, int] = ending.get("summary", {})

    if run.status == NO_COMPLETE_ANSWER:
        statuses = {it.status for it in findings} | {key for key, count in summary.items() if count}
        has_answer = bool(statuses - {"unchecked"})
    else:
        has_ended = summary or "error" in ending or (ending and any(map(options.get, UNCOUNTED)))
        has_answer = run.status in (PASSED, FINDINGS) and bool(has_ended)
    if not has_answer:
        raise run.failure(ending)
    return Result(
        ok=run.status == PASSED,
        findings=findings,
        summary=summary,
        gaps=notes(ending, "gaps"),
        faults=notes(ending, "faults"),
        notices=notes(ending, "notices"),
        safe_to_erase=run.status == PASSED and ending.get("safe_to_erase", False),
        messages=run.messages,
    )
