"""`invert` on many scans."""

import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import attempt, run
from PIL import Image

import unscatter


def copy_scan(header, to):
    to.parent.mkdir(parents=True, exist_ok=True)
    for ending in (".hdr", ".img"):
        shutil.copy(Path(header).with_suffix(ending), to.with_name(to.name + ending))


def outcomes(printed):
    return {each["scan"]: each["outcome"] for each in printed["scans"]}


def test_a_scan_in_a_study_gets_the_maps_that_it_gets_alone(study, tmp_path):
    alone = run("invert", study["scans"][3], *study["references"], "-o", tmp_path)
    maps = study["maps"] / "scan_003/maps.img"
    assert maps.read_bytes() == (tmp_path / "maps.img").read_bytes()
    rows = list(csv.DictReader((study["maps"] / "study.csv").open()))
    assert [row["scan"] for row in rows] == [f"scan_00{i}" for i in range(6)]
    assert rows[3]["time"] == "2025-01-01T12:03:48Z"
    assert int(rows[3]["skin_pixels"]) == alone["skin_pixels"]


def test_a_bad_scan_is_reported_and_a_rerun_does_only_what_is_needed(study, tmp_path):
    scans, maps = tmp_path / "scans", tmp_path / "scans/maps"
    for name, header in zip(["s9", "s10", "=s11", "s12"], study["scans"], strict=False):
        copy_scan(header, scans / name)
    os.truncate(scans / "s10.img", 1000)
    command = ["invert", scans, *study["references"], "-o", maps]
    done = attempt(*command, "--json")
    assert done.returncode == 2
    assert "s10 failed: " in done.stderr and "1 of 4 scans failed" in done.stderr
    assert done.stderr.count("the bands' width is not given") == 1
    first = outcomes(json.loads(done.stdout))
    assert list(first.items()) == [
        ("=s11", "inverted"),
        ("s9", "inverted"),
        ("s10", "failed"),
        ("s12", "inverted"),
    ]
    assert '"\'=s11"' in (maps / "study.csv").read_text()

    def redone(*flags):
        return {k: v for k, v in outcomes(run(*command, *flags)).items() if v != "up to date"}

    copy_scan(study["scans"][1], scans / "s10")
    assert redone() == {"s10": "inverted"}
    assert redone() == {}
    copy_scan(study["scans"][5], scans / "s9")
    (maps / "s12/maps.img").unlink()
    (maps / "s10/maps.png").unlink()
    assert redone() == {"s9": "inverted", "s10": "redrawn", "s12": "inverted"}
    before = (maps / "s9/maps.png").read_bytes(), (maps / "s9/maps.img").stat().st_mtime_ns
    assert set(redone("--range", "oxygen_saturation=0.5:0.9").values()) == {"redrawn"}
    assert (maps / "s9/maps.png").read_bytes() != before[0]
    assert len(redone()) == 4
    assert before == (
        (maps / "s9/maps.png").read_bytes(),
        (maps / "s9/maps.img").stat().st_mtime_ns,
    )
    for flags in (["--force"], ["--fwhm-nm", 5]):
        assert list(redone(*flags).values()) == ["inverted"] * 4

    # It is the same study from another working folder, and after a move.
    moved = shutil.move(scans, tmp_path / "moved")
    flags = [*study["references"], "--fwhm-nm", 5, "--json"]
    again = attempt("invert", ".", *flags, "-o", "maps", cwd=moved)
    assert set(outcomes(json.loads(again.stdout)).values()) == {"up to date"}


def test_a_changed_reference_or_model_file_outdates_the_maps(study, tmp_path):
    copy_scan(study["white"], tmp_path / "w")
    model = tmp_path / "model.toml"
    model.write_text("[parameters]\nmelanin_power = 3.3\n")
    command = ["invert", *study["scans"][:2], "--white", tmp_path / "w.hdr", "--model", model]
    command += ["-o", tmp_path / "maps"]
    run(*command)
    assert set(outcomes(run(*command)).values()) == {"up to date"}
    for change in (
        lambda: model.write_text("[parameters]\nmelanin_power = 3.4\n"),
        (tmp_path / "w.img").touch,
    ):
        change()
        assert set(outcomes(run(*command)).values()) == {"inverted"}


