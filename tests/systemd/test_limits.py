"""Oversized files and decompression bombs, through the commands, under a cap on memory and CPU time."""

import gzip
import json
import os
import re
import struct
import subprocess
import zipfile
import zlib

import pytest
import tomlkit

from camera.synthetic import Scene
from edge.clock import utc
from edge.core.inputs import SerialData, encode_input
from edge.nowcast.bundle import STARTER_PATH
from tests.support.box import EXPORTER, FOGWATCH, fd12, write_site
from tests.support.broker import program
from tests.support.camera_sites import view_table

pytestmark = pytest.mark.slow

MB = 2**20
CAPS = [f"--data={500 * MB}", "--cpu=20"]


def capped(*arguments, command=FOGWATCH):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    words = [program("prlimit"), *CAPS, command, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, env=environment, timeout=600)


def refusal(*arguments, command=FOGWATCH):
    result = capped(*arguments, command=command)
    assert result.returncode == 1 and "Traceback" not in result.stderr, result.stderr
    return re.sub(r"/\S+", "PATH", result.stderr.splitlines()[-1])  # a path may hold the expected words


def sparse(path, head=b""):
    path.write_bytes(head)
    os.truncate(path, 20_000 * MB)
    return path


def gzip_bomb(path, head, filler):
    path.write_bytes(gzip.compress(head) + gzip.compress(filler * (MB // len(filler))) * 2000)
    return path


@pytest.fixture
def recording(tmp_path):
    path = tmp_path / "night.jsonl"
    path.write_bytes(encode_input(SerialData(utc(1.7e9), "visibility", fd12(150))))
    return path


def test_the_caps_leave_room_for_real_work(tmp_path, recording):
    assert '"level":"active"' in capped("replay", recording, "--config", write_site(tmp_path)).stdout


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "1 MB"),
        ("a = " + "[" * 500_000, "nested too deeply"),
        ("a" + ".a" * 400_000 + " = 1", "nested too deeply"),
        ("[" + r""" "\"".'a'. """ * 50_000 + "a]", "nested too deeply"),
        ("".join(f'[[feed]]\nname = "{n}"\ntopic = "t"\n' for n in range(20_000)), "64"),
    ],
    ids=["huge", "nested", "long key", "long table name", "many feeds"],
)
def test_site_toml(tmp_path, recording, text, words):
    path = write_site(tmp_path, more=text) if text else sparse(tmp_path / "site.toml")
    assert words in refusal("replay", recording, "--config", path)


def write_manifest(path, size_mb, method=zipfile.ZIP_DEFLATED, declared_bytes=None):
    with zipfile.ZipFile(path, "w", method, compresslevel=1) as bundle:
        with bundle.open("manifest.json", "w") as member:
            member.write(b'{"format_version": 1, "leads_min": [')
            for _ in range(size_mb):
                member.write(b"999," * (MB // 4))
            member.write(b"1]}")
        bundle.infolist()[0].file_size = declared_bytes or bundle.infolist()[0].file_size


def write_members(path):
    with zipfile.ZipFile(path, "w") as bundle:
        for number in range(5000):
            bundle.writestr(str(number), "")


@pytest.mark.parametrize(
    ("write", "words"),
    [
        (lambda path: sparse(path, STARTER_PATH.read_bytes()), "64 MB"),
        (lambda path: write_manifest(path, 300), "256 MB"),
        (lambda path: write_manifest(path, 300, declared_bytes=1000), "damaged"),
        (lambda path: write_manifest(path, 1, zipfile.ZIP_BZIP2), "another method"),
        (lambda path: write_manifest(path, 200), "16 MB"),
        (lambda path: write_manifest(path, 15), "manifest is invalid"),
        (write_members, "4096 members"),
    ],
    ids=["huge", "bomb", "hidden size", "bzip2", "dense manifest", "just within", "many members"],
)
def test_a_bundle(tmp_path, recording, write, words):
    write(path := tmp_path / "site.fogmodel")
    config_path = write_site(tmp_path, more='[model]\nbundle = "site.fogmodel"')
    assert words in refusal("replay", recording, "--config", config_path)
    assert words in refusal("inspect", path, command=EXPORTER)


@pytest.mark.parametrize("kind", ["huge", "bomb", "nested"])
def test_a_recording(tmp_path, recording, kind):
    line = recording.read_bytes()
    if kind == "nested":
        recording.write_bytes(line + b'{"note":' + b"[" * MB + b"\n")
    else:
        recording = (
            sparse(recording, line) if kind == "huge" else gzip_bomb(tmp_path / "a.jsonl.gz", line, b"a")
        )
    words = "line 2" if kind == "nested" else "longer than 4 MB"
    assert words in refusal("replay", recording, "--config", write_site(tmp_path))


@pytest.mark.parametrize(("kind", "words"), [("huge", "8 GB"), ("bomb", "200 times"), ("nested", "pack")])
def test_an_archive(tmp_path, kind, words):
    head, row = b"time,visibility_m\n", b"2024-01-01T00:00Z,9999\n"
    path = tmp_path / "archive.csv.gz"
    if kind == "huge":
        path = sparse(tmp_path / "archive.csv", head + row * 100)
    elif kind == "bomb":
        gzip_bomb(path, head, row[:-1] + b" " * 500 + b"\n")
    else:
        content = head + row
        for _ in range(50):
            content = gzip.compress(content)
        path.write_bytes(content)
    assert words in refusal("convert", path, "--out", tmp_path / "table.csv", command=EXPORTER)
    assert not (tmp_path / "table.csv").exists()


def black_png(width, height, depth=8, colour_type=0, bytes_per_pixel=1):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    packer = zlib.compressobj(1)
    rows = (
        b"".join(packer.compress(bytes(width * bytes_per_pixel + 1)) for _ in range(height)) + packer.flush()
    )
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def test_pictures(tmp_path):
    scene = Scene(0)
    config_path = write_site(
        tmp_path, more=tomlkit.dumps({"camera": {"view": [view_table(scene, "N", tmp_path)]}})
    )
    frames = [sparse(tmp_path / "huge.jpg", scene.render(30_000))]
    for name, content in {
        "bomb.png": black_png(12_000, 12_000),
        "just within.png": black_png(8400, 4725, depth=16, colour_type=6, bytes_per_pixel=8),
        "good.jpg": scene.render(30_000),
    }.items():
        frames.append(tmp_path / name)
        frames[-1].write_bytes(content)
    result = capped("camera", "measure", "--config", config_path, *frames)
    huge, bomb, within, good = map(json.loads, result.stdout.splitlines())
    assert "32 MB" in huge["reason"] and "40 million" in bomb["reason"] and "million" not in within["reason"]
    assert [seen["bound"] for seen in (huge, bomb, within, good)] == [*["unknown"] * 3, "at_least"]
