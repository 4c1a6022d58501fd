"""`unscatter regions` and the Python package's table, against NumPy and the phantom's truth."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, UNSCATTER, attempt, run
from matplotlib.path import Path as Outline
from PIL import Image
from spectral.io import envi

import unscatter

STAR = [(60.2, 3.1), (66.7, 30.4), (40.3, 12.2), (85.1, 11.9), (47.6, 31.3)]
HOLE = [(92.2, 12.3), (100.4, 12.6), (96.1, 20.2)]
RING = [(88.3, 8.4), (110.2, 9.1), (108.9, 25.7), (89.4, 24.2)]


def feature(rings, **properties):
    closed = [[*ring, ring[0]] for ring in rings]
    return {
        "type": "Feature",
        "geometry": {"type": "Polygon", "coordinates": closed},
        "properties": properties,
    }


def inside(*rings):
    centres = np.mgrid[:36, :120][::-1].reshape(2, -1).T + 0.5
    return np.logical_xor.reduce(
        [Outline(ring).contains_points(centres) for ring in rings]
    ).reshape(36, 120)


def cube(header):
    return np.array(envi.open(header).open_memmap(), float)


def test_the_statistics_equal_numpys_for_every_kind_of_region(study, tmp_path):
    features = [
        feature([STAR], name="star"),
        feature([RING, HOLE], classification={"name": "Tumor"}),
    ]
    (tmp_path / "q.geojson").write_text(json.dumps(features))
    labels = np.zeros((36, 120), np.uint16)
    labels[20:30, 10:50], labels[5:30:2, 70:100:3] = 1, 300
    Image.fromarray(labels).save(tmp_path / "labels.png")
    box = np.zeros((36, 120), bool)
    box[4:21, 30:41] = True
    masks = {
        "box": box,
        "star": inside(STAR),
        "Tumor": inside(RING, HOLE),
        "1": labels == 1,
        "300": labels == 300,
    }

    flags = [
        "--region",
        "box=30,4,11,17",
        "--regions",
        tmp_path / "q.geojson",
        "--labels",
        tmp_path / "labels.png",
    ]
    rows = run("regions", study["maps"], *flags, "--baseline", "scan_002", "-o", tmp_path / "out")
    assert rows == json.loads((tmp_path / "out/regions.json").read_text())
    assert [row["region"] for row in rows] == [*masks] * 6
    for row, before in zip(rows, rows[10:15] * 6, strict=True):
        image = envi.open(study["maps"] / row["scan"] / "maps.hdr")
        maps = dict(
            zip(image.metadata["band names"], np.moveaxis(image.open_memmap(), 2, 0), strict=True)
        )
        is_skin = np.isfinite(maps["melanin_per_cm"]) & (maps.pop("flags").astype(int) & 8192 == 0)
        assert row["pixels"] == (masks[row["region"]] & is_skin).sum() > 0
        for name, values in maps.items():
            expected = np.nanpercentile(
                values[masks[row["region"]] & is_skin].astype(float), [25, 50, 75]
            )
            found = [row["lower_quartile"][name], row[name], row["upper_quartile"][name]]
            np.testing.assert_allclose(found, expected, rtol=1e-12)
            assert row["change"][name] == row[name] - before[name]


def test_python_gives_the_same_table(server, study, tmp_path):
    (tmp_path / "q.geojson").write_text(
        json.dumps([feature([STAR]), feature([RING, HOLE], name="a")] * 2)
    )
    run(
        "regions",
        study["maps"],
        "--regions",
        tmp_path / "q.geojson",
        "--baseline",
        1,
        "-o",
        tmp_path / "t.csv",
    )
    white, dark = cube(study["white"]), cube(study["dark"])
    alive = np.where((white > dark) & (white < 65535), white - dark, np.nan)
    reflectance = {Path(each).stem: (cube(each) - dark) / alive for each in study["scans"]}
    nm = envi.open(study["white"]).bands.centers
    table = unscatter.measure_regions(
        study["maps"],
        tmp_path / "q.geojson",
        baseline=1,
        reflectance=reflectance,
        fit=lambda spectra: server.fit(nm, spectra),
    )
    written = pd.read_csv(tmp_path / "t.csv")
    assert list(table.columns) == list(written.columns)
    fits = ["fit", "fit_sd", "fit_change"]
    same = written.columns.drop([*fits, "remark"])
    pd.testing.assert_frame_equal(table[same], written[same], check_dtype=False, rtol=1e-8)
    # The two means round differently, and a fit stops within a thousandth of its minimum.
    saturation = table["map"] == "oxygen_saturation"
    np.testing.assert_allclose(table[fits][saturation], written[fits][saturation], atol=1e-3)

    maps = unscatter.Maps.load(study["maps"] / "scan_000")
    forms = {"box": (30, 4, 11, 17), "star": STAR, "mask": inside(STAR)}
    pixels = maps.regions(forms).groupby("region")["pixels"].first()
    assert pixels["star"] == pixels["mask"] and pixels["box"] == maps.is_skin[4:21, 30:41].sum()
    assert set(maps.regions(7 * inside(STAR))["region"]) == {"7"}


@pytest.mark.parametrize("melanin", [3, 18])
def test_the_change_of_saturation_follows_an_occlusion_under_changing_light(tmp_path, melanin):
    size = ["--scans", 9, "--melanin", melanin]
    made = run("phantom", "--scene", "occlusion", *size, "-o", tmp_path / "scans")
    run(
        "invert",
        *made["scans"],
        "--white",
        made["white"],
        "--dark",
        made["dark"],
        "-o",
        tmp_path / "maps",
    )
    rows = run("regions", tmp_path / "maps", "--regions", made["regions"])
    truth = pd.read_csv(made["true_course"])
    assert truth["light"].max() == 1.2 and truth["light"].min() < 0.81
    change = truth["oxygen_saturation"] - truth.groupby("region")["oxygen_saturation"].transform(
        "first"
    )
    assert change.min() < -0.55
    assert [row["seconds"] for row in rows] == list(truth["seconds"])
    np.testing.assert_allclose(
        [row["fit_change"]["oxygen_saturation"] for row in rows], change, atol=0.03
    )
    for row, true in zip(rows, truth["oxygen_saturation"], strict=True):
        # However many pixels there are, the model's share of the error remains.
        assert 0.02 < row["fit"]["oxygen_saturation_sd"] < row["oxygen_saturation_sd"] + 0.002
        assert abs(row["fit"]["oxygen_saturation"] - true) < 2 * row["fit"]["oxygen_saturation_sd"]


def test_a_region_that_cannot_be_measured_is_named_and_the_others_are(study, tmp_path):
    Image.fromarray(np.ones((36, 121), np.uint8)).save(tmp_path / "wide.png")
    regions = ["=cmd|x=70,23,15,5", "away=500,0,9,9", "table=100,0,10,2", "edge=110,15,30,5"]
    flags = [f"--region={each}" for each in regions]
    done = attempt(
        "regions", study["maps"], *flags, "--labels", tmp_path / "wide.png", "-o", tmp_path
    )
    assert done.returncode == 2
    for message in [
        '"away" in scan_000 and 5 more: it lies outside the picture of 120 pixels x 36 lines',
        '"table" in scan_000 and 5 more: none of its pixels is fitted skin',
        '"edge" in scan_000 and 5 more: a part of it lies outside',
        "its label image is 121 x 36; expected the size of the maps, 120 x 36",
        "2 of 5 regions could not be placed",
    ]:
        assert message in done.stderr
    table = pd.read_csv(tmp_path / "regions.csv").query("map == 'oxygen_saturation'")
    assert table.groupby("region")["median"].count().to_dict() == {
        "'=cmd|x": 6,
        "1": 0,
        "away": 0,
        "edge": 6,
        "table": 0,
    }
    with pytest.warns(UserWarning, match="'away' in scan_000: it lies outside"):
        unscatter.measure_regions(study["maps"], {"away": (500, 0, 9, 9)})


def test_the_scan_is_found_again_after_a_move_but_never_mistaken(phantom, tmp_path):
    scans = shutil.copytree(Path(phantom["scan"]).parent, tmp_path / "a/scans")
    flags = ["--white", "auto", "--dark", "scans/dark.hdr", "--fwhm-nm", 5, "-o", "maps"]
    assert attempt("invert", "scans/scan.hdr", *flags, cwd=scans.parent).returncode == 0

    def fit(folder):
        return run("regions", folder, "--region", "arm=110,38,30,6")[0]["fit"]

    first = fit(tmp_path / "a/maps")
    (row,) = run("regions", tmp_path / "a/maps", "--region", "one=120,40,1,1")
    assert row["fit"]["oxygen_saturation"] == pytest.approx(row["oxygen_saturation"], abs=1e-3)
    assert fit(shutil.copytree(tmp_path / "a/maps", tmp_path / "alone")) == first
    moved = Path(shutil.move(tmp_path / "a", tmp_path / "b"))
    assert fit(moved / "maps") == first
    run(
        "phantom", "--pixels", 200, "--lines", 60, "--bands", 80, "--seed", 2, "-o", moved / "scans"
    )
    done = attempt("regions", moved / "maps", "--region", "arm=110,38,30,6", "--json")
    assert "has changed since the maps were made" in done.stderr
    assert json.loads(done.stdout)[0]["fit"] is None


def test_a_video_is_measured_frame_by_frame(tmp_path):
    video = run("phantom", "--mosaic-frames", 3, "--pixels", 128, "--lines", 80, "-o", tmp_path)
    flags = ["--white", video["white"], "--dark", video["dark"], "--responses", video["responses"]]
    run("invert", video["scan"], "--mosaic", "4x4", *flags, "-o", tmp_path / "maps")
    rows = run("regions", tmp_path / "maps", "--region", "arm=14,6,10,8", "--interval-s", 0.5)
    assert [(row["frame"], row["seconds"]) for row in rows] == [(0, 0), (1, 0.5), (2, 1)]
    assert all(row["fit"]["oxygen_saturation_sd"] < row["oxygen_saturation_sd"] for row in rows)
    later = shutil.copytree(tmp_path / "maps", tmp_path / "2025_01_01_12_03_48")
    early = shutil.copytree(tmp_path / "maps", tmp_path / "2025_01_01_12_00_00")
    both = run("regions", early, later, "--region", "a=14,6,10,8", "--interval-s", 0.5, "--no-fit")
    assert [row["seconds"] for row in both] == [0, 0.5, 1, 228, 228.5, 229]
    table = unscatter.Maps.load(tmp_path / "maps").regions({"arm": (14, 6, 10, 8)})
    medians = table.query("map == 'blood_fraction'")["median"]
    np.testing.assert_allclose(medians, [row["blood_fraction"] for row in rows], rtol=1e-12)


def test_maps_are_saved_and_loaded_whole(server, phantom, study, tmp_path):
    scan = envi.open(phantom["scan"])
    maps = server.invert(
        scan,
        scan.bands.centers,
        white="auto",
        dark=envi.open(phantom["dark"]),
        dermal_absorption=True,
    )
    maps.save(tmp_path / "saved")
    loaded = unscatter.Maps.load(tmp_path / "saved")
    assert loaded.to_xarray().equals(maps.to_xarray()) and loaded.settings == maps.settings
    assert loaded.notes == maps.notes and loaded.flags.dtype == maps.flags.dtype
    np.testing.assert_array_equal(loaded.panel.white, maps.panel.white)
    np.testing.assert_array_equal(cube(tmp_path / "saved/maps.hdr")[..., 2], maps.oxygen_saturation)
    (row,) = run("regions", tmp_path / "saved", "--region", "all=0,0,200,60")
    assert row["pixels"] == maps.is_skin.sum()

    other = unscatter.Maps.load(study["maps"] / "scan_001")
    other.save(tmp_path / "saved")
    assert (tmp_path / "saved/earlier-1/dermal_absorption.img").exists()
    assert (
        run("regions", tmp_path / "saved", "--region", "a=70,23,5,5")[0]["time"]
        == "2025-01-01T12:01:16Z"
    )
    with pytest.raises(unscatter.InvalidInput, match="not from an earlier save"):
        maps.save(study["maps"] / "scan_001")
    (tmp_path / "saved/maps.img").write_bytes(b"cut")
    with pytest.raises(unscatter.InvalidInput, match="has 3 bytes"):
        unscatter.Maps.load(tmp_path / "saved")


def test_the_tutorial_runs(tmp_path, monkeypatch):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(UNSCATTER).parent), prepend=":")
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language == "sh" and not code.startswith("unscatter view"):
            subprocess.run(["sh", "-ec", code], check=True)
    shell = pd.read_csv("course/regions.csv").query(
        "map == 'oxygen_saturation' and region == 'forearm'"
    )
    assert shell["change"].min() < -0.5
    np.testing.assert_allclose(names["course"]["change"], shell["change"], atol=1e-6)
    assert Image.open("course/regions.png").width > 1000 and Path("course.png").exists()


def test_a_label_image_is_the_same_however_it_was_saved(study, tmp_path):
    labels = np.random.default_rng(1).integers(0, 4, (36, 120)).astype(np.uint8)
    colours = np.array([[0, 0, 0], [0, 0, 255], [0, 200, 0], [255, 128, 0]], np.uint8)
    indexed = Image.fromarray(labels)
    indexed.putpalette(colours[::-1].ravel().tolist())
    clear = np.dstack([np.where(labels[..., None] > 0, colours[labels], 255), 255 * (labels > 0)])
    pictures = {
        "grey.png": Image.fromarray(labels),
        "grey.tif": Image.fromarray(labels),
        "indexed.png": indexed,
        "greys.png": Image.fromarray(labels).convert("RGB"),
        "colours.png": Image.fromarray(colours[labels]),
        "clear.png": Image.fromarray(clear.astype(np.uint8)),
    }
    for name, picture in pictures.items():
        picture.save(tmp_path / name)
    np.save(tmp_path / "array.npy", labels.astype(np.int64))
    is_skin = unscatter.Maps.load(study["maps"] / "scan_000").is_skin
    for name in [*pictures, "array.npy"]:
        rows = run("regions", study["maps"] / "scan_000", "--labels", tmp_path / name, "--no-fit")
        assert [row["pixels"] for row in rows] == [
            (is_skin & (labels == i)).sum() for i in (1, 2, 3)
        ]
        assert rows[2]["region"] == ("#ff8000" if name.startswith("c") else "3")
    (tmp_path / "cut.png").write_bytes((tmp_path / "grey.png").read_bytes()[:200])
    done = attempt("regions", study["maps"], "--labels", tmp_path / "cut.png")
    assert done.returncode == 2 and "cut.png: the PNG file is damaged" in done.stderr
