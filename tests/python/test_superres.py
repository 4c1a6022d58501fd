"""Super-resolution's gains, and its files as nibabel and Spectral Python read them."""

import gzip
import subprocess
import sys
import warnings

import matplotlib.pyplot as plt
import nibabel
import numpy as np
import pytest
import spectral
from conftest import ROOT, UNSCATTER, run

import unscatter

sys.path.append(str(ROOT / "bench"))
import superres_gains as gains  # noqa: E402

SOURCE = nibabel.load(gains.NIBABEL_DATA / "example4d.nii.gz")
SMALL = gains.Trial(gains.example4d()[8:16, 16:80, 32:96], gains.regular())
HALVES = [[0, 0, 0], [0.5, 0, 0], [0, 0.5, 0], [0.5, 0.5, 0]]


def save(path, values, kind=nibabel.Nifti1Image, dtype="f4", order="<"):
    """`values` has x last. Its two forms differ, and integers get a slope and an intercept."""
    image = kind(values.T, None, kind.header_class(endianness=order))
    image.set_data_dtype(dtype)
    image.set_qform(SOURCE.affine @ np.diag([2, 2, 1, 1]), "scanner")
    image.set_sform(SOURCE.affine @ np.diag([2, 2, 1, 1]) + np.eye(4, k=3), "aligned")
    if values.ndim == 4:
        image.header["pixdim"][4] = 3
    image.to_filename(path)
    return path


def save_frames(folder, name="{}.nii", **options):
    return [save(folder / name.format(i), each, **options) for i, each in enumerate(SMALL.frames())]


def refusal(folder, *arguments):
    command = [UNSCATTER, "superres", *map(str, arguments), "-o", folder / "out/result.nii"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    assert not list(folder.glob("out/*"))
    return done.stderr


@pytest.mark.parametrize(
    ("image", "shifts", "quadratic", "edges"),
    [
        (gains.example4d, gains.regular(), 3.5, 5),
        (gains.example4d, gains.IRREGULAR, 2.5, 2.5),
        (gains.head, gains.IRREGULAR, 2.5, 2.5),
        (gains.portrait, gains.regular(), 2.5, 2.5),
    ],
)
def test_the_defaults_gain_over_cubic_interpolation(server, image, shifts, quadratic, edges):
    trial = gains.Trial(image(), shifts)
    assert trial.run(server, prior="quadratic")[0] >= quadratic
    gain, shift_error = trial.run(server)
    assert gain >= edges
    assert shift_error <= 0.05


@pytest.mark.parametrize(
    ("name", "options", "flags"),
    [
        ("{}.nii", {}, []),
        ("{}.nii.gz", {"dtype": "i2", "order": ">"}, ["--scale", 3]),
        ("{}.nii", {"kind": nibabel.Nifti2Image, "dtype": "f8"}, ["--3d"]),
    ],
)
def test_the_output_overlays_the_input(server, tmp_path, name, options, flags):
    frames = save_frames(tmp_path, name, **options)
    report = run("superres", *frames, *flags, "--plot", "-o", tmp_path / name.format("out"))
    before, after = nibabel.load(frames[0]), nibabel.load(report["output"])
    assert type(after) is type(before)
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 1]])
    for form in ("get_qform", "get_sform"):
        (old, old_code), (new, new_code) = (
            getattr(each, form)(coded=True) for each in (before, after)
        )
        assert new_code == old_code
        np.testing.assert_allclose(
            nibabel.affines.apply_affine(new, corners * after.shape - 0.5),
            nibabel.affines.apply_affine(old, corners * before.shape - 0.5),
            atol=1e-3,
        )
    np.testing.assert_allclose(report["shifts_voxels"], HALVES, atol=0.025)
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")

    volumes = [nibabel.load(each).get_fdata() for each in frames]
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        same = server.super_resolve(
            volumes, report["scale"], axes="frame x y z", three_dimensions="--3d" in flags
        )
    assert [str(each.message) for each in notes] == report["notes"]
    np.testing.assert_allclose(after.get_fdata(), same.images, atol=0.5)


def test_a_series_keeps_its_moments(server, tmp_path):
    series = np.concatenate([SMALL.frames()] * 7)
    series[16:] *= 1.2
    path = save(tmp_path / "series.nii.gz", series)
    run("superres", path, "--iterations", 10, "-o", tmp_path / "out")
    after = nibabel.load(tmp_path / "out/resolved.nii.gz")
    assert after.shape == (64, 64, 8, 28)
    assert after.header.get_zooms()[3] == 3
    rise = after.get_fdata().mean(axis=(0, 1, 2)) / SMALL.truth.mean()
    np.testing.assert_allclose(rise[12:19], [1, 1, 1.05, 1.1, 1.15, 1.2, 1.2], atol=0.003)

    seen = []
    same = server.super_resolve(
        series, window=4, iterations=10, progress=lambda *each: seen.append(each)
    )
    np.testing.assert_array_equal(same.images.T, after.get_fdata())
    assert seen[-1] == (28 * 8 * 10, 28 * 8 * 10)
    assert same.to_xarray().images.dims == ("frame", "z", "y", "x")
    plt.close(same.plot())

    pattern = [word for x, y, _ in HALVES for word in ("--shift", f"{x},{y}")]
    report = run(
        "superres", path, "--window", 4, "--no-slide", *pattern, "-o", tmp_path / "few.nii"
    )
    assert (report["results"], report["shifts_voxels"][-1]) == (7, HALVES[-1])
    assert nibabel.load(tmp_path / "few.nii").header.get_zooms()[3] == 12
    moments = [save(tmp_path / f"{i}.nii", series[i::4]) for i in range(4)]
    run("superres", *moments, *pattern, "-o", tmp_path / "same.nii")
    assert (tmp_path / "same.nii").read_bytes()[352:] == (tmp_path / "few.nii").read_bytes()[352:]


