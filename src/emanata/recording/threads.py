"""Several cores on one recording.

Whisper's decoder and the face networks are too small to share one call among threads, so each thread takes
a whole piece of the recording. The runtimes release Python's lock while they work.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@contextmanager
def one_thread_a_call() -> Iterator[None]:
    """Keep NumPy and OpenCV from sharing out small calls.

    Their threads would spin beside ours. NumPy's also round the spectrogram differently, which is enough
    to change a word now and then.
    """
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        cv2.setNumThreads(before)


@contextmanager
def thread_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """A pool whose waiting work is dropped when the block is left, as on Ctrl-C."""
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def threaded_map(work: Callable[[_Item], _Result], items: Iterable[_Item], threads: int) -> Iterator[_Result]:
    """`map` on several threads. Only a few items are taken ahead, so memory stays flat."""
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[_Result]] = deque()
    with thread_pool(threads) as pool:
        for item in items:
            pending.append(pool.submit(copy_context().run, work, item))  # with the progress listener
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


side_by_side = threaded_map  # its released name
