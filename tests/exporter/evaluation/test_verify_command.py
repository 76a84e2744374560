import csv
import json
from datetime import UTC, datetime

import numpy as np
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from edge.nowcast.bundle import STARTER_PATH, load_bundle, pack_bundle
from edge.nowcast.history import History
from edge.nowcast.model.manifest import Source
from edge.nowcast.table import write_table
from exporter.cli import main
from tests.support.browser import browser, page  # noqa: F401
from tests.support.weather import LATITUDE, LONGITUDE, START_S, as_hourly_reports, simulated_history

POSITION = ("--latitude", LATITUDE, "--longitude", LONGITUDE)
MARKUP = "<img src=x onerror=alert(1)>$a^$"
TRAINED_UNTIL_S = START_S + 10 * 86_400


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def save(history, path):
    with path.open("w", newline="") as file:
        write_table(history, file)
    return path


def verify(bundle, archive, *options):
    out = archive.with_name("report.html")
    result = run("verify", bundle, archive, *options, "--out", out)
    assert result.exit_code == 0, result.output
    return json.loads(out.with_suffix(".json").read_text()), out, result.stdout


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    """The starter's weights for two events, said to come from the simulated site's first ten days."""
    starter = load_bundle(STARTER_PATH)
    manifest = replace(
        starter.manifest,
        name=MARKUP,
        latitude=LATITUDE,
        longitude=LONGITUDE,
        events=("vis_le_300", "vis_lt_1000"),
        sources=(Source(MARKUP, LATITUDE, LONGITUDE, START_S, TRAINED_UNTIL_S - 600, 1440),),
    )
    path = tmp_path_factory.mktemp("bundle") / "site.fogmodel"
    path.write_bytes(pack_bundle(manifest, {name: starter.read(name) for name in manifest.checksums}))
    return path


@pytest.fixture(scope="module")
def verified(bundle, tmp_path_factory):
    archive = save(simulated_history(60), tmp_path_factory.mktemp("verified") / "site.csv")
    return archive, *verify(bundle, archive)


def test_the_period_starts_where_training_ends(verified):
    _, result, _, text = verified
    assert result["independent"]
    assert result["summary"]["cells"] > 0 < result["alerts"]["watch"]["standing_share"]
    assert datetime.fromisoformat(result["first"]).timestamp() == TRAINED_UNTIL_S
    assert "Not an independent" not in text


def test_the_scores_are_those_of_the_hindcast(bundle, verified, tmp_path):
    archive, result, _, _ = verified
    run("hindcast", bundle, archive, "--from", result["first"], "--out", tmp_path / "hindcast.csv")
    with (tmp_path / "hindcast.csv").open() as file:
        rows = [
            row for row in csv.DictReader(file) if (row["event"], row["lead_min"]) == ("vis_lt_1000", "60")
        ]
    probability, predicted = np.array([(row["probability"], row["predicted"]) for row in rows[:-6]], float).T
    observed = simulated_history(60).between(TRAINED_UNTIL_S + 3600).columns["mor_m"] < 1000
    target = next(c for c in result["cells"] if (c["event"], c["lead_min"]) == ("vis_lt_1000", 60))
    assert target["scores"]["model"]["hits"] == predicted @ observed > 0
    assert target["scores"]["model"]["brier"] == pytest.approx(
        np.mean((probability - observed) ** 2), abs=1e-6
    )


def test_importance_finds_what_the_simulated_fog_depends_on(verified):
    rise = {group["features"]: group["brier_rise"] for group in verified[1]["importance"]}
    assert next(iter(rise)) == "Visibility, now"
    assert rise["Sun, hour and season"]["360"] > 0.05 > abs(rise["Pressure"]["10"])


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 420])
def test_the_report_stands_alone_and_names_stay_text(verified, page, width):  # noqa: F811
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": width, "height": 900})
    page.goto(verified[2].as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [verified[2].as_uri()]
    drawn = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth > 0)")
    assert len(drawn) >= 4
    assert all(drawn)
    assert MARKUP in page.inner_text("dl")
    assert "nan" not in page.text_content("main").lower().split()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for target in page.eval_on_selector_all("nav a", "links => links.map(link => link.hash)"):
        assert page.locator(target).count() == 1


def test_overlap_with_training_is_flagged_everywhere(bundle, tmp_path):
    archive = save(as_hourly_reports(simulated_history(20)), tmp_path / "hourly.csv")
    first = f"{datetime.fromtimestamp(START_S, UTC):%Y-%m-%d}"
    result, out, text = verify(bundle, archive, "--from", first, "--event", "vis_le_400")
    assert (result["independent"], result["training"][0]["overlaps"]) == (False, True)
    assert "Not an independent test" in text
    assert "Not an independent test" in out.read_text("utf-8")
    assert (result["basis"], result["unverified_leads_min"]) == ("visibility_m", [10, 30])
    assert result["alerts"]["settings"]["max_lead_min"] == 30
    assert "Alert fog: vis_le_400 within 30 min" in text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mor_m", [20_000.0, 100.0])
