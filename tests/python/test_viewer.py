"""`unscatter view`, in a real browser."""

import http.client
import json
import shutil
from urllib.parse import urlsplit

import numpy as np
import pytest
from conftest import run
from PIL import Image
from playwright.sync_api import expect
from viewing import cells, click, colour, downloaded, drag, series

import unscatter

SIZE = (120, 36)


@pytest.fixture
def view(start):
    return lambda *flags: json.loads(start("view", *flags, "--json").stdout.readline())["address"]


def settle(page):
    for pane in page.locator("figure:visible").all():
        expect(pane).to_have_attribute("aria-busy", "false")


def test_regions_that_are_drawn_give_the_numbers_of_the_command(page, view, study, tmp_path):
    page.goto(view(study["maps"]))
    settle(page)
    page.get_by_role("button", name="Rectangle").click()
    drag(page, SIZE, (70, 23), (84, 27))
    page.get_by_role("button", name="Outline").click()
    for corner in [(38, 19), (48, 20), (45, 27), (45, 27)]:
        click(page, SIZE, *corner)
    drag(page, SIZE, (90, 8), (105, 9), (104, 15), (91, 14))
    page.get_by_label("Region's name").first.fill("=arm, <b>left</b>")
    page.get_by_label("Scan or frame").first.fill("3")
    page.get_by_role("button", name="Set baseline here").click()
    page.get_by_label("Scan or frame").first.fill("4")
    expect(page.locator("figcaption").first).to_contain_text("scan_004, at 304 s")
    expect(page.locator("#course")).to_have_attribute("aria-busy", "false")
    expect(page.locator(".leaflet-tooltip").first).to_have_text("=arm, <b>left</b>")
    assert page.locator("b").count() == 0

    saved = shutil.copy(downloaded(page, "Save GeoJSON"), tmp_path / "drawn.geojson")
    rows = run("regions", study["maps"], "--regions", saved, "--baseline", 3, "-o", tmp_path)
    assert downloaded(page, "Export table").read_text() == (tmp_path / "regions.csv").read_text()
    assert len(rows) == 18 and all(row["pixels"] > 20 for row in rows)
    arm = rows[::3]
    typed = run("regions", study["maps"], "--region", "arm=70,23,15,5")
    assert [row["oxygen_saturation"] for row in arm] == [row["oxygen_saturation"] for row in typed]

    def percent(holder):
        return 100 * holder["oxygen_saturation"]

    pixels, median, change, fit, fit_change = cells(page).all_inner_texts()
    assert pixels == "75"
    assert median.startswith(f"{percent(arm[4]):.1f} ({percent(arm[4]['lower_quartile']):.1f}")
    assert change == f"{percent(arm[4]['change']):+.1f}"
    assert fit.startswith(f"{percent(arm[4]['fit']):.1f} ± ")
    assert fit_change == f"{percent(arm[4]['fit_change']):+.1f}"
    assert series(page, "#course")[0] == [{"x": row["seconds"], "y": percent(row)} for row in arm]

    page.get_by_label("Delete the region").first.click()
    page.get_by_role("button", name="Undo").click()
    page.reload()
    expect(page.locator("#baseline")).to_have_text("scan_003")
    expect(page.get_by_label("Region's name")).to_have_count(3)


def test_scales_hold_for_both_panes_and_for_the_exported_picture(page, view, study):
    page.goto(view(study["maps"], "--range", "blood_fraction=0:0.02"))
    page.get_by_label("Side by side").check()
    page.get_by_label("Scan or frame").nth(1).fill("3")
    settle(page)
    palette = page.evaluate("fetch('palettes').then(reply => reply.json())")[2]
    saturations = [
        float(unscatter.Maps.load(study["maps"] / scan).oxygen_saturation[25, 75])
        for scan in ("scan_000", "scan_003")
    ]

    def expected(low, high):
        steps = np.rint(255 * np.clip((np.array(saturations) - low) / (high - low), 0, 1))
        return [[*palette[int(step)], 255] for step in steps]

    assert [colour(page, 75, 25, pane) for pane in (0, 1)] == expected(0, 1)
    page.get_by_label("Low end").fill("10")
    page.get_by_label("High end").fill("80")
    settle(page)
    assert [colour(page, 75, 25, pane) for pane in (0, 1)] == expected(0.1, 0.8)
    picture = np.array(Image.open(downloaded(page, "Export picture")))[:-160]
    left, right = np.array_split(picture, 2, axis=1)
    assert [
        (half == each).all(-1).any() for half in (left, right) for each in expected(0.1, 0.8)
    ] == [1, 0, 0, 1]

    page.get_by_label("Opacity").fill("0")
    settle(page)
    red, green, blue, _ = colour(page, 75, 25)
    assert red > green > blue > 100
    page.locator("#map").select_option("blood_fraction")
    expect(page.get_by_label("High end")).to_have_value("2")


