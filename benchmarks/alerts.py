"""What the alerts catch and cost on the three test periods, and the time they take on the box.

`--starter` gives the share of time at each level with the default alerts, and trains nothing.
Without it, `python -m benchmarks.alerts` trains each site before its split and scores from it on.
`--choose` stays inside the training years, on out-of-fold forecasts, and tries other fractions.
"""

import time
from pathlib import Path

import click
import numpy as np

from benchmarks.splits import SPLITS, before, load
from edge.met.operations import OperationsSettings
from edge.nowcast.alerts.settings import AlertSettings, lvp_event, resolve_alerts
from edge.nowcast.alerts.tracker import AlertTracker
from edge.nowcast.bundle import Bundle, load_bundle
from edge.nowcast.inputs import ModelInputs
from edge.nowcast.nowcaster import Nowcaster
from edge.nowcast.skill import SkillTracker
from exporter.dataset.cases import SiteHistory
from exporter.evaluation.bootstrap import DayBootstrap
from exporter.evaluation.hindcast import Hindcast
from exporter.evaluation.hindcast_table import archive_nowcaster
from exporter.evaluation.verification.alerts import RANKS, AlertHindcast, TierScores
from exporter.evaluation.verification.clearing import score_clearing
from exporter.evaluation.verification.result import run_hindcast
from exporter.training.starter_folds import unseen_starter_path
from exporter.training.trainer import train_site

FRACTIONS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1.0)
HEADINGS = (
    f"{'by row':>8}{'by episode':>12}{'notice, min':>13}{'false a month':>15}{'time up':>9}{'right':>7}"
)


def figures(tier: TierScores) -> list[float]:
    """The last is the share of announcements that fog followed."""
    return [
        tier.onset,
        tier.announced_share.value,
        tier.median_notice_min,
        tier.false_episodes_a_month.value,
        tier.time_in_force_share,
        tier.announced / max(tier.announced + tier.false_episodes, 1),
    ]


def line(rows: list[list[float]]) -> str:
    """The means over the targets."""
    return "{:8.1%}{:12.1%}{:13.0f}{:15.1f}{:9.1%}{:7.0%}".format(*np.nanmean(rows, 0))


def tier_figures(alerts: AlertHindcast, tier: str) -> list[float]:
    return figures(alerts.score_tier(alerts.levels, tier, DayBootstrap(alerts.hindcast.days)))


def out_of_fold(name: str) -> Hindcast:
    site = before(load(name), SPLITS[name].time_s)
    training = train_site(site)
    history = site.history.rows(np.isin(site.history.time_s, training.cases.time_s))
    return Hindcast(history, 0, training.out_of_fold, training.manifest.basis, site.longitude)


def choose(hindcasts: dict[str, Hindcast]) -> None:
    print(f"Training years, mean of the twelve targets\n{'fraction':<9}{HEADINGS}{'worst target':>12}")
    for fraction in FRACTIONS:
        rows = []
        for name, hindcast in hindcasts.items():
            for event, lead_min in SPLITS[name].targets:
                settings = AlertSettings(
                    event=event, max_lead_min=lead_min, watch_fraction=fraction, warning_fraction=1
                )
                rows.append(tier_figures(AlertHindcast(hindcast, settings), "watch"))
        print(f"{fraction:<9}{line(rows)}{min(row[1] for row in rows):12.1%}")


def score(hindcasts: dict[str, Hindcast]) -> None:
    targets = {
        f"{name} {event} {lead_min}": AlertHindcast(
            hindcast, AlertSettings(event=event, max_lead_min=lead_min)
        )
        for name, hindcast in hindcasts.items()
        for event, lead_min in SPLITS[name].targets
    }
    for tier in ("watch", "warning"):
        print(f"\n{tier:<24}{'onsets':>7}{HEADINGS}")
        rows = [tier_figures(alerts, tier) for alerts in targets.values()]
        for (label, alerts), row in zip(targets.items(), rows, strict=True):
            print(f"{label:<24}{len(alerts.onsets):7}{line([row]) if alerts.onsets.size else ''}")
        print(f"{'mean':<31}{line(rows)}")
    print(
        f"\n{'clearing, min':<24}{'fogs':>7}{'median error':>14}{'mean error':>12}"
        f"{'of the usual time':>19}{'1 h over':>10}"
    )
    for name, hindcast in hindcasts.items():
        for event in sorted({event for event, _ in SPLITS[name].targets}):
            if timing := score_clearing(AlertHindcast(hindcast, AlertSettings(event=event))).time:
                print(
                    f"{name + ' ' + event:<24}{timing.fog_events:7}{timing.median_error_min:14.0f}"
                    f"{timing.mean_error_min:12.0f}{timing.usual_mean_error_min:19.0f}"
                    f"{timing.outlasted_share:10.0%}"
                )


