import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.clock import utc
from edge.collect.received import received_files
from edge.config.loading import load_config
from edge.config.network import NeighbourSettings
from edge.core.external_inputs import ExternalInputs
from edge.core.inputs import ExternalMessage, Started
from edge.mqtt.external import ExternalTopics
from edge.nowcast.history import History
from exporter.archives.model_inputs import read_inputs
from tests.support.bench import MIDNIGHT_S, Bench
from tests.support.box import write_site
from tests.support.simulators.services import metar, taf

T = MIDNIGHT_S
BOEING, TAF, GUIDANCE = "input/metar/KBFI", "input/taf", "input/guidance"
FOG = "0200 FG VV001"
SITE = History(np.array([T]), {"visibility_m": np.array([9000.0])})


def reasons(external, event, now_s, lead_min):
    return external.reasons(external.model_inputs(SITE, now_s), now_s, event, lead_min)


def fresh(now_s=T):
    return ExternalInputs("KSEA", [NeighbourSettings("KBFI", "Boeing Field")], False, now_s)


def site_file(directory):
    neighbour = '[[neighbour]]\nstation = "KBFI"\nname = "Boeing Field"'
    return write_site(directory, more=neighbour, site='latitude = 47.4\nlongitude = -122.3\nicao = "KSEA"')


def run(run_s, humidity_pct=(90, None, 99), **more):
    times = [utc(run_s + 3600 * hour).isoformat() for hour in (6, 7, 8)]
    return json.dumps(
        {"run_time": utc(run_s).isoformat(), "time": times, "humidity_pct": humidity_pct} | more
    )


def test_a_report_counts_from_its_first_arrival_and_a_correction_from_its_own():
    external = fresh()
    assert external.accept(BOEING, metar("KBFI", T), T + 200)
    assert not external.accept(BOEING, metar("KBFI", T), T + 300)
    assert external.accept(BOEING, metar("KBFI", T, FOG, "METAR COR"), T + 400)
    assert not external.accept(BOEING, metar("KBFI", T, "8000 FEW030"), T + 450)  # not over its correction
    assert not external.accept(BOEING, metar("KBFI", T - 1800), T + 500)
    (neighbour,) = external.model_inputs(SITE, T + 600).neighbours
    assert neighbour.available_s.tolist() == [T + 200, T + 400]
    assert neighbour.history.time_s.tolist() == [T, T + 1]
    assert neighbour.history.column("visibility_m").tolist() == [10_000, 200]


@pytest.mark.parametrize("between", ["\n", "\r\n\r\n", "=\n", " "])
def test_several_reports_in_any_order_and_spelling(between):
    external = fresh()
    text = between.join([metar("KBFI", T, FOG).lower(), metar("KBFI", T - 3600).replace(" Q", "\n   Q")])
    external.accept(BOEING, text, T)
    history = external.model_inputs(SITE, T).neighbours[0].history
    assert history.column("visibility_m").tolist() == [10_000, 200]
    assert history.column("pressure_hpa").tolist() == [1020, 1020]


@pytest.mark.parametrize(
    ("topic", "text", "words"),
    [
        (BOEING, metar("KPAE", T), "from KPAE"),
        (BOEING, metar("KBFI", T + 3600), "60 min"),
        (BOEING, metar("KBFI", T - 3 * 86_400), "from this box's clock"),
        (BOEING, "hello", "not a METAR"),
        (TAF, taf("KPAE", T), "from KPAE"),
        (GUIDANCE, run(T, [1]), "1 values for 3 times"),
        (GUIDANCE, run(T, [None] * 3), "no value"),
        (GUIDANCE, "{}", "run_time"),
    ],
)
def test_health_says_why_a_message_was_refused(topic, text, words):
    external = fresh()
    assert not external.accept(topic, text, T)
    assert any(words in (each.last_rejection or "") for each in external.health(T))
    assert external.model_inputs(SITE, T).groups == ("site",)


PIECES = [*metar("KBFI", T, FOG).split(), *taf("KSEA", T, "TEMPO 0102/0104 FM010600 CNL NIL =").split()]


@given(st.text() | st.lists(st.sampled_from(PIECES)).map(" ".join), st.integers(0, 120))
def test_no_text_breaks_it(text, cut):
    external = fresh()
    for topic, start in ((BOEING, metar("KBFI", T)), (TAF, taf("KSEA", T)), (GUIDANCE, run(T))):
        for payload in (text, start[:cut] + " " + text):
            external.accept(topic, payload, T)
    reasons(external, "vis_le_300_or_ceiling_lt_60", T, 60)
    external.taf_payload(T, False)
    restored = fresh()
    restored.restore(external.state(always=True))
    assert restored.model_inputs(SITE, T).groups == external.model_inputs(SITE, T).groups


def test_reasons_name_the_neighbour_and_the_taf_only_while_they_hold():
    external = fresh()
    external.accept(
        BOEING, "\n".join([metar("KBFI", T - 3600), metar("KBFI", T - 2400, FOG), metar("KBFI", T, FOG)]), T
    )
    external.accept(TAF, taf("KSEA", T, "9999 FEW030 PROB30 0101/0103 0300 FG"), T)
    assert reasons(external, "vis_le_300", T + 60, 30) == ["Boeing Field has had fog for 40 minutes"]
    assert (
        reasons(external, "vis_le_300", T, 60)[1] == "The TAF allows for a visibility of 300 m from 01:00 UTC"
    )
    assert reasons(external, "vis_le_300", T + 4 * 3600, 60) == []


