"""Each call, against the real program."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import deepsum

DOCS = Path(__file__).parents[2] / "docs"
ONE = hashlib.sha256(b"one\n").hexdigest()
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs names of any bytes")


def found(result):
    return {(finding.status, finding.path) for finding in result.findings}


def test_the_manuals_examples_run():
    shutil.copy(DOCS / "samples/laptop.E01", ".")
    page = (DOCS / "python.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert examples
    exec("".join(examples), {})


def test_hash_agrees_with_hashlib():
    records = list(deepsum.hash("tree", algorithms=["sha1", "SHA-512"], times=True))
    assert [Path(record.path) for record in records] == [Path("tree/a"), Path("tree/sub/b")]
    for record in records:
        data = Path(record.path).read_bytes()
        assert record.size == len(data) and "mtime" in record.details
        assert record.digests == {
            it: hashlib.new(it, data).hexdigest() for it in ("sha1", "sha512")
        }


def test_only_digests_are_digests_within_an_image():
    image = DOCS / "samples/laptop.E01"
    records = deepsum.hash(image, algorithms="md5", deleted=True, times=True)
    assert {tuple(record.digests) for record in records} == {("md5",)}


def test_hash_reaches_inside():
    with zipfile.ZipFile("packed.zip", "w") as archive:
        archive.write("tree/a", "a")
    [record] = deepsum.hash("packed.zip", algorithms=["sha256"], inside=True)
    assert (Path(record.path), record.digests) == (Path("packed.zip/a"), {"sha256": ONE})


def test_hash_yields_what_it_could_read_and_then_raises():
    records = deepsum.hash("absent", "tree/a")
    assert next(records).digests["sha256"] == ONE
    with pytest.raises(deepsum.Error, match="absent") as raised:
        next(records)
    assert [gap.path for gap in raised.value.gaps] == ["absent"]


def test_what_hash_says_on_the_side_is_a_warning():
    with pytest.warns(UserWarning, match="too small"):
        [record] = deepsum.hash("tree/a", algorithms=["sha256", "tlsh"])
    assert record.digests == {"sha256": ONE}


def test_a_collection_is_kept():
    assert found(deepsum.update("m", "tree")) == {("new", "a"), ("new", "sub/b")}
    passed = deepsum.audit("m", "tree")
    assert passed.ok and passed and passed.summary["ok"] == 2 and not passed.findings
    assert len(deepsum.audit("m", "tree", history=True).findings) == 2
    assert deepsum.audit("m", "tree", quick=True).notices
    assert deepsum.update("m", "tree", rebuild=True).ok

    Path("tree/a").write_bytes(b"longer\n")
    Path("tree/sub/b").rename("tree/c")
    failed = deepsum.audit("m", "tree")
    assert not failed.ok and not failed
    assert found(failed) == {("changed", "a"), ("moved", "c")}
    assert [it.details["from"] for it in failed.findings if it.status == "moved"] == ["sub/b"]
    assert deepsum.update("m", "tree", accept_file=["a"]).ok
    assert deepsum.audit("m", "tree", for_="1h").ok
    os.remove("tree/c")
    assert not deepsum.update("m", "tree", prune=True, max_changes=0).ok
    assert deepsum.update("m", "tree", prune=True, max_changes=1).ok
    assert deepsum.update("m", "tree", undo="2020-01-01").ok


def test_check_takes_lists_and_digests():
    Path("SUMS").write_text(f"{ONE}  tree/a\n")
    assert deepsum.check("SUMS").ok
    assert deepsum.check("tree/a", expect=f"sha256:{ONE}").ok
    assert deepsum.check(DOCS / "samples/laptop.E01").ok
    assert not deepsum.check("tree/sub/b", expect=f"sha256:{ONE}").ok


def test_a_gap_beside_an_answer_is_no_pass():
    Path("SUMS").write_text(f"{ONE}  tree/a\n")
    result = deepsum.check("SUMS", "absent")
    assert not result.ok and ("ok", "tree/a") in found(result)
    assert any("absent" in gap.note for gap in result.gaps)


def test_a_bad_signature_is_an_answer():
    deepsum.update("m", "tree")
    keygen = [deepsum.program(), "keygen", "-p", "key.pub", "-s", "key", "--no-password"]
    subprocess.run(keygen, check=True)
    result = deepsum.audit("m", "tree", pubkey="key.pub")
    assert not result.ok and "minisig" in result.faults[0].note


def test_triage_flags_known_files():
    Path("bad.txt").write_text(f"{ONE}\n")
    result = deepsum.triage("tree", bad="bad.txt", show=["bad"])
    assert not result.ok and [Path(it.path) for it in result.findings] == [Path("tree/a")]
    assert (result.summary["bad"], result.summary["unknown"]) == (1, 1)
    assert deepsum.triage("tree", good=[Path("bad.txt")]).ok


def test_only_a_whole_copy_is_safe_to_erase():
    whole = deepsum.copy("tree", ["one", "two"])
    assert whole.ok and whole.safe_to_erase and deepsum.diff("one", "two").ok
    part = deepsum.copy("tree", to="three", exclude="a")
    assert part.ok and not part.safe_to_erase
    assert found(deepsum.diff("tree", "three")) == {("missing", "a")}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: deepsum.audit("absent", "tree"), "absent"),
        (lambda: deepsum.check("absent"), "absent"),
        (lambda: deepsum.diff("tree", "tree", no_such=True), "--no-such"),
        (lambda: list(deepsum.hash("tree", algorithms=["md6"])), "md6"),
    ],
)
def test_no_answer_is_an_error(call, words):
    with pytest.raises(deepsum.Error, match=words):
        call()


def test_options_that_would_lose_the_answer_are_refused():
    with pytest.raises(TypeError, match="output"):
        deepsum.update("m", "tree", output="report")
    with pytest.raises(ValueError, match="only"):
        deepsum.update("m", "tree", only=[])
    with pytest.raises(ValueError, match="bad"):
        deepsum.triage("tree", good="list", bad=[])
    for unset in ({"pubkey": None}, {"pubkey": []}, {"expect": None}, {"expect": ""}):
        with pytest.raises(ValueError, match="empty or None"):
            deepsum.check("list", **unset)
    assert os.listdir() == ["tree"]


@pytest.mark.parametrize("name", ["-", "--", "--help", "-r", "a b; touch c", "$(touch c)", "a=b"])
def test_any_word_stays_a_path(name):
    Path(name).write_bytes(b"one\n")
    [record] = deepsum.hash(name)
    assert Path(record.path) == Path(name) and record.digests["sha256"] == ONE
    Path(name).write_text(f"{ONE}\n")
    assert deepsum.triage("tree", bad=name).summary["bad"] == 1
    assert len(list(deepsum.hash(".", exclude=name))) == 2
    assert set(os.listdir()) == {"tree", name}


@on_linux
@pytest.mark.parametrize("name", [b"\xff\xfe", "é\u2028".encode(), b"a\nb", b"\xed\xa0\x80"])
def test_a_name_keeps_its_bytes(name):
    deepsum.update("m", "tree")
    os.rename(b"tree/a", b"tree/" + name)
    [record] = deepsum.hash(b"tree/" + name)
    assert os.fsencode(record.path) == b"tree/" + name
    assert found(deepsum.update("m", "tree")) == {("moved", os.fsdecode(name))}
    os.rename(record.path, "tree/a")
    assert deepsum.audit("m", "tree").findings[0].details["from"] == os.fsdecode(name)
    with pytest.raises(deepsum.Error) as raised:
        list(deepsum.hash(record.path))
    assert raised.value.gaps[0].path == record.path


@on_linux
def test_a_path_opens_its_file_in_a_locale_that_is_not_utf8():
    os.rename(b"tree/a", "tree/é".encode())
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    source = "import deepsum; print(sum(len(open(it.path).read()) for it in deepsum.hash('tree')))"
    command = [sys.executable, "-c", source]
    assert subprocess.check_output(command, env={**os.environ, **ascii_only}) == b"8\n"
