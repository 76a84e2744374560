"""The default method on a real archive, in time order."""

import numpy as np
import pytest

from edge.nowcast.inputs import ModelInputs
from edge.nowcast.nowcaster import Nowcaster
from exporter.archives.reading import read_archives
from exporter.dataset.cases import SiteHistory
from exporter.training.trainer import build_bundle

SPLIT_S = np.datetime64("2021-01-01", "s").astype(np.int64)
# Brier skill by lead: a little under the figures in docs/forecasting.md, and above the starter's alone.
LEAST_SKILL = {60: 0.135, 180: 0.145, 360: 0.105}


@pytest.mark.slow
def test_the_default_method_keeps_its_skill_for_fog_at_santiago(data_dir):
    history = read_archives([data_dir / "archives/lest_2018-2021.metar.txt.xz"]).history
    position = 42.896, -8.415
    bundle = build_bundle(SiteHistory("lest", history.between(None, SPLIT_S), *position))
    assert not bundle.manifest.sources_overlapping(*position, SPLIT_S, np.inf)
    forecast = Nowcaster(bundle, *position).predict(ModelInputs(history))

    known = np.flatnonzero(np.isfinite(history.column("visibility_m")))
    time_s, fog = history.time_s[known], history.column("visibility_m")[known] < 1000
    for lead_min, least_skill in LEAST_SKILL.items():
        _, issued, valid = np.intersect1d(time_s + 60 * lead_min, time_s, return_indices=True)
        now, later = fog[issued], fog[valid]
        past, test = time_s[valid] < SPLIT_S, time_s[issued] >= SPLIT_S
        chain = np.where(now, later[past & now].mean(), later[past & ~now].mean())
        at = known[issued], forecast.events.index("vis_lt_1000"), forecast.leads_min.index(lead_min)
        brier, chain_brier = (((p - later)[test] ** 2).mean() for p in (forecast.probability[at], chain))
        assert 1 - brier / chain_brier > least_skill, lead_min
        decisions = (forecast.predicted[at], now)
        csi, persistence = ((yes & later)[test].sum() / (yes | later)[test].sum() for yes in decisions)
        assert csi > persistence, lead_min
