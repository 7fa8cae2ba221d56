#!/usr/bin/env python3
"""Makes the fixtures of LUKS, BitLocker, LVM, Linux RAID and shadow copies.

usage: volume-fixtures.py [DEEPSUM]

lvm lays out the volume groups. The rest is laid out here, and held to dislocker, mdadm and
vshadowmount. Given a binary, this keeps nothing, and holds that to vshadowmount on seeded stores.
Needs root, those programs, mtools, ntfs-3g, PyPI's cryptography, and mkfs for FAT, ext4, XFS and
Btrfs.
"""

import base64
import gzip
import hashlib
import importlib
import json
import os
import random
import struct
import subprocess
import sys
import tempfile
import uuid
import zlib
from pathlib import Path

PRIMITIVES = "cryptography.hazmat.primitives"
ciphers, aead, argon2 = (
    importlib.import_module(f"{PRIMITIVES}.{name}")
    for name in ("ciphers", "ciphers.aead", "kdf.argon2")
)

FIXTURES = Path(__file__).resolve().parent.parent / "tests/inside/fixtures"
KIB = 1 << 10
PASSWORD = "pässword"
RECOVERY_KEY = bytes(range(16))
CONTENT = b"".join(b"line %d\n" % number for number in range(1500))
rng = random.Random(1)


def shell(command: str) -> bytes:
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE).stdout


def keep(name: str, content: bytes) -> None:
    (FIXTURES / f"{name}.gz").write_bytes(gzip.compress(content, 9, mtime=0))


def put(image: bytearray, at: int, data: bytes) -> None:
    image.extend(bytes(max(0, at + len(data) - len(image))))
    image[at : at + len(data)] = data


def cut(data: bytes, size: int) -> list[bytes]:
    return [data[at : at + size] for at in range(0, len(data), size)]


def xor(one: bytes, other: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(one, other, strict=True))


def small_volume() -> bytes:
    """24 KiB of FAT, with one file."""
    Path("lines").write_bytes(CONTENT)
    shell("rm -f fat; mkfs.fat --invariant -C -s1 -r16 -f1 fat 64; mcopy -i fat lines ::")
    volume = bytearray(Path("fat").read_bytes()[: 24 * KIB])
    put(volume, 19, struct.pack("<H", 48))
    return bytes(volume)


