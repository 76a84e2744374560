"""The comparisons behind docs/methods.md: `python -m benchmarks.methods EXPERIMENT...`.

Each prints its ranking and CPU time, and writes its report and JSON into the folder `--out`.
"""

import argparse
import time
from pathlib import Path
from typing import NamedTuple

import msgspec

from benchmarks.splits import SPLITS, load
from exporter.evaluation.comparison.comparing import compare_entries
from exporter.evaluation.comparison.entries import STUDIES, Study, parse_entries
from exporter.evaluation.comparison.experiment import build_experiment
from exporter.evaluation.comparison.protocols import Protocol
from exporter.methods.table import METHODS
from exporter.reports.comparison import comparison_page, comparison_text


class Hindcast(NamedTuple):
    site: str
    study: Study
    protocols: tuple[Protocol, ...] = ()


_FOG = ["vis_le_300", "vis_lt_1000"]
_POPRAD = [f"{method}:gate=poprad" for method in ("tree", "svm", "knn")]
EXPERIMENTS = {
    "lest": Hindcast("lest", Study([*METHODS])),
    "kjfk": Hindcast("kjfk", Study([*METHODS], _FOG, [60, 180])),
    "twente": Hindcast("twente", Study([*METHODS], _FOG, [30, 180])),
    "poprad": Hindcast("twente", Study(_POPRAD, ["vis_le_300"], [30]), (Protocol("random", 200),)),
    "valladolid": Hindcast("lest", STUDIES["valladolid"], (Protocol("kfold", 5),)),
    "chengdu": Hindcast("lest", STUDIES["chengdu"]),
    "sofia": Hindcast("lest", Study(STUDIES["sofia"].methods, STUDIES["sofia"].events, [0, 180])),
    "forest-size": Hindcast("lest", Study(["forest", "forest:trees=2000"], ["vis_lt_1000"], [180])),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="+", choices=EXPERIMENTS)
    parser.add_argument("--out", type=Path, default=Path("build"))
    arguments = parser.parse_args()
    arguments.out.mkdir(exist_ok=True)
    for name in arguments.experiments:
        site, study, protocols = EXPERIMENTS[name]
        started_s = time.process_time()
        experiment = build_experiment(load(site), SPLITS[site].time_s, study=study)
        result = compare_entries(experiment, parse_entries(study.methods), protocols, jobs=1)
        (arguments.out / f"{name}.json").write_bytes(msgspec.json.encode(result))
        (arguments.out / f"{name}.html").write_text(comparison_page(result), "utf-8")
        print(
            f"{comparison_text(result)}\n{name}: {time.process_time() - started_s:.0f} s of CPU\n", flush=True
        )


if __name__ == "__main__":
    main()
