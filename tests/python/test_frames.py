"""Frame cameras, from the command line and from Python."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.request import urlopen

import numpy as np
import pytest
import spectral
from conftest import ROOT, output_of, run

import unscatter


def load(header):
    return np.array(spectral.open_image(str(header)).open_memmap())


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    size = ["--mosaic-frames", 3, "--pixels", 384, "--lines", 256]
    files = run("phantom", "-o", tmp_path_factory.mktemp("video"), *size)
    return SimpleNamespace(
        files=files,
        flags=[files["scan"], "--mosaic", "4x4", "--responses", files["responses"]],
        frames=load(files["scan"]).reshape(3, 256, 384),
        white=load(files["white"])[..., 0],
        dark=load(files["dark"])[..., 0],
        responses=unscatter.Responses.read(files["responses"]),
    )


def test_python_gets_the_command_lines_maps_of_a_mosaic(server, video, tmp_path):
    files = video.files
    references = ["--white", files["white"], "--dark", files["dark"], "--truth", files["truth"]]
    pooling = ["--pool", 2, "--pool-frames", 3, "--dermal-absorption"]
    report = run("invert", *video.flags, *references, *pooling, "-o", tmp_path)
    assert (report["frames"], report["lines"], report["pixels"]) == (3, 192, 96)
    assert report["true_saturations_within_two_sd"] > 0.88
    answers = server.invert_frames(
        video.frames,
        video.responses.peaks_nm,
        responses=video.responses,
        mosaic=np.arange(16).reshape(4, 4),
        white=np.stack([video.white] * 2),
        dark=video.dark,
        pool=2,
        pool_frames=3,
        dermal_absorption=True,
    )
    written = load(report["maps"]).reshape(3, 64, 96, -1)
    dermal = load(report["dermal_absorption"]).reshape(3, 64, 96, 16)
    for maps, expected, absorption in zip(answers, written, dermal, strict=True):
        np.testing.assert_array_equal(maps.oxygen_saturation, expected[..., 2])
        np.testing.assert_array_equal(maps.flags, expected[..., 9])
        np.testing.assert_array_equal(maps.dermal_absorption_per_cm, absorption)


def test_frames_that_are_cropped_off_the_grid_get_advice(server, video):
    skin = server.spectrum(video.responses.peaks_nm, responses=video.responses).reflectance
    frame = np.tile(skin.reshape(4, 4), (8, 9))[:, 2:-2]
    options = {"responses": video.responses, "mosaic": "4x4"}
    with pytest.warns(match="off the grid of tiles"):
        list(server.invert_frames([frame], video.responses.peaks_nm, **options))


def test_a_tile_in_the_picture_serves_as_the_white(server, video, tmp_path):
    nm, responses = video.responses.peaks_nm, video.responses
    skin = server.spectrum(nm, responses=responses, melanin_per_cm=5).reflectance
    lamp = np.linspace(1000, 3000, 16)
    cube = np.tile(skin * lamp, (12, 12, 1))
    cube[1:4, 2:6] = 0.8 * lamp
    np.save(tmp_path / "cube.npy", cube + 50)
    np.save(tmp_path / "cube_dark.npy", np.full_like(cube, 50))
    np.save(tmp_path / "raw.npy", cube.reshape(12, 12, 4, 4).swapaxes(1, 2).reshape(48, 48) + 50)
    np.save(tmp_path / "raw_dark.npy", np.full((48, 48), 50.0))
    expected = server.fit(nm, skin, responses=responses)
    for name, flags in [("cube", ["2,1,4,3"]), ("raw", ["9,5,13,10", "--mosaic", "4x4"])]:
        flags += ["--dark", tmp_path / f"{name}_dark.npy", "--responses", video.files["responses"]]
        flags += ["--panel-reflectance", 0.8, "-o", tmp_path / name]
        maps = load(run("invert", tmp_path / f"{name}.npy", "--white-region", *flags)["maps"])
        assert maps[8, 8, 0] == pytest.approx(expected.melanin_per_cm, rel=0.01)
        assert maps[8, 8, 2] == pytest.approx(expected.oxygen_saturation, abs=0.002)


@pytest.mark.parametrize("vignetting", [0, 0.03])
def test_a_white_is_used_by_pixel_only_if_its_lines_differ(server, tmp_path, vignetting):
    nm = np.arange(450, 801, 10)
    rows = np.linspace(-1, 1, 30)[:, None, None]
    light = 3000 * (1 - vignetting * rows**2 * np.linspace(0, 2, nm.size)) * np.ones((1, 20, 1))
    scan = np.round(light * server.spectrum(nm).reflectance).astype("u2")
    white = np.round(light + np.random.default_rng(1).normal(0, 6, light.shape)).astype("u2")
    np.save(tmp_path / "scan.npy", scan)
    np.save(tmp_path / "white.npy", white)
    flags = ["--white", tmp_path / "white.npy", "--wavelengths", "450:800:10", "--dark", "none"]
    report = run("invert", tmp_path / "scan.npy", *flags, "-o", tmp_path / "maps")
    assert any("its own white" in note for note in report["notes"]) == (vignetting > 0)
    with pytest.warns(match="its own white" if vignetting else "no dark"):
        maps = server.invert(scan, nm, white=white, dark=0 if vignetting else None)
    assert any("its own white" in note for note in maps.notes) == (vignetting > 0)
    np.testing.assert_allclose(maps.oxygen_saturation, load(report["maps"])[..., 2], atol=0.005)
    assert np.ptp(maps.oxygen_saturation.mean(axis=1)) < 0.02


def test_a_spectrum_through_responses_is_their_integral(server, tmp_path):
    nm = np.arange(450.0, 700)
    bands = np.array([np.exp(-abs(nm - peak) / 8) + 0.02 for peak in (577, 500, 650)])
    lamp = (nm / 500) ** 4
    weights = bands * lamp
    fine = server.spectrum(nm, blood_fraction=0.03).reflectance
    expected = np.trapezoid(weights * fine) / np.trapezoid(weights)
    responses = unscatter.Responses(nm, bands, lamp)
    seen = server.spectrum(responses.peaks_nm, responses=responses, blood_fraction=0.03)
    assert seen.reflectance == pytest.approx(expected, abs=1e-4)

    def listed(name, values):
        return f"<{name} values='{' '.join(map(str, values))}'/>"

    each = "".join(f"<band index='{i}'>{listed('response', b)}</band>" for i, b in enumerate(bands))
    points = listed("sample_points_nm", nm)
    (tmp_path / "imec.xml").write_text(
        f"<sensor_calibration><filter_info><calibration_info>{points}</calibration_info>"
        f"<filter_zones><filter_zone><bands>{each}</bands></filter_zone></filter_zones>"
        "</filter_info></sensor_calibration>"
    )
    np.testing.assert_array_equal(unscatter.Responses.read(tmp_path / "imec.xml").bands, bands)
    np.savetxt(tmp_path / "lamp.txt", np.c_[nm, lamp])
    flags = ["--responses", tmp_path / "imec.xml", "--lamp", tmp_path / "lamp.txt"]
    printed = run("spectrum", "--blood", 0.03, *flags)
    assert printed["wavelengths_nm"] == [577, 500, 650]
    assert printed["reflectance"] == pytest.approx(expected, abs=1e-4)


def test_frames_resume_after_the_server_restarts_and_are_counted(serve, video):
    first = serve()
    options = {"responses": video.responses, "mosaic": (4, 4), "white": video.white}
    with unscatter.connect(first["listen"]) as server:
        frames = [video.frames[0]] * 12
        answers = server.invert_frames(frames, video.responses.peaks_nm, dark=video.dark, **options)
        before = next(answers)
        first["process"].kill()
        first["process"].wait()
        second = serve("--listen", first["listen"])
        rest = list(answers)
    assert [maps.index for maps in rest] == list(range(1, 12))
    np.testing.assert_array_equal(rest[-1].blood_fraction, before.blood_fraction)
    metrics = urlopen(f"http://{second['metrics']}/metrics").read().decode()
    assert re.search(r'unscatter_skin_frames_total{outcome="inverted"} [1-9]', metrics)
    assert 'unscatter_lines_total{outcome="inverted"} 0' in metrics


def test_the_mosaic_example_prints_each_frame(video):
    folder = Path(video.files["scan"]).parent
    printed = output_of(sys.executable, ROOT / "examples/mosaic_video.py", folder)
    saturations = [float(line.split()[1]) for line in printed.splitlines()[:3]]
    assert saturations == pytest.approx(
        [np.nanmedian(load(video.files["truth"])[..., 2])] * 3, 0.15
    )


def test_large_frames_that_share_a_buffer_keep_their_own_values(server):
    nm = np.linspace(450, 800, 100)
    saturations = [0.3, 0.9, 0.6]

    def frames():
        for row, saturation in enumerate(saturations):
            frame = np.full((180, 256, 100), np.nan, "f4")
            frame[row] = server.spectrum(nm, oxygen_saturation=saturation).reflectance
            yield frame

    answers = list(server.invert_frames(frames(), nm, priors="none"))
    assert [np.flatnonzero(each.is_skin.any(axis=1)).tolist() for each in answers] == [
        [0],
        [1],
        [2],
    ]
    found = [np.nanmedian(each.oxygen_saturation) for each in answers]
    np.testing.assert_allclose(found, saturations, atol=0.005)
