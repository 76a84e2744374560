"""The verification report."""

from itertools import groupby

from edge.nowcast.alerts.reasons import duration_words
from edge.nowcast.alerts.selection import event_words
from edge.nowcast.fog_events import LEAST_NOTICE_MIN
from exporter.evaluation.hindcast_table import INPUT_WORDS
from exporter.evaluation.verification.alerts import AlertHindcast, AlertScores
from exporter.evaluation.verification.differences import Difference
from exporter.evaluation.verification.result import LEAST_EVENT_DAYS, Verification
from exporter.reports import verification_plots as plots
from exporter.reports.page import number, percent, render_page, utc
from exporter.training.summary import BASIS_WORDS

_GAIN_WORDS = {**INPUT_WORDS, "all": "all these inputs"}
_CONCLUSIONS = {
    "better": "is clearly better than",
    "worse": "is clearly worse than",
    "unclear": "is not clearly better or worse than",
}


def alert_words(alert: AlertScores) -> str:
    """Exactly what was scored."""
    settings = alert.settings
    return (
        f"Alert {alert.name}: {settings.event} within {settings.max_lead_min} min, with watch_fraction "
        f"{settings.watch_fraction:g}, warning_fraction {settings.warning_fraction:g} and hold_min "
        f"{settings.hold_min}. {alert.note or ''}"
    ).strip()


def comparison_words(result: Verification) -> str | None:
    other = result.against
    if other is None:
        return None
    name = f"{other.bundle} ({other.bundle_id})"
    if not (result.independent and other.independent):
        return (
            f"This period cannot show whether the model is better than {name}, because one of them was "
            "trained on it. Verify on observations that neither has seen."
        )
    if other.difference is None:
        return f"This period has too little fog to show whether the model is better than {name}."
    conclusion = _CONCLUSIONS[other.difference.conclusion]
    gain = _gain_words(other.difference)
    return f"On observations that neither has seen, the model {conclusion} {name}: {gain}."


def _gain_words(difference: Difference) -> str:
    skill = difference.brier_skill
    return (
        f"Brier skill {number(skill.value, 3, True)} (95 % interval {number(skill.low, 3, True)} to "
        f"{number(skill.high, 3, True)}), CSI {number(difference.csi.value, 3, True)}"
    )


def _tier_lines(alert: AlertScores) -> list[str]:
    return [
        f"  {name}: {tier.announced} of {alert.onsets} onsets announced "
        f"({percent(tier.announced_share.value)}), "
        f"{number(tier.false_episodes_a_month.value, 1)} false episodes a month"
        for name, tier in (("Watch", alert.watch), ("Warning", alert.warning))
    ]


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
        event_words=event_words,
        alert_words=alert_words,
        gain_words=_GAIN_WORDS,
        comparison_words=comparison_words(result),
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
    width = max((len(target.event) for target in result.targets), default=0) + 2
    has_taf = any("taf" in target.scores for target in result.targets)
    lines = [
        f"{result.site}, {utc(result.first)} to {utc(result.last)}",
        f"{'event':<{width}}{'lead':>5}{'events':>8}{'CSI':>7}{'persistence':>13}"
        f"{'    TAF' * has_taf}{'Brier skill':>13}",
    ]
    for target in result.targets:
        model, persistence = target.scores["model"], target.scores["persistence"]
        taf = [target.scores[name].csi.value for name in ("taf", "taf_worst") if name in target.scores]
        taf_csi = f"{number(max(taf, default=None), 3):>7}" if has_taf else ""
        lines.append(
            f"{target.event:<{width}}{target.lead_min:>5}{target.events:>8}{number(model.csi.value, 3):>7}"
            f"{number(persistence.csi.value, 3):>13}{taf_csi}{number(model.brier_skill.value, 3):>13}"
        )
    if has_taf:
        lines.append(
            "The TAF's CSI is the better of those with and without TEMPO and PROB. This comparison favours "
            "the model: a TAF is renewed less often, and is not written to maximise CSI."
        )
    for alert in (result.alerts, *result.other_alerts):
        lines += alert_words(alert), *_tier_lines(alert)
    lines += [f"Gain from {_GAIN_WORDS[name]}: {_gain_words(gain)}" for name, gain in result.inputs.items()]
    if result.against:
        lines += f"Alert {result.alerts.name} with the other model:", *_tier_lines(result.against.alerts)
    lines += filter(None, [comparison_words(result), *result.notes])
    lines += [
        f"Not an independent test: the model has seen {seen.site}, {utc(seen.first)} to {utc(seen.last)}."
        for seen in result.training
        if seen.overlaps
    ]
    return "\n".join(lines)
