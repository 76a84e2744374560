"""The payload of the one topic that is not retained."""

from datetime import datetime

from edge.core.changes import Change


class ChangePayload(Change, frozen=True, kw_only=True, omit_defaults=False):
    """One change. It tells of the past and may come late, so `expires` equals `time`."""

    expires: datetime
    simulated: bool
