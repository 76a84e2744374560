"""A backup as release 0.2.0 stores it, from four simulated minutes. It must open for ever: never rewrite it.

It holds a bundle of format 2 that uses a neighbour and the TAF, a history, a record and an input log.
"""

import csv
import json
from pathlib import Path

import pytest

from tests.support.bench import probability
from tests.support.box import fogwatch

BACKUP = Path(__file__).with_name("format_2") / "backup.zip"


@pytest.fixture
def run(tmp_path):
    def run(*arguments):
        result = fogwatch(*arguments, "--config", tmp_path / "site.toml")
        assert result.returncode == 0, result.stderr
        return result.stdout

    run("restore", BACKUP)
    return run


def test_the_history(run):
    rows = csv.DictReader(run("export").splitlines())
    assert [(row["mor_m"], row["humidity_pct"], row["minimum_visibility_m"]) for row in rows] == [
        ("901.5", "99.15", "100"),
        ("228.4", "99.16", "100"),
        ("199.5", "", "100"),
    ]


def test_what_the_tower_saw(run):
    shown = run("status", "--at", "2027-01-04T16:28")
    assert all(words in shown for words in ("LOW VISIBILITY", "155 m", "worst: N", "PROB30"))


def test_the_changes_acknowledgements_and_pictures(run, tmp_path):
    run("report", "--from", "2027-01-04", "--until", "2027-01-04T16:30", "--out", tmp_path / "night.html")
    report = json.loads((tmp_path / "night.json").read_text())
    assert [change["number"] for change in report["changes"] if change.get("number")] == [*range(1, 22)]
    assert [c["subject"] for c in report["changes"] if c["kind"] == "acknowledgement"] == ["fog", "lvp"]
    assert report["maintenance"][0]["details"]["reason"] == "cleaning"
    assert "data:image/jpeg" in (tmp_path / "night.html").read_text()


def test_the_input_log_with_its_copy_of_the_bundle(run, tmp_path):
    (tmp_path / "site.fogmodel").unlink()
    messages = map(json.loads, run("replay", "--day", "2027-01-04").splitlines())
    nowcast = {message["topic"]: message["payload"] for message in messages}["fogwatch/test/nowcast"]
    assert nowcast["model"] == "site d71c275ffa64"
    assert probability(nowcast, lead_min=60) == pytest.approx(0.285399, abs=1e-4)
