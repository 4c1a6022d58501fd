"""What the package raises. Each carries the server's message where there is one."""


class UnscatterError(Exception):
    """A call that failed."""

    call_id: str = ""
    """Its id in the server's log, if it got there."""
    may_retry: bool = False
    """True if the same call may succeed after a pause."""


class InvalidInput(UnscatterError, ValueError):
    """The arguments are wrong, and would fail again."""


class Unavailable(UnscatterError, ConnectionError):
    """The server is not there, is stopping, or has lost its device."""

    may_retry = True


class NoRoom(UnscatterError):
    """The server is full, or the request is past its limits."""


class NotConverged(UnscatterError):
    """A solve reached `max_sweeps` without converging."""


class Denied(UnscatterError, PermissionError):
    """The token is missing, wrong, expired, or not an operator's."""


class Cancelled(UnscatterError):
    """An operator cancelled the call, or the connection was closed."""


class DeadlineExceeded(UnscatterError, TimeoutError):
    """The timeout passed, and the server has stopped the job."""
