"""These tests run against the installed wheel."""

import os
import sys
from pathlib import Path

import pytest

import deepsum


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Each test runs in a folder of its own, which holds `tree`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DEEPSUM_CONFIG", os.fspath(tmp_path / "no-settings"))
    Path("tree/sub").mkdir(parents=True)
    Path("tree/a").write_bytes(b"one\n")
    Path("tree/sub/b").write_bytes(b"two\n")


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Puts a Python script in the program's place, to end as the program seldom does."""
    if sys.platform == "win32":
        pytest.skip("Windows does not start scripts")

    def install(source):
        script = tmp_path / "stand-in"
        script.write_text(f"#!{sys.executable}\nimport os, sys, time\n{source}\n")
        script.chmod(0o755)
        monkeypatch.setattr(deepsum._program, "program", lambda: script)

    return install
