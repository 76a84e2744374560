import time
from pathlib import Path

import click

from edge.command_line import UTC_TIME
from edge.commands.options import config_option


@click.command()
@config_option
@click.option("--from", "from_s", type=UTC_TIME, required=True, help="The start of the period.")
@click.option(
    "--until", "until_s", type=UTC_TIME, required=True, help="The end of the period, which is not included."
)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The HTML page to write.")
@click.option(
    "--json",
    "json_out",
    type=click.Path(path_type=Path),
    help="The JSON file to write.  [default: beside the page]",
)
@click.option("--simulated", is_flag=True, help="Report on the runs with a simulated clock instead.")
def report(
    config_path: Path, from_s: float, until_s: float, out: Path, json_out: Path | None, simulated: bool
) -> None:
    """Write a report on a past night or month, from the record of what was issued."""
    import msgspec

    from edge.config.loading import load_config
    from edge.files import report_outputs
    from edge.reporting.page import notices, report_page, summary_lines
    from edge.reporting.summary import summarise
    from edge.storage.record import Record

    config = load_config(config_path)
    record = Record.of(config, simulated)
    json_out = json_out or out.parent / f"{out.stem}.json"
    with report_outputs(out, json_out, [config_path, record.directory]) as (page_draft, json_draft):
        result, series = summarise(record, config.site, from_s, until_s, time.time(), simulated)
        page_draft.write_text(report_page(result, series, record.pictures(from_s, until_s)), "utf-8")
        json_draft.write_bytes(msgspec.json.format(msgspec.json.encode(result), indent=1))
    click.echo("\n".join([*notices(result), *summary_lines(result)]))
    click.echo(f"Wrote {out} and {json_out}", err=True)
