"""`fogwatch-exporter verify`"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edge.command_line import UTC_TIME
from exporter.commands.options import (
    archive_arguments,
    archive_paths,
    config_option,
    input_options,
    learning_option,
    position_options,
)

if TYPE_CHECKING:
    from edge.nowcast.history import History
    from edge.nowcast.inputs import ModelInputs
    from exporter.archives.reading import Archive


@click.command()
@click.argument("bundle_name", metavar="BUNDLE")
@archive_arguments
@input_options
@position_options
@config_option("It gives the position, the runway lights and the alerts to score.")
@click.option(
    "--against",
    "other_name",
    metavar="BUNDLE",
    help="A second model, such as the one on the box now. The report says which of the two is better.",
)
@click.option(
    "--alert", "alert_name", metavar="NAME", help="The alert to report in full. The default is fog."
)
@click.option(
    "--from", "from_s", type=UTC_TIME, help="The first issue time. The default is where training ends."
)
@click.option("--until", "until_s", type=UTC_TIME, help="Stop before this time.")
@click.option("--event", metavar="NAME", help="The alert's event. The default is vis_le_300.")
@click.option(
    "--max-lead-min",
    type=int,
    help="How many minutes the alert looks ahead. The default is 30.",
)
@click.option("--watch-fraction", type=float, help="A lower value gives more watches. See docs/alerts.md.")
@click.option("--warning-fraction", type=float, help="A lower value gives more warnings.")
@click.option("--hold-min", type=int, help="How many minutes a level stays after its cause has gone.")
@learning_option
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The HTML report to write.")
@click.option(
    "--json",
    "json_out",
    type=click.Path(path_type=Path),
    help="The JSON to write. The default is beside the report.",
)
def verify(
    bundle_name: str,
    load_archive: Callable[[], "Archive"],
    load_inputs: Callable[["History"], "ModelInputs"],
    config_path: Path | None,
    other_name: str | None,
    alert_name: str | None,
    latitude: float | None,
    longitude: float | None,
    from_s: float | None,
    until_s: float | None,
    learning: bool | None,
    out: Path,
    json_out: Path | None,
    **alert_options: Any,
) -> None:
    """Score a model's forecasts and alerts, beside persistence.

    BUNDLE is a .fogmodel file or the word `starter`. A trained model already has the position of its site.
    """
    import msgspec

    from edge.config.loading import load_config
    from edge.files import report_outputs
    from exporter.evaluation import hindcast_table
    from exporter.evaluation.verification import result as verification
    from exporter.evaluation.verification.alert_choice import choose_alerts, observable_alerts
    from exporter.evaluation.verification.alerts import AlertHindcast
    from exporter.reports.verification import verification_page, verification_text

    names = [bundle_name, *filter(None, [other_name])]
    bundles = [hindcast_table.open_bundle(name) for name in names]
    config = load_config(config_path) if config_path else None
    given = {name: value for name, value in alert_options.items() if value is not None}
    settings = choose_alerts(config, alert_name, given, bundles[0].manifest.events)
    protected = (*map(hindcast_table.bundle_path, names), *archive_paths())
    json_out = json_out or out.parent / f"{out.stem}.json"
    with report_outputs(out, json_out, protected) as (page_draft, json_draft):
        archive = load_archive()
        position = hindcast_table.position_for(bundles[0], archive, latitude, longitude, config)
        hindcast_table.rows_between(archive.history, from_s, until_s)
        history = archive.history.between(None, until_s)
        settings, notes = observable_alerts(settings, history)
        bundles = [
            hindcast_table.unseen_bundle(name, bundle, position, notes.append)
            for name, bundle in zip(names, bundles, strict=True)
        ]
        learn = (not config or config.model.learn) if learning is None else learning
        inputs = load_inputs(history)
        notes += hindcast_table.input_notes(bundles[0], inputs)
        if from_s is None:
            from_s = verification.first_unseen_s((b.manifest for b in bundles), history, *position)

        events = [alert.event for alert in settings.values()]
        nowcaster = hindcast_table.archive_nowcaster(bundles[0], history, *position, events, config)
        inputs = hindcast_table.on_basis_of(nowcaster, inputs, *position)
        other = None
        if other_name:  # both are judged on the same kind of visibility
            other = hindcast_table.archive_nowcaster(
                bundles[1], inputs.site, *position, nowcaster.events, config, nowcaster.basis
            )
        hindcast = verification.run_hindcast(nowcaster, inputs, position[1], from_s, learn)
        limits = config.operations if config else None
        alerts = [AlertHindcast(hindcast, alert, name, limits) for name, alert in settings.items()]
        site = archive.station or archive_paths()[0].name
        result = verification.verify_hindcast(alerts, nowcaster, inputs, site, position[0], notes, other)
        json_draft.write_bytes(msgspec.json.format(msgspec.json.encode(result), indent=1))
        page_draft.write_text(verification_page(result, alerts[0]), "utf-8")
    click.echo(verification_text(result))
    click.echo(f"Wrote {out} and {json_out}", err=True)
