import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from edge.errors import UserError
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.nowcaster import Nowcaster
from edge.nowcast.scores import Contingency
from edge.nowcast.table import write_table
from exporter.cli import main
from exporter.commands.compare import compare
from exporter.evaluation.bootstrap import DayBootstrap
from exporter.evaluation.comparison.classes import confusion
from exporter.evaluation.comparison.comparing import compare_entries
from exporter.evaluation.comparison.entries import STUDIES, parse_entries
from exporter.evaluation.comparison.estimates import corrected_with_hindsight, errors
from exporter.evaluation.comparison.experiment import build_experiment
from exporter.evaluation.comparison.protocols import Protocol, measure_optimism_bias, run_split
from exporter.evaluation.comparison.ranking import rank
from exporter.evaluation.comparison.runs import run_in_time_order
from exporter.evaluation.target_scores import score_target
from exporter.evaluation.verification.result import run_hindcast
from exporter.methods.table import METHODS
from exporter.training.trainer import train_site
from tests.support.training_sites import hourly_reports, site_of, with_columns
from tests.support.weather import LATITUDE, LONGITUDE, START_S, simulated_history

SPLIT_S = START_S + 20 * 86_400
HISTORY = hourly_reports().rows(slice(40 * 24))


def run_compare(folder, options, name="site.csv"):
    with (folder / name).open("w") as file:
        write_table(HISTORY, file)
    common = ["compare", str(folder / name), "--latitude=47", "--longitude=0", f"--out={folder}/report.html"]
    return CliRunner(env={"FOGWATCH_DEBUG": None}).invoke(main, [*common, *options.split()])


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    result = run_compare(
        folder,
        "--split 2020-10-04 --method blend --method lda --method forest:trees=5 --set pca=false,true "
        "--jobs 2 --event vis_lt_1000 --event vis_lt_5000 --lead 0 --lead 120 --protocol kfold --folds 2",
        "<b>site.csv",
    )
    assert result.exit_code == 0, result.output
    return (
        result.stdout,
        json.loads((folder / "report.json").read_text()),
        (folder / "report.html").read_text(),
    )


@pytest.mark.slow
def test_one_ranking_holds_every_entry_on_the_same_rows(compared):
    text, result, _ = compared
    names = [row["name"] for row in result["ranking"]]
    assert {"modelled_cells", "cells"} < set(result["ranking"][0])
    assert "flattery" in result["protocols"][0]
    assert result["ranked_cells"] == 2
    assert set(names) == {"blend", "persistence", "fallback chain", "lda", "lda:pca=true", "forest:trees=5"}
    csi = [row["csi"]["value"] for row in result["ranking"]]
    assert csi == sorted(csi, reverse=True)
    assert {row["cells"][1]["cases"] for row in result["ranking"]} == {20 * 24 - 2}
    assert [line.split("  ")[0] for line in text.splitlines()[2 : 2 + len(names)]] == names


@pytest.mark.slow
def test_the_scores_are_those_of_a_bundle_trained_before_the_split(compared):
    rows = {row["name"]: row for row in compared[1]["ranking"]}
    options = parse_entries(["lda"])[1].training_options(
        events=("vis_lt_1000", "vis_lt_5000"), leads_min=(0, 120)
    )
    bundle = train_site(site_of(HISTORY.between(None, SPLIT_S)), options).bundle()
    said = Nowcaster(bundle, LATITUDE, LONGITUDE).predict(ModelInputs(HISTORY)).predicted[480:-2, :, 1]
    low = HISTORY.columns["visibility_m"][480:, None] < [1000, 5000]
    for name, predicted in (("lda", said), ("persistence", low[:-2])):
        csi = [Contingency.count(predicted[:, event], low[2:, event]).csi for event in (0, 1)]
        assert rows[name]["csi"]["value"] == pytest.approx(np.mean(csi))


@pytest.mark.slow
def test_the_page_stands_alone_and_keeps_names_as_text(compared):
    _, result, page = compared
    assert "&lt;b&gt;site.csv" in page
    assert "<b>" not in page
    assert page.count("src=") == page.count('src="data:image/svg') == 4
    assert len(result["protocols"]) == 4
    assert {row["lead_min"] for row in result["estimates"]} == {0, 120}
    assert {np.sum(row["confusion"]["counts"]) for row in result["classes"]} == {20 * 24 - 2}


def test_nothing_after_the_split_reaches_a_model():
    def forecasts(history):
        experiment = build_experiment(site_of(history), SPLIT_S, ["vis_lt_1000"], [180])
        run = run_in_time_order(parse_entries(["elm"])[1], experiment, True)
        return run.bundle.probability[0], run.own[0], experiment.training.outcomes

    changed = np.where(HISTORY.time_s > SPLIT_S, 100, HISTORY.columns["visibility_m"])
    np.testing.assert_equal(forecasts(HISTORY), forecasts(with_columns(HISTORY, visibility_m=changed)))


def test_shuffling_favours_a_method_that_only_remembers():
    experiment = build_experiment(site_of(simulated_history(30)), None, ["vis_lt_1000"], [360])
    entry = parse_entries(["knn:neighbours=1,balance=none"])[1]
    protocol = Protocol("random", 3)
    counts = np.array([run_split(entry, experiment, protocol, number) for number in range(3)])
    measured = measure_optimism_bias(
        "knn", run_in_time_order(entry, experiment, True).own, experiment, protocol, counts
    )
    assert measured.optimism_bias > 0.3


