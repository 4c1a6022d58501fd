"""Cameras' lines and whole cubes through the Python client."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
import xarray
from conftest import run, wait_until
from spectral.io import envi

import unscatter


@pytest.fixture(scope="module")
def scan(phantom):
    """By line, pixel and band."""
    arrays = {name: np.array(envi.open(header).open_memmap()) for name, header in phantom.items()}
    return SimpleNamespace(
        cube=arrays["scan"],
        white=arrays["white"][0],
        dark=arrays["dark"][0],
        nm=envi.open(phantom["scan"]).bands.centers,
    )


@pytest.mark.filterwarnings("ignore:.*NaN values")
@pytest.mark.parametrize("auto", [False, True])
def test_a_cube_gives_the_command_lines_maps(server, scan, phantom, tmp_path, auto):
    flags = ["--white", "auto" if auto else phantom["white"], "--dark", phantom["dark"], "--gain"]
    written = run(
        "invert", phantom["scan"], *flags, "--denoise", "--dermal-absorption", "-o", tmp_path
    )
    maps = server.invert(
        scan.cube,
        scan.nm,
        white="auto" if auto else scan.white,
        dark=scan.dark,
        gain=unscatter.Fitted(),
        denoise=True,
        dermal_absorption=True,
    )
    image = envi.open(written["maps"])
    for band, name in enumerate(image.metadata["band names"]):
        np.testing.assert_array_equal(maps.to_dict()[name], image.read_band(band))
    dermal = envi.open(written["dermal_absorption"]).open_memmap()
    np.testing.assert_array_equal(maps.to_xarray().dermal_absorption_per_cm, dermal)
    assert maps.is_skin.sum() == written["skin_pixels"]
    assert (maps.panel and maps.panel.last_line) == (5 if auto else None)
    assert len(maps.plot().axes) == 2 * 7  # With the gain, water and lipid, each with its bar.


def test_further_maps_are_asked_for_by_name_and_the_mask_can_be_replaced(server, scan):
    def invert(**options):
        return server.invert(scan.cube[28:32], scan.nm, white=scan.white, dark=scan.dark, **options)

    usual = invert()
    always = ["water_fraction", "water_fraction_sd", "lipid_fraction", "lipid_fraction_sd"]
    assert list(usual.others) == always
    assert 0.3 < usual.is_skin.mean() < 0.9
    shifted = invert(maps="wavelength_offset_nm")
    assert list(shifted.others) == ["wavelength_offset_nm", "wavelength_offset_nm_sd", *always]
    np.testing.assert_array_equal(shifted.oxygen_saturation, usual.oxygen_saturation)

    assert not (invert(mask=False).flags & unscatter.Flag.NOT_SKIN).any()
    own = np.zeros((4, 200), bool)
    own[1:, 100:140] = True
    np.testing.assert_array_equal(invert(mask=own).is_skin, own)
    with pytest.raises(unscatter.InvalidInput, match=r"mask has the shape \(200, 4\)"):
        invert(mask=own.T)
    with pytest.raises(unscatter.InvalidInput, match="gaim"):
        invert(maps=["gaim"])


def test_any_order_type_and_byte_order_gives_the_same_maps(server, scan):
    cube = scan.cube[25:35]
    expected = server.invert(cube, scan.nm, white=scan.white, dark=scan.dark).to_dict()
    for same, axes in [
        (np.asfortranarray(cube), None),
        (cube.astype(">u2"), None),
        (cube.astype(">i4"), None),
        (cube.astype("f8"), None),
        (np.repeat(cube, 2, axis=1)[:, ::2], None),
        (np.ascontiguousarray(cube.transpose(0, 2, 1)), None),
        (np.ascontiguousarray(cube.transpose(2, 0, 1)), None),
        (cube.T, "band pixel line"),
        (xarray.DataArray(cube.T, dims=("wavelength_nm", "pixel", "line")), None),
        (np.ma.masked_array(cube), None),
    ]:
        references = {"white": scan.white.T, "dark": scan.dark.T, "saturation_level": 65535}
        maps = server.invert(same, scan.nm, axes=axes, **references)
        np.testing.assert_equal(maps.to_dict(), expected)


def test_a_mask_takes_only_its_own_samples_from_counts(server, scan):
    cube = np.ma.masked_array(scan.cube[30:32].copy())
    cube[:, 120, 20] = 65535
    cube[1, 121, 20] = np.ma.masked
    flags = server.invert(cube, scan.nm, white=scan.white, dark=scan.dark).flags
    assert unscatter.Flag.SATURATED_BANDS in unscatter.Flag(flags[0, 120])
    assert [unscatter.Flag.INVALID_BANDS in unscatter.Flag(f) for f in flags[:, 121]] == [0, 1]


def test_as_many_pixels_as_bands_need_their_axes_named(server, scan):
    cube, dark = scan.cube[:, 60:140], scan.dark[60:140]
    with pytest.raises(unscatter.InvalidInput, match="more than one axis"):
        server.invert(cube, scan.nm, white="auto")
    bip = server.invert(cube, scan.nm, white="auto", dark=dark, axes="line pixel band")
    bil = server.invert(
        cube.swapaxes(1, 2), scan.nm, white="auto", dark=dark.T, axes="line band pixel"
    )
    np.testing.assert_equal(bil.to_dict(), bip.to_dict())
    assert bip.is_skin.mean() > 0.5


@pytest.mark.parametrize("lines", [0, 1, 20])
@pytest.mark.parametrize("fault", [OSError("the camera fell over"), KeyboardInterrupt()])
def test_the_iterators_own_exception_follows_the_lines_before_it(server, scan, lines, fault):
    def camera():
        buffer = np.empty_like(scan.cube[0])  # A driver's, which it fills again.
        for line in scan.cube[20 : 20 + lines]:
            buffer[:] = line
            yield buffer
        raise fault

    answers = []
    with pytest.raises(type(fault)) as caught:
        for line in server.invert_lines(camera(), scan.nm, white=scan.white):
            answers.append(line)
    assert caught.value is fault
    assert [line.index for line in answers] == list(range(lines))
    assert len({line.blood_fraction.tobytes() for line in answers}) == lines


def test_an_endless_camera_runs_only_a_little_ahead_and_is_let_go(server, scan):
    taken = itertools.count()
    camera = (scan.cube[30] for _ in taken)
    answers = server.invert_lines(camera, scan.nm, white=scan.white)
    assert next(answers).latency_seconds > 0
    wait_until(lambda: server.status().streams[0].lines >= 5)
    answers.close()
    wait_until(lambda: server.status().streams == [])
    camera.close()
    assert next(taken) <= 10


def test_references_change_in_mid_stream_and_a_panel_is_reported(server, scan):
    halved = unscatter.References(scan.white, scan.dark, exposure_ratio=2)
    items = [*scan.cube[:8], scan.cube[30], halved, scan.cube[30]]
    lines = list(server.invert_lines(items, scan.nm, white="auto", dark=scan.dark, maps="gain"))
    assert [line.outcome for line in lines] == 6 * ["uncalibrated"] + 4 * ["inverted"]
    assert np.isnan(lines[0].melanin_per_cm).all()
    assert lines[6].panel.white.shape == scan.white.shape
    dimming = lines[9].others["gain"] / lines[8].others["gain"]
    assert np.nanmedian(dimming[lines[8].is_skin]) == pytest.approx(0.5, rel=0.15)


def test_bad_lines_and_references_are_named(server, scan):
    line = scan.cube[30]
    for lines, references, words in [
        ([line], {}, "raw counts"),
        ([line], {"dark": scan.dark}, "belong to a white"),
        ([line], {"white": scan.white[:9]}, "9 pixels"),
        ([line], {"white": scan.dark, "dark": scan.white}, "swapped"),
        ([line, line[:9]], {"white": scan.white}, "line 1 has 9 pixels"),
        ([line, line / 2], {"white": scan.white}, "line 1 has 200 pixels of float64"),
    ]:
        with pytest.raises(unscatter.InvalidInput, match=words):
            list(server.invert_lines(lines, scan.nm, **references))
    with pytest.raises(unscatter.InvalidInput, match="no white panel was found"):
        server.invert(scan.cube[20:], scan.nm, white="auto", dark=scan.dark)
