"""One connection: its credentials, its calls, their progress and their errors."""

import ipaddress
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import grpc

from unscatter import errors
from unscatter._wire import POOL, Message, message_type

File: TypeAlias = str | os.PathLike[str] | None
Progress: TypeAlias = bool | Callable[[int, int], object] | None
"""True for a bar, or a function of what is done and the total. By default, a job that may be long
has a bar in a terminal or a notebook."""

_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_retries", 0),  # They would keep a copy of what has been sent.
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.keepalive_time_ms", 15_000),
    ("grpc.keepalive_timeout_ms", 15_000),
    ("grpc.http2.ping_timeout_ms", 15_000),
    ("grpc.http2.max_pings_without_data", 0),
]
_ERRORS: dict[str, type[errors.UnscatterError]] = {
    "INVALID_ARGUMENT": errors.InvalidInput,
    "NOT_FOUND": errors.InvalidInput,
    "UNAVAILABLE": errors.Unavailable,
    "RESOURCE_EXHAUSTED": errors.NoRoom,
    "OUT_OF_RANGE": errors.NotConverged,
    "UNAUTHENTICATED": errors.Denied,
    "PERMISSION_DENIED": errors.Denied,
    "CANCELLED": errors.Cancelled,
    "ABORTED": errors.Cancelled,
    "DEADLINE_EXCEEDED": errors.DeadlineExceeded,
}


def _read(path: File) -> bytes | None:
    try:
        return None if path is None else Path(path).read_bytes()
    except OSError as error:
        raise errors.InvalidInput(f"cannot read {path}: {error.strerror}") from None


def tls_credentials(ca_cert: File, client_cert: File, client_key: File) -> Any:
    if (client_cert is None) != (client_key is None):
        raise errors.InvalidInput("only one of client_cert and client_key is given; expected both")
    return grpc.ssl_channel_credentials(_read(ca_cert), _read(client_key), _read(client_cert))


def is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _finite(timeout: float | None) -> float | None:
    """None for a huge timeout, which gRPC would overflow and treat as already expired."""
    return None if timeout is None or timeout > 1e9 else timeout


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def reporter(progress: Progress, unit: str) -> Iterator[Callable[[int, int], object]]:
    if callable(progress):
        yield progress
    elif progress or (progress is None and _is_watched()):
        from tqdm.auto import tqdm  # It takes a while to load.

        with tqdm(unit=unit, unit_scale=True, leave=False, delay=0 if progress else 1) as bar:

            def show(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            yield show
    else:
        yield lambda done, total: None


class Link:
    """Thread-safe."""

    def __init__(self, address: str, credentials: Any, token: str | None, token_file: File) -> None:
        self.address = address
        self._token = token
        self._token_file = token_file
        self._channel = (
            grpc.insecure_channel(address, _OPTIONS)
            if credentials is None
            else grpc.secure_channel(address, credentials, _OPTIONS)
        )
        self._methods: dict[str, Any] = {}
        self._closed = False

    def close(self) -> None:
        self._closed = True
        self._channel.close()

    def call(self, name: str, request: Message, timeout: float | None) -> Message:
        """A unary call. gRPC cancels it at a KeyboardInterrupt."""
        try:
            return self._method(name)(request, timeout=_finite(timeout), metadata=self._metadata())
        except grpc.RpcError as error:
            raise self._explain(error) from None

    def stream(self, name: str, requests: Any, timeout: float | None = None) -> "Responses":
        return Responses(
            self._method(name)(requests, timeout=_finite(timeout), metadata=self._metadata()),
            self._explain,
        )

    def job(
        self, name: str, request: Message, timeout: float | None, progress: Progress, unit: str
    ) -> Message:
        """Calls a job's unary RPC, or its WithProgress variant if progress is to be shown."""
        if progress is False or (progress is None and not _is_watched()):
            return self.call(name, request, timeout)
        response = None
        with (
            reporter(progress, unit) as report,
            self.stream(name + "WithProgress", request, timeout) as updates,
        ):
            for update in updates:
                if update.HasField("response"):
                    response = update.response
                else:
                    report(update.progress.done, update.progress.total)
        return response

    def _method(self, name: str) -> Any:
        if self._closed:
            raise errors.InvalidInput("the server has been closed; expected a new connection")
        if name not in self._methods:
            service, method = name.split("/")
            found = POOL.FindServiceByName(f"unscatter.v1.{service}").methods_by_name[method]
            sides = (found.client_streaming, found.server_streaming)
            kind = "_".join("stream" if streams else "unary" for streams in sides)
            self._methods[name] = getattr(self._channel, kind)(
                f"/unscatter.v1.{name}",
                message_type(found.input_type.name).SerializeToString,
                message_type(found.output_type.name).FromString,
            )
        return self._methods[name]

    def _metadata(self) -> list[tuple[str, str]]:
        token = self._token
        if (contents := _read(self._token_file)) is not None:
            lines = (line.split() for line in contents.decode("utf-8-sig", "replace").splitlines())
            token = next((words[0] for words in lines if words and words[0][0] != "#"), "")
        if token is None:
            return []
        token = token.strip()
        if not (token and token.isascii() and token.isprintable()):
            raise errors.InvalidInput("the token is empty, or is not printable ASCII")
        return [("authorization", f"Bearer {token}")]

    def _explain(self, failure: Any) -> errors.UnscatterError:
        kind = _ERRORS.get(failure.code().name, errors.UnscatterError)
        text = failure.details()
        if kind is errors.Unavailable:
            text = f"the server at {self.address} is unavailable: {text}"
        error = kind(text)
        metadata = dict([*(failure.initial_metadata() or ()), *(failure.trailing_metadata() or ())])
        error.call_id = metadata.get("unscatter-call-id", "")
        if kind is errors.NoRoom:
            error.may_retry = int(metadata.get("grpc-retry-pushback-ms", -1)) >= 0
        return error


class Responses:
    """A streaming call, which is cancelled when its `with` block is left for any reason."""

    def __init__(self, call: Any, explain: Callable[[Any], Exception]) -> None:
        self._call = call
        self._explain = explain

    def __enter__(self) -> "Responses":
        return self

    def __exit__(self, *exception: object) -> None:
        self._call.cancel()

    def __iter__(self) -> "Responses":
        return self

    def __next__(self) -> Message:
        try:
            return next(self._call)
        except grpc.RpcError as error:
            raise self._explain(error) from None
