"""The live view and the report of `invert`, in a real browser."""

import json
import re
import shutil
from pathlib import Path

from conftest import run
from playwright.sync_api import expect
from viewing import cells, click, colour, drag, series

LINE_BYTES = 200 * 80 * 2


def live_address(process):
    return next(line.split()[-1] for line in process.stderr if line.startswith("Live view:"))


def is_grey(rgba):
    return rgba[0] == rgba[1] == rgba[2] and rgba[3] == 255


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
    expect(page.locator("figure").first).to_have_attribute("aria-busy", "false")
    assert not is_grey(colour(page, 120, 30))
    assert is_grey(colour(page, 5, 30))  # The sleeve.
    assert colour(page, 120, 50)[3] == 0  # Not scanned yet.

    click(page, (200, 60), 120, 30)
    expect(page.locator("#place")).to_contain_text("Line 30, pixel 120")
    fitted, measured = series(page, "#pixel")
    assert len(measured) == 80
    # The noise is about 0.002.
    assert all(abs(fitted[band]["y"] - measured[band]["y"]) < 0.013 for band in range(8, 53))
    click(page, (200, 60), 5, 30)
    expect(page.locator("#values")).to_contain_text("not_skin")

    page.keyboard.press("r")
    drag(page, (200, 60), (110, 36), (129, 45))
    expect(cells(page).first).to_have_text("80")
    expect(page.locator("#region-table")).to_contain_text("not all its lines have come")
    with data.open("ab") as camera:
        camera.write(raw[40 * LINE_BYTES :])
    expect(cells(page).first).to_have_text("200")
    page.keyboard.press("Escape")
    expect(page.get_by_role("status")).to_have_text("Finished: 60 lines")
    click(page, (200, 60), 120, 45)
    expect(page.locator("#values")).to_contain_text(
        re.compile(r"Oxygen saturation[\d.]+ ± [\d.]+ %")
    )
    page.get_by_label("Delete the region").click()
    page.goto("about:blank")
    assert invert.wait(timeout=30) == 0


def test_a_long_scan_of_unknown_length_stays_in_view(page, start, tmp_path):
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
    expect(page.locator("figure").first).to_have_attribute("aria-busy", "false")
    click(page, (8, 1300), 4, 1200)
    expect(page.locator("#place")).to_contain_text(re.compile(r"Line (119[7-9]|120[0-3]),"))


def test_the_live_view_plays_a_video(page, start, tmp_path):
    video = run("phantom", "--mosaic-frames", 20, "--pixels", 256, "--lines", 160, "-o", tmp_path)
    flags = ["--white", video["white"], "--dark", video["dark"], "--responses", video["responses"]]
    flags += ["--mosaic", "4x4", "--live", "--line-period-ms", 400, "-o", tmp_path / "maps"]
    page.goto(live_address(start("invert", video["scan"], *flags)))
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"Frame [1-9]\d? of 20"))
    expect(page.locator("figcaption").first).to_contain_text("frame")
    page.keyboard.press("r")
    drag(page, (64, 40), (30, 10), (40, 20))
    expect(page.get_by_role("status")).to_have_text("Finished: 20 frames", timeout=60_000)
    expect(page.locator("figcaption").first).to_contain_text("frame 19")
    expect(page.locator("#course")).to_have_attribute("aria-busy", "false")
    medians = [point["y"] for point in series(page, "#course")[0]]
    assert len(medians) == 20 and len(set(medians)) > 10
    page.keyboard.press("i")
    click(page, (64, 40), 38, 4)
    expect(page.locator("#place")).to_contain_text("frame 19")
    assert [len(each) for each in series(page, "#pixel")] == [16, 16]


def test_the_live_view_gains_each_scan_of_a_study(page, start, study, tmp_path):
    flags = ["--white", study["white"], "--dark", study["dark"], "--line-period-ms", 20, "--live"]
    page.goto(live_address(start("invert", *study["scans"][:3], "-o", tmp_path, *flags)))
    expect(page.get_by_role("status")).to_have_text("Finished: 3 of 3 scans", timeout=60_000)
    expect(page.locator("figcaption").first).to_contain_text("scan_002, at 152 s")
    page.keyboard.press("[")
    click(page, (120, 36), 70, 25)
    expect(page.locator("#place")).to_have_text("Line 25, pixel 70 of scan_001")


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
