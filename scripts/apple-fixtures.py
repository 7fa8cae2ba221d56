#!/usr/bin/env python3
"""Makes the HFS+ and APFS fixtures of tests/inside.

Only macOS writes compressed files, clones and hard links to folders, so the volumes are laid out
here from Apple's documents. Each is kept only if other programs read from it what was written.
Needs xorriso, hfsutils, sleuthkit, and from PyPI libfshfs-python, libfsapfs-python and pyliblzfse.
"""

import gzip
import hashlib
import importlib
import io
import itertools
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from struct import pack, pack_into, unpack
from typing import Any

liblzfse, pyfsapfs, pyfshfs = map(importlib.import_module, ("liblzfse", "pyfsapfs", "pyfshfs"))

FIXTURES = Path(__file__).resolve().parent.parent / "tests/inside/fixtures"
FILE, FOLDER, LINK = 0o100644, 0o040755, 0o120755
ROOT = 2
SPARSE = 0x200
# Created, modified, changed and accessed: the first four days of 2020.
TIMES = [1577836800 + day * 86400 for day in range(4)]

Record = tuple[bytes, bytes]


@dataclass
class File:
    number: int
    names: list[tuple[int, str]]
    mode: int = FILE
    data: bytes = b""
    resources: bytes = b""
    decmpfs: bytes = b""


@dataclass
class Disk:
    block: int
    content: bytearray = field(default_factory=bytearray)

    def next(self) -> int:
        return len(self.content) // self.block

    def add(self, data: bytes) -> int:
        start = self.next()
        self.content += data + bytes(-len(data) % self.block)
        return start

    def put(self, offset: int, data: bytes) -> None:
        self.content[offset : offset + len(data)] = data


def text(length: int) -> bytes:
    return b"".join(b"line %d\n" % (line * line % 97) for line in range(length))[:length]


def chunks(data: bytes, size: int) -> list[bytes]:
    return [data[at : at + size] for at in range(0, len(data), size)]


def lzvn(block: bytes) -> bytes:
    """Apple's LZFSE library uses LZVN for short inputs. A long block is stored as it is."""
    packed: bytes = liblzfse.compress(block)
    return packed[12:-4] if packed.startswith(b"bvxn") else b"\x06" + block


