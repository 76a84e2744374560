"""The starter bundle, spoiled in each way that loading must refuse."""

import io
import json
import zipfile

import msgspec

from edge.nowcast.bundle import STARTER_PATH, Bundle, pack_bundle

CONTENT = STARTER_PATH.read_bytes()
STARTER = Bundle(CONTENT)
MEMBERS = {name: STARTER.read(name) for name in STARTER.manifest.checksums}


def rewritten(name, change):
    """One member changed, and no checksum brought up to date."""
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(CONTENT)) as old, zipfile.ZipFile(packed, "w") as new:
        for member in old.namelist():
            if (content := change(old.read(member)) if member == name else old.read(member)) is not None:
                new.writestr(member, content)
    return packed.getvalue()


def with_manifest(change):
    return rewritten("manifest.json", lambda text: json.dumps((old := json.loads(text)) | change(old)))


def with_other_reference():
    reference = json.loads(MEMBERS["reference.json"])
    reference["log_odds"][0] = [value + 0.1 for value in reference["log_odds"][0]]
    return pack_bundle(STARTER.manifest, MEMBERS | {"reference.json": json.dumps(reference).encode()})


FAULTS = {
    "not a model bundle": lambda: b"time,mor_m\n",
    "cut short": lambda: CONTENT[: len(CONTENT) // 2],
    "fails its checksum": lambda: rewritten("graphs/0.onnx", lambda old: old[:-1] + b"?"),
    "has no reference.json": lambda: rewritten("reference.json", lambda _: None),
    "has format 99": lambda: with_manifest(lambda _: {"format_version": 99, "cells": "new"}),
    "manifest is invalid": lambda: with_manifest(lambda _: {"leads_min": [-5]}),
    "do not match": lambda: with_manifest(lambda old: {"cells": old["cells"][1:]}),
    "lacks a graph": lambda: pack_bundle(
        msgspec.structs.replace(STARTER.manifest, graphs=()),
        {"reference.json": b'{"features": [], "inputs": [[]], "log_odds": [[0]]}'},
    ),
    "no feature 'moon'": lambda: with_manifest(
        lambda old: {"graphs": [old["graphs"][0] | {"features": ["moon"]}]}
    ),
    "graphs do not run": lambda: pack_bundle(STARTER.manifest, MEMBERS | {"graphs/0.onnx": b"nonsense"}),
    "fails its self-check": with_other_reference,
}