def test_a_period_in_which_nothing_changes_claims_no_skill(bundle, tmp_path, mor_m):
    history = History(TRAINED_UNTIL_S + 600 * np.arange(50), {"mor_m": np.full(50, mor_m)})
    result, out, _ = verify(bundle, save(history, tmp_path / "still.csv"))
    assert result["summary"]["mean_brier_skill"] is None
    assert result["alerts"]["watch"]["announced_share"]["value"] is None
    assert "cannot tell whether the model has skill" in out.read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--from", "2030-01-01"), "leave none of it"),
        (("--event", "fog"), "write it like vis_le_300"),
        (("--event", "rvr_lt_550"), "no RVR"),
        (("--event", "vis_lt_800_or_ceiling_lt_60"), "no ceiling"),
        (("--alert", "lvp"), "--config"),
        (("--watch-fraction", "3"), "watch_fraction"),
        (("--json", "site.csv"), "one of the inputs"),
        (("--out", "report.json"), "ending in .html"),
        (("--out", "absent/report.html"), "no folder"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(bundle, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    archive = save(simulated_history(1), tmp_path / "site.csv")
    result = run("verify", bundle, archive, "--out", "report.html", *options)
    assert result.exit_code == 1
    assert cause in result.stderr.splitlines()[-1]
    assert list(tmp_path.iterdir()) == [archive]


def test_lead_zero_is_scored_but_stays_out_of_the_summary(tmp_path):
    history = as_hourly_reports(simulated_history(30))
    archive, trained = save(history, tmp_path / "site.csv"), tmp_path / "site.fogmodel"
    options = "--method=lda", "--no-starter", "--event=vis_lt_1000", "--lead=0", "--lead=55", "--lead=60"
    assert run("train", archive, *POSITION, *options, "--out", trained).exit_code == 0
    result, _, _ = verify(trained, archive, "--from", "2020-01-01")
    assert load_bundle(trained).manifest.own_leads_min == (0, 60)
    assert [(cell["lead_min"], cell["cases"]) for cell in result["cells"]] == [(0, 720), (60, 719)]
    assert (result["unverified_leads_min"], result["summary"]["cells"]) == ([55], 1)


def test_observations_that_never_pair_are_refused(tmp_path):
    archive = save(simulated_history(30, step_min=1440), tmp_path / "sparse.csv")
    result = run("verify", "starter", archive, *POSITION, "--out", tmp_path / "report.html")
    assert "1440 min apart" in result.stderr.splitlines()[-1]


@pytest.mark.slow
def test_santiago_agrees_with_an_independent_count(data_dir, tmp_path):
    archive = tmp_path / "lest.metar.txt.xz"
    archive.symlink_to(data_dir / "archives" / "lest_2018-2021.metar.txt.xz")
    result, _, _ = verify("starter", archive, "--latitude", 42.9, "--longitude", -8.4, "--from", "2021-01-01")
    target = next(c for c in result["cells"] if (c["event"], c["lead_min"]) == ("vis_lt_1000", 60))
    assert (target["events"], round(target["scores"]["persistence"]["csi"]["value"], 3)) == (203, 0.461)
    assert 0.2 < target["scores"]["trend"]["csi"]["value"] < 0.35
    assert result["independent"]
    assert "an edition that has seen nothing within 100 km" in " ".join(result["notes"])


def test_the_configuration_gives_the_alerts_that_are_scored(bundle, tmp_path):
    config = tmp_path / "site.toml"
    config.write_text(
        f'[site]\nid = "x"\nlatitude = {LATITUDE + 0.25}\nlongitude = {LONGITUDE}\n[alert]\nhold_min = 20\n'
        '[alert.prepare]\nevent = "vis_lt_1500"\nmax_lead_min = 120\n[alert.cloud]\nevent = "ceiling_lt_60"\n'
    )
    archive = save(simulated_history(18), tmp_path / "site.csv")
    result, _, text = verify(bundle, archive, "--config", config, "--alert", "prepare")
    assert result["latitude"] == LATITUDE + 0.25
    assert "Alert prepare: vis_lt_1500 within 120 min" in text
    assert (result["alerts"]["name"], result["alerts"]["settings"]["hold_min"]) == ("prepare", 20)
    assert {alert["name"]: alert["settings"]["event"] for alert in result["other_alerts"]} == {
        "fog": "vis_le_300",
        "lvp": "vis_lt_800",
    }
    assert "The alert cloud was not scored, because the archive has no ceiling." in text


def test_two_models_are_compared_on_what_neither_has_seen(bundle, tmp_path):
    good, later_s = load_bundle(bundle), TRAINED_UNTIL_S + 2 * 86_400
    manifest = replace(
        good.manifest,
        name="alarmist",
        sources=(Source("site", LATITUDE, LONGITUDE, START_S, later_s - 600, 1),),
        targets=tuple(replace(target, calibration=(0, 0, 3), gate=None) for target in good.manifest.targets),
    )
    poor = tmp_path / "poor.fogmodel"
    poor.write_bytes(pack_bundle(manifest, {name: good.read(name) for name in manifest.checksums}))
    archive = save(simulated_history(45), tmp_path / "site.csv")
    result, out, text = verify(bundle, archive, "--against", poor)
    assert datetime.fromisoformat(result["first"]).timestamp() == later_s
    assert result["against"]["difference"]["conclusion"] == "better"
    assert "is clearly better than alarmist" in text
    assert "is clearly better than alarmist" in out.read_text("utf-8")
    seen = f"{datetime.fromtimestamp(TRAINED_UNTIL_S, UTC):%Y-%m-%dT%H:%M}"
    _, _, text = verify(
        bundle,
        archive,
        "--against",
        poor,
        "--from",
        seen,
        "--until",
        f"{datetime.fromtimestamp(later_s, UTC):%Y-%m-%d}",
    )
    assert "one of them was trained on it" in text


def test_a_hindcast_can_be_limited_to_some_events_and_leads(bundle, tmp_path):
    archive, out = save(simulated_history(1), tmp_path / "site.csv"), tmp_path / "hindcast.csv"
    run("hindcast", bundle, archive, "--event", "vis_lt_900", "--lead", 30, "--lead", 60, "--out", out)
    with out.open() as file:
        written = {(row["event"], row["lead_min"]) for row in csv.DictReader(file)}
    assert written == {("vis_lt_900", "30"), ("vis_lt_900", "60")}
    assert "no lead of 45 min" in run("hindcast", bundle, archive, "--lead", 45, "--out", out).stderr
