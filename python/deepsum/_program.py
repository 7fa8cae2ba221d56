"""Finds the program, runs it, and reads its JSON."""

from __future__ import annotations

import base64
import json
import os
import sys
import threading
import weakref
from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, Union

from ._results import Error, Note

AnyPath = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]
Option = Union[bool, int, AnyPath, Sequence[AnyPath], None]
Json = dict[str, Any]

PASSED, FINDINGS, NO_COMPLETE_ANSWER = range(3)

# These would take the answer away from standard output, or change its form.
RESERVED = {"format", "output", "quiet", "status", "help"}
# An unset variable must not turn one of these checks off.
PROOFS = {"expect", "pubkey"}
GLOBS = {"exclude", "unexclude"}
# The keys that hold a file's name. Others have a `_base64` twin only when they need one.
NAMES = {"path", "from", "survives_at", "destination", "list"}


@cache
def program() -> Path:
    """The program that was installed with this package. PATH is never searched."""
    name = "deepsum.exe" if sys.platform == "win32" else "deepsum"
    # `pip install --target` moves it here, and leaves its old place in the record of files.
    places = [Path(__file__).parent.parent / "bin" / name]
    with suppress(metadata.PackageNotFoundError):
        files = metadata.files("deepsum") or ()
        places += [Path(file.locate()) for file in files if file.name == name]
    for place in places:
        if place.is_file():
            return place.resolve()
    raise Error("the deepsum program is missing from this installation; install the wheel again")


def path_word(path: AnyPath) -> str:
    """To the program, `-` is standard input even after `--`."""
    word = os.fsdecode(path)
    return os.path.join(os.curdir, word) if word == "-" else word


def option_words(name: str, value: Option) -> list[str]:
    """A value is joined to its flag, so that it is never read as another flag."""
    name = name.rstrip("_")
    flag = "--" + name.replace("_", "-")
    if name in RESERVED:
        raise TypeError(f"{name} is an option of the command line only")
    if name in PROOFS and not value:
        raise ValueError(f"{name} is empty or None; leave it out to go without that check")
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    if isinstance(value, int):
        return [f"{flag}={value}"]
    values = [value] if isinstance(value, (str, bytes, os.PathLike)) else list(value)
    if not values and name in ("only", "bad"):
        raise ValueError(f"{name} is empty, and would have no effect")
    spell = os.fsdecode if name in GLOBS else path_word
    return [f"{flag}={spell(one)}" for one in values]


def decode_name(name: bytes) -> str:
    try:
        return os.fsdecode(name)
    except UnicodeDecodeError:
        # On Windows, for a name in an archive or an image.
        return name.decode("utf-8", "surrogateescape")


def restore_names(fields: Json) -> Json:
    """Spells names as `os.listdir` does, whatever their bytes and the locale."""
    for key in NAMES & fields.keys():
        fields[key] = decode_name(fields[key].encode())
    for key in [key for key in fields if key.endswith("_base64")]:
        fields[key.removesuffix("_base64")] = decode_name(base64.b64decode(fields.pop(key)))
    return fields


DECODER = json.JSONDecoder(object_hook=restore_names)


def parse(line: bytes) -> Json:
    with suppress(ValueError):
        if line.endswith(b"\n") and isinstance(fields := DECODER.decode(line.decode()), dict):
            return fields
    raise Error(f"deepsum's answer is cut off, or is not JSON: {line[:80]!r}")


def exit_status(child: Popen[bytes]) -> int:
    if sys.platform != "win32":
        # `wait` makes up a status of 0 if SIGCHLD is ignored, or another thread took the real one.
        try:
            child.returncode = os.waitstatus_to_exitcode(os.waitpid(child.pid, 0)[1])
        except ChildProcessError:
            raise Error("deepsum's exit status was lost; is SIGCHLD ignored?") from None
    return child.wait()


def stop(child: Popen[bytes]) -> None:
    child.kill()
    child.wait()


class Run:
    """One run of a verb. `status` and `messages` are set once `objects` is exhausted."""

    def __init__(self, verb: str, paths: Sequence[AnyPath], options: Mapping[str, Option]) -> None:
        flags = [word for name, value in options.items() for word in option_words(name, value)]
        self.words = [verb, "--format=json", *flags, "--", *map(path_word, paths)]
        self.status: int | None = None
        self.messages = ""

    def objects(self) -> Generator[Json, None, None]:
        """Starts the program. Closing the generator, or an exception within it, stops it."""
        command = [os.fspath(program()), *self.words]
        reader, writer = os.pipe()
        # A full pipe of messages would block the program.
        listener = threading.Thread(target=self._read_messages, args=[reader], daemon=True)
        listener.start()
        try:
            child = Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=writer)
        except OSError as error:
            raise Error(f"deepsum could not be started: {error}") from error
        finally:
            os.close(writer)
        # This also runs when Python exits, which may leave a generator unclosed.
        stop_child = weakref.finalize(self, stop, child)
        with child:
            try:
                yield from map(parse, child.stdout or ())
                self.status = exit_status(child)
            finally:
                stop_child()
        listener.join()

    def _read_messages(self, descriptor: int) -> None:
        with open(descriptor, "rb", buffering=0) as pipe:
            self.messages = pipe.readall().decode(errors="replace")

    def failure(self, ending: Json) -> Error:
        """Why there is no answer."""
        gaps = notes(ending, "gaps")
        if self.status == NO_COMPLETE_ANSWER:
            return Error(self.messages.strip() or "\n".join(gap.note for gap in gaps), gaps)
        problem = f"deepsum ended with status {self.status} before its answer was whole"
        return Error(f"{problem}\n{self.messages}".strip(), gaps)


def notes(ending: Json, key: str) -> list[Note]:
    return [Note(one["path"], one["note"]) for one in ending.get(key, ())]
