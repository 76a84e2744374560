"""The command line's words as the methods to compare, and each paper's own list of methods."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from edge.errors import UserError
from exporter.methods.papers.predictors import VISIBILITY_SOURCES
from exporter.methods.papers.settings import checked
from exporter.methods.table import DEFAULT_METHOD, METHODS, find_method
from exporter.training.choices import parse_gate, parse_settings
from exporter.training.trainer import TrainingOptions

MOST_ENTRIES = 200


@dataclass(frozen=True)
class Entry:
    name: str  # as `--method` takes it
    method: str
    settings: Mapping[str, Any]  # all of them
    gate: str
    asked_for: bool = True  # the default takes part unasked, but then not in hundreds of shuffled splits

    @property
    def is_default(self) -> bool:
        return self.name == DEFAULT_METHOD

    def training_options(self, **common: Any) -> TrainingOptions:
        return TrainingOptions(
            self.method, METHODS[self.method], settings=self.settings, gate=parse_gate(self.gate), **common
        )


@dataclass(frozen=True)
class Study:
    methods: Sequence[str]
    events: Sequence[str] = ()  # none: the usual ones
    leads_min: Sequence[int] = ()


_AS_CHENGDU = "predictors=chengdu,balance=none"
STUDIES = {
    "poprad": Study(
        [
            *(f"{method}:gate=poprad" for method in ("tree", "svm", "knn")),
            *(f"knn:gate=poprad,neighbours={count}" for count in (3, 5, 7)),
            *(f"{m}:gate=poprad,predictors={name}" for m in ("tree", "svm") for name in VISIBILITY_SOURCES),
        ],
        ["vis_le_300"],
        [30],
    ),
    "valladolid": Study(
        [
            spec.format(steps)
            for spec in (
                "markov:order={}",
                "elm:window={}",
                "svm:predictors=valladolid,balance=smote,window={}",
                "experts:window={}",
            )
            for steps in (1, 2, 3, 4)
        ],
        ["rvr_lt_2000"],
        [60],
    ),
    "chengdu": Study(
        [
            f"{spec}pca={pca}"
            for spec in (
                f"tree:{_AS_CHENGDU},classes=true,leaf=1,",
                f"knn:{_AS_CHENGDU},neighbours=1,",
                *(f"{method}:" for method in ("lda", "naive-bayes", "linear-svm", "mlp")),
            )
            for pca in ("false", "true")
        ],
        ["vis_lt_1000", "vis_lt_2000", "vis_lt_4000"],
        range(120, 721, 120),
    ),
    "sofia": Study(
        ["forest", "lstm", "forest:up_to_m=7999", "lstm:up_to_m=7999"],
        ["vis_lt_1000", "vis_le_5000"],
        [0, 60, 180, 360],
    ),
    "halifax": Study(["analog"], ["vis_lt_3200", "vis_lt_4800"], [60, 120, 180, 360, 540, 720]),
}


def parse_entries(specs: Iterable[str], choices: Iterable[str] = (), gate: str = "learned") -> list[Entry]:
    """The default, and each NAME:SETTING=VALUE,... with every combination of the NAME=A,B,... that it has."""
    grid = {
        name.strip(): [value.strip() for value in values.split(",")]
        for name, _, values in (choice.partition("=") for choice in choices)
    }
    entries = {DEFAULT_METHOD: replace(_entry(DEFAULT_METHOD, {}, "learned"), asked_for=False)}
    for method, _, rest in (spec.replace(" ", "").partition(":") for spec in specs):
        offered = find_method(method).settings
        given = {name: [value] for name, _, value in (p.partition("=") for p in rest.split(",") if p)}
        varied = {name: values for name, values in grid.items() if name in offered} | given
        for values in product(*varied.values()):
            entry = _entry(method, dict(zip(varied, values, strict=True)), gate)
            entries[entry.name] = entry
            if len(entries) > MOST_ENTRIES:
                raise UserError(f"that makes more than {MOST_ENTRIES} models: give fewer methods or values")
    for name in grid:
        if not any(name in entry.settings for entry in entries.values()):
            raise UserError(f"none of the chosen methods has a setting {name!r}: see docs/methods.md")
    return list(entries.values())


def _entry(method: str, given: dict[str, str], gate: str) -> Entry:
    parse_gate(gate := given.pop("gate", gate))
    defaults = METHODS[method].settings
    settings = {**defaults, **parse_settings(METHODS[method], map("=".join, given.items()))}
    checked(settings)
    changes = [f"{name}={given[name]}" for name in defaults if settings[name] != defaults[name]]
    if gate != "learned":
        changes.append(f"gate={gate}")
    return Entry(f"{method}:{','.join(changes)}".rstrip(":"), method, settings, gate)
