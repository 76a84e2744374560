"""The comparison report."""

from edge.nowcast.alerts.reasons import duration_words
from edge.nowcast.alerts.selection import event_words
from exporter.evaluation.comparison.comparing import Comparison
from exporter.evaluation.comparison.ranking import PERSISTENCE
from exporter.methods.table import METHODS
from exporter.reports import comparison_plots as plots
from exporter.reports.page import number, render_page, utc


def comparison_page(result: Comparison) -> str:
    forests = [scores for scores in result.estimates if scores.importance]
    return render_page(
        "comparison.html",
        result=result,
        default=next(method for method in result.ranking if method.role == "default"),
        persistence=next(method for method in result.ranking if method.name == PERSISTENCE),
        methods=[method for method in result.ranking if method.role == "method"],
        summaries={name: method.summary for name, method in METHODS.items()},
        event_words=event_words,
        duration_words=duration_words,
        ranking_plot=plots.ranking(result.ranking),
        targets_plot=plots.targets(result) if result.ranked_targets > 1 else None,
        optimism_bias_plot=plots.optimism_bias(result.protocols) if result.protocols else None,
        importance_plot=plots.importance(forests) if forests else None,
    )


def comparison_text(result: Comparison) -> str:
    """A summary, for the terminal."""
    width = max(len(method.name) for method in result.ranking) + 2

    def line(name: str, *values: str) -> str:
        return f"{name:<{width}}{''.join(f'{value:>12}' for value in values)}"

    lines = [
        f"{result.site}, scored from {utc(result.split)} to {utc(result.last)}. Means over "
        f"{', '.join(result.events)} at {', '.join(map(str, result.leads_min))} min",
        line("method", "CSI", "POD", "FAR", "Brier skill", "paper's CSI"),
    ]
    for row in result.ranking:
        values = (
            row.csi.value,
            row.scores.pod,
            row.scores.far,
            row.brier_skill.value,
            row.own.csi if row.own else None,
        )
        lines.append(line(row.name, *(number(value, 3) for value in values)))
    for protocol in dict.fromkeys(row.protocol for row in result.protocols):
        lines += [
            "",
            f"CSI under {protocol}",
            line("method", "time order", "same rows", "optimism", "all rows"),
        ]
        for split in (row for row in result.protocols if row.protocol == protocol):
            csi = split.time_order_csi, split.same_rows_csi, split.optimism_bias, split.all_rows.csi
            lines.append(line(split.name, *(number(value, 3) for value in csi)))
    return "\n".join([*lines, *(f"Left out {name}: {why}" for name, why in result.left_out.items())])
