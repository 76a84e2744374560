"""Any instrument that sends lines of text, described by a pattern.

pattern = "{},GHI={solar_w_m2} W/m2,{}"

A quantity in braces is a number and empty braces skip a field. The rest must be there as written,
give or take blanks.
"""

import re

from firmware_io.errors import DeviceError
from firmware_io.instruments.framing import LINE_ENDS, Framing
from firmware_io.instruments.instrument import FrameError, Instrument
from firmware_io.instruments.settings import PLACEHOLDER, ProtocolSettings
from firmware_io.readings import Reading, Values

_NUMBER = r"(?>[-+]?(?:\d{1,9}(?:\.\d{0,9})?|\.\d{1,9})(?:[eE][-+]?\d)?)"
_UNKNOWN = r"/++|\*[*.]*+|-{2,}+|(?i:nan)"
_FIRST_WORD = re.compile(rb"\W*+([0-9A-Za-z]+)")
_LIGHTS = "light_setting_pct"


class Text(Instrument):
    framing = Framing(None, LINE_ENDS, 1024)
    can_be_spliced = True

    def __init__(self, settings: ProtocolSettings) -> None:
        super().__init__(settings)
        self._parts = PLACEHOLDER.split(settings.pattern or "")  # literal text and names, in turn
        self._names = [name for name in self._parts[1::2] if name]
        if not self._names:
            raise DeviceError('give a pattern with a quantity in braces, such as "GHI={solar_w_m2}"')
        if malformed := [name for name in self._names if not name.isidentifier()]:
            raise DeviceError(f"{malformed[0]!r} in pattern is not a quantity; write one like {{solar_w_m2}}")
        if len(set(self._names)) < len(self._names) or "" in self._parts[2:-1:2]:
            raise DeviceError("the pattern must name each quantity once, with some text between its fields")
        if "mor_10min_m" in self._names and "mor_1min_m" not in self._names:
            raise DeviceError("a pattern with mor_10min_m needs mor_1min_m too")
        if unused := {*settings.scale, *[_LIGHTS] * bool(settings.light_steps)} - set(self._names):
            raise DeviceError(f"scale or light_steps is given for {min(unused)}, which is not in the pattern")
        if not all(0 < abs(factor) < 1e9 for factor in settings.scale.values()):
            raise DeviceError("each scale must be a number other than 0")
        if bool(settings.poll) != bool(settings.poll_interval_s):
            raise DeviceError("give poll, the text that asks for a line, together with poll_interval_s")
        self._steps = {step.upper(): pct for step, pct in settings.light_steps.items()}
        self._pattern = re.compile(self._expression(), re.ASCII | re.DOTALL)

    def _expression(self) -> str:
        """Nothing in it can backtrack, so no line takes long to refuse."""
        expression = ""
        for index, part in enumerate(self._parts):
            if index % 2 == 0:
                blank = r"\s*+" if part.strip() or index in (0, len(self._parts) - 1) else r"\s++"
                expression += blank + "".join(re.escape(word) + r"\s*+" for word in part.split())
            elif not part:
                following = self._parts[index + 1]
                stop = re.escape(following.strip()[:1]) or r"\s"
                expression += f"[^{stop}]*+" if following else ".*+"
            elif part == _LIGHTS and self._steps:
                expression += rf"(?P<{part}>[\w.]++)"
            else:
                expression += f"(?:(?P<{part}>{_NUMBER})|{_UNKNOWN})"
        return expression

    def address_of(self, frame: bytes) -> bytes | None:
        word = _FIRST_WORD.match(frame) if self.address else None
        return word[1] if word else None

    def decode(self, frame: bytes) -> Reading:
        match = self._pattern.fullmatch(frame.decode(errors="replace"))
        if not match:
            raise FrameError("the line does not fit the pattern")
        values: dict[str, float | None] = {}
        warnings: tuple[str, ...] = ()
        for name, field in match.groupdict().items():
            if name == _LIGHTS and self._steps:
                values[name] = self._steps.get(field.upper())
                if values[name] is None:
                    warnings = (f"light step {field[:20]} is not in light_steps",)
            else:
                values[name] = None if field is None else float(field) * self.settings.scale.get(name, 1)
        return Reading(values, None, warnings)

    def polls(self) -> list[bytes]:
        return [self.settings.poll.encode()] if self.settings.poll else []

    def encode(self, values: Values) -> bytes:
        def field(place: re.Match[str]) -> str:
            name, value = place[1], values.get(place[1])
            if name == _LIGHTS and self._steps:
                return next((step for step, pct in self._steps.items() if pct == value), "unknown")
            if value is None:
                return "///" if name else "0"
            return f"{value / self.settings.scale.get(name, 1):.3f}"

        return PLACEHOLDER.sub(field, self.settings.pattern or "").encode() + b"\r\n"
