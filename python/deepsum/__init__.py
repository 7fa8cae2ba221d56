"""Hash file trees and audit them against known hashes.

Each call runs the program's verb of the same name. Keywords are its long options: `inside=True` is
`--inside`, `key_file="k"` is `--key-file k`, a list repeats the option, and `from_` is `--from`.
"""

from ._program import program
from ._results import Error, Finding, Note, Record, Result
from ._verbs import audit, check, copy, diff, hash, triage, update

__all__ = [
    "Error",
    "Finding",
    "Note",
    "Record",
    "Result",
    "audit",
    "check",
    "copy",
    "diff",
    "hash",
    "program",
    "triage",
    "update",
]
