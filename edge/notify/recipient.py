"""Delivery through Apprise. Each recipient has a thread, so that a dead gateway delays no other."""

import logging
import os
import re
import threading
import time
from collections import deque
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import apprise

from edge.clock import utc
from edge.config.passwords import read_password
from edge.errors import UserError
from edge.notify.rules import Notice

_MOST_WAITING = 200
_GIVE_UP_AFTER_S = 24 * 3600
_RETRY_FIRST_S = 2
_RETRY_LONGEST_S = 300
_LATE_S = 120
_TIMEOUT_S = 60

log = logging.getLogger("fogwatch")


class Waiting(NamedTuple):
    time_s: float
    notice: Notice


# What these log may quote the secrets in a URL.
for _name in ("apprise", "urllib3"):
    logging.getLogger(_name).propagate = False


def read_url(path: Path) -> str:
    """The unit hands over its directory of URL files as credentials, as its user cannot enter that."""
    credential = None if os.access(path, os.R_OK) else read_password(None, f"notify_{path.name}")
    text = credential or read_password(path, "") or ""
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    if len(lines) != 1:
        raise UserError(f"{path} must hold one Apprise URL: give each recipient a [[notify]] and a file")
    return lines[0]


class Recipient:
    def __init__(self, url_file: Path) -> None:
        self.name = url_file.name
        url = read_url(url_file)
        parts = re.split(r"[/:@?&=,]+", url)[1:]
        secrets = {spelling for part in parts for spelling in (part, unquote(part)) if len(spelling) > 3}
        self._secrets = sorted(secrets, key=len, reverse=True)
        self._apprise = apprise.Apprise(
            asset=apprise.AppriseAsset(app_id="Fogwatch", app_desc="Fogwatch", async_mode=False)
        )
        if not self._apprise.add(url):
            raise UserError(
                f"{url_file} does not hold a usable Apprise URL: compare it with Apprise's manual"
            )
        self._waiting: deque[Waiting] = deque()
        self._changed = threading.Condition()
        self.thread = threading.Thread(target=self._run, name="delivery", daemon=True)

    def waiting(self) -> list[Waiting]:
        with self._changed:
            return list(self._waiting)

    def post(self, item: Waiting) -> None:
        with self._changed:
            if len(self._waiting) >= _MOST_WAITING:
                log.warning(
                    "%s: too many messages wait, so this is dropped: %s",
                    self.name,
                    self._waiting.popleft().notice.title,
                )
            self._waiting.append(item)
            self._changed.notify()

    def send(self, item: Waiting) -> str | None:
        """The cause, if it fails."""
        kind, title, body = item.notice
        late = "DELAYED " if time.time() - item.time_s > _LATE_S else ""
        result = self._apprise.notify(
            title=late + " ".join(title.split())[:150],
            body=f"{utc(item.time_s):%d %b %H:%M} UTC. {body[:1000]}",
            notify_type=apprise.NotifyType(kind),
            body_format=apprise.NotifyFormat.TEXT,
            timeout=_TIMEOUT_S,
            log_level=logging.WARNING,
        )
        with result:
            if result:
                return None
            words = next((entry.message for entry in result.logs()), "no cause was given")
        for secret in self._secrets:
            words = words.replace(secret, "...")
        return " ".join(words.split())[:200]

    def _run(self) -> None:
        retry_s, last_problem = _RETRY_FIRST_S, None
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                item = self._waiting[0]
            problem = self.send(item)
            if problem and time.time() - item.time_s < _GIVE_UP_AFTER_S:
                if problem != last_problem:
                    log.warning("%s: not delivered, and will be tried again: %s", self.name, problem)
                time.sleep(retry_s)
                retry_s, last_problem = min(2 * retry_s, _RETRY_LONGEST_S), problem
                continue
            log.info("%s: %s: %s", self.name, "gave up after a day" if problem else "sent", item.notice.title)
            retry_s, last_problem = _RETRY_FIRST_S, None
            with self._changed:
                if self._waiting and self._waiting[0] is item:
                    self._waiting.popleft()
