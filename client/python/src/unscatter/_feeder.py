"""The thread that feeds a stream, through as many calls as it takes."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any

from unscatter._link import Link
from unscatter._wire import Message
from unscatter.errors import Denied, InvalidInput, UnscatterError

# Enough to keep the server busy, and few enough that a slow reader holds the camera's iterator up.
_MOST_UNANSWERED = 8


@dataclass(frozen=True)
class Resuming:
    """How a stream goes on in a new call, when its server has ended it or gone away."""

    seconds: float
    """How long to try for."""
    restoring: Callable[[Message, Message], Message | None]
    """Is told each request and its answer. Returns what a new call must be sent first by now."""


class _Feeder:
    """Makes requests of the items on a thread of its own, and keeps each until it is answered."""

    def __init__(self, items: Iterator[Any], request_of: Callable[[Any], Message]) -> None:
        self._items = items
        self._request_of = request_of
        self._changed = threading.Condition()
        self._kept: deque[Message] = deque()
        self._sent = 0  # Of those, in the present call.
        self._call = 0
        self._has_ended = False
        self._is_stopped = False
        self._thread = threading.Thread(target=self._read, daemon=True)
        self.failure: BaseException | None = None

    def start(self) -> None:
        self._thread.start()

    def _read(self) -> None:
        try:
            while self._wait_for_room() and (item := next(self._items, self)) is not self:
                request = self._request_of(item)
                with self._changed:
                    self._kept.append(request)
                    self._changed.notify_all()
        except BaseException as error:
            self.failure = error
        with self._changed:
            self._has_ended = True
            self._changed.notify_all()

    def _wait_for_room(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._is_stopped or len(self._kept) < _MOST_UNANSWERED)
            return not self._is_stopped

    def requests(self, setup: Message, keep: bool) -> Iterator[Message]:
        """For a new call, which gRPC reads on yet another thread. The one before gets no more."""
        with self._changed:
            self._call += 1
            self._sent = 0
            self._changed.notify_all()
            return self._requests(self._call, setup, keep)

    def _requests(self, call: int, setup: Message, keep: bool) -> Iterator[Message]:
        def is_over() -> bool:
            return self._is_stopped or call != self._call

        yield setup
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: is_over() or self._has_ended or self._sent < len(self._kept)
                )
                if is_over() or self._sent == len(self._kept):
                    return
                request = self._kept[self._sent]
                self._sent += 1
                if not keep:
                    self.take_answered()
            yield request

    def take_answered(self) -> Message:
        with self._changed:
            self._sent -= 1
            self._changed.notify_all()
            return self._kept.popleft()

    def wait_for_work(self, first: Message | None) -> bool:
        """After a call has broken. False if no more will come. `first` is sent first."""
        with self._changed:
            self._call += 1
            self._changed.wait_for(lambda: self._kept or self._has_ended)
            if self._kept and first is not None:
                self._kept.appendleft(first)
            return bool(self._kept)

    def stop(self) -> None:
        """Waits up to a second for a read in progress, so the user may then close the camera."""
        with self._changed:
            self._is_stopped = True
            self._changed.notify_all()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join(timeout=1)


def exchange(
    link: Link,
    method: str,
    setup: Message,
    items: Iterator[Any],
    request_of: Callable[[Any], Message],
    *,
    answers_each: bool = True,
    timeout: float | None = None,
    resuming: Resuming | None = None,
) -> Generator[Message, None, None]:
    """Yields the answer to the setup, and then the others: usually one for each item.

    What `items` or `request_of` raise is raised here, after the answers before it.
    """
    feeder = _Feeder(items, request_of)
    opened = restoring = None
    outage: float | None = None
    try:
        while True:
            try:
                responses, first = link.open(
                    method, lambda: feeder.requests(setup, answers_each), timeout
                )
                with responses:
                    if opened is None:
                        opened = first
                        feeder.start()
                        yield first
                    else:
                        _check_same(opened.opened, first.opened)
                    for response in responses:
                        if answers_each:
                            request = feeder.take_answered()
                            restoring = resuming and resuming.restoring(request, response)
                            outage = outage if request is restoring else None
                        yield response
                break
            except UnscatterError as error:
                # The token that a call began with may since have been replaced in its file.
                may_retry = error.may_retry or (isinstance(error, Denied) and outage is None)
                if opened is None or resuming is None or resuming.seconds == 0 or not may_retry:
                    raise
                # A server ends a stream that is long silent. The next waits until there is work.
                if not feeder.wait_for_work(restoring):
                    break
                restoring = None
                outage = outage or time.monotonic()
                if (so_far := time.monotonic() - outage) >= resuming.seconds:
                    raise
                time.sleep(min(so_far, 2))  # So the pauses double.
    except InvalidInput:
        if feeder.failure is None:  # Otherwise the server only misses what did not come.
            raise
    finally:
        feeder.stop()
    if feeder.failure is not None:
        raise feeder.failure


def _check_same(before: Message, now: Message) -> None:
    if (before.version, before.setup) != (now.version, now.setup):
        raise UnscatterError(
            f"the server came back as release {now.version}, with other settings or code than the "
            "first lines had"
        )
