"""The thread that feeds a stream."""

import sys
import threading
from collections.abc import Callable, Generator, Iterator
from typing import Any

from unscatter._link import Link
from unscatter._wire import Message
from unscatter.errors import InvalidInput

# Enough to keep the server busy, and few enough that a slow reader holds the camera's iterator up.
_MOST_UNANSWERED = 8


class _Feeder:
    """gRPC runs `requests` on a thread of its own, where an exception would only be logged."""

    def __init__(
        self, items: Iterator[Any], request_of: Callable[[Any], Message], room: int
    ) -> None:
        self._items = items
        self._request_of = request_of
        self._room = threading.Semaphore(room)
        self._reading = threading.Lock()
        self._stopped = False
        self.failure: BaseException | None = None

    def requests(self, setup: Message) -> Iterator[Message]:
        yield setup
        try:
            while self._room.acquire() and not self._stopped:
                with self._reading:
                    item = self if self._stopped else next(self._items, self)
                if item is self:
                    return
                yield self._request_of(item)
        except GeneratorExit:
            raise
        except BaseException as error:
            self.failure = error

    def count_answer(self) -> None:
        self._room.release()

    def stop(self) -> None:
        """Waits up to a second for a read in progress, so the user may then close the camera."""
        self._stopped = True
        self._room.release()
        if self._reading.acquire(timeout=1):
            self._reading.release()


def exchange(
    link: Link,
    method: str,
    setup: Message,
    items: Iterator[Any],
    request_of: Callable[[Any], Message],
    *,
    answers_each: bool = True,
    timeout: float | None = None,
) -> Generator[Message, None, None]:
    """Yields the answer to the setup, and then the others: usually one for each item.

    What `items` or `request_of` raise is raised here, after the answers before it.
    """
    feeder = _Feeder(items, request_of, _MOST_UNANSWERED if answers_each else sys.maxsize)
    try:
        with link.stream(method, feeder.requests(setup), timeout) as responses:
            yield next(responses)
            for response in responses:
                feeder.count_answer()
                yield response
    except InvalidInput:
        if feeder.failure is None:  # Otherwise the server only misses what did not come.
            raise
    finally:
        feeder.stop()
    if feeder.failure is not None:
        raise feeder.failure
