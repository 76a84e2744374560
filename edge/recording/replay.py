"""What the box would have said, given a recording."""

import logging
from collections.abc import Iterable, Iterator

from edge.clock import Clock, epoch_s
from edge.config.tables import Config
from edge.core.core import Core, Output
from edge.core.inputs import Input, Started
from edge.core.payloads import Message
from edge.errors import UserError
from edge.storage.model_loading import load_model

log = logging.getLogger(__name__)


def replay_messages(config: Config, inputs: Iterable[Input]) -> Iterator[Message]:
    """It touches no store, port or broker."""
    outputs = _outputs(config, _checked(config, inputs))
    return (output for output in outputs if isinstance(output, Message))


def _outputs(config: Config, inputs: Iterable[Input]) -> Iterator[Output]:
    model = load_model(config)
    core = None
    for item in inputs:
        if core is None or isinstance(item, Started):
            core = Core(config, item if isinstance(item, Started) else Started(item.time), Clock(), model)
            yield from core.announce()
        yield from core.handle(item)
    if core is None:
        raise UserError("the recording is empty")
    yield from core.advance(epoch_s(item.time) + 1e-3)


def _checked(config: Config, inputs: Iterable[Input]) -> Iterator[Input]:
    known, heard = set(config.source_names), set()
    for item in inputs:
        name = getattr(item, "sensor", None)
        if name is not None and name not in heard:
            heard.add(name)
            if name not in known:
                log.warning("the configuration has no sensor named %r, so its lines are skipped", name)
        yield item
    if heard and not heard & known:
        raise UserError(f"the configuration has none of the recording's sensors: {', '.join(sorted(heard))}")
