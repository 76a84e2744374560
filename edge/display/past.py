"""What the screen showed at an earlier time, from the box's record."""

import math

from edge.clock import utc
from edge.config.tables import Config
from edge.core.lifetimes import MINUTELY_LIFETIME_S
from edge.display.site import SiteState, Snapshot
from edge.display.words import CeilingUnit
from edge.errors import UserError
from edge.storage.record import Record

_STEPPED_KINDS = ("alert", "lvp", "category", "service")
_SEARCHED_S = 31 * 86_400


class Past:
    """Its methods read files, and raise OSError."""

    def __init__(self, config: Config, unit: CeilingUnit, simulated: bool) -> None:
        self.record = Record.of(config, simulated)
        self._site = config.site
        self._unit = unit

    def exists(self) -> bool:
        try:
            return self.record.directory.is_dir()
        except OSError:
            return False

    def at(self, time_s: float, with_pictures: bool = False) -> Snapshot:
        site = SiteState(self._site.id, self._site.name, self._unit)
        return site.recall(self.record.payloads_at(time_s, with_pictures), time_s)

    def change_near(self, time_s: int, later: bool) -> int:
        """The first whole second that shows the previous or the next change, or `time_s` if there is none."""
        period_s = (time_s, time_s + _SEARCHED_S) if later else (time_s - _SEARCHED_S, time_s)
        changes = (change for change in self.record.changes(*period_s) if change.kind in _STEPPED_KINDS)
        times_s = {math.ceil(change.time.timestamp()) for change in changes} - {time_s}
        return min(times_s, default=time_s) if later else max(times_s, default=time_s)


def recall_for_terminal(config: Config, unit: CeilingUnit, simulated: bool, time_s: float) -> Snapshot:
    """A time outside the record is a mistake. A gap inside it is an answer."""
    past = Past(config, unit, simulated)
    span_s = past.record.span()
    if span_s is None and not simulated and Past(config, unit, True).record.span():
        raise UserError("there is only a record of runs on a simulated clock: add --simulated to read it")
    if span_s is None:
        raise UserError(f"there is no record in {past.record.directory}: run this on the box")
    first, last = (f"{utc(each_s):%Y-%m-%d %H:%M}" for each_s in span_s)
    if not span_s[0] <= time_s <= span_s[1] + MINUTELY_LIFETIME_S:
        raise UserError(f"the record covers {first} to {last} UTC: choose a time in that period")
    return past.at(time_s)
