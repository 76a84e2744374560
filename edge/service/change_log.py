"""Numbers the changes, adds those that no message shows, and hands them to the record and the broker."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from edge.clock import utc
from edge.core.changes import Change, ChangeDetector
from edge.core.inputs import Maintenance
from edge.core.payloads import Message
from edge.storage.record_writer import RecordWriter


class ChangeLog:
    def __init__(self, record: RecordWriter, send: Callable[[Change], None]) -> None:
        self.number = 0
        self.unsaved_kinds: set[str] = set()
        self._record = record
        self._send = send
        self._detector = ChangeDetector()

    def resume(self, now_s: float, last_number: int) -> None:
        """Carry on from the record. If the last run never stopped, note when it was last heard."""
        self.number = last_number
        with suppress(OSError):
            last = self._record.reader.last_change()
            if last is None or last.number < last_number:
                return
            self.number = last.number
            if last.kind != "service" or last.state != "stopped":
                heard_s = self._record.reader.last_heard_s(last.time.timestamp())
                # A clock that has come up behind must not move the loss, now or when it is set.
                known = last.clock_trusted and not self._record.clock_trusted
                time = utc(heard_s if known else min(heard_s, now_s - 0.001))
                text = "the service was killed or lost its power at about this time"
                self._add(Change(time, "service", "", "interrupted", text=text), time_is_known=known)

    def read(self, message: Message) -> None:
        for change in self._detector.read(message):
            self._add(change)
            if change.kind == "sensor" and change.previous == "maintenance" != change.state:
                self.note(change.time, "maintenance", change.subject, "ended")

    def maintenance(self, order: Maintenance, is_sensor: bool) -> None:
        if order.duration_s:
            text = ": ".join(filter(None, (order.by, order.reason)))
            details = {"by": order.by, "reason": order.reason, "duration_s": round(order.duration_s)}
            self.note(order.time, "maintenance", order.sensor, "started", text, details)
        elif not is_sensor:  # a sensor's end shows in its state
            self.note(order.time, "maintenance", order.sensor, "ended")

    def note(
        self,
        time: datetime,
        kind: str,
        subject: str,
        state: str,
        text: str = "",
        details: dict[str, Any] | None = None,
    ) -> None:
        self._add(Change(time, kind, subject, state, None, text, details or {}))

    def _add(self, change: Change, time_is_known: bool = False) -> None:
        self.number += 1
        trusted = time_is_known or self._record.clock_trusted
        change = replace(change, number=self.number, clock_trusted=trusted)
        self._record.add_change(change)
        self._send(change)
        self.unsaved_kinds.add(change.kind)
