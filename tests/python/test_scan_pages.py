"""The live view and the report of `invert`, in a real browser."""

import http.client
import json
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from conftest import run
from playwright.sync_api import expect

LINE_BYTES = 200 * 80 * 2
GREY = [150, 150, 150, 255]


def live_address(process):
    return next(line.split()[-1] for line in process.stderr if line.startswith("Live view:"))


def colour(page, panel, column, row):
    canvas = page.locator(".picture canvas").nth(panel)
    script = "(canvas, [x, y]) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data]"
    return canvas.evaluate(script, [column, row])


def click(page, across, down):
    picture = page.locator(".picture").first
    box = picture.bounding_box()
    picture.click(position={"x": across * box["width"], "y": down * box["height"]})


def test_the_live_view_grows_with_the_scan_and_shows_a_pixels_fit(
    page, start, ideal_phantom, tmp_path
):
    phantom = ideal_phantom
    raw = Path(phantom["scan"]).with_suffix(".img").read_bytes()
    header = shutil.copy(phantom["scan"], tmp_path / "<b>arm.hdr")
    data = header.with_suffix(".raw")
    data.write_bytes(raw[: 3 * LINE_BYTES])
    flags = ["--white", "auto", "--dark", phantom["dark"], "--gain", "--follow-timeout-s", 100]
    flags += ["--priors", "none"]
    invert = start("invert", header, "--follow", "--live", "-o", tmp_path / "out", *flags)
    page.goto(live_address(invert))
    expect(page.locator("h1")).to_have_text("<b>arm.hdr")
    expect(page.get_by_role("status")).to_have_text("Looking for the white panel")

    with data.open("ab") as camera:
        camera.write(raw[3 * LINE_BYTES : 40 * LINE_BYTES])
    expect(page.get_by_role("status")).to_have_text("Line 40 of 60")
    expect(page.locator("#latency")).to_contain_text(re.compile(r"median [\d.]+ ms"))
    red, green, blue, _ = colour(page, 0, 120, 30)
    assert red > green > blue
    assert colour(page, 1, 120, 30) != GREY
    assert colour(page, 1, 5, 30) == GREY  # The sleeve.
    assert colour(page, 1, 120, 50)[3] == 0  # Not scanned yet.
    low, _, high = map(float, page.locator(".ticks").nth(1).locator("span").all_inner_texts())
    assert 2 < low < 3 < high < 9

    click(page, 120.5 / 200, 30.5 / 60)
    expect(page.locator("#place")).to_have_text("Line 30, pixel 120")
    expect(page.locator("#chart circle")).to_have_count(80)
    dots = page.locator("#chart circle").evaluate_all("all => all.map(dot => dot.cy.baseVal.value)")
    curve = page.locator("#chart polyline").get_attribute("points").split()
    # The chart has 300 units to a reflectance of 1, and the noise is about 0.002.
    assert all(abs(float(curve[band].split(",")[1]) - dots[band]) < 4 for band in range(8, 53))
    click(page, 5.5 / 200, 30.5 / 60)
    expect(page.locator("#values")).to_contain_text("not_skin")

    with data.open("ab") as camera:
        camera.write(raw[40 * LINE_BYTES :])
    expect(page.get_by_role("status")).to_have_text("Finished: 60 lines")
    click(page, 120.5 / 200, 45.5 / 60)
    expect(page.locator("#values")).to_contain_text(re.compile(r"Oxygen saturation[\d.]+ %"))
    page.goto("about:blank")
    assert invert.wait(timeout=30) == 0


def test_a_long_scan_of_unknown_length_is_thinned(page, start, tmp_path):
    scan = run("phantom", "-o", tmp_path, "--pixels", 8, "--bands", 12, "--lines", 1300)
    raw = (tmp_path / "scan.img").read_bytes()
    (tmp_path / "scan.img").write_bytes(raw[: len(raw) // 13])
    header = tmp_path / "scan.hdr"
    header.write_text(header.read_text().replace("lines = 1300", "lines = 0"))
    flags = ["--white", scan["white"], "--follow", "--follow-timeout-s", 100, "--live"]
    page.goto(live_address(start("invert", header, "-o", tmp_path / "out", *flags)))
    expect(page.get_by_role("status")).to_have_text("Line 100")
    with (tmp_path / "scan.img").open("ab") as camera:
        camera.write(raw[len(raw) // 13 :])
    expect(page.get_by_role("status")).to_have_text("Line 1300", timeout=30_000)
    # Every fourth line is left, in room for 400 rows. The panel is lines 21 to 101.
    assert [colour(page, 0, 4, row)[0] > 240 for row in (4, 8, 24, 27)] == [0, 1, 1, 0]
    click(page, 0.5, 300.5 / 400)
    expect(page.locator("#place")).to_contain_text(re.compile("Line (1196|1200|1204),"))


def test_the_live_view_plays_a_video(page, start, tmp_path):
    video = run("phantom", "--mosaic-frames", 20, "--pixels", 256, "--lines", 160, "-o", tmp_path)
    flags = ["--white", video["white"], "--dark", video["dark"], "--responses", video["responses"]]
    flags += ["--mosaic", "4x4", "--live", "--line-period-ms", 400, "-o", tmp_path / "maps"]
    page.goto(live_address(start("invert", video["scan"], *flags)))
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"Frame [1-9]\d? of 20"))
    before = [colour(page, 0, 32, row) for row in range(0, 40, 3)]
    expect(page.get_by_role("status")).to_have_text("Finished: 20 frames", timeout=60_000)
    after = [colour(page, 0, 32, row) for row in range(0, 40, 3)]
    assert before != after and all(each[3] == 255 for each in before + after)
    click(page, 0.6, 0.1)
    expect(page.locator("#chart circle")).to_have_count(16)
    expect(page.locator("#chart polyline")).to_have_attribute("points", re.compile(","))


def test_the_live_view_refuses_other_hosts_and_bad_places(start, phantom, tmp_path):
    flags = ["--white", phantom["white"], "--line-period-ms", 60_000, "--live"]
    address = urlsplit(live_address(start("invert", phantom["scan"], "-o", tmp_path, *flags)))

    def status(path, host=address.netloc):
        connection = http.client.HTTPConnection(address.netloc)
        connection.request("GET", path, headers={"Host": host})
        return connection.getresponse().status

    assert status("/progress") == 200
    assert status("/progress", host="rebound.example") == 403
    assert status("/spectrum?line=59&pixel=0") == 400
    assert status("/rows?from=-1") == 400


def test_the_report_stands_alone(page, phantom, tmp_path):
    header = shutil.copy(phantom["scan"], tmp_path / "<i>&.hdr")
    shutil.copy(Path(phantom["scan"]).with_suffix(".img"), header.with_suffix(".img"))
    flags = ["--white", "auto", "--dark", phantom["dark"], "--gain", "--denoise"]
    printed = run("invert", header, "-o", tmp_path / "out", *flags)
    stored = json.loads((tmp_path / "out/run.json").read_text())
    assert stored["settings"] == printed["settings"]
    assert stored["settings"]["noise_filter"] is True
    assert "fitted" in stored["settings"]["model"]["parameters"]["gain"]
    assert stored["version"] == stored["client_version"]

    page.goto(shutil.move(tmp_path / "out/report.html", tmp_path / "moved.html").as_uri())
    expect(page.locator("h1")).to_have_text("Skin maps of <i>&.hdr")
    assert page.locator("img").evaluate("image => image.naturalWidth") > 1000
    expect(page.locator("main")).to_contain_text("the panel in lines 1 to 5")
    assert page.locator("i, script").count() == 0
