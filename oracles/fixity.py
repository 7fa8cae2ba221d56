"""Holds signatures to minisign, both ways, and manifests to hashdeep. Needs both programs."""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Command, deepsum

PASSWORD = b"sesame\nsesame\n"


def expect(status: int, command: Command, folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, input=PASSWORD, capture_output=True, check=False)
    if done.returncode != status:
        sys.exit(f"{command} exited {done.returncode}, not {status}: {done.stderr!r}")


def check_signatures(folder: Path) -> None:
    makers: dict[str, Command] = {
        "ours": [deepsum(), "keygen"],
        "ours-plain": [deepsum(), "keygen", "--no-password"],
        "theirs": ["minisign", "-G"],
        "theirs-plain": ["minisign", "-G", "-W"],
    }
    manifest = (folder / "m").read_bytes()
    for name, maker in makers.items():
        public, secret = f"{name}.pub", f"{name}.key"
        expect(0, [*maker, "-p", public, "-s", secret], folder)
        signers: list[Command] = [
            [deepsum(), "sign", "-s", secret, "m"],
            [deepsum(), "sign", "-s", secret, "m", "--comment", "case 7, Zoë"],
            ["minisign", "-S", "-s", secret, "-m", "m", "-t", "case 7, Zoë"],
            ["minisign", "-S", "-l", "-s", secret, "-m", "m"],
        ]
        for signer in signers:
            expect(0, signer, folder)
            for status, content in [(1, manifest + b"## altered\n"), (0, manifest)]:
                (folder / "m").write_bytes(content)
                expect(status, ["minisign", "-V", "-p", public, "-m", "m"], folder)
                expect(status, [deepsum(), "audit", "m", "tree", "--pubkey", public], folder)
        print(f"ok   {name} key: both programs sign with it, and verify each other")


def check_manifests(folder: Path) -> None:
    for algorithms in ("md5,sha256", "sha1", "md5,sha1,sha256,tiger,whirlpool"):
        expect(0, [deepsum(), "update", "m", "tree", "-c", algorithms], folder)
        audit = ["hashdeep", "-c", algorithms, "-a", "-k", "../m", "-rl", "."]
        expect(0, audit, folder / "tree")
        (folder / "tree/extra").write_text("extra")
        expect(1, audit, folder / "tree")
        (folder / "tree/extra").unlink()
        print(f"ok   hashdeep audits a manifest of {algorithms}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "tree/sub").mkdir(parents=True)
        for name in ("a", "sub/b, c", "sub/café"):
            (folder / "tree" / name).write_text(name)
        check_manifests(folder)
        check_signatures(folder)


if __name__ == "__main__":
    main()
