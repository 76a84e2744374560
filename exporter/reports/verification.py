"""The verification report."""

from itertools import groupby

from edge.nowcast.alerts.reasons import duration_words
from edge.nowcast.alerts.selection import event_words
from edge.nowcast.events import parse_event
from exporter.evaluation.verification.alerts import LEAST_NOTICE_MIN, AlertHindcast
from exporter.evaluation.verification.result import LEAST_EVENT_DAYS, Verification
from exporter.reports import verification_plots as plots
from exporter.reports.page import number, percent, render_page, utc
from exporter.training.summary import BASIS_WORDS


def verification_page(result: Verification, alerts: AlertHindcast) -> str:
    by_event = {
        event: list(targets) for event, targets in groupby(result.targets, lambda target: target.event)
    }
    misses = result.alerts.worst_misses
    return render_page(
        "verification.html",
        result=result,
        by_event=by_event,
        leads_min=list(alerts.hindcast.later_rows),
        lead_names=[duration_words(lead_min) for lead_min in alerts.hindcast.later_rows],
        basis=BASIS_WORDS[result.basis],
        forecaster_names=plots.NAMES,
        event_words=lambda name: event_words(parse_event(name)),
        duration_words=duration_words,
        alert_lead_min=alerts.target.leads_min[-1],
        least_event_days=LEAST_EVENT_DAYS,
        least_notice_min=LEAST_NOTICE_MIN,
        event_plots={
            event: plots.event_skill(targets)
            for event, targets in by_event.items()
            if any(c.events for c in targets)
        },
        cost_plot=plots.watch_cost(result.alerts) if result.alerts.onsets else None,
        misses_plot=plots.misses(misses, alerts) if misses else None,
        importance_plot=plots.importance(result.importance) if result.importance else None,
    )


def verification_text(result: Verification) -> str:
    """A summary, for the terminal."""
    lines = [
        f"{result.site}, {utc(result.first)} to {utc(result.last)}",
        f"{'event':<14}{'lead':>5}{'events':>8}{'CSI':>7}{'persistence':>13}{'Brier skill':>13}",
    ]
    for target in result.targets:
        model, persistence = target.scores["model"], target.scores["persistence"]
        lines.append(
            f"{target.event:<14}{target.lead_min:>5}{target.events:>8}{number(model.csi.value, 3):>7}"
            f"{number(persistence.csi.value, 3):>13}{number(model.brier_skill.value, 3):>13}"
        )
    alerts = result.alerts
    for name, tier in (("Watch", alerts.watch), ("Warning", alerts.warning)):
        lines.append(
            f"{name} for {alerts.settings.event}: {tier.announced} of {alerts.onsets} onsets announced "
            f"({percent(tier.announced_share.value)}), "
            f"{number(tier.false_episodes_a_month.value, 1)} false episodes a month"
        )
    lines += filter(None, [alerts.note])
    lines += [
        f"Not an independent test: the model has seen {seen.site}, {utc(seen.first)} to {utc(seen.last)}."
        for seen in result.training
        if seen.overlaps
    ]
    return "\n".join(lines)
