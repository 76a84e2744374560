"""What a box has learned of its site, through restarts and changes of model."""

import zlib
from collections import defaultdict

import msgspec
import numpy as np
from msgspec import Struct

from edge.errors import UserError
from edge.nowcast.history import History
from edge.nowcast.learning.corrector import Corrector
from edge.nowcast.learning.evidence import Indexes, Stored
from edge.nowcast.learning.situations import SITUATIONS
from edge.nowcast.model.forecaster import Predictions
from edge.nowcast.nowcaster import Nowcaster

_FORMAT_VERSION = 1
_MODELS_KEPT = 4  # so that a spell on the fallback, or a bundle that is tried and removed, loses nothing
_TOTALS = 4


class LearningGain(Struct, frozen=True):
    event: str
    lead_min: int
    cases: int  # one in ten minutes
    events: int
    brier_skill: float | None  # over the bundle's uncorrected forecasts; null until the event has occurred


class _State(Struct):
    format_version: int = _FORMAT_VERSION
    site: dict[str, Stored] = {}  # by the kind of visibility
    models: dict[str, dict[str, Stored]] = {}  # the one that was used last is the last
    totals: Stored = {}


class _Version(Struct):
    format_version: int


class Learner:
    def __init__(self, state: bytes | None = None) -> None:
        """Raises UserError if `state` is damaged or from a newer release."""
        self._state = _decode(state) if state else _State()
        self._corrector: Corrector | None = None

    def correct(
        self, nowcaster: Nowcaster, history: History, rows: Indexes, said: Predictions
    ) -> Predictions:
        """What the nowcaster said at these rows, corrected by the outcomes known at each.

        Call it in time order. The thresholds that it gives are [row, event, lead].
        """
        if not len(rows):
            return said
        if self._corrector is None or self._corrector.nowcaster is not nowcaster:
            self._corrector = self._take_up(nowcaster)
        return self._corrector.correct(
            history.rows(slice(rows[0], rows[0] + 1) if len(rows) == 1 else rows), said
        )

    def forget_pending(self) -> None:
        """After a step of the clock, forecasts can no longer be paired with their outcomes."""
        if self._corrector:
            self._corrector.forget_pending()

    def state(self) -> bytes:
        """Forecasts that are not yet due are left out."""
        self._store()
        return zlib.compress(msgspec.msgpack.encode(self._state), 1)

    def gains(self) -> list[LearningGain]:
        """For the present model's targets, since the box first ran."""
        self._store()
        gains = []
        for target in self._corrector.targets if self._corrector else ():
            cases, events, bundle_error, error = self._state.totals[target]
            skill = round(1 - error / bundle_error, 3) if events and bundle_error else None
            if cases:
                gains.append(LearningGain(*target, int(cases), int(events), skill))
        return gains

    def _take_up(self, nowcaster: Nowcaster) -> Corrector:
        self._store()
        bundle, models = nowcaster.bundle, self._state.models
        name = f"{bundle.id} {nowcaster.basis} {'graphs' if bundle.scorer else 'chain'}"
        model = models[name] = defaultdict(dict, models.pop(name, {}))
        for oldest in list(models)[:-_MODELS_KEPT]:
            del models[oldest]
        return Corrector(nowcaster, self._state.site.setdefault(nowcaster.basis, {}), model)

    def _store(self) -> None:
        if self._corrector:
            self._corrector.store()
            totals = self._state.totals
            for target, added in zip(self._corrector.targets, self._corrector.totals.T, strict=True):
                totals[target] = (added + totals.get(target, 0)).tolist()
            self._corrector.totals[:] = 0


def _decode(data: bytes) -> _State:
    try:
        packed = zlib.decompress(data)
        if msgspec.msgpack.decode(packed, type=_Version).format_version > _FORMAT_VERSION:
            raise UserError("what the box has learned was stored by a newer Fogwatch: upgrade to read it")
        state = msgspec.msgpack.decode(packed, type=_State)
    except (zlib.error, UnicodeDecodeError, msgspec.DecodeError) as damage:
        raise UserError(f"the record of what the box has learned is damaged: {damage}") from damage
    evidence = [*state.site.values(), *(sums for model in state.models.values() for sums in model.values())]
    for stored, size in [(state.totals, _TOTALS), *((sums, 2 * SITUATIONS) for sums in evidence)]:
        if any(len(sums) != size or not np.isfinite(sums).all() for sums in stored.values()):
            raise UserError("the record of what the box has learned is damaged: its sums are incomplete")
    return state
