"""`fogwatch-exporter compare`"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from edge.command_line import UTC_TIME
from edge.errors import UserError
from exporter.commands.options import archive_arguments, archive_paths, position_options

if TYPE_CHECKING:
    from edge.nowcast.forecasts import Basis
    from exporter.archives.reading import Archive


@click.command()
@archive_arguments
@position_options
@click.option(
    "--split",
    "split_s",
    type=UTC_TIME,
    help="Train before this time, and score from it on.  [default: after 70 % of the archive]",
)
@click.option(
    "--method",
    "specs",
    metavar="NAME[:SETTINGS]",
    multiple=True,
    help="A method, such as svm or tree:leaf=5,gate=poprad. You can repeat it.  [default: all methods]",
)
@click.option(
    "--paper",
    type=click.Choice(["poprad", "valladolid", "chengdu", "sofia", "halifax"]),
    help="Use the methods, events and leads of this paper.",
)
@click.option(
    "--set",
    "choices",
    metavar="NAME=A,B",
    multiple=True,
    help="Try each value with every method that has the setting, as in pca=false,true. You can repeat it.",
)
@click.option(
    "--gate",
    default="learned",
    metavar="LIMITS",
    help="The gate, as in `train`. It applies to every method except the default one.",
)
@click.option(
    "--event",
    "events",
    metavar="NAME",
    multiple=True,
    help="An event to forecast, such as vis_le_300. You can repeat it.",
)
@click.option(
    "--lead",
    "leads_min",
    metavar="MINUTES",
    type=click.IntRange(0, 1440),
    multiple=True,
    help="A lead to forecast. You can repeat it.",
)
@click.option(
    "--basis",
    type=click.Choice(["mor_m", "visibility_m", "rvr_m"]),
    help="The kind of visibility that is forecast.",
)
@click.option(
    "--protocol",
    "kinds",
    type=click.Choice(["random", "kfold"]),
    multiple=True,
    help="Also score on shuffled rows, as the papers do, and show how optimistic that is. You can repeat it.",
)
@click.option(
    "--repeats",
    type=click.IntRange(1, 1000),
    default=200,
    show_default=True,
    help="The number of splits for --protocol random.",
)
@click.option(
    "--folds",
    type=click.IntRange(2, 100),
    default=5,
    show_default=True,
    help="The number of folds for --protocol kfold.",
)
@click.option(
    "--jobs", type=click.IntRange(1, 256), help="The number of processes.  [default: one for each core]"
)
@click.option("--seed", type=click.IntRange(0, 10**6), default=0, help="The same seed gives the same scores.")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The HTML report to write.")
@click.option(
    "--json",
    "json_out",
    type=click.Path(path_type=Path),
    help="The JSON file to write.  [default: beside the report]",
)
def compare(
    load_archive: Callable[[], "Archive"],
    latitude: float | None,
    longitude: float | None,
    split_s: float | None,
    specs: tuple[str, ...],
    paper: str | None,
    choices: tuple[str, ...],
    gate: str,
    events: tuple[str, ...],
    leads_min: tuple[int, ...],
    basis: "Basis | None",
    kinds: tuple[Literal["random", "kfold"], ...],
    repeats: int,
    folds: int,
    jobs: int | None,
    seed: int,
    out: Path,
    json_out: Path | None,
) -> None:
    """Rank forecasting methods on the same rows, beside persistence and the default."""
    import msgspec

    from edge.files import report_outputs
    from exporter.dataset.cases import SiteHistory
    from exporter.evaluation.comparison.comparing import compare_entries, unusable_entries
    from exporter.evaluation.comparison.entries import STUDIES, parse_entries
    from exporter.evaluation.comparison.experiment import build_experiment
    from exporter.evaluation.comparison.protocols import Protocol
    from exporter.methods.table import METHODS
    from exporter.reports.comparison import comparison_page, comparison_text

    study = STUDIES[paper] if paper else None
    entries = parse_entries([*(study.methods if study else ()), *specs] or METHODS, choices, gate)
    protocols = [Protocol(kind, repeats if kind == "random" else folds) for kind in dict.fromkeys(kinds)]
    json_out = json_out or out.parent / f"{out.stem}.json"
    with report_outputs(out, json_out, archive_paths()) as (page_draft, json_draft):
        archive = load_archive()
        name = archive.station or archive_paths()[0].name
        site = SiteHistory(name, archive.history, *archive.position(latitude, longitude))
        experiment = build_experiment(site, split_s, events, leads_min, study, basis, seed)
        # A paper's list of methods does without what the archive lacks, but the user's own choice must work.
        if not study and (reasons := unusable_entries(entries, experiment)):
            raise UserError(next(iter(reasons.values())))
        result = compare_entries(experiment, entries, protocols, jobs or -1)
        json_draft.write_bytes(msgspec.json.format(msgspec.json.encode(result), indent=1))
        page_draft.write_text(comparison_page(result), "utf-8")
    click.echo(comparison_text(result))
    click.echo(f"Wrote {out} and {json_out}", err=True)
