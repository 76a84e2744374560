"""The operating category and the low-visibility-procedure (LVP) state that the weather calls for."""

from itertools import pairwise
from typing import Annotated, Generic, Literal, TypeVar

from msgspec import Meta, Struct

from edge.errors import UserError

# Categories II and III are defined by RVR, so without it all that can be said is `below_cat_1`.
Category = Literal["cat_1", "below_cat_1", "cat_2", "cat_3a", "cat_3b", "below_cat_3b", "unknown"]
Lvp = Literal["off", "prepare", "in_force", "unknown"]
CATEGORIES: tuple[Category, ...] = ("cat_1", "below_cat_1", "cat_2", "cat_3a", "cat_3b", "below_cat_3b")
LVP_STATES: tuple[Lvp, ...] = ("off", "prepare", "in_force")

Metres = Annotated[float, Meta(ge=0, le=10_000)]
Minutes = Annotated[float, Meta(ge=0, le=120)]
State = TypeVar("State", bound=str)

_DESCENDING = (
    ("cat_1_rvr_m", "cat_2_rvr_m", "cat_3a_rvr_m", "cat_3b_rvr_m"),
    ("cat_1_ceiling_m", "cat_2_ceiling_m"),
    ("prepare_rvr_m", "lvp_rvr_m"),
    ("prepare_visibility_m", "lvp_visibility_m"),
    ("prepare_ceiling_m", "lvp_ceiling_m"),
)


class OperationsSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`[operations]`. A value under a limit is worse; one exactly on it is not."""

    cat_1_rvr_m: Metres = 550
    cat_2_rvr_m: Metres = 300
    cat_3a_rvr_m: Metres = 175
    cat_3b_rvr_m: Metres = 50
    cat_1_visibility_m: Metres = 800
    cat_1_ceiling_m: Metres = 60
    cat_2_ceiling_m: Metres = 30
    prepare_rvr_m: Metres = 800
    prepare_visibility_m: Metres = 1500
    prepare_ceiling_m: Metres = 90
    lvp_rvr_m: Metres = 550
    lvp_visibility_m: Metres = 800
    lvp_ceiling_m: Metres = 60
    controlling: Literal["lowest", "touchdown"] = "lowest"
    needs_ceiling: bool = False
    margin_pct: Annotated[float, Meta(ge=0, le=100)] = 10
    category_hold_min: Minutes = 5
    lvp_hold_min: Minutes = 10

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            # A limit in kilometres or miles would never be reached, so LVP would stay off in any fog.
            if name.endswith("_m") and 0 < getattr(self, name) < 10:
                raise UserError(f"{name} is in metres, so {getattr(self, name):g} is too small")
        for names in _DESCENDING:
            for higher, lower in pairwise(names):
                if getattr(self, higher) < getattr(self, lower):
                    raise UserError(
                        f"{higher} ({getattr(self, higher):g}) must not be under "
                        f"{lower} ({getattr(self, lower):g})"
                    )

    def category_level(self, rvr_m: float, visibility_m: float, ceiling_m: float, has_rvr: bool) -> int:
        """An index into CATEGORIES. A quantity that does not count is infinite."""
        if rvr_m < self.cat_3a_rvr_m:
            return 5 if rvr_m < self.cat_3b_rvr_m else 4
        if rvr_m < self.cat_2_rvr_m or (has_rvr and ceiling_m < self.cat_2_ceiling_m):
            return 3
        if rvr_m < self.cat_1_rvr_m or ceiling_m < self.cat_1_ceiling_m:
            return 2 if has_rvr else 1
        return 1 if visibility_m < self.cat_1_visibility_m else 0

    def lvp_level(self, rvr_m: float, visibility_m: float, ceiling_m: float) -> int:
        """An index into LVP_STATES. A quantity that does not count is infinite."""
        if rvr_m < self.lvp_rvr_m or visibility_m < self.lvp_visibility_m or ceiling_m < self.lvp_ceiling_m:
            return 2
        return int(
            rvr_m < self.prepare_rvr_m
            or visibility_m < self.prepare_visibility_m
            or ceiling_m < self.prepare_ceiling_m
        )

    def lvp_limits_m(self, state: Lvp) -> tuple[float, float, float]:
        """Of RVR, visibility and ceiling."""
        if state == "in_force":
            return self.lvp_rvr_m, self.lvp_visibility_m, self.lvp_ceiling_m
        return self.prepare_rvr_m, self.prepare_visibility_m, self.prepare_ceiling_m


class Hysteresis(Generic[State]):
    """A state that worsens at once, and improves only once the weather has stayed clearly better."""

    def __init__(self, best_first: tuple[State, ...], hold_min: float) -> None:
        self._states = best_first
        self._hold_s = hold_min * 60
        self._level = 0
        self._better_since_s: float | None = None
        self._better_level = 0

    @property
    def held(self) -> State:
        """The last state that was known, also while the state is unknown."""
        return self._states[self._level]

    def restore(self, state: State) -> None:
        """The time to improve starts again, as nobody has watched the weather."""
        self._level, self._better_since_s = self._states.index(state) if state in self._states else 0, None

    def restart_hold(self) -> None:
        self._better_since_s = None

    def update(
        self, time_s: float, level: int, level_with_margin: int, complete: bool, unconfirmed: bool = False
    ) -> State | None:
        """None is unknown: with an input missing, the rest can show bad weather, never good or better."""
        if not complete and (level == 0 or level < self._level):
            self._better_since_s = None
            return None
        if unconfirmed:  # it shows, but starts no hold
            return self._states[max(self._level, level)]
        if level_with_margin >= self._level:
            self._level = max(self._level, level)
            self._better_since_s = None
            return self._states[self._level]
        if self._better_since_s is None:
            self._better_since_s, self._better_level = time_s, level_with_margin
        self._better_level = max(self._better_level, level_with_margin)
        if time_s - self._better_since_s >= self._hold_s:
            self._level, self._better_since_s = self._better_level, None
        return self._states[self._level]
