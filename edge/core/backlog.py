"""For a replay: many minutes' forecasts cost little more than one, so they are worked out together."""

from collections.abc import Iterable

from edge.core.forecasting import Forecasting, Occasion
from edge.core.history_buffer import Row
from edge.core.payloads import Message


class Backlog:
    """Holds a core's messages back until the forecasts between them are made, so their order stays."""

    def __init__(self) -> None:
        self._ready: list[Message] = []
        self._forecasting: Forecasting | None = None
        self._occasions: list[Occasion] = []
        self._following: list[list[Message]] = []  # what the core said after each occasion

    def postpone(self, forecasting: Forecasting, occasion: Occasion) -> None:
        if self._occasions and not (forecasting is self._forecasting and self._continues(occasion)):
            self.work_off()
        self._forecasting = forecasting
        self._occasions.append(occasion)
        self._following.append([])

    def add(self, outputs: Iterable[Message | Row]) -> None:
        for output in outputs:
            if isinstance(output, Message):
                (self._following[-1] if self._following else self._ready).append(output)

    def work_off(self) -> None:
        if self._forecasting and self._occasions:
            for issued, following in zip(
                self._forecasting.issue(self._occasions), self._following, strict=True
            ):
                self._ready += issued + following
            self._occasions, self._following = [], []

    def take(self, everything: bool = False) -> list[Message]:
        """The messages that wait for nothing, or all of them."""
        if everything:
            self.work_off()
        ready, self._ready = self._ready, []
        return ready

    def _continues(self, occasion: Occasion) -> bool:
        """Whether its inputs are those of the occasion before, with one more row.

        The half-hourly scores must not see later learning, so they end a batch. That also keeps the 25 hours
        that its first features look back within the 26 hours of its last history.
        """
        last = self._occasions[-1]
        old, new = last.inputs, occasion.inputs
        return (
            not last.reports_skill
            and occasion.clock_trusted == last.clock_trusted
            and new.site.time_s[-2:-1].tolist() == [old.site.time_s.item(-1)]
            and new.site.columns.keys() == old.site.columns.keys()
            and [*map(id, (new.taf, new.guidance, *new.neighbours))]
            == [*map(id, (old.taf, old.guidance, *old.neighbours))]
        )
