"""One connection: its credentials, its calls, their progress and their errors."""

import ipaddress
import os
import ssl
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import grpc

from unscatter import errors
from unscatter._servers import Servers
from unscatter._wire import METHODS, Message, message_type

File: TypeAlias = str | os.PathLike[str] | None
Progress: TypeAlias = bool | Callable[[int, int], object] | None
"""True for a bar, or a function of what is done and the total. By default, a job that may be long
has a bar in a terminal or a notebook."""

_Result = TypeVar("_Result")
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
    authorities = _read(ca_cert) or _system_authorities()
    return grpc.ssl_channel_credentials(authorities, _read(client_key), _read(client_cert))


def _system_authorities() -> bytes | None:
    """Without them grpcio takes a list of its own, which lacks those that a lab has added."""
    if "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH" in os.environ:
        return None
    certificates = ssl.create_default_context().get_ca_certs(binary_form=True)
    return "".join(map(ssl.DER_cert_to_PEM_cert, certificates)).encode() or None


def is_loopback(address: str) -> bool:
    def is_local(host: str) -> bool:
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    return all(is_local(each.rpartition(":")[0].strip("[]")) for each in address.split(","))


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


def _method(channel: Any, name: str) -> Any:
    found = METHODS[name]
    sides = (found.client_streaming, found.server_streaming)
    kind = "_".join("stream" if streams else "unary" for streams in sides)
    return getattr(channel, kind)(
        f"/unscatter.v1.{name}",
        message_type(found.input_type.rpartition(".")[2]).SerializeToString,
        message_type(found.output_type.rpartition(".")[2]).FromString,
    )


class Link:
    """Thread-safe."""

    def __init__(
        self,
        address: str,
        credentials: Any,
        token: str | None,
        token_file: File,
        reconnect_s: float = 0,
    ) -> None:
        self.address = address
        self.reconnect_s = reconnect_s
        self._token = token
        self._token_file = token_file
        self._servers = Servers(address, credentials)
        self._closed = False

    def close(self) -> None:
        self._closed = True
        self._servers.close()

    def call(self, name: str, request: Message, timeout: float | None) -> Message:
        """A unary call. gRPC cancels it at a KeyboardInterrupt."""

        def attempt(method: Any, options: dict[str, Any]) -> Message:
            try:
                return method(request, **options)
            except grpc.RpcError as error:
                raise self._explain(error) from None

        return self._on_any_server(name, timeout, attempt)

    def open(
        self, name: str, requests: Callable[[], Iterator[Message]], timeout: float | None
    ) -> tuple["Responses", Message]:
        """A stream on the first server that answers its first request, and that answer."""

        def attempt(method: Any, options: dict[str, Any]) -> tuple[Responses, Message]:
            responses = Responses(method(requests(), **options), self._explain)
            try:
                return responses, next(responses)
            except BaseException:
                responses.cancel()
                raise

        return self._on_any_server(name, timeout, attempt)

    def job(
        self, name: str, request: Message, timeout: float | None, progress: Progress, unit: str
    ) -> Message:
        """Calls a job's unary RPC, or its WithProgress variant if progress is to be shown."""
        if progress is False or (progress is None and not _is_watched()):
            return self.call(name, request, timeout)

        def attempt(method: Any, options: dict[str, Any]) -> Message:
            response = None
            with (
                reporter(progress, unit) as report,
                Responses(method(request, **options), self._explain) as updates,
            ):
                for update in updates:
                    if update.HasField("response"):
                        response = update.response
                    else:
                        report(update.progress.done, update.progress.total)
            return response

        return self._on_any_server(name + "WithProgress", timeout, attempt)

    def _on_any_server(
        self, name: str, timeout: float | None, attempt: Callable[[Any, dict[str, Any]], _Result]
    ) -> _Result:
        """Tries the next server in turn, and the others while one is full, stopping or gone."""
        if self._closed:
            raise errors.InvalidInput("the server has been closed; expected a new connection")
        start = time.monotonic()
        refusals = []
        for channel in self._servers.in_turn():
            left = None if timeout is None else timeout - (time.monotonic() - start)
            try:
                return attempt(
                    _method(channel, name), {"timeout": _finite(left), "metadata": self._metadata()}
                )
            except errors.UnscatterError as error:
                # Only one of the servers knows the call that is to be cancelled.
                is_elsewhere = name.endswith("CancelCall") and isinstance(
                    error, errors.InvalidInput
                )
                if not (error.may_retry or is_elsewhere):
                    raise
                refusals.append(error)
        # One that was reached has more to say.
        raise max(refusals, key=lambda error: (bool(error.call_id), "refused" not in str(error)))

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
        code, text = failure.code().name, failure.details()
        # gRPC itself cancels a call that reaches a server in the moment that it shuts down.
        if code == "CANCELLED" and not self._closed:
            code, text = "UNAVAILABLE", "it dropped the call"
        kind = _ERRORS.get(code, errors.UnscatterError)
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
        self.cancel()

    def cancel(self) -> None:
        self._call.cancel()

    def __iter__(self) -> "Responses":
        return self

    def __next__(self) -> Message:
        try:
            return next(self._call)
        except grpc.RpcError as error:
            raise self._explain(error) from None
