"""Runs one command, with a limit on its time."""

import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import Command

LIMIT_SECONDS = 600


class NotMeasured(Exception):
    """A command failed or gave the wrong answer, or a model was not given."""


@dataclass(frozen=True)
class Finished:
    seconds: float
    cpu_seconds: float
    first_thread_seconds: float
    stdout: bytes
    stderr: bytes


def shell(script: str, *arguments: str | Path) -> Command:
    return ["sh", "-ec", script, "sh", *arguments]


def run(command: Command, cwd: Path | None = None) -> Finished:
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        # A timeout in wait() would poll, which is too coarse for a run of milliseconds.
        limit = threading.Timer(LIMIT_SECONDS, lambda: os.killpg(child.pid, signal.SIGTERM))
        limit.start()
        try:
            started = time.perf_counter()
            child = subprocess.Popen(
                command,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                process_group=0,
            )
            try:
                # The first thread's figures last until the process is reaped.
                os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
            except KeyboardInterrupt:
                os.killpg(child.pid, signal.SIGTERM)
                child.wait()
                raise
            seconds = time.perf_counter() - started
        finally:
            limit.cancel()
        nanoseconds = int(Path(f"/proc/{child.pid}/schedstat").read_text().split()[0])
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        cpu_seconds = usage.ru_utime + usage.ru_stime
        done = Finished(seconds, cpu_seconds, nanoseconds / 1e9, stdout.read(), stderr.read())
    if child.returncode:
        said = (done.stdout[-200:] + done.stderr[-400:]).decode(errors="replace")
        raise NotMeasured(f"{shlex.join(map(str, command))} exited {child.returncode}: {said}")
    return done


@contextmanager
def mounted(mount: Command, mount_point: Path) -> Iterator[Path]:
    """`mount` takes the mount point as its last argument."""
    mount_point.mkdir(exist_ok=True)
    run([*mount, mount_point])
    try:
        yield mount_point
    finally:
        run(["umount", mount_point])
