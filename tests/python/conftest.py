import json
import os
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
UNSCATTER = os.environ.get("UNSCATTER_EXECUTABLE", str(ROOT / "build/bin/unscatter"))


def run(*arguments):
    """Runs a command to its end, and returns its JSON."""
    done = subprocess.run([UNSCATTER, *map(str, arguments), "--json"], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


@pytest.fixture
def start():
    """Starts commands, and ends those that the test leaves running."""
    processes = []

    def start_one(*arguments):
        command = [UNSCATTER, *map(str, arguments)]
        processes.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        )
        return processes[-1]

    yield start_one
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture(scope="session")
def phantom(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phantom")
    return run("phantom", "-o", folder, "--pixels", 200, "--lines", 60, "--bands", 80)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium")


@pytest.fixture
def page(browser):
    """A page that must show no error, and ask nothing of another machine."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    faults = []

    def keep_local(route):
        if route.request.url.startswith(("http://127.0.0.1:", "file:")):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    page.route("**", keep_local)
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    page.close()
    assert faults == []