def compressed(number: int, kind: int, content: bytes) -> File:
    file = File(number, [(ROOT, f"type{kind}")], decmpfs=b"fpmc" + pack("<IQ", kind, len(content)))
    encode = {2: zlib.compress, 4: lzvn, 6: liblzfse.compress}[(kind + 1) // 2]
    blocks = [encode(block) for block in chunks(content, 65536)]
    if kind % 2:
        file.decmpfs += blocks[0]
    elif kind == 4:
        starts = itertools.accumulate(map(len, blocks), initial=4 + 8 * len(blocks))
        table = b"".join(
            pack("<II", start, len(block)) for start, block in zip(starts, blocks, strict=False)
        )
        body = pack("<I", len(blocks)) + table + b"".join(blocks)
        head = pack(">IIII240xI", 256, 260 + len(body), 4 + len(body), 50, len(body))
        file.resources = head + body + pack(">24xHHH4sHHHH8x", 28, 50, 0, b"cmpf", 0, 10, 1, 0xFFFF)
    else:
        starts = itertools.accumulate(map(len, blocks), initial=4 + 4 * len(blocks))
        file.resources = b"".join([*(pack("<I", start) for start in starts), *blocks])
    return file


def sample() -> tuple[list[File], dict[str, bytes]]:
    """The files that both formats get, and what each path holds."""
    files = [
        File(20, [(ROOT, "d")], FOLDER),
        File(21, [(ROOT, "a.txt"), (20, "second")], data=b"first file\n"),
        File(22, [(ROOT, "empty")]),
        File(23, [(ROOT, "link")], LINK, b"a.txt"),
        File(24, [(20, "été")], data=text(10_000), resources=text(5000)[::-1]),
        *(File(100 + number, [(20, f"n{number}")], data=b"%d" % number) for number in range(20)),
    ]
    paths = {
        "d/" * (parent != ROOT) + name + suffix: fork
        for file in files
        for parent, name in file.names
        for suffix, fork in (("", file.data), (":rsrc", file.resources))
        if file.mode == FILE and (fork or not suffix)
    }
    for kind in (3, 4, 7, 8, 11, 12):
        paths[f"type{kind}"] = text(5000 if kind == 11 else 3000 if kind % 2 else 68_000)
        files.append(compressed(30 + kind, kind, paths[f"type{kind}"]))
    return files, paths


def hfs_tree(records: list[Record], longest_key: int, order: int = 0) -> bytes:
    """A header node, leaves of up to 12 records, and an index node over them."""

    def node(
        kind: int, height: int, entries: list[bytes], after: int = 0, before: int = 0
    ) -> bytes:
        offsets = list(itertools.accumulate(map(len, entries), initial=14))
        body = pack(">IIbBH2x", after, before, kind, height, len(entries)) + b"".join(entries)
        return body.ljust(8192 - 2 * len(offsets), b"\0") + pack(
            f">{len(offsets)}H", *reversed(offsets)
        )

    def entry(key: bytes, data: bytes) -> bytes:
        return pack(">H", len(key)) + key + data + bytes(len(data) % 2)

    leaves = [records[at : at + 12] for at in range(0, len(records), 12)]
    last = len(leaves)
    nodes = [
        node(-1, 1, [entry(*it) for it in leaf], (at + 2) % (last + 1), at)
        for at, leaf in enumerate(leaves)
    ]
    nodes.append(
        node(0, 2, [entry(leaf[0][0], pack(">I", at + 1)) for at, leaf in enumerate(leaves)])
    )
    header = pack(
        ">HIIIIHHII7xBI64x",
        2,
        last + 1,
        len(records),
        1,
        last,
        8192,
        longest_key,
        last + 2,
        0,
        order,
        6,
    )
    return node(1, 0, [header, bytes(128), pack(">H", 0xFFFF << (14 - last) & 0xFFFF)]) + b"".join(
        nodes
    )


def hfs_name(name: str) -> bytes:
    return pack(">H", len(name)) + name.encode("utf-16-be")


def hfs(files: list[File], is_case_sensitive: bool) -> bytes:
    disk = Disk(512, bytearray(2048))
    overflow: list[Record] = []
    used = {0, 1, 2}

    def fork(data: bytes, number: int = 0, kind: int = 0, piece: int = 1 << 30) -> bytes:
        extents = []
        for part in chunks(data, piece):
            start, count = disk.add(part + b"gap" * 200), -(-len(part) // 512)
            used.update(range(start, start + count))
            extents.append(pack(">II", start, count))
        first, *rest = [group.ljust(64, b"\0") for group in chunks(b"".join(extents) or b"\0", 64)]
        overflow.extend(
            (pack(">BxII", kind, number, 8 * at), group) for at, group in enumerate(rest, 1)
        )
        return pack(">Q4xI", len(data), -(-len(data) // 512)) + first

    catalog: dict[tuple[int, str], bytes] = {}

    def add(file: File, parent: int, name: str, finder: bytes = b"", target: int = 0) -> None:
        is_folder, times = file.mode == FOLDER, [time + 2082844800 for time in TIMES]
        flags = 0x20 * bool(target) | 0x04 * bool(file.decmpfs) | 0x02 * (not is_folder)
        record = pack(">HH4xI4I4x", 2 - is_folder, flags, file.number, *times)
        record += pack(">IIxBHI40s", 501, 20, 0x20 * bool(file.decmpfs), file.mode, target, finder)
        if not is_folder:
            piece = 512 if file.data else 1 << 30
            record += fork(file.data, file.number, 0, piece) + fork(
                file.resources, file.number, 0xFF, piece
            )
        catalog[parent, name] = record
        catalog[file.number, ""] = pack(">H2xI", 4 - is_folder, parent) + hfs_name(name)

    add(File(ROOT, [], FOLDER), 1, "volume")
    add(File(16, [], FOLDER), ROOT, "\0\0\0\0HFS+ Private Data")
    add(File(17, [], FOLDER), ROOT, ".HFS+ Private Directory Data\r")
    link_numbers = itertools.count(200)
    for file in files:
        if len(file.names) == 1:
            add(file, *file.names[0])
            continue
        hidden, prefix, finder = (
            (17, "dir_", b"fdrpMACS") if file.mode == FOLDER else (16, "iNode", b"hlnkhfs+")
        )
        add(file, hidden, f"{prefix}{file.number}")
        for parent, name in file.names:
            add(File(next(link_numbers), []), parent, name, finder, file.number)

    def order(key: tuple[int, str]) -> tuple[int, str]:
        return key if is_case_sensitive else (key[0], key[1].lower().replace("\0", "\uffff"))

    records = [
        (pack(">I", key[0]) + hfs_name(key[1]), catalog[key]) for key in sorted(catalog, key=order)
    ]
    attributes = [
        (
            pack(">2xI4x", it.number) + hfs_name("com.apple.decmpfs"),
            pack(">I8xI", 0x10, len(it.decmpfs)) + it.decmpfs,
        )
        for it in files
        if it.decmpfs
    ]
    trees = [hfs_tree(overflow, 10), hfs_tree(records, 516, 0xBC if is_case_sensitive else 0xCF)]
    bitmap_at = len(disk.content)
    forks = b"".join(map(fork, [bytes(512), *trees, hfs_tree(attributes, 266), b""]))
    used.update([disk.add(bytes(512)), disk.add(bytes(512))])
    disk.put(bitmap_at, sum(1 << 4095 - block for block in used).to_bytes(512, "big"))
    signature = b"HX\0\5" if is_case_sensitive else b"H+\0\4"
    header = pack(">4sI4s28xII16xI44x", signature, 0x100, b"10.0", 512, disk.next(), 300) + forks
    disk.put(1024, header)
    disk.put(len(disk.content) - 1024, header)
    return bytes(disk.content)


def apfs_object(number: int, transaction: int, kind: int, subtype: int, body: bytes) -> bytes:
    block = (pack("<QQII", number, transaction, kind, subtype) + body).ljust(4088, b"\0")
    sums, modulus = list(itertools.accumulate(unpack("<1022I", block))), 0xFFFFFFFF
    low = modulus - (sums[-1] + sum(sums)) % modulus
    return pack("<II", low, modulus - (sums[-1] + low) % modulus) + block


def apfs_node(records: list[Record], level: int, is_root: bool, is_fixed: bool) -> bytes:
    table, keys, values = b"", b"", b""
    for key, value in records:
        values = value + values
        place = (
            (len(keys), len(values)) if is_fixed else (len(keys), len(key), len(values), len(value))
        )
        table += pack(f"<{len(place)}H", *place)
        keys += key
    footer = pack("<IIII24x", 0, 4096, 16 * is_fixed, 16 * is_fixed) * is_root
    free = 4040 - len(table + keys + values + footer)
    flags = is_root | 2 * (level == 0) | 4 * is_fixed
    head = pack(
        "<HHI8H", flags, level, len(records), 0, len(table), len(keys), free, 0xFFFF, 0, 0xFFFF, 0
    )
    return head + table + keys + bytes(free) + values + footer


def apfs_map(disk: Disk, transaction: int, places: list[tuple[int, int, int]]) -> int:
    """Each place is an object's number, its transaction and its block."""
    records = [
        (pack("<QQ", number, made), pack("<IIQ", 0, 4096, block))
        for number, made, block in sorted(places)
    ]
    tree = disk.add(
        apfs_object(disk.next(), transaction, 0x40000002, 0xB, apfs_node(records, 0, True, True))
    )
    return disk.add(
        apfs_object(
            disk.next(), transaction, 0x4000000B, 0, pack("<8xIIQ", 0x40000002, 0x40000002, tree)
        )
    )


def apfs_name_hash(name: str) -> int:
    crc = 0xFFFFFFFF
    for byte in name.lower().encode("utf-32-le"):
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc & 0x3FFFFF


def apfs_records(disk: Disk, files: list[File], has_hashes: bool) -> list[Record]:
    records: list[tuple[int, int, int, bytes, bytes]] = []
    stored: dict[bytes, int] = {}

    def stream(number: int, data: bytes) -> bytes:
        """Zeros become holes, and files that are alike share their blocks, as clones do."""
        for at, part in enumerate(chunks(data, 4096)):
            if any(part) and part not in stored:
                stored[part] = disk.add(part)
            records.append(
                (number, 8, at, pack("<Q", at * 4096), pack("<QQ8x", 4096, stored.get(part, 0)))
            )
        return pack("<QQ24x", len(data), -(-len(data) // 4096) * 4096)

    def attribute(number: int, name: bytes, flags: int, value: bytes) -> None:
        records.append(
            (
                number,
                4,
                0,
                pack("<H", len(name) + 1) + name + b"\0",
                pack("<HH", flags, len(value)) + value,
            )
        )

    for file in [File(ROOT, [(1, "root")], FOLDER), *files]:
        number, times = file.number, [time * 10**9 + 250_000_000 for time in TIMES]
        flags = SPARSE * (bytes(4096) in file.data)
        inode = pack("<QQ4QQI8x", file.names[0][0], number, *times, flags, len(file.names))
        inode += pack("<IIIH10x", 0x20 * bool(file.decmpfs), 501, 20, file.mode)
        own_name = file.names[0][1].encode() + b"\0"
        fields = [(4, own_name)] + (
            [(8, stream(number, file.data))] if file.mode == FILE and file.data else []
        )
        values = b"".join(value + bytes(-len(value) % 8) for _, value in fields)
        kinds = b"".join(pack("<BxH", kind, len(value)) for kind, value in fields)
        records.append(
            (number, 3, 0, b"", inode + pack("<HH", len(fields), len(values)) + kinds + values)
        )
        if file.mode == LINK:
            attribute(number, b"com.apple.fs.symlink", 6, file.data + b"\0")
        if file.decmpfs:
            attribute(number, b"com.apple.decmpfs", 2, file.decmpfs)
        if file.resources:
            fork = pack("<Q", number + 500) + stream(number + 500, file.resources)
            attribute(number, b"com.apple.ResourceFork", 1, fork)
        for parent, name in file.names:
            spelt, hashed = name.encode() + b"\0", apfs_name_hash(name) * has_hashes
            key = pack("<I" if has_hashes else "<H", hashed << 10 | len(spelt)) + spelt
            records.append(
                (parent, 9, hashed, key, pack("<QQH", number, times[0], file.mode >> 12))
            )
    return [
        (pack("<Q", kind << 60 | number) + key, value)
        for number, kind, _, key, value in sorted(records)
    ]


def apfs_volume(
    disk: Disk, number: int, transaction: int, files: list[File], features: int, flags: int
) -> int:
    records = apfs_records(disk, files, bool(features & 1))
    leaves = [records[at : at + 14] for at in range(0, len(records), 14)]
    nodes = [(3, apfs_node(leaf, 0, False, False)) for leaf in leaves]
    index = [(leaf[0][0], pack("<Q", 2001 + at)) for at, leaf in enumerate(leaves)]
    places = [
        (2000 + at, transaction, disk.add(apfs_object(2000 + at, transaction, kind, 0xE, body)))
        for at, (kind, body) in enumerate([(2, apfs_node(index, 1, True, False)), *nodes])
    ]
    body = pack(
        "<4s20xQ52xI8xQQ120xQ432x",
        b"APSB",
        features,
        2,
        apfs_map(disk, transaction, places),
        2000,
        flags,
    )
    return disk.add(apfs_object(number, transaction, 0xD, 0, body + b"volume"))


def apfs(volumes: list[tuple[list[File], int, int]]) -> bytes:
    """A volume is files, features and flags. Block 0 and the first checkpoint know only `old`."""
    disk = Disk(4096, bytearray(5 * 4096))
    history = [[([File(20, [(ROOT, "old")], data=b"old")], 1, 1)], volumes]
    places: list[tuple[int, int, int]] = []
    maps = []
    for transaction, state in enumerate(history, 1):
        for number, volume in enumerate(state, 1026):
            places.append((number, transaction, apfs_volume(disk, number, transaction, *volume)))
        maps.append(apfs_map(disk, transaction, places))
    for transaction, state in enumerate(history, 1):
        at = 2 * transaction - 1
        body = pack("<4sIQ16xQ32xI4xQ16xII", b"NXSB", 4096, disk.next(), 2, 4, 1, at - 1, 2)
        body += pack(
            f"<16xQ12xI{len(state)}Q", maps[transaction - 1], 100, *range(1026, 1026 + len(state))
        )
        disk.put(at * 4096, apfs_object(at, transaction, 0x4000000C, 0, pack("<II", 1, 0)))
        disk.put((at + 1) * 4096, apfs_object(1, transaction, 0x80000001, 0, body))
    disk.put(0, bytes(disk.content[2 * 4096 : 3 * 4096]))
    return bytes(disk.content)


def entries(folder: Any, above: str = "") -> Iterator[tuple[str, Any]]:
    for entry in folder.sub_file_entries:
        path = above + entry.name
        yield path, entry
        yield from entries(entry, f"{path}/")
        yield from (
            (f"{path}:rsrc", it) for it in entry.extended_attributes if it.name.endswith("Fork")
        )


def hold_to(volume: Any, paths: dict[str, bytes], left_out: str) -> None:
    found = dict(entries(volume.get_root_directory()))
    for path, content in paths.items():
        if path != left_out and (found[path].read() if found[path].size else b"") != content:
            raise SystemExit(f"the other reader disagrees about {path}")


def keep(name: str, content: bytes) -> None:
    (FIXTURES / f"{name}.gz").write_bytes(gzip.compress(content, 9, mtime=0))


def keep_list(name: str, paths: dict[str, bytes]) -> None:
    lines = (
        f"{hashlib.sha256(content).hexdigest()}  {path}\n"
        for path, content in sorted(paths.items())
    )
    (FIXTURES / f"{name}.sha256").write_text("".join(lines))


def make_hfs() -> None:
    files, paths = sample()
    files += [
        File(50, [(ROOT, "one"), (20, "two")], FOLDER),
        File(51, [(50, "in")], data=b"in a linked folder"),
    ]
    for name in ("hfsplus", "hfsx"):
        image, volume = hfs(files, name == "hfsx"), pyfshfs.volume()
        volume.open_file_object(io.BytesIO(image))
        # Beyond eight extents, libfshfs takes a resource fork's from the data fork.
        hold_to(volume, paths, left_out="d/été:rsrc")
        with tempfile.NamedTemporaryFile() as copy:
            Path(copy.name).write_bytes(image)
            if subprocess.check_output(["icat", copy.name, "24-4353"]) != paths["d/été:rsrc"]:
                raise SystemExit("icat disagrees about the resource fork")
        keep(name, image)
    # libfshfs does not follow hard links to folders.
    keep_list("hfsplus", paths | dict.fromkeys(["one/in", "d/two/in"], files[-1].data))


def make_apfs() -> None:
    files, paths = sample()
    paths |= dict.fromkeys(["clone", "sparse"], b"start".ljust(8192, b"\0") + b"end")
    files += [
        File(50 + at, [(ROOT, name)], data=paths[name])
        for at, name in enumerate(["clone", "sparse"])
    ]
    # Folder 7 lists the purgeable files, and is no folder.
    files[2].names.append((7, "purgeable"))
    small = [File(20, [(ROOT, "a.txt")], data=b"first file\n")]
    plain, encrypted, sealed = (small, 0, 1), (small, 1, 8), (small, 0x21, 1)
    for name, volumes, first in (
        ("apfs", [(files, 1, 1)], paths),
        ("apfs-volumes", [plain, encrypted, sealed, plain], {"a.txt": small[0].data}),
    ):
        image, container = apfs(volumes), pyfsapfs.container()
        container.open_file_object(io.BytesIO(image))
        # libfsapfs fails on these LZFSE blocks, which libfshfs has read.
        hold_to(container.get_volume(0), first, left_out="type12")
        keep(name, image)
    keep_list("apfs", paths)


def make_with_tools() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for line in (
            "mkdir -p t/d && echo 'first file' > t/d/a:b",
            "xorriso -as mkisofs -hfsplus -no-pad -o hybrid t",
            "truncate -s 800K old && HOME=. hformat old",
        ):
            subprocess.run(line, shell=True, check=True, cwd=scratch, capture_output=True)
        hybrid = bytearray(Path(scratch, "hybrid").read_bytes())
        # Without its ISO 9660 descriptors, it is a disk with an Apple partition map.
        hybrid[0x8000:0x9000] = bytes(0x1000)
        keep("hfsplus-xorriso", bytes(hybrid))
        keep("hfs", Path(scratch, "old").read_bytes())


def make_journalled() -> None:
    """`hfsplus` with a transaction to replay, so that the fuzzer reaches the journal's reader."""

    def with_checksum(header: bytes, at: int) -> bytes:
        return header[:at] + checksum(header) + header[at + 4 :]

    def checksum(data: bytes) -> bytes:
        total = 0
        for byte in data:
            total = (total << 8 ^ total + byte) & 0xFFFFFFFF
        return pack("<I", total ^ 0xFFFFFFFF)

    volume = bytearray(gzip.decompress((FIXTURES / "hfsplus.gz").read_bytes()))
    file, info = volume.index(b"first file\n"), len(volume)
    block = bytes(volume[file : file + 512]).upper()
    volume[1030] = 0x20
    pack_into(">I", volume, 1036, info // 512)
    header = pack("<IIQQQIII", 0x4A4E4C78, 0x12345678, 3584, 1024, 4096, 512, 0, 512)
    blocks = with_checksum(pack("<HHIII16x", 31, 2, 1024, 0, 1), 8)
    blocks += pack("<QI", file // 512, 512) + checksum(block)
    volume += pack(">I32xQ", 1, info + 512).ljust(512, b"\0")
    volume += with_checksum(header, 36).ljust(512, b"\0") + block.ljust(3072, b"\0")
    keep("hfsplus-journal", bytes(volume + blocks.ljust(512, b"\0")))


if __name__ == "__main__":
    make_hfs()
    make_journalled()
    make_apfs()
    make_with_tools()
