"""The server beside the tools that operators really use, and over networks that fail."""

import contextlib
import json
import math
import os
import re
import shutil
import socket
import subprocess
import threading
import urllib.parse
import urllib.request

import pytest
from conftest import ROOT, output_of, run, wait_until
from playwright.sync_api import expect

DEPLOY = ROOT / "deploy"
LONG_RUN = "1.0\n1\nlong.mco A\n{}\n1 1\n1 1 1\n1\n1\n1.4 1 100 0.9 1\n1\n"


def tool(name):
    folders = [str(ROOT / "build/tools/bin"), os.environ["PATH"]]
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.skip(f"no {name}")


def get(address, path):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    return direct.open(f"http://{address}{path}").read().decode()


@pytest.fixture
def loaded(serve, start, phantom, tmp_path):
    """A server with a paced camera, and a job that goes on beside it."""
    server = serve()
    there = ["--server", server["listen"]]
    camera = ["--white", phantom["white"], "--dark", phantom["dark"], "--line-period-ms", 500]
    start("invert", phantom["scan"], *camera, "-o", tmp_path, *there)
    (tmp_path / "long.mci").write_text(LONG_RUN.format(9 * 10**11))
    start("mcml", tmp_path / "long.mci", *there)
    return server


def test_prometheus_has_data_for_every_query_of_the_dashboard(loaded, tmp_path):
    shutil.copy(DEPLOY / "prometheus/alerts.yaml", tmp_path)
    settings = (DEPLOY / "prometheus/prometheus.yml").read_text()
    settings = settings.replace("unscatter:9464", loaded["metrics"]).replace(" 5s", " 500ms")
    (tmp_path / "prometheus.yml").write_text(settings)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = [tool("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    prometheus = subprocess.Popen([*command, f"--web.listen-address={address}"], cwd=tmp_path)

    def values(query):
        query = query.replace("$instance", ".*").replace("$__rate_interval", "30s")
        reply = json.loads(get(address, "/api/v1/query?query=" + urllib.parse.quote(query)))
        return [float(series["value"][1]) for series in reply["data"]["result"]]

    cube = run("phantom", "--pixels", 16, "--lines", 16, "--bands", 40, "-o", tmp_path / "cube")
    frames = [cube["scan"], "--white", cube["white"], "--pool", 1, "-o", tmp_path / "maps"]

    def has_scraped():
        run("invert", *frames, "--server", loaded["listen"])
        run("spectrum", "--solver", "montecarlo", "--photons", 100, "--server", loaded["listen"])
        try:
            return values("count_over_time(up[1m]) > 5")
        except OSError:
            return False

    try:
        wait_until(has_scraped)
        panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
        queries = [target["expr"] for panel in panels for target in panel["targets"]]
        assert len(queries) > 15
        on_gpu = values('unscatter_build_info{engine="cuda"}')
        for query in queries:
            found = values(query)
            assert found, query
            # The CPU engine copies nothing, so its mean is 0 / 0.
            assert not all(map(math.isnan, found)) or ("copy" in query and not on_gpu), query
        alerts = (DEPLOY / "prometheus/alerts.yaml").read_text()
        for name in set(re.findall(r"\b(?:unscatter|process)_\w+", alerts)):
            assert values(name), name
    finally:
        prometheus.kill()
        prometheus.wait()


def test_promtool_takes_the_metrics_and_the_rules(serve):
    output_of(tool("promtool"), "check", "metrics", input=get(serve()["metrics"], "/metrics"))
    output_of(tool("promtool"), "check", "config", DEPLOY / "prometheus/prometheus.yml")
    output_of(tool("promtool"), "test", "rules", DEPLOY / "prometheus/alerts_test.yaml")


def test_the_manual_and_the_rules_tests_name_every_alert_and_metric(serve):
    manual = (ROOT / "docs/operations.md").read_text()
    for alert in re.findall(r"alert: (\w+)", (DEPLOY / "prometheus/alerts.yaml").read_text()):
        assert alert in manual
        assert alert in (DEPLOY / "prometheus/alerts_test.yaml").read_text()
    for metric in re.findall(r"# TYPE (?:unscatter_)?(\w+)", get(serve()["metrics"], "/metrics")):
        assert f"`{metric}`" in manual


def test_grpcurl_lists_and_calls_by_reflection(serve):
    address = serve()["listen"]
    grpcurl = [tool("grpcurl"), "-plaintext"]
    assert "unscatter.v1.MonteCarloService" in output_of(*grpcurl, address, "list")
    skin = {"melanin_per_cm": {"fixed": 3}, "blood_fraction": {"fixed": 0.01}}
    request = json.dumps({"wavelengths_nm": [650], "model": {"parameters": skin}})
    reply = output_of(*grpcurl, "-d", request, address, "unscatter.v1.SpectrumService/Forward")
    assert json.loads(reply)["reflectance"] == [pytest.approx(0.5685, abs=2e-4)]


def test_the_status_page_shows_the_load_and_then_that_the_server_is_gone(page, loaded):
    page.goto(f"http://{loaded['metrics']}/")
    expect(page.get_by_role("status")).to_have_text("serving")
    expect(page.locator("#streams")).to_contain_text("127.0.0.1:", timeout=30_000)
    expect(page.locator("#jobs")).to_contain_text("SimulateWithProgress")
    expect(page.locator("#tiles")).to_contain_text("1 of 64")
    for kernel in ("fit_skin", "walk_photons"):
        cells = page.locator("#latencies tr", has_text=kernel).locator("td")
        expect(cells).to_have_text([kernel, *[re.compile(r"^[\d.,]+$")] * 3])
    loaded["process"].kill()
    expect(page.get_by_role("status")).to_have_text("no answer")


class Cable:
    """Carries one connection, until the client has sent so many bytes."""

    def __init__(self, address, limit, then_close):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.cut = threading.Event()
        threading.Thread(target=self.carry, args=(address, limit, then_close), daemon=True).start()

    def carry(self, address, limit, then_close):
        self.client = self.listener.accept()[0]
        self.server = socket.create_connection(("127.0.0.1", int(address.split(":")[1])))
        threading.Thread(target=self.carry_back, daemon=True).start()
        while limit > 0:
            limit -= self.server.send(self.client.recv(min(limit, 4096)))
        self.cut.set()
        if then_close:
            self.server.shutdown(socket.SHUT_RDWR)

    def carry_back(self):
        with contextlib.suppress(ConnectionResetError):  # the server's answer to a cut
            while (data := self.server.recv(4096)) and not self.cut.is_set():
                self.client.sendall(data)


@pytest.mark.parametrize("then_close", [True, False], ids=["killed", "unplugged"])
def test_a_client_that_is_lost_in_mid_line_frees_its_place(
    serve, start, phantom, tmp_path, then_close
):
    server = serve("--keepalive-s", 1, "--idle-timeout-s", 0, "--max-streams", 1)
    # A white of 64,000 bytes, and then two and a half lines of 32,000.
    cable = Cable(server["listen"], 64_000 + 80_000, then_close)
    invert = ["invert", phantom["scan"], "--white", phantom["white"], "--server"]
    start(*invert, cable.address, "-o", tmp_path / "lost")
    assert cable.cut.wait(60)
    wait_until(lambda: json.loads(get(server["metrics"], "/status.json"))["open_streams"] == 0)
    status = run("status", "--server", server["listen"])
    assert status["lines_inverted"] <= 2
    assert status["memory"]["claimed_bytes"] == 0
    assert run(*invert, server["listen"], "-o", tmp_path / "next")["lines"] == 60


def test_the_systemd_unit_is_valid_and_hardened(serve, tmp_path):
    unit = (DEPLOY / "systemd/unscatter.service").read_text()
    (tmp_path / "unscatter.service").write_text(unit.replace("/usr/bin/unscatter", "/bin/true"))
    devices = (DEPLOY / "systemd/unscatter-devices.service").read_text()
    (tmp_path / "unscatter-devices.service").write_text(devices)
    analyze = tool("systemd-analyze")
    assert "unscatter" not in output_of(analyze, "verify", tmp_path / "unscatter.service")
    output_of(analyze, "security", "--offline=1", "--threshold=25", tmp_path / "unscatter.service")
    assert serve("--config", DEPLOY / "systemd/unscatter.toml")["listen"]


def test_compose_takes_its_file_and_finds_what_it_mounts():
    command = [tool("docker-compose"), "-f", DEPLOY / "compose.yaml", "config", "--format", "json"]
    services = json.loads(output_of(*command, env=os.environ | {"GRAFANA_PASSWORD": "x"}))
    for service in services["services"].values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service["ports"])
        mounts = [each for each in service.get("volumes", []) if each["type"] == "bind"]
        assert all(os.path.exists(each["source"]) for each in mounts)


def test_the_kubernetes_manifests_follow_its_schema():
    validate = [ROOT / "build/venv/bin/kubernetes-validate", "--strict"]
    assert output_of(*validate, *(DEPLOY / "kubernetes").iterdir()).count("passed") == 2