def test_maps_are_resolved_band_by_band_and_keep_their_flags(tmp_path):
    paths = [tmp_path / f"{i}.hdr" for i in range(4)]
    flags = np.random.default_rng(1).integers(0, 2**13, (32, 32))
    header = {
        "band names": ["melanin_per_cm", "flags", "blood_fraction"],
        "map info": ["UTM", 1, 2, 500, 600, 30, 30, 33, "North"],
    }
    for path, frame in zip(paths, SMALL.frames(), strict=True):
        bands = np.stack([frame[3], flags, 1e-5 * frame[4]], axis=-1).astype("f4")
        bands[:4, :, 2] = np.nan
        spectral.envi.save_image(str(path), bands, metadata=header, interleave="bil")
    report = run("superres", *paths, "--plot", "-o", tmp_path / "out")
    assert [each["name"] for each in report["channels"]] == ["melanin_per_cm", "blood_fraction"]
    image = spectral.open_image(report["output"])
    assert image.metadata["map info"][1:7] == ["1", "3", "500", "600", "15", "15"]
    maps = image.open_memmap()
    np.testing.assert_array_equal(maps[..., 1], np.kron(flags, np.ones((2, 2))))
    assert list(np.isnan(maps[..., 2]).any(axis=1)) == [row < 8 for row in range(64)]
    for resolved, truth in [
        (maps[..., 0], SMALL.truth[3]),
        (1e5 * maps[8:, :, 2], SMALL.truth[4, 8:]),
    ]:
        assert gains.decibels(resolved, truth) > SMALL.cubic() + 2.5


@pytest.mark.filterwarnings("ignore:invalid value")  # The camera has dead samples.
def test_the_maps_of_repeated_scans_come_nearer_to_a_finer_scans(tmp_path):
    run("phantom", "-o", tmp_path, "--pixels", 161, "--lines", 101, "--bands", 40)
    scan, white, dark = (
        spectral.open_image(str(tmp_path / f"{name}.hdr")) for name in ("scan", "white", "dark")
    )
    level = dark.open_memmap().mean(axis=0)
    cube = ((scan.open_memmap() - level) / (white.open_memmap().mean(axis=0) - level)).astype("f4")

    def inverted(name, values):
        spectral.envi.save_image(
            str(tmp_path / f"{name}.hdr"), values, metadata={"wavelength": scan.bands.centers}
        )
        run("invert", tmp_path / f"{name}.hdr", "-o", tmp_path / name)
        return np.array(spectral.open_image(str(tmp_path / name / "maps.hdr")).open_memmap())

    fine = inverted("fine", cube[:100, :160])
    coarse = [
        inverted(
            f"m{y}{x}", cube[y : y + 100, x : x + 160].reshape(50, 2, 80, 2, -1).mean(axis=(1, 3))
        )
        for y, x in gains.regular().astype(int)
    ]
    report = run("superres", *sorted(tmp_path.glob("m[01][01]")), "-o", tmp_path / "out")
    resolved = spectral.open_image(report["output"]).open_memmap()
    repeated = coarse[0].repeat(2, axis=0).repeat(2, axis=1)
    skin = (fine[..., 9] == 0) & (repeated[..., 9] == 0)
    assert np.isfinite(resolved[skin, 0]).mean() > 0.95
    skin &= np.isfinite(resolved[..., 0])
    ours, plain = (
        np.sqrt(np.mean((each - fine)[skin][:, :4] ** 2, axis=0)) for each in (resolved, repeated)
    )
    np.testing.assert_allclose(report["shifts_voxels"], HALVES, atol=0.025)
    assert (ours < plain).all()
    assert 0 <= np.nanmin(resolved[..., 2]) <= np.nanmax(resolved[..., 2]) <= 1


def test_bad_input_is_refused_by_name_and_leaves_nothing(server, tmp_path):
    frames = save_frames(tmp_path)
    assert "only one frame" in refusal(tmp_path, frames[0])
    other = save(tmp_path / "other.nii", SMALL.frames()[0][:, 1:])
    assert "different shapes" in refusal(tmp_path, *frames, other)
    whole = frames[1].read_bytes()
    packed = gzip.compress(whole)
    for name, contents, words in [
        ("cut.nii", whole[:-100], "cut.nii is cut short"),
        ("cut.nii.gz", packed[:-500], "cut.nii.gz is cut short"),
        ("bad.nii.gz", packed[:-8] + bytes(4) + packed[-4:], "bad.nii.gz is damaged"),
        ("head.nii", whole[:200], "inside its header"),
        ("text.nii", b"some words", "NIfTI header"),
    ]:
        (tmp_path / name).write_bytes(contents)
        assert words in refusal(tmp_path, frames[0], tmp_path / name)
    huge = whole[:40] + np.array([4, 9000, 9000, 1, 4], "<i2").tobytes() + whole[50:]
    (tmp_path / "huge.nii.gz").write_bytes(gzip.compress(huge))
    assert "the limit is 134217728" in refusal(tmp_path, tmp_path / "huge.nii.gz")
    assert "--shift is given 1 times" in refusal(tmp_path, *frames, "--shift", "0,0")
    with pytest.raises(unscatter.InvalidInput, match="another name for each axis"):
        server.super_resolve(SMALL.frames(), axes="frame y x")
