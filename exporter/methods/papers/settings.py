"""What `--set` may change. Each method offers some of these, and table.py holds its own defaults."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from edge.errors import UserError

Count = Annotated[int, Meta(ge=1, le=10_000)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    predictors: str = "poprad"
    window: Annotated[int, Meta(ge=1, le=5)] = 1  # observations, the present one included
    pca: bool = False
    balance: Literal["none", "gate", "smote"] = "none"
    rows: Annotated[int, Meta(ge=100, le=10_000_000)] = 10_000_000  # the most that one estimator learns from
    classes: bool = False  # one estimator for all the events at a lead, rather than one for each
    splits: Count = 100
    leaf: Count = 1
    cost: Annotated[float, Meta(gt=0, le=1e6)] = 1.0
    neighbours: Annotated[int, Meta(ge=1, le=500)] = 9
    percentile: Annotated[int, Meta(ge=1, le=99)] = 50
    order: Annotated[int, Meta(ge=1, le=4)] = 2
    units: Annotated[int, Meta(ge=1, le=2000)] = 100
    iterations: Count = 1000
    trees: Count = 100
    depth: Annotated[int, Meta(ge=1, le=40)] = 10
    epochs: Count = 10
    correction: bool = True
    up_to_m: Annotated[int, Meta(ge=1000, le=10_000)] = 10_000  # the highest visibility to learn from


def checked(settings: Any) -> Settings:
    try:
        return msgspec.convert(dict(settings), Settings)
    except msgspec.ValidationError as invalid:
        problem, _, name = str(invalid).partition(" - at `$.")
        raise UserError(
            f"the setting {name.rstrip('`')} is not allowed ({problem}): see docs/methods.md"
        ) from None
