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

MOST_THREADS = 4


def in_order(
    work: Callable[[Item], Result], items: Sequence[Item], most_threads: int = MOST_THREADS
) -> Iterator[Result]:
    """One thread for each item and none within it. Only a few results are ever waiting."""
    threads = min(joblib.cpu_count(), most_threads)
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


def in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item], what: str, most_threads: int = MOST_THREADS
) -> list[Result]:
    """The same, with a progress bar."""
    return list(tqdm(in_order(work, items, most_threads), what, len(items), leave=False, disable=None))
