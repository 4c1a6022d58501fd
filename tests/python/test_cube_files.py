"""Cubes as NumPy, tifffile, h5py and SciPy write them, and maps as tifffile reads them."""

import itertools
import struct
import subprocess

import h5py
import numpy as np
import pytest
import scipy.io
import spectral
import tifffile
from conftest import UNSCATTER, run

NM = np.arange(500, 1000, 5.0)
WAVELENGTHS = ["--wavelengths", "500:995:5"]


def maps_in(folder):
    return np.array(spectral.open_image(str(folder / "maps.hdr")).open_memmap())


def invert(scan, folder, *flags):
    run("invert", scan, "-o", folder / "maps", *flags)
    return maps_in(folder / "maps")


def refusal(*arguments, folder):
    command = ["prlimit", "--data=1000000000", UNSCATTER, "invert", *map(str, arguments)]
    done = subprocess.run([*command, "-o", folder / "none"], capture_output=True, text=True)
    assert done.returncode == 2, done.stderr
    return done.stderr


@pytest.fixture(scope="module")
def skins(server):
    """Counts by line, pixel and band, in which every pixel differs."""
    ends = [server.spectrum(NM, melanin_per_cm=melanin).reflectance for melanin in (2, 9)]
    shares = np.random.default_rng(1).random((3, 20, 37, 1))
    return np.round(4000 * (shares * ends[0] + (1 - shares) * ends[1])).astype("u2")


def save_envi(path, cube):
    spectral.envi.save_image(str(path), cube, metadata={"wavelength": NM}, force=True)


def save_mat_73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            kind = {"float32": "single", "float64": "double"}.get(
                array.dtype.name, array.dtype.name
            )
            file.create_dataset(name, data=array.T).attrs["MATLAB_class"] = np.bytes_(kind)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def save(kind, path, array, random):
    """With whatever options the library has."""

    def pick(*options):
        return options[random.integers(len(options))]

    if kind == "npy":
        order = array.dtype.newbyteorder(pick("<", ">"))
        np.save(path, array.astype(order, order=pick("C", "F")))
    elif kind == "h5":
        with h5py.File(path, "w") as file:
            file.create_dataset("scan/cube", data=array, compression=pick(None, "gzip"))
            file["scan/exposure"] = [1.0, 2.0]
    elif kind == "mat" and pick(True, False):
        scipy.io.savemat(path, {"cube": array, "note": "a"}, do_compression=pick(True, False))
    elif kind == "mat":
        save_mat_73(path, {"cube": array})
    else:
        tifffile.imwrite(
            path,
            array,
            photometric="minisblack",
            byteorder=pick("<", ">"),
            bigtiff=pick(True, False),
            compression=pick(None, "zlib"),
            planarconfig=pick(None, "contig", "separate"),
            **pick({}, {"tile": (16, 32)}, {"rowsperstrip": 7}),
        )


@pytest.mark.parametrize("kind", ["npy", "tif", "h5", "mat"])
def test_any_format_type_and_order_gives_the_same_maps(kind, skins, tmp_path):
    random = np.random.default_rng(7)
    np.save(tmp_path / "white.npy", np.full((37, 100), 4000, "u2"))
    flags = [*WAVELENGTHS, "--white", tmp_path / "white.npy"]
    save_envi(tmp_path / "envi.hdr", skins.reshape(-1, 37, 100))
    expected = invert(tmp_path / "envi.hdr", tmp_path, *flags)
    assert np.unique(expected[..., 0]).size > 1000
    names = np.array(["frame", "line", "pixel", "band"])
    orders = [*itertools.permutations([1, 2, 3]), *(random.permutation(4) for _ in range(6))]
    for order, number in zip(orders, itertools.cycle(["u2", "i2", "f4", "f8", "i4"])):
        order = np.array(order)
        array = skins.transpose(order) if len(order) == 4 else skins[0].transpose(order - 1)
        save(kind, tmp_path / f"scan.{kind}", array.astype(number), random)
        axes = " ".join(names[order])
        is_usual = axes.replace("band", "").split() == ["line", "pixel"]
        white = np.full((37, 100), 4000, "u2")
        np.save(
            tmp_path / "white.npy", white.T if axes.find("band") < axes.find("pixel") else white
        )
        told = [] if is_usual else ["--axes", axes]
        found = invert(tmp_path / f"scan.{kind}", tmp_path, *flags, *told)
        np.testing.assert_array_equal(found, expected[: 60 if len(order) == 4 else 20], axes)


def test_tivita_and_listed_wavelengths_need_no_flag(skins, tmp_path):
    cube = (skins[0] / 4000).astype("f4")
    save_envi(tmp_path / "envi.hdr", cube)
    expected = invert(tmp_path / "envi.hdr", tmp_path)
    by_x = cube.transpose(1, 0, 2)
    (tmp_path / "a_SpecCube.dat").write_bytes(
        struct.pack(">3i", *by_x.shape) + by_x.astype(">f4").tobytes()
    )
    scipy.io.savemat(tmp_path / "a.mat", {"R": cube, "lambda": NM})
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update({"cube": cube.transpose(2, 0, 1), "other": cube / 2, "wavelength": NM / 1000})
        file.update({"b/cube": cube, "b/wl": NM, "a/wl": NM + 5, "b/wavelength_fwhm": NM * 0 + 5})
        file.create_dataset("a/cube", data=cube).attrs["wavelength"] = NM
    for name in ["a_SpecCube.dat", "a.mat", "a.h5:cube", "a.h5:b/cube", "a.h5:/a/cube"]:
        np.testing.assert_array_equal(invert(tmp_path / name, tmp_path), expected, name)
    assert run("info", tmp_path / "a.mat")["arrays"][0]["shape"] == [20, 37, 100]


