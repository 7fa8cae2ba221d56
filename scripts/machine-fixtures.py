#!/usr/bin/env python3
"""Makes the fixtures of virtual disks: a tar for each format, whose images all hold gpt-512.

usage: machine-fixtures.py [DEEPSUM]

The kinds that qemu-img cannot write are laid out here, and held to qemu-img or libvhdi. Given a
binary, this keeps nothing, and holds that and them to the same kinds of seeded random disks.
Needs qemu-img and PyPI's libvhdi-python.
"""

import gzip
import hashlib
import importlib
import os
import random
import shutil
import struct
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

pyvhdi = importlib.import_module("pyvhdi")

FIXTURES = Path(__file__).resolve().parent.parent / "tests/inside/fixtures"
KIB, MIB = 1 << 10, 1 << 20
PARENT_ID, CHILD_ID, LOG_ID = (
    uuid.UUID(int=n * 0x0102030405060708090A0B0C0D0E0F) for n in (1, 2, 3)
)
JUNK = b"not this"


def shell(command: str) -> bytes:
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE).stdout


def put(image: bytearray, at: int, data: bytes) -> None:
    image.extend(bytes(max(0, at + len(data) - len(image))))
    image[at : at + len(data)] = data


def cut(data: bytes, size: int) -> list[bytes]:
    return [data[at : at + size] for at in range(0, len(data), size)]


