"""Working through many rows a batch at a time, so that memory does not grow with their number."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Rows = TypeVar("Rows", bound=np.generic)
Result = TypeVar("Result", bound=np.generic)


def batches(rows: NDArray[Rows], size: int) -> list[NDArray[Rows]]:
    """Views of at most `size` rows, in order. No rows give one empty batch, so results keep their shape."""
    return [rows[first : first + size] for first in range(0, len(rows) or 1, size)]


def in_batches(
    work: Callable[[NDArray[Any]], NDArray[Result]], rows: NDArray[Any], size: int
) -> NDArray[Result]:
    """The same as `work(rows)`, where `work` gives one result for each row."""
    return np.concatenate([work(batch) for batch in batches(rows, size)])