def test_a_folder_or_a_hyperstack_is_a_video_and_tifffile_reads_its_maps(skins, tmp_path):
    video = (skins / 4000).astype("f4")
    (tmp_path / "frames").mkdir()
    for number, frame in zip([2, 9, 10], video, strict=True):
        np.save(tmp_path / f"frames/frame{number}.npy", frame)
    alone = [invert(tmp_path / f"frames/frame{n}.npy", tmp_path, *WAVELENGTHS) for n in (2, 9, 10)]
    stack = video.transpose(0, 3, 1, 2)
    tifffile.imwrite(tmp_path / "fiji.tif", stack, imagej=True, metadata={"axes": "TCYX"})
    tifffile.imwrite(tmp_path / "a.ome.tif", stack, metadata={"axes": "TCYX"})
    study = run("invert", tmp_path / "frames", *WAVELENGTHS, "-o", tmp_path / "study")
    assert [each["scan"] for each in study["scans"]] == ["frame2", "frame9", "frame10"]
    for name in ["frames", "fiji.tif", "a.ome.tif"]:
        found = invert(tmp_path / name, tmp_path, *WAVELENGTHS, "--video", "--ome-tiff")
        np.testing.assert_array_equal(found, np.concatenate(alone), name)
    with tifffile.TiffFile(tmp_path / "maps/maps.ome.tif") as file:
        assert file.is_ome and file.series[0].axes == "TCYX"
        np.testing.assert_array_equal(file.asarray().transpose(0, 2, 3, 1), alone)
        channels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]["Channel"]
    header = spectral.open_image(str(tmp_path / "maps/maps.hdr")).metadata
    assert [each["Name"] for each in channels] == header["band names"]
    assert header["lines per frame"] == "20"


def test_what_is_unclear_or_absurd_is_refused_by_name(skins, tmp_path):
    def refused(name, *flags):
        return refusal(tmp_path / name, *WAVELENGTHS, *flags, folder=tmp_path)

    cube = skins[0] / 4000
    np.save(tmp_path / "square.npy", np.ones((100, 3, 100), "f4"))
    assert "--axes" in refused("square.npy")
    np.save(tmp_path / "short.npy", cube[..., :90])
    assert "20 x 37 x 90, and there are 100 bands" in refused("short.npy")
    np.save(tmp_path / "objects.npy", np.array([{}, 1]))
    assert "Python objects" in refused("objects.npy")
    np.savez(tmp_path / "many.npz", cube)
    assert "numpy.save" in refused("many.npz")
    scipy.io.savemat(tmp_path / "two.mat", {"before": cube, "after": cube})
    assert '"before" (20 x 37 x 100), "after"' in refused("two.mat")
    np.save(tmp_path / "video.npy", np.stack([cube] * 3, axis=-1))
    assert "either end" in refused("video.npy")
    tifffile.imwrite(tmp_path / "fiji.tif", skins[0].T, imagej=True, truncate=True)
    assert "only the first of its pages" in refused("fiji.tif")
    np.save(tmp_path / "good.npy", cube)
    np.save(tmp_path / "raw.npy", cube[..., 0])
    assert "within the picture of 37 x 20" in refused("good.npy", "--white-region", "30,0,8,8")
    assert "no multiple of the mosaic" in refused("raw.npy", "--mosaic", "10x10")

    with open(tmp_path / "huge.npy", "wb") as file:
        fields = {"descr": "<f4", "fortran_order": False, "shape": (10**9, 10**9, 100)}
        np.lib.format.write_array_header_1_0(file, fields)
    (tmp_path / "huge.dat").write_bytes(struct.pack(">3i", 2**31 - 1, 2**31 - 1, 100) + bytes(99))
    with h5py.File(tmp_path / "huge.h5", "w") as file:
        file.create_dataset("cube", (10**6, 10**5, 100), "f4", chunks=(1, 100, 100))
    tifffile.imwrite(tmp_path / "huge.tif", cube[..., :2], photometric="minisblack")
    with tifffile.TiffFile(tmp_path / "huge.tif", mode="r+") as file:
        for page, tag in itertools.product(
            file.pages, ["ImageWidth", "ImageLength", "RowsPerStrip"]
        ):
            page.tags[tag].overwrite(10**6)
    for kind in ["npy", "dat", "h5", "tif"]:
        assert "000" in (said := refused(f"huge.{kind}")) or "2147483647" in said


@pytest.mark.parametrize("kind", ["npy", "tif", "h5", "mat"])
def test_a_damaged_file_gives_a_message_or_maps(kind, skins, tmp_path):
    random = np.random.default_rng(3)
    path = tmp_path / f"scan.{kind}"
    for trial in range(24):
        save(kind, path, (skins[0, :2, :3] / 4000).astype("f4"), random)
        data = bytearray(path.read_bytes())
        if trial % 2:
            path.write_bytes(data[: random.integers(8, len(data) - 400)])
            assert path.name in refusal(path, *WAVELENGTHS, folder=tmp_path)
        else:
            data[random.integers(8, 200)] = random.integers(256)
            path.write_bytes(data)
            command = [UNSCATTER, "invert", path, *WAVELENGTHS, "-o", tmp_path / "maps"]
            assert subprocess.run(command, capture_output=True).returncode in (0, 2)
