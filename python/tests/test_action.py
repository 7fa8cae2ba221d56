"""Runs the shell steps of action.yml, as a runner would once the cache has given it the program."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import deepsum

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="`bash` may be WSL's")

CHECKOUT = Path(__file__).parents[2]
ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_text())
STEPS = {step["run"].split()[-1]: step for step in ACTION["runs"]["steps"] if "run" in step}


@pytest.fixture(autouse=True)
def runner(scratch, monkeypatch):
    Path("temp/deepsum/bin").mkdir(parents=True)
    Path("temp/deepsum/bin/deepsum").symlink_to(deepsum.program())
    for name in ("RUNNER_TEMP", "GITHUB_OUTPUT", "GITHUB_PATH"):
        monkeypatch.setenv(name, os.path.abspath(name.split("_")[1].lower()))
    monkeypatch.setenv("RUNNER_OS", "Linux")
    monkeypatch.setenv("RUNNER_ARCH", "X64")
    deepsum.update("MANIFEST", "tree")


def run(step, inputs, source=CHECKOUT):
    def value(expression):
        name = re.fullmatch(r"\$\{\{ inputs\.(\S+) }}", expression)[1]
        return inputs.get(name, ACTION["inputs"][name].get("default", ""))

    variables = {name: value(it) for name, it in STEPS[step].get("env", {}).items()}
    variables = {**os.environ, **variables, "GITHUB_ACTION_PATH": os.fspath(source)}
    command = ["bash", "-eo", "pipefail", "-c", STEPS[step]["run"]]
    return subprocess.run(command, env=variables, capture_output=True, text=True)


def audit(key="none", **inputs):
    return run("audit", {"public-key": key, "root": "tree", **inputs})


def test_inputs_are_never_shell_code_or_options():
    assert not any("${{" in step["run"] for step in STEPS.values())
    name = "--help $(touch c); *"
    shutil.copy("MANIFEST", name)
    assert audit(list=name).returncode == 0 and not Path("c").exists()
    assert audit(list="--help").returncode == 2


def test_a_difference_fails_with_an_annotation():
    assert audit().returncode == 0
    Path("tree/c").write_text("new")
    failed = audit()
    assert failed.returncode == 1 and "::error file=tree/c" in failed.stdout
    assert audit(allow="new").returncode == 0


def test_only_none_waives_the_signature():
    for words in ("keygen -p key.pub -s key --no-password", "sign -s key MANIFEST"):
        subprocess.run([deepsum.program(), *words.split()], check=True)
    key = Path("key.pub").read_text()
    assert audit(key).returncode == audit(key.splitlines()[1]).returncode == 0
    assert audit("").returncode != 0
    os.remove("MANIFEST.minisig")
    assert audit(key).returncode == 1


def test_the_cache_key_follows_the_source():
    for name in ("scripts/action", "Cargo.toml", "Cargo.lock", "src/main.rs"):
        Path("source", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, Path("source", name))
    for text in ("one", "one", "two"):
        Path("source/src/lib.rs").write_text(text)
        assert run("key", {}, "source").returncode == 0
    first, second, third = Path("output").read_text().splitlines()
    assert first == second != third
    assert Path(Path("path").read_text().splitlines()[0], "deepsum").is_file()
