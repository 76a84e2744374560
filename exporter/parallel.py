"""Using every core without the result depending on how many there are."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import joblib
from threadpoolctl import threadpool_limits
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 4


def in_order(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """One thread for each item and none within it. Only a few results are ever waiting."""
    threads = min(joblib.cpu_count(), _MOST_THREADS)
    # The OpenMP limit is each thread's own.
    pool = ThreadPoolExecutor(threads, initializer=lambda: threadpool_limits(1, "openmp"))
    pending: deque[Future[Result]] = deque()
    try:
        with threadpool_limits(1):
            for item in items:
                pending.append(pool.submit(work, item))
                if len(pending) > 2 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item], what: str) -> list[Result]:
    """The same, with a progress bar."""
    return list(tqdm(in_order(work, items), what, len(items), leave=False, disable=None))
