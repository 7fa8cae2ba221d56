"""Which program runs, when it stops, and what becomes of an answer that is not whole."""

import os
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import deepsum

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and scripts")

RECORD = '{"path":"a","size":1,"md5":"00"}\n'
FINDING = '{"status":"ok","path":"a"}\n'
SUMMARY = '{"summary":{"ok":1}}\n'
# Gives one record, whose size is its process id, and never ends.
ENDLESS = """print('{"path":"a","size":%d}' % os.getpid(), flush=True); time.sleep(3600)"""


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_the_program_is_the_wheels_own(monkeypatch):
    Path("deepsum").write_text("#!/bin/sh\nexit 3\n")
    Path("deepsum").chmod(0o755)
    monkeypatch.setenv("PATH", os.getcwd())
    deepsum.program.cache_clear()
    assert deepsum.program().samefile(Path(sysconfig.get_path("scripts"), "deepsum"))
    assert len(list(deepsum.hash("tree"))) == 2


def test_the_package_is_marked_as_typed():
    assert Path(deepsum.__file__).with_name("py.typed").is_file()


def test_records_stream_and_dropping_them_stops_the_program(stand_in):
    stand_in(ENDLESS)
    records = deepsum.hash("tree")
    pid = next(records).size
    assert is_running(pid)
    del records
    assert not is_running(pid)


def test_python_exits_with_records_unread(stand_in):
    stand_in(ENDLESS)
    source = (
        "import deepsum; deepsum._program.program = lambda: './stand-in'\n"
        "records = deepsum.hash('tree'); print(next(records).size)"
    )
    assert not is_running(int(subprocess.check_output([sys.executable, "-c", source])))


@pytest.mark.parametrize("call", [lambda: list(deepsum.hash("tree")), lambda: deepsum.audit("m")])
def test_an_interruption_stops_the_program(stand_in, call):
    # More than a pipe holds, so the caller is reading by the time that the signal is sent.
    stand_in(
        "with open('pid', 'w') as file: file.write(str(os.getpid()))\n"
        f"print({RECORD!r} * 10_000, end='', flush=True)\n"
        f"os.kill(os.getppid(), {signal.SIGINT.value}); time.sleep(3600)"
    )
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        call()
    signal.signal(signal.SIGINT, before)
    assert not is_running(int(Path("pid").read_text()))


def test_many_messages_do_not_block_the_program(stand_in):
    stand_in(f"sys.stderr.write('x' * 1_000_000); print({SUMMARY!r}, end='')")
    result = deepsum.audit("m")
    assert result.ok and len(result.messages) == 1_000_000


@pytest.mark.parametrize(
    ("output", "end"),
    [
        ("", "sys.exit(0)"),
        (FINDING, "sys.exit(0)"),
        (FINDING, "sys.exit(1)"),
        (SUMMARY[:-1], "sys.exit(0)"),
        (SUMMARY[:9] + "\n", "sys.exit(0)"),
        ("[]\n", "sys.exit(0)"),
        (SUMMARY, "sys.exit(101)"),
        (SUMMARY, "os.kill(os.getpid(), 9)"),
    ],
)
def test_a_report_that_is_not_whole_is_an_error(stand_in, output, end):
    stand_in(f"print({output!r}, end='', flush=True); {end}")
    with pytest.raises(deepsum.Error):
        deepsum.audit("m")


@pytest.mark.parametrize(
    ("output", "end"),
    [("", "sys.exit(0)"), (RECORD[:-1], "sys.exit(0)"), (RECORD, "os.kill(os.getpid(), 9)")],
)
def test_a_list_that_is_not_whole_is_an_error(stand_in, output, end):
    stand_in(f"print({output!r}, end='', flush=True); {end}")
    with pytest.raises(deepsum.Error):
        list(deepsum.hash("tree"))


def test_a_lost_exit_status_is_no_pass():
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        with pytest.raises(deepsum.Error, match="SIGCHLD"):
            deepsum.diff("tree", "tree/sub")
    finally:
        signal.signal(signal.SIGCHLD, before)