def test_scans_are_found_in_patterns_and_nested_folders_and_keep_distinct_names(study, tmp_path):
    for place in ("ann/day1/capture/x", "ann/day2/capture/x", "bob/scan", "bob/left/x"):
        copy_scan(study["scans"][0], tmp_path / "in" / place)
    found = run("invert", tmp_path / "in", *study["references"], "-o", tmp_path / "a")
    assert list(outcomes(found)) == ["ann_day1", "ann_day2", "bob_left", "bob_scan"]
    headers = sorted(tmp_path.glob("in/ann/*/capture/x.*"))
    found = run("invert", *headers, study["white"], *study["references"], "-o", tmp_path / "b")
    assert list(outcomes(found)) == ["day1_capture_x", "day2_capture_x"]


def test_a_study_grows_and_holds_only_what_is_current(study, tmp_path):
    for name, header in zip(["a/1", "a/2", "a/3", "a/4", "b/1"], study["scans"], strict=False):
        copy_scan(header, tmp_path / name)
    invert = ["invert", *study["references"], "-o", tmp_path / "maps"]
    regions = ["regions", tmp_path / "maps", "--region", "arm=70,23,15,5", "--json"]
    run(*invert, tmp_path / "a")
    assert outcomes(run(*invert, tmp_path / "b/1.hdr")) == {"1_2": "inverted"}
    assert outcomes(run(*invert, tmp_path / "b")) == {"1_2": "up to date"}
    rows = json.loads(attempt(*regions, "--baseline", 2).stdout)
    assert [row["scan"] for row in rows] == ["1", "2", "3", "4", "1_2"]
    assert rows[1]["change"]["oxygen_saturation"] == 0

    (tmp_path / "a/1.hdr").unlink()
    os.truncate(tmp_path / "a/3.img", 9)
    assert "1 leaves the study" in attempt(*invert, tmp_path / "a").stderr
    run(*invert, tmp_path / "a/4.hdr", "--priors", "none")
    done = attempt(*regions)
    assert done.returncode == 2
    assert [row["scan"] for row in json.loads(done.stdout)] == ["2", "4", "1_2"]
    for message in (
        "1 is no part of the study",
        "has 3 as failed",
        "4 was fitted with other settings",
    ):
        assert message in done.stderr
    with pytest.warns(UserWarning) as warned:
        table = unscatter.measure_regions(tmp_path / "maps", {"arm": (70, 23, 15, 5)})
    assert list(table["scan"].unique()) == ["2", "4", "1_2"] and len(warned) == 2
    copy_scan(study["scans"][5], tmp_path / "c/1")
    assert outcomes(run(*invert, tmp_path / "c/1.hdr")) == {"1_3": "inverted"}


def test_a_server_that_is_gone_stops_a_study_at_its_first_scan(serve, study, tmp_path):
    server = serve()
    server["process"].kill()
    server["process"].wait()
    flags = [*study["references"], "--server", server["listen"], "--reconnect-s", 0]
    done = attempt("invert", *study["scans"], *flags, "-o", tmp_path / "maps")
    assert done.returncode == 1 and "scan_001" not in done.stderr


def test_one_saturation_has_one_colour_in_every_picture(study):
    """70% and 20% look different, and the colour bars are the same."""
    rest, cuffed = (
        np.array(Image.open(study["maps"] / scan / "maps.png")) for scan in ("scan_000", "scan_003")
    )
    height, width = rest.shape[:2]
    assert (rest[:, -88:] == cuffed[:, -88:]).all()
    panel = np.s_[int(0.38 * height) : int(0.44 * height), int(0.7 * width) : int(0.8 * width)]
    assert rest[panel].mean() > cuffed[panel].mean() + 40
    figure = unscatter.Maps.load(study["maps"] / "scan_003").plot(
        ranges={"blood_fraction": (0, 0.1)}
    )
    limits = {ax.get_title(): ax.images[0].get_clim() for ax in figure.axes if ax.images}
    assert limits["oxygen_saturation"] == (0, 1) and limits["blood_fraction"] == (0, 0.1)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("oxygen_saturation=40:90", "not percent"),
        ("blood_fraction=0.1:0", "MIN below MAX"),
        ("blood=0:0.1", "which is no map"),
        ("melanin_per_cm", "NAME=MIN:MAX"),
    ],
)
def test_a_bad_range_is_refused_once(study, tmp_path, given, cause):
    done = attempt(
        "invert", *study["scans"], *study["references"], "--range", given, "-o", tmp_path / "maps"
    )
    assert done.returncode == 2 and done.stderr.count(cause) == 1
    assert not (tmp_path / "maps").exists()
