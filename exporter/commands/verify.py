"""`fogwatch-exporter verify`"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edge.command_line import UTC_TIME
from exporter.commands.options import archive_arguments, archive_paths, position_options

if TYPE_CHECKING:
    from exporter.archives.reading import Archive


@click.command()
@click.argument("bundle_name", metavar="BUNDLE")
@archive_arguments
@position_options
@click.option(
    "--from", "from_s", type=UTC_TIME, help="The first issue time. Left out: where the model's training ends."
)
@click.option("--until", "until_s", type=UTC_TIME, help="Stop before this time.")
@click.option("--event", metavar="NAME", help="The alert's event. Left out: vis_le_300.")
@click.option(
    "--max-lead-min",
    type=int,
    help="How far the alert looks ahead. Left out: 30, or the shortest lead that the archive can judge.",
)
@click.option("--watch-fraction", type=float, help="As in site.toml's [alert] table.")
@click.option("--warning-fraction", type=float, help="As in site.toml's [alert] table.")
@click.option("--hold-min", type=int, help="As in site.toml's [alert] table.")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The HTML report to write.")
@click.option(
    "--json",
    "json_out",
    type=click.Path(path_type=Path),
    help="The JSON to write. Left out: beside the report.",
)
def verify(
    bundle_name: str,
    load_archive: Callable[[], "Archive"],
    latitude: float | None,
    longitude: float | None,
    from_s: float | None,
    until_s: float | None,
    out: Path,
    json_out: Path | None,
    **alert_options: Any,
) -> None:
    """Score a model's forecasts and alerts, beside persistence.

    BUNDLE is a .fogmodel file, which knows its site's position, or the word `starter`.
    """
    import msgspec

    from edge.nowcast.inputs import ModelInputs
    from exporter.evaluation import hindcast_table
    from exporter.evaluation.verification import result as verification
    from exporter.evaluation.verification.alerts import AlertHindcast, alert_settings
    from exporter.output import report_outputs
    from exporter.reports.verification import verification_page, verification_text

    bundle = hindcast_table.open_bundle(bundle_name)
    given = {name: value for name, value in alert_options.items() if value is not None}
    alert_settings(given, bundle.manifest.events, bundle.manifest.leads_min)  # refuse before the slow work
    inputs = (hindcast_table.bundle_path(bundle_name), *archive_paths())
    json_out = json_out or out.parent / f"{out.stem}.json"
    with report_outputs(out, json_out, inputs) as (page_draft, json_draft):
        archive = load_archive()
        latitude, longitude = hindcast_table.position_for(bundle, archive, latitude, longitude)
        hindcast_table.rows_between(archive.history, from_s, until_s)
        history = archive.history.between(None, until_s)
        if from_s is None:
            from_s = verification.first_unseen_s(bundle.manifest, history, latitude, longitude)
        nowcaster = hindcast_table.archive_nowcaster(bundle, history, latitude, longitude)
        hindcast = verification.run_hindcast(nowcaster, ModelInputs(history), longitude, from_s)
        alerts = AlertHindcast(hindcast, alert_settings(given, nowcaster.events, hindcast.later_rows))
        site = archive.station or archive_paths()[0].name
        result = verification.verify_hindcast(alerts, nowcaster, ModelInputs(history), site, latitude)
        json_draft.write_bytes(msgspec.json.format(msgspec.json.encode(result), indent=1))
        page_draft.write_text(verification_page(result, alerts), "utf-8")
    click.echo(verification_text(result))
    click.echo(f"Wrote {out} and {json_out}", err=True)
