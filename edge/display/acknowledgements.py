"""Which alarms have been acknowledged. They are shared by all pages, and kept beside the record."""

import logging
import os
import time
from pathlib import Path

from edge.clock import utc
from edge.config.tables import Config
from edge.core.changes import Change
from edge.display.alarms import Alarm, alarm_id
from edge.display.site import Snapshot
from edge.storage.record import ACKNOWLEDGEMENT_DIRECTORY, Record

_REMEMBERED_S = 62 * 86_400
_MOST_REMEMBERED = 10_000

log = logging.getLogger(__name__)


class Acknowledgements:
    def __init__(self, config: Config) -> None:
        self._own_id = config.site.id
        self._directory = config.storage.directory
        self._known: dict[tuple[str, str], None] = {}  # site and alarm, the oldest first
        try:
            if not self._directory.is_dir():  # this is not the box; systemd gives the unit a place
                self._directory = Path(os.environ.get("STATE_DIRECTORY", self._directory))
            self._load()
        except OSError as error:
            log.warning("The earlier acknowledgements cannot be read, so alarms may sound again: %s", error)

    def has(self, site_id: str, alarm: Alarm) -> bool:
        return (site_id, alarm.id) in self._known

    def add(self, site_id: str, alarm: Alarm) -> None:
        self._remember(site_id, alarm.id)

    def keep(self, site: Snapshot, alarm: Alarm, by: str) -> None:
        """Waits for the disk. A failure is logged, and the alarm stays silent until the server restarts."""
        words = "The loss of data" if alarm.level == "unknown" else f"The level {alarm.level}"
        change = Change(
            utc(int(site.now_s or time.time())),
            "acknowledgement",
            alarm.name,
            alarm.level,
            text=f"{words} was acknowledged from {by}.",
            details={"raised_since": alarm.raised_since.isoformat(), "by": by},
        )
        try:
            self._record(site.id, bool(site.simulated_speed)).acknowledge(change)
        except OSError as error:
            log.warning("An acknowledgement could not be stored: %s", error)

    def _record(self, site_id: str, simulated: bool = False) -> Record:
        """Those of other sites stay out of this site's record."""
        directory = self._directory / "simulated" if simulated else self._directory
        if site_id != self._own_id:
            directory = directory / ACKNOWLEDGEMENT_DIRECTORY / "sites" / site_id
        return Record(directory)

    def _load(self) -> None:
        others = (self._directory / ACKNOWLEDGEMENT_DIRECTORY).glob("sites/*")
        for site_id in [self._own_id, *(path.name for path in others)]:
            for change in self._record(site_id).changes(time.time() - _REMEMBERED_S, float("inf")):
                if change.kind == "acknowledgement":
                    raised_since = str(change.details.get("raised_since"))
                    self._remember(site_id, alarm_id(change.subject, change.state, raised_since))

    def _remember(self, site_id: str, identity: str) -> None:
        self._known[site_id, identity] = None
        if len(self._known) > _MOST_REMEMBERED:
            del self._known[next(iter(self._known))]
