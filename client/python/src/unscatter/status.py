"""What a server is and what it is doing."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar

from unscatter._wire import POOL, Message

_Record = TypeVar("_Record", "OpenCall", "Latency", "Status")


@dataclass(frozen=True)
class OpenCall:
    id: str
    method: str
    peer: str
    age_seconds: float
    lines: int
    late_lines: int
    lines_per_second: float
    progress: tuple[int, int]
    """What a job has done, and its total."""


@dataclass(frozen=True)
class Latency:
    """Of a kernel or another step, in about the last minute."""

    name: str
    per_second: float
    median_seconds: float
    p99_seconds: float


@dataclass(frozen=True)
class Status:
    version: str
    state: str
    device: str
    device_kind: str
    """"cuda" or "cpu"."""
    uptime_seconds: float
    lines_inverted: int
    lines_refused: int
    lines_skipped: int
    lines_uncalibrated: int
    late_lines: int
    lines_under_way: int
    waiting_jobs: int
    photons: int
    streams: list[OpenCall]
    jobs: list[OpenCall]
    latencies: list[Latency]
    limits: dict[str, int]
    memory: dict[str, int]


def _copy(kind: type[_Record], source: Message, **own: Any) -> _Record:
    names = (each.name for each in fields(kind) if each.name not in own)
    return kind(**{name: getattr(source, name) for name in names}, **own)


def _counts(source: Message) -> dict[str, int]:
    return {each.name: getattr(source, each.name) for each in source.DESCRIPTOR.fields}


def _call(call: Message) -> OpenCall:
    return _copy(OpenCall, call, progress=(call.progress.done, call.progress.total))


def status_from(response: Message) -> Status:
    state = POOL.FindEnumTypeByName("unscatter.v1.ServerState").values_by_number.get(response.state)
    return _copy(
        Status,
        response,
        state=state.name.removeprefix("SERVER_STATE_").lower() if state else "unknown",
        device=response.device.name,
        device_kind=response.device.kind,
        streams=[_call(each) for each in response.streams],
        jobs=[_call(each) for each in response.jobs],
        latencies=[_copy(Latency, each) for each in response.latencies],
        limits=_counts(response.limits),
        memory=_counts(response.memory),
    )
