import pytest
from msgspec.structs import replace

from benchmarks.quality_control import doubts, recording
from edge.config.loading import load_config
from tests.support.box import write_site
from tests.support.recordings import RECORDINGS


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_sound_recording_raises_no_doubt_until_it_is_frozen(tmp_path, data_dir, name):
    sensors, site = RECORDINGS[name]
    config = load_config(write_site(tmp_path, sensors, site=site))
    frames = list(recording(data_dir / "recordings" / f"{name}.jsonl.xz", config))
    count, withheld, found = doubts(config, frames)
    assert (count > 2000, withheld, found) == (True, 0, {})
    frozen = [(n, t, replace(r, values={"mor_1min_m": 8400})) for n, t, r in frames if n == "visibility"]
    assert doubts(config, frozen[:100])[1] >= 39
