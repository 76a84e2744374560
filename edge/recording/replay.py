"""What the box said, or would have said, given a recording."""

import logging
from collections.abc import Iterable, Iterator

from edge.clock import Clock, epoch_s
from edge.config.tables import Config
from edge.core.core import Core, Output
from edge.core.inputs import Started
from edge.core.payloads import Message
from edge.errors import UserError
from edge.recording.comparison import Comparison
from edge.recording.setups import Setups
from edge.storage.input_log import Checkpoint, Line, Setup

log = logging.getLogger(__name__)


def replay_messages(config: Config, inputs: Iterable[Line]) -> Iterator[Message]:
    """With this configuration and its model, whatever the recording says."""
    return Replay(Setups(config, follow_log=False)).messages(inputs)


class Replay:
    """It writes nothing, and touches no port or broker."""

    def __init__(self, setups: Setups) -> None:
        self.comparison = Comparison()
        self._setups = setups
        self._heard: set[str] = set()
        self._heard_a_known_one = False

    def messages(self, lines: Iterable[Line]) -> Iterator[Message]:
        for output in self._outputs(lines):
            if isinstance(output, Message):
                if self._setups.is_log:
                    self.comparison.read(output)
                yield output
        if self._heard and not self._heard_a_known_one:
            names = ", ".join(sorted(self._heard))
            raise UserError(f"the configuration has none of the recording's sensors: {names}")

    def _outputs(self, lines: Iterable[Line]) -> Iterator[Output]:
        setups, core, last = self._setups, None, None
        for line in lines:
            if isinstance(line, Setup):
                if setups.read(line) and core and line.model_state != "loading":
                    yield from core.advance(epoch_s(line.time))
                    yield from core.use(setups.model)
                continue
            if core is None or isinstance(line, Started):
                start = line.start if isinstance(line, Checkpoint) else line
                started = start if isinstance(start, Started) else Started(line.time)
                self.comparison.begin(started, from_a_start=started is line)
                core = Core(setups.config, started, Clock(), setups.model)
                yield from core.announce()
            if not isinstance(line, Checkpoint):
                self._check_sensor(getattr(line, "sensor", None))
                self.comparison.follow(line)
                yield from core.handle(line)
            last = line
        if core is None or last is None:
            raise UserError("the recording is empty")
        yield from core.advance(epoch_s(last.time) + 1e-3)

    def _check_sensor(self, name: str | None) -> None:
        if name is None or name in self._heard:
            return
        self._heard.add(name)
        config = self._setups.config
        if name in config.source_names or (name == "camera" and config.camera):
            self._heard_a_known_one = True
        else:
            log.warning("the configuration has no sensor named %r, so its lines are skipped", name)
