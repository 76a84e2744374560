"""For a replay: many minutes' forecasts cost little more than one, so they are worked out together."""

from collections.abc import Iterable

from edge.core.forecasting import Forecasting, Occasion
from edge.core.history_buffer import Row
from edge.core.payloads import Message
from edge.nowcast.inputs import ModelInputs


class Backlog:
    """Holds a core's messages back until the forecasts between them are made, so their order stays."""

    def __init__(self) -> None:
        self._ready: list[Message] = []
        self._forecasting: Forecasting | None = None
        self._stretches: list[list[Occasion]] = []  # in each, one history grows by a row at a time
        self._following: list[list[Message]] = []  # what the core said after each occasion

    def postpone(self, forecasting: Forecasting, occasion: Occasion) -> None:
        last = self._stretches[-1][-1] if self._stretches else None
        if last and not (forecasting is self._forecasting and _may_share_batch(last, occasion)):
            self.work_off()
        self._forecasting = forecasting
        if not (last and self._stretches and _continues(last.inputs, occasion.inputs)):
            self._stretches.append([])
        self._stretches[-1].append(occasion)
        self._following.append([])

    def add(self, outputs: Iterable[Message | Row]) -> None:
        for output in outputs:
            if isinstance(output, Message):
                (self._following[-1] if self._following else self._ready).append(output)

    def work_off(self) -> None:
        if self._forecasting and self._stretches:
            for issued, following in zip(
                self._forecasting.issue(self._stretches), self._following, strict=True
            ):
                self._ready += issued + following
            self._stretches, self._following = [], []

    def take(self, everything: bool = False) -> list[Message]:
        """The messages that wait for nothing, or all of them."""
        if everything:
            self.work_off()
        ready, self._ready = self._ready, []
        return ready


def _may_share_batch(last: Occasion, occasion: Occasion) -> bool:
    """The half-hourly scores must not see later learning, so they end a batch.

    That also keeps the 25 hours that a stretch's first features look back within the 26 of its last history.
    """
    old, new = last.inputs.site, occasion.inputs.site
    return (
        not last.reports_skill
        and occasion.clock_trusted == last.clock_trusted
        and new.time_s.item(-1) >= old.time_s.item(-1)
        and new.columns.keys() == old.columns.keys()
    )


def _continues(old: ModelInputs, new: ModelInputs) -> bool:
    """Whether they are the same inputs, with one more row."""
    others = [[*map(id, (each.taf, each.guidance, *each.neighbours))] for each in (old, new)]
    return new.site.time_s[-2:-1].tolist() == [old.site.time_s.item(-1)] and others[0] == others[1]
