"""What the box said, or would have said, given a recording."""

import logging
from collections.abc import Iterable, Iterator

from edge.clock import Clock, epoch_s
from edge.config.tables import Config
from edge.core.backlog import Backlog
from edge.core.core import Core
from edge.core.inputs import ClockChanged, Started
from edge.core.payloads import Message
from edge.errors import UserError
from edge.recording.comparison import Comparison
from edge.recording.setups import Setups
from edge.storage.input_log import Checkpoint, Line, Setup

_BREAKS = Setup, Started, ClockChanged

log = logging.getLogger(__name__)


def replay_messages(config: Config, inputs: Iterable[Line]) -> Iterator[Message]:
    """With this configuration and its model, whatever the recording says."""
    return Replay(Setups(config, follow_log=False)).messages(inputs)


class Replay:
    """It writes nothing, and touches no port or broker."""

    def __init__(self, setups: Setups) -> None:
        self.comparison = Comparison()
        self._setups = setups
        self._backlog = Backlog()
        self._core: Core | None = None
        self._last: Line | None = None
        self._heard: set[str] = set()
        self._heard_a_known_one = False

    def messages(self, lines: Iterable[Line]) -> Iterator[Message]:
        for messages in self._batches(lines):
            if self._setups.is_log:
                for message in messages:
                    self.comparison.read(message)
            yield from messages
        if self._heard and not self._heard_a_known_one:
            names = ", ".join(sorted(self._heard))
            raise UserError(f"the configuration has none of the recording's sensors: {names}")

    def _batches(self, lines: Iterable[Line]) -> Iterator[list[Message]]:
        backlog = self._backlog
        try:
            for line in lines:
                # What was said before these belongs to another configuration or another run.
                if messages := backlog.take(everything=isinstance(line, _BREAKS)):
                    yield messages
                self._read(line)
        except UserError:  # a damaged recording is replayed as far as it goes
            yield backlog.take(everything=True)
            raise
        if self._core is None or self._last is None:
            raise UserError("the recording is empty")
        backlog.add(self._core.advance(epoch_s(self._last.time) + 1e-3))
        yield backlog.take(everything=True)

    def _read(self, line: Line) -> None:
        setups, backlog, core = self._setups, self._backlog, self._core
        if isinstance(line, Setup):
            if setups.read(line) and core and line.model_state != "loading":
                backlog.add(core.advance(epoch_s(line.time)))
                backlog.add(core.use(setups.model))
            return
        if core is None or isinstance(line, Started):
            start = line.start if isinstance(line, Checkpoint) else line
            started = start if isinstance(start, Started) else Started(line.time)
            self.comparison.begin(started, from_a_start=started is line)
            self._core = core = Core(setups.config, started, Clock(), setups.model, backlog)
            backlog.add(core.announce())
        if not isinstance(line, Checkpoint):
            self._check_sensor(getattr(line, "sensor", None))
            self.comparison.follow(line)
            backlog.add(core.handle(line))
        self._last = line

    def _check_sensor(self, name: str | None) -> None:
        if name is None or name in self._heard:
            return
        self._heard.add(name)
        config = self._setups.config
        if name in config.source_names or (name == "camera" and config.camera):
            self._heard_a_known_one = True
        else:
            log.warning("the configuration has no sensor named %r, so its lines are skipped", name)
