import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.nowcast import bundle as bundles
from edge.nowcast.bundle import STARTER_PATH, Bundle, BundleError, load_bundle, pack_bundle
from tests.support.faulty_bundles import CONTENT, FAULTS, MEMBERS, STARTER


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


@settings(max_examples=40)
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
