"""A replay works its forecasts out in batches, and must still say exactly what the box says."""

import math

import pytest

from edge.clock import Clock, epoch_s, utc
from edge.config.loading import load_config
from edge.core import inputs
from edge.core.core import Core
from edge.core.history_buffer import HistoryBuffer, Row
from edge.core.payloads import Message
from edge.errors import UserError
from edge.nowcast.nowcaster import Nowcaster
from edge.recording.replay import replay_messages
from edge.storage.model_loading import load_model
from tests.support.box import fd12, write_site

START_S = 1_700_000_400


def evening(step_s):
    """Fog comes and goes, with a gap, a late sensor, a neighbour's reports and a step of the clock."""
    for second in range(0, 9000, 20):
        time_s = START_S + second + (step_s if second >= 7000 else 0)
        time = utc(time_s)
        if second == 7000:
            yield inputs.ClockChanged(time, step_s, True)
        if second % 1700 == 0:
            report = f"EHRD {time:%d%H%M}Z 00000KT 0200 FG VV001 05/05 Q1020"
            yield inputs.ExternalMessage(time, "input/metar/EHRD", report)
        if second > 1000:
            yield inputs.SerialData(time, "ptu", "0R2,Ta=5.1C,Ua=97.0P,Pa=1016.9H\r\n")
        if not 3000 < second < 3400:
            yield inputs.SerialData(time, "visibility", fd12(900 * math.exp(2 * math.cos(second / 900))))


@pytest.fixture
def config(tmp_path):
    sensors = ("visibility", "fd12"), ("ptu", "wxt")
    return load_config(write_site(tmp_path, sensors, '[[neighbour]]\nstation = "EHRD"'))


def one_by_one(config, items):
    core = Core(config, inputs.Started(items[0].time), Clock(), load_model(config))
    outputs = [*core.announce(), *(output for item in items for output in core.handle(item))]
    outputs += core.advance(epoch_s(items[-1].time) + 1e-3)
    return [output for output in outputs if isinstance(output, Message)]


@pytest.mark.parametrize("step_s", [-1500, 4000])
def test_batches_change_no_message_and_no_order(config, step_s, monkeypatch):
    items = list(evening(step_s))
    expected = one_by_one(config, items)
    batches, issue_last = [], Nowcaster.issue_last
    monkeypatch.setattr(
        Nowcaster,
        "issue_last",
        lambda self, ends, *rest: batches.append(ends) or issue_last(self, ends, *rest),
    )
    assert list(replay_messages(config, items)) == expected
    assert max(count for ends in batches for _, count in ends) > 10 and max(map(len, batches)) > 3


def test_what_came_before_a_damaged_line_is_still_given(config):
    items = list(evening(0))[:50]

    def damaged():
        yield from items
        raise UserError("damaged")

    given = []
    with pytest.raises(UserError, match="damaged"):
        given.extend(replay_messages(config, damaged()))
    assert given == one_by_one(config, items)[: len(given)]
    assert given[-1].payload.time == items[-1].time


def test_a_history_never_changes_once_it_is_given_out():
    buffer = HistoryBuffer()
    times_s = [START_S, START_S, START_S + 20, *range(START_S + 60, START_S + 60 * 2000, 60)]
    given = [buffer.ending_with(Row(time_s, {"mor_m": n}, None)) for n, time_s in enumerate(times_s)]
    buffer.shift(START_S, 600)
    assert [history.time_s[-1] for history in given] == times_s
    assert [history.column("mor_m")[-1] for history in given] == list(range(len(times_s)))
