import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.nowcast import bundle as bundles
from edge.nowcast.bundle import STARTER_PATH, Bundle, BundleError, load_bundle, pack_bundle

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
        bundles.msgspec.structs.replace(STARTER.manifest, graphs=()),
        {"reference.json": b'{"features": [], "inputs": [[]], "log_odds": [[0]]}'},
    ),
    "no feature 'moon'": lambda: with_manifest(
        lambda old: {"graphs": [old["graphs"][0] | {"features": ["moon"]}]}
    ),
    "graphs do not run": lambda: pack_bundle(STARTER.manifest, MEMBERS | {"graphs/0.onnx": b"nonsense"}),
    "fails its self-check": with_other_reference,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_faulty_bundle_is_refused_in_one_line_that_names_the_cause(tmp_path, cause):
    path = tmp_path / "site.fogmodel"
    path.write_bytes(FAULTS[cause]())
    with pytest.raises(BundleError, match=cause) as refusal:
        load_bundle(path)
    assert str(path) in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(BundleError, match=r"absent\.fogmodel: No such file"):
        load_bundle(tmp_path / "absent.fogmodel")


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_FILE_BYTES", "larger than"), ("MAX_UNPACKED_BYTES", "unpacks to")]
)
def test_size_limits(monkeypatch, limit, cause):
    monkeypatch.setattr(bundles, limit, 10_000)
    with pytest.raises(BundleError, match=cause):
        load_bundle(STARTER_PATH)


@settings(max_examples=120)
@given(st.integers(-250, 80) | st.integers(0, len(CONTENT) - 1), st.integers(1, 255))
def test_a_damaged_byte_is_refused_or_changes_nothing(position, flip):
    damaged = bytearray(CONTENT)
    damaged[position] ^= flip
    try:
        bundle = Bundle(bytes(damaged))
    except BundleError:
        return
    assert bundle.manifest == STARTER.manifest
    assert {name: bundle.read(name) for name in MEMBERS} == MEMBERS


def test_extra_members_travel_and_outlive_the_file(tmp_path):
    path = tmp_path / "site.fogmodel"
    path.write_bytes(pack_bundle(STARTER.manifest, MEMBERS | {"notes": b"fog"}))
    bundle = load_bundle(path)
    path.write_bytes(b"")
    assert (bundle.has("notes"), bundle.read("notes"), STARTER.has("notes")) == (True, b"fog", False)


def test_the_starter_says_which_places_and_periods_it_has_seen():
    in_2021, in_2023 = 1_620_000_000, 1_680_000_000
    seen = STARTER.manifest.sources_overlapping
    assert [source.name for source in seen(42.9, -8.4, in_2021, in_2023)] == ["lest", "levx"]
    assert seen(42.9, -8.4, in_2023, in_2023 + 10**7) == seen(47, 0, 0, in_2023) == []
    assert all(source.credit for source in STARTER.manifest.sources)
