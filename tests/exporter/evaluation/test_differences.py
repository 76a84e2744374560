from dataclasses import replace

import numpy as np

from edge.met.taf import decode_taf
from edge.nowcast.taf_guidance import taf_guidance
from exporter.evaluation.baselines import issued_forecasts
from exporter.evaluation.bootstrap import DayBootstrap
from exporter.evaluation.verification.differences import score_difference
from tests.exporter.evaluation.hindcasts import FOG, make_hindcast

METRES = np.where(np.random.default_rng(0).random(4000) < 0.1, 100, 9000)
TARGETS = [(FOG.name, 10)]


def test_a_difference_is_called_only_beyond_chance():
    random, truth = np.random.default_rng(1), np.roll(METRES < 300, -1)
    sharp, vague, other_vague = (
        make_hindcast(METRES, np.clip(weight * truth + 0.3 * random.random(len(truth)), 0, 1))
        for weight in (0.7, 0.2, 0.2)
    )
    bootstrap = DayBootstrap(sharp.days)
    assert score_difference(sharp, vague, TARGETS, bootstrap).conclusion == "better"
    assert score_difference(vague, sharp, TARGETS, bootstrap).conclusion == "worse"
    assert score_difference(vague, other_vague, TARGETS, bootstrap).conclusion == "unclear"
    assert score_difference(sharp, vague, [(FOG.name, 45)], bootstrap) is None


def test_the_taf_is_the_latest_that_was_known_at_the_issue_time():
    tafs = {
        3600: "TAF EHTW 010100Z 0101/0106 00000KT 9999 NSC TEMPO 0103/0104 0200 FG",
        4 * 3600: "TAF AMD EHTW 010400Z 0104/0107 00000KT 0100 FG VV001",
    }
    taf = taf_guidance([(known_s, decode_taf(text, known_s)) for known_s, text in tafs.items()])
    hindcast = replace(make_hindcast(np.full(8, 9000), np.zeros(8), step_s=3600), taf=taf)
    said = issued_forecasts(hindcast, FOG.name, hindcast.pairs(FOG.name, 60)[0], 60)
    np.testing.assert_array_equal(said["taf"], [np.nan, 0, 0, 0, 1, 1, np.nan])
    np.testing.assert_array_equal(said["taf_worst"], [np.nan, 0, 1, 0, 1, 1, np.nan])


def test_a_joined_event_is_scored_only_where_all_its_parts_were_observed():
    hindcast = make_hindcast(
        [100, 9000, 9000, 100], np.zeros(4), ceiling_m=np.array([np.nan, 30, np.inf, 30])
    )
    np.testing.assert_array_equal(hindcast.state("vis_le_300_or_ceiling_lt_60"), [np.nan, 1, 0, 1])