def partitioned(volumes: list[bytes]) -> bytes:
    disk = bytearray(4 * KIB)
    for number, volume in enumerate(volumes):
        put(
            disk,
            446 + 16 * number,
            struct.pack("<4xB3xII", 0x83, len(disk) // 512, len(volume) // 512),
        )
        disk += volume
    put(disk, 510, b"\x55\xaa")
    return bytes(disk)


def aes(key: bytes, mode: str, iv: bytes, data: bytes) -> bytes:
    chosen = getattr(ciphers.modes, mode)(*[iv] * (mode != "ECB"))
    return bytes(ciphers.Cipher(ciphers.algorithms.AES(key), chosen).encryptor().update(data))


def xts(key: bytes, data: bytes, first: int = 0, size: int = 512) -> bytes:
    numbered = enumerate(cut(data, size))
    return b"".join(
        aes(key, "XTS", (first + n * size // 512).to_bytes(16, "little"), it) for n, it in numbered
    )


def key_slot(key: bytes, own_key: bytes) -> bytes:
    """Two stripes, where cryptsetup writes 4,000."""
    first = rng.randbytes(32)
    return xts(
        own_key, (first + xor(key, hashlib.sha256(bytes(4) + first).digest())).ljust(512, b"\0")
    )


def luks1(volume: bytes) -> bytes:
    key, salt = rng.randbytes(32), rng.randbytes(32)
    digest, own_key = (
        hashlib.pbkdf2_hmac("sha256", it, salt, 10) for it in (key, PASSWORD.encode())
    )
    header = struct.pack(
        ">6sH32s32s32sII", b"LUKS\xba\xbe", 1, b"aes", b"xts-plain64", b"sha256", 8, 32
    )
    header += struct.pack(">20s32sI40x48xII32sII", digest, salt, 10, 0xAC71F3, 10, salt, 2, 2)
    return (header.ljust(KIB, b"\0") + key_slot(key, own_key)).ljust(4 * KIB, b"\0") + xts(
        key, volume
    )


def luks2(volume: bytes) -> bytes:
    key, salt = rng.randbytes(32), rng.randbytes(32)
    own_key = argon2.Argon2id(salt, 32, 2, 2, 32).derive(PASSWORD.encode())
    digest, text = (
        base64.b64encode(it).decode() for it in (hashlib.pbkdf2_hmac("sha256", key, salt, 10), salt)
    )
    cipher = {"encryption": "aes-xts-plain64"}
    slot = {
        "type": "luks2",
        "key_size": 32,
        "af": {"type": "luks1", "stripes": 2, "hash": "sha256"},
        "area": {"type": "raw", "offset": "32768", "size": "4096", "key_size": 32, **cipher},
        "kdf": {"type": "argon2id", "time": 2, "memory": 32, "cpus": 2, "salt": text},
    }
    segment = {
        "type": "crypt",
        "offset": "36864",
        "size": "dynamic",
        "iv_tweak": "0",
        "sector_size": 4096,
    }
    check = {
        "type": "pbkdf2",
        "keyslots": ["0"],
        "segments": ["0"],
        "hash": "sha256",
        "iterations": 10,
    }
    described = {
        "keyslots": {"0": slot},
        "segments": {"0": segment | cipher},
        "digests": {"0": check | {"salt": text, "digest": digest}},
    }
    image = b""
    for magic in (b"LUKS\xba\xbe", b"SKUL\xba\xbe"):
        start = struct.pack(">6sHQQ48x32s152xQ", magic, 2, 16 * KIB, 1, b"sha256", len(image))
        copy = (start.ljust(4 * KIB, b"\0") + json.dumps(described).encode()).ljust(16 * KIB, b"\0")
        image += copy[:448] + hashlib.sha256(copy).digest() + copy[480:]
    return image + key_slot(key, own_key).ljust(4 * KIB, b"\0") + xts(key, volume, size=4096)


def raid_member(volume: bytes) -> bytes:
    block, sectors = bytearray(260), len(volume) // 512
    put(
        block,
        0,
        struct.pack(
            "<II8x16s32s8xIIQII", 0xA92B4EFC, 1, bytes(range(16)), b"mirror", 1, 0, sectors, 0, 2
        ),
    )
    put(block, 128, struct.pack("<QQQ8xI", 16, sectors, 8, 1))
    put(block, 220, struct.pack("<I32xHH", 2, 0, 1))
    total = sum(struct.unpack("<65I", block))
    put(block, 216, struct.pack("<I", (total + (total >> 32)) & 0xFFFFFFFF))
    member = bytes(4 * KIB) + bytes(block).ljust(4 * KIB, b"\0") + volume
    Path("member").write_bytes(member)
    assert b"- correct" in shell("mdadm --examine member")
    return member


def volume_group(volumes: list[tuple[str, str, bytes]], second_size: str = "512k") -> list[bytes]:
    """Two physical volumes. Each logical one has a name, lvcreate's arguments and its content."""
    shell(f"rm -f pv?; truncate -s 512k pv0; truncate -s {second_size} pv1")
    devices = [shell(f"losetup --find --show pv{number}").decode().strip() for number in (0, 1)]

    def lvm(command: str) -> str:
        config = "devices/pv_min_size=512 backup/backup=0 backup/archive=0"
        options = f"--driverloaded n --devices {','.join(devices)} --config '{config}'"
        return shell(f"lvm {command.format(*devices)} {options} 2>/dev/null").decode()

    try:
        lvm("pvcreate --metadatasize 32k --dataalignment 4k {0} {1}")
        lvm("vgcreate -s 8k group {0} {1}")
        for name, arguments, content in volumes:
            lvm(f"lvcreate -an -Zn -n {name} -L {len(content)}b group {arguments}")
        start = int(lvm("pvs --noheadings --nosuffix --units b -o pe_start").split()[0])
        columns = "lv_name,stripe_size,seg_start,seg_size,seg_pe_ranges"
        segments = lvm(f"lvs --noheadings --nosuffix --units b -o {columns}").splitlines()
    finally:
        shell(f"losetup --detach {' '.join(devices)}")
    images = [bytearray(Path(f"pv{number}").read_bytes()) for number in (0, 1)]
    for name, chunk, offset, size, *ranges in map(str.split, segments):
        content = next(it for own, _, it in volumes if own == name)[int(offset) :][: int(size)]
        for number, part in enumerate(cut(content, int(chunk) or int(size))):
            device, extents = ranges[number % len(ranges)].split(":")
            at = start + 8 * KIB * int(extents.split("-")[0]) + number // len(ranges) * int(chunk)
            put(images[devices.index(device)], at, part)
    return [bytes(image) for image in images]


def entry(role: int, form: int, value: bytes) -> bytes:
    return struct.pack("<4H", 8 + len(value), role, form, 1) + value


def plain_key(key: bytes, method: int = 0x2003) -> bytes:
    return entry(0, 1, struct.pack("<I", method) + key)


def sealed(role: int, key: bytes, content: bytes) -> bytes:
    nonce = rng.randbytes(12)
    encrypted = bytes(aead.AESCCM(key).encrypt(nonce, content, None))
    return entry(role, 5, nonce + encrypted[-16:] + encrypted[:-16])


def protector(kind: int, secret: bytes, master: bytes) -> bytes:
    """`secret` is a key, or for a password or a recovery key its digest."""
    parts = plain_key(secret) if kind == 0 else b""
    if kind in (0x800, 0x2000):
        salt, last = rng.randbytes(16), bytes(32)
        for count in range(1 << 20):
            last = hashlib.sha256(last + secret + salt + struct.pack("<Q", count)).digest()
        parts, secret = entry(0, 3, struct.pack("<I", 0x1000) + salt), last
    return entry(
        2,
        8,
        struct.pack("<16s10xH", bytes([kind >> 8] * 16), kind)
        + parts
        + sealed(0, secret, plain_key(master)),
    )


def bitlocker_sector(method: int, key: bytes, offset: int, sector: bytes) -> bytes:
    if method == 0x8004:
        return xts(key[:32], sector, offset // 512)
    number = offset.to_bytes(16, "little")
    if method == 0x8000:
        mask = aes(key[32:48], "ECB", b"", number + number[:15] + b"\x80")
        words = list(struct.unpack("<128I", xor(sector, mask * 16)))
        for rounds, near, far, turns in [(5, -2, -5, (9, 0, 13, 0)), (3, 2, 5, (0, 10, 0, 25))]:
            for at in reversed(range(128 * rounds)):
                turned = words[(at + far) % 128] * 0x100000001 >> 32 - turns[at % 4]
                words[at % 128] = words[at % 128] - (words[(at + near) % 128] ^ turned) & 0xFFFFFFFF
        sector = struct.pack("<128I", *words)
    return aes(key[:16], "CBC", aes(key[:16], "ECB", b"", number), sector)


def with_crc(raw: bytes, at: int) -> bytes:
    return raw[:at] + struct.pack("<I", zlib.crc32(raw)) + raw[at + 4 :]


def bitlocker(volume: bytes, method: int, secrets: dict[int, bytes], kind: str = "") -> bytes:
    """With the kind "used", the second 8 KiB are left unencrypted."""
    master, key = rng.randbytes(32), rng.randbytes(64)
    moved, copies, size = 32 * KIB, [64 * KIB, 128 * KIB, 192 * KIB], 256 * KIB
    image = bytearray(size)
    for at, sector in zip(range(0, len(volume), 512), cut(volume, 512), strict=True):
        at += moved * (at < 8 * KIB)
        put(
            image,
            at,
            sector
            if kind == "used" and at // (8 * KIB) == 1
            else bitlocker_sector(method, key, at, sector),
        )
    entries = b"".join(protector(its_kind, secret, master) for its_kind, secret in secrets.items())
    entries += sealed(
        3, master, plain_key(key[: {0x8000: 64, 0x8002: 16, 0x8004: 32}[method]], method)
    )
    entries += entry(15, 15, struct.pack("<QQ", moved, 8 * KIB))
    length = 48 + len(entries)
    sixteenths = (64 + length + 15) // 16
    block = struct.pack("<8s4HQII4Q", b"-FVE-FS-", sixteenths, 2, 4, 4, size, 0, 16, *copies, moved)
    block += struct.pack("<4I16sII8x", length, 1, 48, length, bytes(range(16)), 9, method) + entries
    block = block.ljust(16 * sixteenths, b"\0")
    for at in copies:
        put(image, at, block + struct.pack("<HHI", 8, 1, zlib.crc32(block)))
    guid = (
        "92a84d3b-dd80-4d0e-9e4e-b1e3284eaed8"
        if kind == "used"
        else "4967d63b-2e29-4ad8-8399-f6a339e3d001"
    )
    put(
        image,
        0,
        b"\xeb\x58\x90"
        + (b"MSWIN4.1" if kind == "togo" else b"-FVE-FS-")
        + struct.pack("<HB", 512, 8),
    )
    put(image, 32, struct.pack("<I", size // 512))
    put(
        image,
        424 if kind == "togo" else 160,
        uuid.UUID(guid).bytes_le + struct.pack("<3Q", *copies),
    )
    put(image, 510, b"\x55\xaa")
    if kind == "used":
        put(image, 200, struct.pack("<Q", 48 * KIB))
        listed = struct.pack(
            "<8sHH4I4xI4x16xQ", b"FVE-EOW", 56, 64, 512, 512, 8 * KIB, 0, 1, 49 * KIB
        )
        put(image, 48 * KIB, with_crc(listed, 36))
        put(
            image,
            49 * KIB,
            with_crc(
                struct.pack("<10sHIIQQ8x3I4x", b"FVE-EOWBM", 60, 512, 0, 0, size, 512, 1024, 512),
                56,
            ),
        )
        for at, sequence, bits in [(512, 8, 0xFFFFFFFD), (1024, 7, 0xFFFFFFF9)]:
            record = struct.pack("<10sHIIQ8xI", b"FVE-EOWBR", 36, 512, 32, sequence, bits)
            put(image, 49 * KIB + at, with_crc(record.ljust(512, b"\0"), 32))
    else:
        Path("locked").write_bytes(image)
        how = "--clearkey" if 0 in secrets else f"--recovery-password={recovery_digits()}"
        shell(f"rm -f plain; dislocker-file -V locked {how} -- plain")
        assert Path("plain").read_bytes()[: len(volume)] == volume
    return bytes(image)


def recovery_digits() -> str:
    return "-".join(f"{11 * number:06}" for number in struct.unpack("<8H", RECOVERY_KEY))


def make_bitlocker(volume: bytes) -> None:
    startup, clear = rng.randbytes(32), {0: rng.randbytes(32)}
    password = hashlib.sha256(hashlib.sha256(PASSWORD.encode("utf-16-le")).digest()).digest()
    secrets = {0x2000: password, 0x800: hashlib.sha256(RECOVERY_KEY).digest(), 0x200: startup}
    keep("bitlocker-xts", bitlocker(volume, 0x8004, secrets))
    keep("bitlocker-togo", bitlocker(volume, 0x8002, clear, "togo"))
    keep("bitlocker-elephant", bitlocker(volume, 0x8000, clear))
    keep("bitlocker-used", bitlocker(volume, 0x8004, clear, "used"))
    external = entry(6, 9, bytes([2] * 16) + bytes(8) + plain_key(startup))
    header = struct.pack("<4I32x", 48 + len(external), 1, 48, 48 + len(external))
    (FIXTURES / "startup.bek").write_bytes(header + external)


def shadowed(seed: int) -> tuple[bytes, dict[str, str]]:
    """NTFS with three shadow copies, which differ in one of its two files, and what each holds."""
    size, block, choices = 1536 * KIB, 16 * KIB, random.Random(seed)
    changing = b"".join((b"sector %d" % number).ljust(512) for number in range(320))
    Path("changing").write_bytes(changing)
    shell(f"rm -f ntfs; truncate -s {size} ntfs; mkntfs -qFT ntfs 2>/dev/null")
    shell("ntfscp ntfs changing changing; ntfscp ntfs lines lines")
    image = bytearray(Path("ntfs").read_bytes())
    start = image.find(changing)
    assert start > 0
    places = list(range(start + -start % block, start + len(changing) - block + 1, block))
    guid = uuid.UUID("3808876b-c176-4e48-b7ae-04046e6cc752").bytes_le

    def append(kind: int, content: bytes) -> int:
        header = struct.pack(
            "<16sII8xQ8xQ72x", guid, 1, kind, len(image), len(content) * (kind == 4)
        )
        image.extend((header + content).ljust(block, b"\0"))
        return len(image) - block

    catalogue = b""
    for copy in (1, 2, 3):
        descriptors = b""
        for original in choices.sample(places, 4) + choices.sample(places, 3):
            is_first = len(descriptors) < 4 * 32
            flags = choices.choice([0, 0, 1, 4]) if is_first else 2
            target = choices.choice([it for it in places if it != original]) if flags == 1 else 1
            descriptors += struct.pack(
                "<QQQII",
                original,
                target,
                len(image) * (flags != 1),
                flags,
                choices.getrandbits(32) * (flags == 2),
            )
            image += b"".join((b"saved %d %d" % (len(image), n)).ljust(512) for n in range(32))
        name, unused = bytes([copy] * 16), 1 << choices.choice(places) // block
        header = append(4, name * 3 + bytes(20))
        tables = [
            append(3, descriptors),
            header,
            append(5, b""),
            append(6, unused.to_bytes(16, "little")),
        ]
        catalogue += struct.pack("<QQ16sQ8xQ72x", 2, size, name, copy, (1320 + copy) * 10**14)
        catalogue += struct.pack("<QQ16s3Q72x", 3, tables[0], name, *tables[1:])
    put(image, 7680, struct.pack("<16sIIQ16xQ", guid, 1, 1, 7680, append(2, catalogue)))
    Path("ntfs").write_bytes(image)
    shell("mkdir -p mount; vshadowmount ntfs mount")
    try:
        held = {f"$Snapshots/{n}/": Path(f"mount/vss{n}").read_bytes() for n in (1, 2, 3)} | {
            "": bytes(image)
        }
    finally:
        shell("umount mount")
    files = {f"{at}changing": it[start:][: len(changing)] for at, it in held.items()} | {
        f"{at}lines": CONTENT for at in held
    }
    return bytes(image), {
        name: hashlib.sha256(content).hexdigest() for name, content in files.items()
    }


def server() -> bytes:
    """A group whose first physical volume is encrypted. Each of its three file systems has one
    harmless file, and one that holds the name of its logical volume."""
    contents = {}
    for name, size, command in [
        ("root", "128k", "mke2fs -qF -t ext4 -O ^has_journal -N 16 -d root volume"),
        ("srv", "16m", "mkfs.xfs -q --unsupported -d agcount=1 -p prototype volume"),
        ("home", "16m", "mkfs.btrfs -q --mixed --rootdir home volume"),
    ]:
        shell(f"mkdir -p {name}/bin; echo {name} > {name}/bin/planted; cp lines {name}")
        folder = f"bin d--755 0 0\nplanted ---755 0 0 {name}/bin/planted\n$\n"
        Path("prototype").write_text(f"boot\n0 0\nd--755 0 0\n{folder}lines ---644 0 0 lines\n$\n")
        shell(f"rm -f volume; truncate -s {size} volume; {command}")
        contents[name] = Path("volume").read_bytes()
    placed = [(name, "{0}" if name == "root" else "{1}", it) for name, it in contents.items()]
    first, second = volume_group(placed, "33m")
    return partitioned([luks2(first[: 168 * KIB]), second])


def make_all(volume: bytes) -> None:
    keep("luks1", luks1(volume))
    keep("luks2", luks2(volume))
    keep("raid", raid_member(volume))
    swap = bytes(4086) + b"SWAPSPACE2" + bytes(4096)
    pieces = ("pieces", "{1}:9-9 {0}:7-7 {0}:2-2", volume)
    striped = ("striped", "-i2 -I4k", volume + bytes(8 * KIB))
    keep("lvm", partitioned(volume_group([pieces, striped, ("swap", "", swap)])))
    first, second = volume_group([("inner", "{0}:0-1 {1}:0-1", luks1(volume + bytes(4 * KIB)))])
    used = len(first.rstrip(b"\0"))
    keep(
        "stack",
        partitioned([raid_member(luks2(first[: used + -used % (8 * KIB) + 4 * KIB])), second]),
    )
    make_bitlocker(volume)
    image, digests = shadowed(1)
    keep("shadow", image)
    lines = (f"{digest}  {name}\n" for name, digest in sorted(digests.items()))
    (FIXTURES / "shadow.sha256").write_text("".join(lines))
    keep("server", server())


binary = os.path.abspath(sys.argv[1]) if sys.argv[1:] else None
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    sample = small_volume()
    if not binary:
        make_all(sample)
    for seed in range(30) if binary else []:
        expected = sorted(f"{digest}  ntfs/{name}" for name, digest in shadowed(seed)[1].items())
        found = shell(f"{binary} --snapshots -l -c sha256 --format sum ntfs 2>/dev/null")
        assert sorted(found.decode().splitlines()) == expected, f"seed {seed}"
