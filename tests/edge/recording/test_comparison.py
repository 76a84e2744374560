import msgspec
import pytest

from edge.clock import utc
from edge.config.loading import load_config
from edge.core.changes import Change, ChangeDetector
from edge.core.inputs import SerialData, Started
from edge.recording.replay import Replay
from edge.recording.setups import Setups
from edge.storage.record_writer import RecordWriter
from tests.support.box import fd12, write_site

START_S = 1_700_000_400


@pytest.mark.parametrize(("issued_lvp", "agrees"), [("off", True), ("in_force", False)])
def test_the_wait_for_the_first_frame_after_a_reload_is_no_difference(tmp_path, issued_lvp, agrees):
    config = load_config(write_site(tmp_path))
    frames = [SerialData(utc(START_S + 15 * n), "visibility", fd12(9000 + n)) for n in range(1, 9)]
    replay, detector = Replay(Setups(config, follow_log=False)), ChangeDetector()
    writer = RecordWriter(tmp_path, config.storage)
    writer.add_change(Change(utc(START_S - 30), "lvp", "", "off"))
    for message in replay.messages([Started(utc(START_S)), *frames]):
        replay.comparison.read(message)
        for change in detector.read(message):
            state = issued_lvp if change.kind == "lvp" else change.state
            writer.add_change(msgspec.structs.replace(change, state=state))
    writer.hand_over()
    writer.flush()
    assert ("agree with" in replay.comparison.verdict(writer.reader)[0]) == agrees