def test_the_taf_by_hours_with_the_one_before_it_and_its_cancellation():
    external = fresh()
    external.accept(TAF, taf("KSEA", T, FOG), T)
    external.accept(TAF, taf("KSEA", T + 600, "CAVOK TEMPO 0102/0103 0800 FG BKN002", T + 3600), T + 700)
    hours = external.taf_payload(T + 800, False).hours
    assert [(hour.visibility_m, hour.worst_visibility_m, hour.no_ceiling) for hour in hours[:4]] == [
        *((200, 200, False), (10_000, 10_000, True), (10_000, 800, True), (10_000, 10_000, True))
    ]
    assert (len(hours), hours[2].worst_probability, hours[2].fog) == (25, 0.5, True)
    external.accept(TAF, "TAF AMD KSEA 010030Z 0101/0201 CNL", T + 1900)
    assert external.taf_payload(T + 2000, False).hours == []


def test_silence_becomes_a_problem_and_a_clock_that_is_set_back_blocks_nothing():
    external = fresh()
    assert not any(external.problems(T).values())
    assert external.problems(T + 3600)["neighbours"]
    external.accept(BOEING, metar("KBFI", T + 7200), T + 7200)
    assert not external.problems(T + 7300)["neighbours"]
    assert external.accept(BOEING, metar("KBFI", T), T + 60)
    assert external.health(T + 3 * 3600)[0].state == "stale"


def test_the_core_keeps_them_out_of_the_observation_and_over_a_restart(tmp_path):
    bench = Bench(site_file(tmp_path))
    bench.tell(ExternalMessage, BOEING, metar("KBFI", T, FOG))
    bench.tell(ExternalMessage, TAF, taf("KSEA", T))
    bench.hold(9000, 2)
    assert bench.last("observation")["temperature_c"] is None
    assert bench.last("observation")["mor_1min_m"] == 9000
    again = Bench(tmp_path / "site.toml", 600, state=bench.core.state(with_skill=False))
    assert [each["age_s"] for each in again.last("health")["inputs"]] == [600, 600]
    assert again.last("taf")["text"] == taf("KSEA", T)
    assert "external" not in bench.core.state(with_skill=False)  # it is not written again each minute


def test_the_exporter_reads_what_the_box_knew_at_each_time(tmp_path):
    messages = [
        (100, BOEING, "\n".join(metar("KBFI", T - 3600 * hours) for hours in (2, 1, 0))),
        (150, TAF, taf("KSEA", T, "5000 BR BKN004 BECMG 0103/0105 0400 FG")),
        (200, GUIDANCE, run(T - 6 * 3600)),
        (900, BOEING, metar("KBFI", T, FOG, "METAR COR")),
        (1000, BOEING, metar("KBFI", T - 1800)),
        (4000, GUIDANCE, run(T, temperature_c=[1.25, 2, 3])),
        (4100, TAF, taf("KSEA", T + 3600, FOG)),
    ]
    external, log, known = fresh(), [Started(utc(T))], []
    for place, (after_s, topic, text) in enumerate(messages):
        if place == 4:
            log.append(Started(utc(T + after_s), state=external.state(always=True)))
        external.accept(topic, text, T + after_s + 0.5)
        log.append(ExternalMessage(utc(T + after_s + 0.5), topic, text))
        known.append((T + after_s + 30, external.model_inputs(SITE, T + after_s + 30)))
    for name, text in received_files(load_config(site_file(tmp_path)), log).items():
        (tmp_path / name).write_text(text)
    read = read_inputs(SITE, "KSEA", *([tmp_path / f"{name}.csv"] for name in ("KBFI", "taf", "guidance")))
    for time_s, live in known:
        later = read.known_at(time_s)
        ours, theirs = live.neighbours[0], later.neighbours[0]
        assert (ours.available_s.tolist(), ours.history.time_s.tolist()) == (
            theirs.available_s.tolist(),
            theirs.history.time_s.tolist(),
        )
        for name, values in ours.history.columns.items():
            np.testing.assert_allclose(values, theirs.history.column(name), atol=1e-3, err_msg=name)
        assert live.groups == later.groups
        for ours, theirs in ((live.taf, later.taf), (live.guidance, later.guidance)):
            if ours:
                for name in ("run_s", "available_s", "valid_s"):
                    np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name))
                for name, values in ours.columns.items():
                    np.testing.assert_allclose(values, theirs.columns[name], err_msg=name)


def test_a_flood_on_one_topic_is_bounded_and_costs_no_other(tmp_path):
    topics = ExternalTopics(load_config(site_file(tmp_path)))
    admitted = [topics.admit(f"fogwatch/test/{TAF}", b"%d" % number * 2000) for number in range(1000)]
    assert sum(len(text) for _, text in filter(None, admitted)) < 300_000
    assert topics.admit(f"fogwatch/test/{BOEING}", b"report") == (BOEING, "report")
    assert not topics.admit(f"fogwatch/test/{BOEING}", b"report")
    assert not topics.admit("fogwatch/test/input/metar/KPAE", b"report")