def time_at_each_level(name: str) -> None:
    """Over the whole archive, with a starter that has not seen the site."""
    site = load(name)
    starter = unseen_starter_path(site.latitude, site.longitude)
    has_ceiling = bool(np.isnan(site.history.column("ceiling_m")).mean() < 0.1)
    settings = resolve_alerts({}, lvp_event(OperationsSettings(), False, has_ceiling))
    events = [alert.event for alert in settings.values()]
    nowcaster = archive_nowcaster(load_bundle(starter), site.history, site.latitude, site.longitude, events)
    hindcast = run_hindcast(nowcaster, site.inputs, site.longitude, None)
    alerts = {alert: AlertHindcast(hindcast, each, alert) for alert, each in settings.items()}
    ranks = {alert: each.levels.rank for alert, each in alerts.items()}
    highest, lowest = np.max([*ranks.values()], 0), np.min([*ranks.values()], 0)
    ranks["most urgent"] = np.where(highest == RANKS["none"], lowest, highest)
    for alert, rank in ranks.items():
        shares = [np.average(rank == value, weights=alerts["fog"].row_s) for value in RANKS.values()]
        cost = ""
        if alert in alerts:
            watch = alerts[alert].score_tier(alerts[alert].levels, "watch", DayBootstrap(hindcast.days))
            cost = f"{watch.announced_share.value:11.0%}{watch.false_episodes_a_month.value:15.1f}"
            cost += f"  {settings[alert].event}"
        print(f"{name:<8}{alert:<12}{''.join(f'{share:9.1%}' for share in shares)}{cost}")


def time_on_the_box(site: SiteHistory, nowcaster: Nowcaster) -> None:
    """Around the densest fog, where reasons and clearing are worked out too."""
    densest = int(np.nanargmin(site.history.column(nowcaster.basis)[200:-50])) + 200
    histories = [site.history.rows(slice(row - 150, row)) for row in range(densest - 50, densest + 50)]
    start_s = time.process_time()
    nowcasts = [nowcaster.issue(ModelInputs(history)) for history in histories]
    nowcast_us = 1e4 * (time.process_time() - start_s)
    print(f"\nnowcast {nowcast_us:.0f} µs")
    for label, step in (("alert", AlertTracker(AlertSettings()).update), ("skill", SkillTracker().add)):
        start_s = time.process_time()
        for history, nowcast in zip(histories, nowcasts, strict=True):
            step(history, nowcast)
        step_us = 1e4 * (time.process_time() - start_s)
        print(f"{label} {step_us:.0f} µs, {step_us / nowcast_us:.2f} of a nowcast")


def bundle_for(site: SiteHistory, folder: Path | None) -> Bundle:
    split_s = SPLITS[site.name].time_s
    if folder is None:
        return train_site(before(site, split_s)).bundle()
    bundle = load_bundle(folder / f"{site.name}.fogmodel")
    if bundle.manifest.sources_overlapping(site.latitude, site.longitude, split_s, np.inf):
        raise click.ClickException(f"{site.name}.fogmodel has seen the test period")
    return bundle


@click.command(help=__doc__)
@click.option("--starter", is_flag=True)
@click.option("--choose", "choosing", is_flag=True)
@click.option("--bundles", type=Path, help="A folder of SITE.fogmodel files, to save training them.")
def main(starter: bool, choosing: bool, bundles: Path | None) -> None:
    if starter:
        print(f"{'':20}{''.join(f'{level:>9}' for level in RANKS)}{'announced':>11}{'false a month':>15}")
        for name in SPLITS:
            time_at_each_level(name)
        return
    if choosing:
        choose({name: out_of_fold(name) for name in SPLITS})
        return
    hindcasts = {}
    for name, split in SPLITS.items():
        site = load(name)
        nowcaster = archive_nowcaster(bundle_for(site, bundles), site.history, site.latitude, site.longitude)
        hindcasts[name] = run_hindcast(nowcaster, site.inputs, site.longitude, split.time_s)
    score(hindcasts)
    time_on_the_box(site, nowcaster)


if __name__ == "__main__":
    main()