def test_it_works_by_keyboard_at_a_tablets_width(page, view, study):
    page.set_viewport_size({"width": 768, "height": 1024})
    page.goto(view(study["maps"]))
    settle(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 768
    while not page.evaluate("document.activeElement.matches('.picture')"):
        page.keyboard.press("Tab")
    page.keyboard.press("]")
    page.keyboard.press("Enter")
    expect(page.locator("#place")).to_contain_text("of scan_001")
    expect(page.locator("#values")).to_contain_text("Flags")
    whole = page.locator("canvas.raster").first.get_attribute("width")
    page.keyboard.press("r")
    page.keyboard.press("Enter")
    for key in ("ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
        expect(page.locator(".leaflet-pan-anim")).to_have_count(0)
    page.keyboard.press("Enter")
    expect(cells(page).nth(1)).to_contain_text("(")
    assert 9 <= int(cells(page).first.inner_text()) <= 25
    for _ in range(2):
        page.keyboard.press("+")
    settle(page)
    assert int(page.locator("canvas.raster").first.get_attribute("width")) < int(whole) / 2


def test_maps_without_their_scan_keep_their_photograph(page, view, study, tmp_path):
    folder = shutil.copytree(study["maps"] / "scan_000", tmp_path / "<i>gone")
    run_file = folder / "run.json"
    run_file.write_text(run_file.read_text().replace("scan_000.hdr", "elsewhere.hdr"))
    page.goto(view(folder, "--regions", study["regions"]))
    expect(page.locator("figcaption").first).to_contain_text("<i>gone")
    expect(cells(page).nth(3)).to_have_text("–")
    page.get_by_label("Opacity").fill("0")
    settle(page)
    red, green, blue, _ = colour(page, 75, 25)
    assert red > green > blue > 100
    click(page, SIZE, 75, 25)
    expect(page.locator("#remark")).to_contain_text("not at hand")
    expect(page.locator("#values")).to_contain_text("Oxygen saturation")

    (tmp_path / "bad.geojson").write_text("{")
    page.locator("#region-file").set_input_files(tmp_path / "bad.geojson")
    expect(page.get_by_role("alert")).to_contain_text("bad.geojson: it is not JSON")
    page.locator("#region-file").set_input_files(study["regions"])
    expect(page.get_by_label("Region's name").last).to_have_value("bruise (2)")


def test_maps_that_are_made_anew_replace_the_old_ones(page, view, study, tmp_path):
    invert = ["invert", study["scans"][0], *study["references"], "-o", tmp_path]
    run(*invert)
    page.goto(view(tmp_path, "--region", "arm=70,23,15,5"))
    expect(cells(page).nth(1)).to_contain_text("(")
    run(*invert, "--set", "oxygen_saturation=0.25")
    expect(cells(page).nth(1)).to_contain_text("25.0 (")


def test_it_refuses_other_hosts_other_sites_and_bad_places(view, study):
    address = urlsplit(view(study["maps"])).netloc
    assert address.startswith("127.0.0.1:")

    def status(path, body=None, **headers):
        connection = http.client.HTTPConnection(address)
        connection.request("GET" if body is None else "POST", path, body, headers)
        return connection.getresponse().status

    assert status("/study") == status("/regions", "[]", Origin=f"http://{address}") == 200
    for host in ("rebound.example", "192.0.2.1:80", "127.0.0.1.rebound.example"):
        assert status("/study", Host=host) == 403
    for origin in ("http://elsewhere.example", "http://127.0.0.1:1", "null"):
        assert status("/study", Origin=origin) == status("/regions", "[]", Origin=origin) == 403
    window = "left=0&top=0&width=120&height=36&columns=4&rows=4&name=flags"
    assert status(f"/map?scan=0&frame=0&{window}") == 200
    assert status(f"/map?scan=6&frame=0&{window}") == status(f"/map?scan=0&frame=1&{window}") == 400
    assert status(f"/photograph?scan=0&frame=0&{window.replace('36', '37')}") == 400
    assert status("/pixel?scan=0&frame=0&line=36&pixel=0") == 400
    assert status("/../run.json") == 404
