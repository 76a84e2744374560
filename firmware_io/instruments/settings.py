"""The settings that an instrument's protocol depends on."""

import re
from typing import Annotated

import msgspec
from msgspec import Meta

ShortText = Annotated[str, Meta(min_length=1, max_length=500)]
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")  # in `pattern`
SKIPPED_FIELD = "-"  # in `fields`


class ProtocolSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    address: str | int | None = None
    poll_interval_s: Annotated[float, Meta(ge=0, le=3600)] | None = None  # 0: only listen
    message: int | None = None
    checksum: bool = False
    fields: tuple[str, ...] = ()
    pattern: ShortText | None = None
    poll: ShortText | None = None
    scale: dict[str, float] = {}
    light_steps: dict[str, Annotated[float, Meta(ge=0, le=100)]] = {}

    @property
    def named_quantities(self) -> list[str]:
        """The names in `pattern` and `fields`. The caller checks them against its table of quantities."""
        in_pattern = filter(None, PLACEHOLDER.findall(self.pattern or ""))
        return [*in_pattern, *(name for name in self.fields if name != SKIPPED_FIELD)]
