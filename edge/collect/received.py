"""What the box received, from its input log, as the files that the exporter reads."""

import csv
import io
from collections.abc import Iterable

import numpy as np

from edge.clock import epoch_s, utc
from edge.config.network import NeighbourSettings
from edge.config.tables import Config
from edge.core.external_inputs import ExternalInputs
from edge.core.external_payloads import GUIDANCE_TOPIC, METAR_TOPICS, TAF_TOPIC
from edge.core.external_reports import Report, metar_history, run_guidance
from edge.core.inputs import ExternalMessage, Started
from edge.nowcast.table import write_table
from edge.storage.input_log import Checkpoint, Line


def received_files(config: Config, inputs: Iterable[Line]) -> dict[str, str]:
    """The text of each file, by its name."""
    by_topic = _accepted(config, inputs)
    files = {
        f"{neighbour.station}.csv": _neighbour_table(neighbour, reports)
        for neighbour in config.neighbour
        if (reports := by_topic.get(METAR_TOPICS + neighbour.station))
    }
    if tafs := by_topic.get(TAF_TOPIC):
        rows = [
            [_stamp(taf.available_s), taf.text if taf.text.startswith("TAF") else f"TAF {taf.text}"]
            for taf in tafs
        ]
        files["taf.csv"] = _csv([["available_time", "taf"], *rows])
    if runs := by_topic.get(GUIDANCE_TOPIC):
        guidance = run_guidance(runs)
        times = [
            map(_stamp, each.tolist()) for each in (guidance.run_s, guidance.available_s, guidance.valid_s)
        ]
        values = [np.where(np.isnan(each), "", each.astype(str)) for each in guidance.columns.values()]
        header = ["run_time", "available_time", "time", *guidance.columns]
        files["guidance.csv"] = _csv([header, *zip(*times, *values, strict=True)])
    return files


def _accepted(config: Config, inputs: Iterable[Line]) -> dict[str, list[Report]]:
    """The box's own code decides what counted, and from when."""
    by_topic: dict[str, list[Report]] = {}
    external = None
    for line in inputs:
        # The day of the last start may have left the log.
        item = line.start if isinstance(line, Checkpoint) and external is None else line
        if not isinstance(item, Started | ExternalMessage):
            continue
        now_s = epoch_s(item.time)
        if external is None or isinstance(item, Started):
            external = ExternalInputs(config.site.icao, config.neighbour, False, now_s)
        if isinstance(item, Started):
            external.restore(item.state)
        elif not external.accept(item.topic, item.payload, now_s):
            continue
        for topic, reports in external.reports().items():
            kept = by_topic.setdefault(topic, [])
            seen = {report.text for report in kept[-2 * len(reports) :]}
            last = kept[-1] if kept else Report(0, 0, "", None)
            kept += [
                report
                for report in reports
                if report.text not in seen
                and report.time_s >= last.time_s
                and report.available_s >= last.available_s
            ]
    return by_topic


def _neighbour_table(neighbour: NeighbourSettings, reports: list[Report]) -> str:
    constants: dict[str, str | float] = {"station": neighbour.station}
    if neighbour.latitude is not None and neighbour.longitude is not None:
        constants |= {"latitude": neighbour.latitude, "longitude": neighbour.longitude}
    table = io.StringIO()
    write_table(metar_history(reports), table, constants=constants)
    arrivals = ["available_time", *(_stamp(report.available_s) for report in reports)]
    return "".join(
        f"{line},{arrival}\n" for line, arrival in zip(table.getvalue().splitlines(), arrivals, strict=True)
    )


def _stamp(time_s: int) -> str:
    return f"{utc(time_s):%Y-%m-%dT%H:%M:%SZ}"


def _csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
