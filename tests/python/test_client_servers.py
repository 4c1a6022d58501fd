"""Several servers behind one address, and servers that come and go."""

import queue
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from conftest import wait_until

import unscatter
from unscatter import _servers

NM = np.linspace(450, 800, 36)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # Of these plain scenes.


def lines_inverted(server):
    with unscatter.connect(server["listen"]) as client:
        return client.status().lines_inverted


@pytest.fixture(scope="module")
def counts(server):
    return (4000 * np.tile(server.spectrum(NM).reflectance, (4, 1))).astype("u2")


def test_calls_spread_pass_a_full_server_and_find_an_added_one(serve, counts, monkeypatch):
    first = serve("--max-streams", 1)
    port = first["listen"].split(":")[1]
    servers = [first, *(serve("--listen", f"127.0.0.{n}:{port}") for n in (2, 3))]
    known = ["127.0.0.1", "127.0.0.2"]
    look_up = socket.getaddrinfo

    def with_lab(host, *rest, **options):
        hosts = known if host == "lab.invalid" else [host]
        return [each for own in hosts for each in look_up(own, *rest, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", with_lab)
    monkeypatch.setattr(_servers, "_RESOLVE_EVERY_S", 0)
    for _ in range(40):
        with unscatter.connect(f"lab.invalid:{port}") as client:
            list(client.invert_lines([counts], NM, white=4000))
    assert min(map(lines_inverted, servers[:2])) >= 5  # Chance gives fewer once in five million.

    with unscatter.connect(f"lab.invalid:{port}") as client:
        streams = [client.invert_lines([counts] * 99, NM, white=4000) for _ in range(4)]
        assert [next(each).index for each in streams] == [0] * 4
        known.append("127.0.0.3")
        servers[1]["process"].terminate()
        for _ in range(6):
            list(client.invert_lines([counts], NM, white=4000))
        assert lines_inverted(servers[2]) > 0
        assert [len(list(each)) for each in streams] == [98] * 4


class ShuttingDown(grpc.GenericRpcHandler):
    """Treats every call as gRPC treats one that reaches a server as it shuts down."""

    calls = 0

    def service(self, details):
        self.calls += 1
        return grpc.stream_stream_rpc_method_handler(
            lambda requests, context: context.abort(grpc.StatusCode.CANCELLED, "")
        )


def test_calls_go_on_from_a_server_that_cancels_them_while_shutting_down(serve, counts):
    shutting_down = ShuttingDown()
    other = grpc.server(ThreadPoolExecutor(1), [shutting_down])
    port = other.add_insecure_port("127.0.0.1:0")
    other.start()
    try:
        with unscatter.connect(f"{serve()['listen']},127.0.0.1:{port}") as client:
            for call in (client.status, lambda: list(client.invert_lines([counts], NM, white=4e3))):
                before = shutting_down.calls
                call()
                call()
                assert shutting_down.calls > before
    finally:
        other.stop(0).wait()


def test_closing_the_connection_cancels_its_calls(serve, counts):
    with unscatter.connect(serve()["listen"]) as client:
        lines = client.invert_lines([counts] * 99, NM, white=4000)
        next(lines)
    with pytest.raises(unscatter.Cancelled):
        list(lines)


def test_a_camera_goes_on_after_a_pause_and_a_restart_with_its_references(serve, counts):
    server = serve("--idle-timeout-s", 0.5)
    camera = queue.Queue()
    camera.put(counts)
    with unscatter.connect(server["listen"]) as client:
        lines = client.invert_lines(frames(camera), NM, white=4000)
        first = next(lines)
        wait_until(lambda: not client.status().streams)
        camera.put(counts)
        second = next(lines)

        server["process"].kill()
        server["process"].wait()
        camera.put(counts)
        serve("--listen", server["listen"])
        camera.put(None)
        (third,) = lines
    assert [line.index for line in (first, second, third)] == [0, 1, 2]
    np.testing.assert_array_equal(third.oxygen_saturation, first.oxygen_saturation)


def frames(camera):
    while (line := camera.get()) is not None:
        yield line


def test_a_camera_gives_up_in_the_end(serve, counts):
    server = serve()
    with unscatter.connect(server["listen"], reconnect_s=0.3) as client:
        lines = client.invert_lines([counts] * 99, NM, white=4000)
        next(lines)
        server["process"].kill()
        with pytest.raises(unscatter.Unavailable):
            list(lines)


def test_tls_trusts_the_systems_authorities(serve, tmp_path, monkeypatch):
    pem, key = tmp_path / "own.pem", tmp_path / "own.key"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=own"
    names = ["-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([*make.split(), *names, "-out", pem, "-keyout", key], check=True)
    port = serve("--tls-cert", pem, "--tls-key", key)["listen"].split(":")[1]
    monkeypatch.delenv("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", raising=False)
    with pytest.raises(unscatter.Unavailable):
        unscatter.connect(f"localhost:{port}", tls=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))  # Where OpenSSL takes the system's to be.
    unscatter.connect(f"localhost:{port}", tls=True).close()
    with pytest.raises(unscatter.Unavailable):
        unscatter.connect(f"127.0.0.1:{port}", tls=True)