def changes(disk: bytes, parent: bytes, sector: int) -> tuple[bytes, list[bool]]:
    """The sectors that differ from the parent's, with junk in place of the rest."""
    pairs = list(zip(cut(disk, sector), cut(parent, sector), strict=True))
    data = b"".join(new if new != old else JUNK * (sector // 8) for new, old in pairs)
    return data, [new != old for new, old in pairs]


def bitmap(bits: list[bool], first_is_high: bool) -> bytes:
    weights = [1 << (7 - n if first_is_high else n) for n in range(8)]
    octets = (zip(weights, bits[at : at + 8], strict=False) for at in range(0, len(bits), 8))
    return bytes(sum(weight for weight, bit in octet if bit) for octet in octets)


def vhd(disk: bytes, parent: bytes | None, unit: int = 4096) -> bytes:
    def sealed(raw: bytearray, at: int) -> bytes:
        put(raw, at, struct.pack(">I", ~sum(raw) & 0xFFFFFFFF))
        return bytes(raw)

    block, path = 2 * MIB, ".\\parent.vhd".encode("utf-16-le")
    data, present = changes(disk, parent, unit) if parent else (disk, [True] * (len(disk) // unit))
    present = [bit for bit in present for _ in range(unit // 512)]
    blocks, footer, header = cut(data, block), bytearray(512), bytearray(1024)
    put(footer, 0, struct.pack(">8sIIQ4x4sI4s", b"conectix", 2, 1 << 16, 512, b"win ", 1, b"Wi2k"))
    put(footer, 40, struct.pack(">QQ4xI4x", len(disk), len(disk), 4 if parent else 3))
    put(footer, 68, (CHILD_ID if parent else PARENT_ID).bytes)
    put(header, 0, struct.pack(">8sqQIII", b"cxsparse", -1, 1536, 1 << 16, len(blocks), block))
    if parent:
        put(header, 40, PARENT_ID.bytes + bytes(8) + "C:\\VMs\\parent.vhd".encode("utf-16-be"))
        put(header, 576, struct.pack(">4sII4xQ", b"W2ru", 512, len(path), 2048))
    image = bytearray(
        sealed(footer, 64) + sealed(header, 36) + b"\xff" * 512 + path.ljust(512, b"\0")
    )
    for number, content in enumerate(blocks):
        if any(bits := present[number * 4096 :][:4096]):
            put(image, 1536 + 4 * number, struct.pack(">I", len(image) // 512))
            image += bitmap(bits, True).ljust(512, b"\0") + content.ljust(block, b"\0")
    return bytes(image + footer)


def with_crc32c(raw: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in raw:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return raw[:4] + struct.pack("<I", crc ^ 0xFFFFFFFF) + raw[8:]


def vhdx_metadata(size: int, sector: int, has_parent: bool) -> bytes:
    items = {
        "caa16737-fa36-4d43-b3b6-33f0aa44e76b": struct.pack("<II", MIB, 2 * has_parent),
        "2fa54224-cd1b-4876-b211-5dbed83bf4b8": struct.pack("<Q", size),
        "beca12ab-b2e6-4523-93ef-c309e000c746": PARENT_ID.bytes_le,
        "8141bf1d-a96f-4709-ba47-f233a8faab5f": struct.pack("<I", sector),
        "cda348c7-445d-4471-9cc9-e9885251c556": struct.pack("<I", 4096),
    }
    if has_parent:
        pairs = {"parent_linkage": f"{{{PARENT_ID}}}", "relative_path": f".\\parent-{sector}.vhdx"}
        locator = uuid.UUID("b04aefb7-d19e-4a81-b789-25b8e9445913").bytes_le + struct.pack(
            "<2xH", 2
        )
        text = b""
        for pair in pairs.items():
            key, value = (words.encode("utf-16-le") for words in pair)
            at = 44 + len(text)
            locator += struct.pack("<IIHH", at, at + len(key), len(key), len(value))
            text += key + value
        items["a8d35f2d-b30b-454d-abf7-d3d84834ab0c"] = locator + text
    table = bytearray(struct.pack("<8s2xH20x", b"metadata", len(items)).ljust(64 * KIB, b"\0"))
    for number, (guid, item) in enumerate(items.items(), 1):
        put(
            table,
            32 * number,
            uuid.UUID(guid).bytes_le + struct.pack("<III", len(table), len(item), 4),
        )
        table += item
    return bytes(table)


def log_entry(sequence: int, tail: int, size: int, at: int, sector: bytes | None) -> bytes:
    """Writes a sector of 4 KiB at an offset in the file, or zeros if there is none."""
    length = 8192 if sector else 4096
    entry = struct.pack(
        "<4s4xIIQI4x16sQQ", b"loge", length, tail, sequence, 1, LOG_ID.bytes_le, size, size
    )
    if not sector:
        return with_crc32c(
            (entry + struct.pack("<4s4xQQQ", b"zero", 4096, at, sequence)).ljust(4096, b"\0")
        )
    entry += b"desc" + sector[-4:] + sector[:8] + struct.pack("<QQ", at, sequence)
    data = b"data" + bytes(4) + sector[8:-4] + struct.pack("<I", sequence)
    return with_crc32c(entry.ljust(4096, b"\0") + data)


def vhdx(disk: bytes, parent: bytes | None, sector: int = 512, is_dirty: bool = False) -> bytes:
    image = bytearray(b"vhdxfile".ljust(4 * MIB, b"\0"))
    ids = (CHILD_ID if parent else PARENT_ID).bytes_le * 2 + (
        LOG_ID.bytes_le if is_dirty else bytes(16)
    )
    regions = struct.pack("<4s4xI4x", b"regi", 2)
    regions += uuid.UUID("8b7ca206-4790-4b9a-b8fe-575f050f886e").bytes_le + struct.pack(
        "<QII", 2 * MIB, MIB, 1
    )
    regions += uuid.UUID("2dc27766-f623-4200-9d64-115e9bfd4a08").bytes_le + struct.pack(
        "<QII", 3 * MIB, MIB, 1
    )
    regions = with_crc32c(regions.ljust(64 * KIB, b"\0"))
    for copy in (1, 2):
        header = struct.pack("<4s4xQ48sHHIQ", b"head", copy, ids, 0, 1, MIB, MIB)
        put(image, copy * 64 * KIB, with_crc32c(header.ljust(4096, b"\0")))
        put(image, (copy + 2) * 64 * KIB, regions)
    put(image, 2 * MIB, vhdx_metadata(len(disk), sector, bool(parent)))
    data, present = (
        changes(disk, parent, sector) if parent else (disk, [True] * (len(disk) // sector))
    )
    for number, content in enumerate(cut(data, MIB)):
        if any(bits := present[number * MIB // sector :][: MIB // sector]):
            put(
                image, 3 * MIB + 8 * number, struct.pack("<Q", len(image) | (6 if all(bits) else 7))
            )
            image += content.ljust(MIB, b"\0")
    if parent:
        put(image, 3 * MIB + 8 * (8 * sector), struct.pack("<Q", len(image) | 6))
        image += bitmap(present, False).ljust(MIB, b"\0")
    if is_dirty:
        # The third entry, which goes round the log's end, sets the table right. The last is torn.
        table, tail = bytes(image[3 * MIB :][:4096]), MIB - 4 * 4096
        writes = [JUNK * 512, None, table, JUNK * 512]
        entries = b"".join(
            log_entry(7 + n, tail, len(image), 3 * MIB, it) for n, it in enumerate(writes)
        )
        put(image, MIB + tail, entries[: MIB - tail])
        put(image, MIB, entries[MIB - tail : -100])
        put(image, 3 * MIB, bytes(4096))
    return bytes(image)


def cowd(disk: bytes, parent: bytes) -> bytes:
    data, present = changes(disk, parent, 512)
    tables = -(-len(present) // 4096)
    image = bytearray((5 + 32 * tables) * 512)
    put(image, 2048, b"".join(struct.pack("<I", 5 + 32 * table) for table in range(tables)))
    for number, content in reversed(list(enumerate(cut(data, 512)))):
        if present[number]:
            put(image, 5 * 512 + 4 * number, struct.pack("<I", len(image) // 512))
            image += content
    put(
        image, 0, struct.pack("<4s7I", b"COWD", 1, 3, len(present), 1, 4, tables, len(image) // 512)
    )
    return bytes(image)


def sesparse(disk: bytes, parent: bytes) -> bytes:
    data, present = changes(disk, parent, 4096)
    places = [1, 1, 2, 2, 4, 0, 8, 8, 16, 64, 80, 8, 88, 8, 96, 8 * len(present)]
    image = bytearray(
        struct.pack("<26Q", 0xCAFEBABE, 0x200000001, len(disk) // 512, 8, 64, *[0] * 5, *places)
    )
    put(image, 512, struct.pack("<Q", 0xCAFECAFE))
    put(image, 8 * 512, struct.pack("<Q", 1 << 60).ljust(88 * 512, b"\0"))
    for number, content in reversed(list(enumerate(cut(data, 4096)))):
        if present[number]:
            place = len(image) // 4096 - 12
            entry = 3 << 60 | (place & 0xFFF) << 48 | place >> 12 if any(content) else 2 << 60
            put(image, 16 * 512 + 8 * number, struct.pack("<Q", entry))
            image += content
    return bytes(image)


def descriptor(kind: str, extent: str, ids: str) -> bytes:
    return f'# Disk DescriptorFile\nversion=1\n{ids}\ncreateType="{kind}"\n{extent}\n'.encode()


def lay_out(disk: bytes, parent: bytes) -> None:
    """Writes a folder for each format. The images that are not called parent hold `disk`."""
    sectors = len(disk) // 512
    child = 'CID=2\nparentCID=1\nparentFileNameHint="parent.vmdk"'
    files = {
        "disk.raw": disk,
        "vhd/parent.vhd": vhd(parent, None),
        "vhd/child.vhd": vhd(disk, parent),
        "vhd/sectors.vhd": vhd(disk, parent, 512),
        "vhdx/dirty.vhdx": vhdx(disk, None, is_dirty=True),
        **{f"vhdx/parent-{size}.vhdx": vhdx(parent, None, size) for size in (512, 4096)},
        **{f"vhdx/child-{size}.vhdx": vhdx(disk, parent, size) for size in (512, 4096)},
        "vmdk/parent-flat.vmdk": parent,
        "vmdk/parent.vmdk": descriptor(
            "vmfs", f'RW {sectors} VMFS "parent-flat.vmdk"', "CID=1\nparentCID=ffffffff"
        ),
        "vmdk/old-delta.vmdk": cowd(disk, parent),
        "vmdk/old.vmdk": descriptor(
            "vmfsSparse", f'RW {sectors} VMFSSPARSE "old-delta.vmdk"', child
        ),
        "vmdk/new-sesparse.vmdk": sesparse(disk, parent),
        "vmdk/new.vmdk": descriptor(
            "seSparse", f'RW {sectors} SESPARSE "new-sesparse.vmdk"', child
        ),
        "qcow2/parent.raw": parent,
        "vdi/dynamic.vdi": b"",
    }
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(content)
    for name, options in {
        "vdi/dynamic.vdi": "vdi",
        "vmdk/stream.vmdk": "vmdk -o subformat=streamOptimized",
        "vmdk/split.vmdk": "vmdk -o subformat=twoGbMaxExtentSparse",
        "qcow2/zstd.qcow2": "qcow2 -c -o compression_type=zstd,cluster_size=4096",
        "qcow2/extended.qcow2": "qcow2 -o extended_l2=on,cluster_size=16384 -B parent.raw -F raw",
        "qcow2/apart.qcow2": "qcow2 -o data_file=apart.data,cluster_size=4096",
    }.items():
        shell(
            f"cd {Path(name).parent} && qemu-img convert -f raw -O {options} ../disk.raw ../{name}"
        )


def by_oracle(image: Path) -> bytes:
    if image.name.startswith("child"):
        child, parent = pyvhdi.file(), pyvhdi.file()
        child.open(str(image))
        parent.open(str(image).replace("child", "parent"))
        child.set_parent(parent)
        return bytes(child.read())
    name = image.name
    if name == "dirty.vhdx":
        name = shutil.copy(image, os.path.abspath("replayed"))
        shell("qemu-img check -q -r all replayed")
    return shell(f"cd {image.parent} && qemu-img convert -O raw {name} ../out && cat ../out")


def check(disk: bytes, deepsum: str | None) -> None:
    for image in sorted(Path().glob("*/*.[vq]*")):
        if image.stem.startswith("parent") or image.stem.endswith(("delta", "sesparse", "s001")):
            continue
        # Within a byte of a VHD's bitmap, libvhdi takes every bit after a set one as set.
        assert image.stem == "sectors" or by_oracle(image) == disk, f"the oracle misreads {image}"
        if deepsum:
            found = shell(f"{deepsum} --image -c sha256 {image}").decode()
            assert hashlib.sha256(disk).hexdigest() in found, f"deepsum disagrees about {image}"


def random_pair(seed: int) -> tuple[bytes, bytes]:
    rng = random.Random(seed)
    parent = rng.randbytes(4096 * rng.randrange(1, 1500))
    disk = bytearray(parent)
    for _ in range(rng.randrange(1, 30)):
        at = 512 * rng.randrange(len(disk) // 512)
        length = min(512 * rng.choice([1, 7, 64, 130, 5000]), len(disk) - at)
        put(disk, at, rng.choice([rng.randbytes(length), bytes(length)]))
    return bytes(disk), parent


binary = os.path.abspath(sys.argv[1]) if sys.argv[1:] else None
sample = gzip.decompress((FIXTURES / "gpt-512.gz").read_bytes())
older = sample.replace(b"first file", b"older file")
for pair in map(random_pair, range(8)) if binary else [(sample, older)]:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        lay_out(*pair)
        check(pair[0], binary)
        for kind in [] if binary else ["vhd", "vhdx", "vmdk", "vdi", "qcow2"]:
            archive = shell(f"cd {kind} && tar -c --format=ustar --mtime=@0 --numeric-owner *")
            (FIXTURES / f"{kind}-set.gz").write_bytes(gzip.compress(archive, 9, mtime=0))