def test_folds_cover_each_row_once_and_random_splits_differ():
    assert (np.sum([Protocol("kfold", 5).held_out(103, 0, fold) for fold in range(5)], 0) == 1).all()
    first, second = (Protocol("random", 200).held_out(1000, 0, number) for number in (0, 1))
    assert first.sum() == second.sum() == 300
    assert (first != second).any()


def test_a_method_that_cannot_run_is_named_and_the_others_go_on(monkeypatch):
    monkeypatch.setitem(METHODS, "blend", replace(METHODS["markov"], settings={}))
    experiment = build_experiment(site_of(HISTORY), SPLIT_S, study=STUDIES["poprad"])
    entries = parse_entries(["tree:gate=poprad", "tree:predictors=poprad-camera", "knn:balance=smote"])
    result = compare_entries(experiment, entries, jobs=1)
    assert result.leads_min == (60,)
    assert list(result.left_out) == ["tree:predictors=poprad-camera", "knn:balance=smote"]
    assert "tree:gate=poprad" in [row.name for row in result.ranking]


def test_a_bug_in_a_method_is_not_reported_as_a_method_left_out(monkeypatch):
    def fit(task):
        raise ValueError("shapes differ")

    monkeypatch.setitem(METHODS, "blend", replace(METHODS["markov"], settings={}))
    monkeypatch.setitem(METHODS, "lda", replace(METHODS["lda"], fit=fit))
    experiment = build_experiment(site_of(HISTORY), SPLIT_S, ["vis_lt_1000"], [60])
    with pytest.raises(ValueError, match="shapes differ"):
        compare_entries(experiment, parse_entries(["lda"]), jobs=1)


def test_compare_and_verify_give_a_bundle_the_same_scores():
    experiment = build_experiment(site_of(HISTORY), SPLIT_S, ["vis_lt_1000"], [120])
    entry = parse_entries(["lda"])[1]
    ranking = rank(experiment, [run_in_time_order(entry, experiment, False)])
    compared = next(row for row in ranking if row.name == "lda")
    bundle = train_site(
        experiment.past, entry.training_options(events=("vis_lt_1000",), leads_min=(120,))
    ).bundle()
    hindcast = run_hindcast(Nowcaster(bundle, LATITUDE, LONGITUDE), ModelInputs(HISTORY), LONGITUDE, SPLIT_S)
    verified = score_target(hindcast, "vis_lt_1000", 120, DayBootstrap(hindcast.days))
    assert (verified.cases, verified.events) == (compared.targets[0].cases, compared.targets[0].events)
    assert verified.scores["model"].csi.value == compared.csi.value > 0


def test_every_papers_list_of_methods_is_valid():
    (option,) = (parameter for parameter in compare.params if parameter.name == "paper")
    sizes = {paper: len(parse_entries(STUDIES[paper].methods)) - 1 for paper in option.type.choices}
    assert sizes == {"poprad": 24, "valladolid": 16, "chengdu": 12, "sofia": 4, "halifax": 1}
    assert build_experiment(site_of(HISTORY), study=STUDIES["valladolid"]).events == ("vis_lt_2000",)


def test_classes_and_errors_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    seen_m, said_m = rng.uniform(0, 6000, (2, 500))
    limits = [1000, 2000, 4000]
    found = confusion([f"vis_lt_{m}" for m in limits], said_m[:, None] < limits, seen_m[:, None] < limits)
    seen, said = np.digitize(seen_m, limits), np.digitize(said_m, limits)
    assert found.counts == metrics.confusion_matrix(seen, said).tolist()
    assert found.detection == pytest.approx(metrics.recall_score(seen, said, average=None))
    assert found.classes == ["< 1000 m", "1000–2000 m", "2000–4000 m", "≥ 4000 m"]
    scores = errors(said_m, seen_m)
    references = metrics.r2_score, metrics.mean_absolute_error, metrics.root_mean_squared_error
    assert (scores.r2, scores.mae_m, scores.rmse_m) == pytest.approx([f(seen_m, said_m) for f in references])


def test_hindsight_makes_pure_noise_look_skilful():
    seen_m, noise_m = np.random.default_rng(0).uniform(0, 7900, (2, 2000))
    assert errors(corrected_with_hindsight(noise_m, seen_m), seen_m).r2 > 0.7


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--method magic", "there is no method 'magic'"),
        ("--method tree:depth=3", "no setting 'depth'"),
        ("--method tree --set order=1,2", "none of the chosen methods has a setting 'order'"),
        ("--method tree:predictors=poprad-camera", "need log_camera_minimum"),
        ("--method tree:gate=wide", "is not a gate"),
        ("--split 2030-01-01", "on each side of 2030-01-01"),
        ("--lead 30", "give --lead as a multiple"),
        ("--event rvr_lt_550", "no RVR"),
        ("--event vis_lt_10", "nothing can be ranked"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(tmp_path, options, words):
    result = run_compare(tmp_path, options)
    assert result.exit_code == 1
    assert words in result.output.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["site.csv"]


@given(st.lists(st.sampled_from(["pca", "leaf", "gate", "=", ",", ":", "true", "3", "-1", "poprad", " "])))
def test_an_entry_is_refused_or_its_name_gives_it_back(words):
    try:
        entries = parse_entries(["tree:" + "".join(words)])
    except UserError as mistake:
        assert "\n" not in str(mistake)
    else:
        assert parse_entries([entries[1].name]) == entries
