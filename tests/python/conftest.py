import json
import os
import subprocess
import time
from pathlib import Path

import pytest

import unscatter

ROOT = Path(__file__).parents[2]
os.environ["MPLBACKEND"] = "agg"
UNSCATTER = os.environ.setdefault("UNSCATTER_EXECUTABLE", str(ROOT / "build/bin/unscatter"))
PHANTOM_SIZE = ["--pixels", 200, "--lines", 60, "--bands", 80]


def run(*arguments):
    """Runs a command to its end, and returns its JSON."""
    done = subprocess.run([UNSCATTER, *map(str, arguments), "--json"], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def attempt(*arguments, **options):
    """Runs a command that may fail."""
    command = [UNSCATTER, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.fixture
def start():
    """Starts commands, and ends those that the test leaves running."""
    processes = []

    def start_one(*arguments, under=()):
        command = [*under, UNSCATTER, *map(str, arguments)]
        processes.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        return processes[-1]

    yield start_one
    for process in processes:
        process.kill()
        process.communicate()


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture
def serve(start):
    def serve_with(*flags, under=()):
        ports = ["--metrics", "127.0.0.1:0"]
        ports += [] if "--listen" in flags else ["--listen", "127.0.0.1:0"]
        process = start("serve", *ports, "--json", *flags, under=under)
        return json.loads(process.stdout.readline()) | {"process": process}

    return serve_with


@pytest.fixture(scope="session")
def server():
    with unscatter.local() as local:
        yield local


@pytest.fixture(scope="session")
def phantom(tmp_path_factory):
    return run("phantom", "-o", tmp_path_factory.mktemp("phantom"), *PHANTOM_SIZE)


@pytest.fixture(scope="session")
def ideal_phantom(tmp_path_factory):
    """One that follows the fit's model, so that a fit without priors finds its truth."""
    return run("phantom", "-o", tmp_path_factory.mktemp("ideal"), "--ideal", *PHANTOM_SIZE)


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Six scans of an occlusion, with the folder of their "maps"."""
    folder = tmp_path_factory.mktemp("study")
    size = ["--scans", 6, "--pixels", 120, "--lines", 36, "--bands", 80]
    made = run("phantom", "--scene", "occlusion", *size, "-o", folder / "scans")
    references = ["--white", made["white"], "--dark", made["dark"]]
    run("invert", folder / "scans", *references, "-o", folder / "maps")
    return made | {"maps": folder / "maps", "references": references}


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium")


@pytest.fixture
def page(browser):
    """A page that must show no error, and ask nothing of another machine."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    faults = []

    def keep_local(route):
        if route.request.url.startswith(("http://127.0.0.1:", "blob:", "file:")):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    page.route("**", keep_local)
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    page.close()
    assert faults == []
