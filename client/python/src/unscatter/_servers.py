"""The servers behind one address, and whose turn it is."""

import random
import socket
import threading
import time
from typing import Any

import grpc

_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_retries", 0),  # They would keep a copy of what has been sent.
    ("grpc.lb_policy_name", "round_robin"),  # For an address that gRPC resolves itself.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.min_reconnect_backoff_ms", 5000),  # gRPC's name for the time that connecting may take.
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.keepalive_time_ms", 15_000),
    ("grpc.keepalive_timeout_ms", 15_000),
    ("grpc.http2.ping_timeout_ms", 15_000),
    ("grpc.http2.max_pings_without_data", 0),
]
_RESOLVE_EVERY_S = 5


def _resolve(address: str) -> list[tuple[str, str]]:
    """Each server as gRPC is to reach it, and the name that its certificate must bear."""
    names = address.removeprefix("dns:///").removeprefix("ipv4:").removeprefix("ipv6:").split(",")
    if any("/" in name or name.startswith("unix") or ":" not in name for name in names):
        return [(address, "")]
    targets = {}
    for name in names:
        host, _, port = name.rpartition(":")
        try:
            meanings = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            continue
        for family, *_, (number, *_) in meanings:
            is_six = family == socket.AF_INET6
            targets[f"ipv6:[{number}]:{port}" if is_six else f"ipv4:{number}:{port}"] = name
    return sorted(targets.items())


class Servers:
    """Thread-safe."""

    def __init__(self, address: str, credentials: Any) -> None:
        self._address = address
        self._credentials = credentials
        self._lock = threading.Lock()
        self._channels: dict[tuple[str, str], Any] = {}
        self._present: list[tuple[str, str]] = []
        self._next_resolving = 0.0
        # Not from the user's generator, which a script may have seeded.
        self._turn = random.SystemRandom().getrandbits(32)

    def in_turn(self) -> list[Any]:
        """Their channels, beginning with the one whose turn it is."""
        with self._lock:
            if time.monotonic() >= self._next_resolving:
                self._present = _resolve(self._address) or self._present
                self._next_resolving = time.monotonic() + _RESOLVE_EVERY_S
            # gRPC explains a name that is not known.
            targets = self._present or [(self._address, "")]
            for target in targets:
                if target not in self._channels:
                    self._channels[target] = self._open(*target)
            self._turn += 1
            first = self._turn % len(targets)
            return [self._channels[target] for target in targets[first:] + targets[:first]]

    def close(self) -> None:
        with self._lock:
            for channel in self._channels.values():
                channel.close()

    def _open(self, target: str, authority: str) -> Any:
        if self._credentials is None:
            return grpc.insecure_channel(target, _OPTIONS)
        names = ("grpc.default_authority", "grpc.ssl_target_name_override") if authority else ()
        return grpc.secure_channel(
            target, self._credentials, [*_OPTIONS, *((name, authority) for name in names)]
        )
