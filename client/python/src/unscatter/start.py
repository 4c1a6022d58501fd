"""Ways to get a Server."""

import json
import os
import secrets
import shutil
import subprocess
import sysconfig
import tempfile
import weakref
from pathlib import Path

from unscatter._link import File, Link, is_loopback, tls_credentials
from unscatter.errors import InvalidInput, Unavailable
from unscatter.server import Server


def connect(
    address: str | None = None,
    *,
    tls: bool = False,
    ca_cert: File = None,
    client_cert: File = None,
    client_key: File = None,
    token: str | None = None,
    token_file: File = None,
    insecure: bool = False,
    reconnect_s: float = 60,
) -> Server:
    """Connects to HOST:PORT, and raises at once if that fails.

    Calls take all addresses of the host in turn, as they do several HOST:PORTs with commas between
    them, and go on to the next if a server is full, stopping or gone. A stream of lines that breaks
    tries to go on for `reconnect_s`.

    `tls` trusts the system's authorities, and any of the three PEM files turns TLS on too.
    `token_file` is read for each call. `insecure` lets a token go beyond loopback without TLS.
    What is not given comes from the command line's variables, such as UNSCATTER_SERVER.
    """

    def variable(name: str) -> str | None:
        return os.environ.get(f"UNSCATTER_{name}") or None

    def switch(name: str) -> bool:
        return (variable(name) or "").lower() in ("1", "true", "yes", "on")

    address = address or variable("SERVER") or "127.0.0.1:50051"
    files = (
        ca_cert or variable("CA_CERT"),
        client_cert or variable("CLIENT_CERT"),
        client_key or variable("CLIENT_KEY"),
    )
    credentials = tls_credentials(*files) if tls or switch("TLS") or any(files) else None
    if token is None:
        token_file = token_file or variable("TOKEN_FILE")
    is_exposed = credentials is None and not is_loopback(address)
    if (token or token_file) and is_exposed and not (insecure or switch("INSECURE")):
        raise InvalidInput(
            f"the token would go to {address} in plain text; expected tls=True or ca_cert, or else "
            "insecure=True"
        )
    server = Server(Link(address, credentials, token, token_file, reconnect_s))
    try:
        server.status()
    except BaseException:
        server.close()
        raise
    return server


def local(device: str = "auto", *, executable: File = None) -> Server:
    """Starts an installed server for this process alone, on "auto", "cuda" or "cpu".

    It stops when it is closed or no longer used, and at the latest with this process. The
    executable is `unscatter` in this environment or on the path, unless it or
    UNSCATTER_EXECUTABLE is given.
    """
    name = os.fspath(executable or os.environ.get("UNSCATTER_EXECUTABLE") or "unscatter")
    # The server's wheel is found even if its environment is not activated.
    found = shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)
    if found is None:
        raise Unavailable(
            f"{name} was not found; expected the server's package to be installed, or its path as "
            "executable=. To use a server elsewhere, call unscatter.connect"
        )
    folder = tempfile.TemporaryDirectory(prefix="unscatter-")
    tokens, log = Path(folder.name, "tokens"), Path(folder.name, "log")
    token = secrets.token_hex(32)
    tokens.write_text(f"{token} operator\n")
    flags = ["--device", device, "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0", "--json"]
    flags += ["--tokens", str(tokens), "--idle-timeout-s", "0", "--stop-with-stdin"]
    with log.open("w") as errors:
        process = subprocess.Popen(
            [found, "serve", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            # Settings that are meant for another server could lock this client out of its own.
            env={k: v for k, v in os.environ.items() if not k.startswith("UNSCATTER_")},
            start_new_session=True,  # Ctrl-C is for the job, not for the server.
        )

    def stop() -> None:
        with folder, process:
            process.terminate()

    try:
        ready = process.stdout.readline() if process.stdout else b""
        if not ready:
            kind = InvalidInput if process.wait() == 2 else Unavailable
            raise kind(f"the server did not start: {log.read_text(errors='replace').strip()}")
        link = Link(json.loads(ready)["listen"], None, token, None)
    except BaseException:
        stop()
        raise
    # On the link, which a stream of lines keeps alive even if its Server is dropped.
    return Server(link, weakref.finalize(link, stop))
