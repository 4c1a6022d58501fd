"""Our ENVI files in other programs, and theirs in ours."""

import numpy as np
import pytest
import rasterio
from conftest import run
from spectral.io import envi

pytestmark = pytest.mark.filterwarnings("ignore:.*(geotransform|NaN values)")


@pytest.fixture(scope="module")
def phantom(ideal_phantom):
    return ideal_phantom


@pytest.fixture(scope="module")
def result(phantom, tmp_path_factory):
    flags = ["--white", phantom["white"], "--dark", phantom["dark"], "--gain", "--fwhm-nm", 4]
    flags += ["--priors", "none"]
    folder = tmp_path_factory.mktemp("maps")
    return run("invert", phantom["scan"], "--dermal-absorption", "-o", folder, *flags)


def test_spectral_python_and_gdal_read_the_same_maps(phantom, result):
    image = envi.open(result["maps"])
    maps = np.asarray(image.load())
    truth = np.asarray(envi.open(phantom["truth"]).load())
    assert image.metadata["band names"][9:] == ["flags", "gain", "gain_sd"]
    assert np.nanmedian(abs(maps[..., 0] / truth[..., 0] - 1)) < 0.03
    with rasterio.open(image.filename) as gdal:
        assert list(gdal.descriptions) == image.metadata["band names"]
        np.testing.assert_array_equal(gdal.read().transpose(1, 2, 0), maps)


def test_they_read_the_wavelengths_of_the_dermal_absorption(result):
    image = envi.open(result["dermal_absorption"])
    np.testing.assert_allclose(image.bands.centers, np.linspace(400, 1000, 80))
    assert image.bands.bandwidths == [4] * 80
    with rasterio.open(image.filename) as gdal:
        assert float(gdal.tags(80)["wavelength"]) == 1000


def test_a_cube_that_gdal_copied_keeps_its_wavelengths(phantom, tmp_path):
    with rasterio.open(envi.open(phantom["scan"]).filename) as source:
        with rasterio.open(tmp_path / "copy.dat", "w", **source.meta) as copy:
            copy.write(source.read())
            copy.descriptions = source.descriptions
    info = run("info", tmp_path / "copy.dat")
    np.testing.assert_allclose(info["wavelengths_nm"], np.linspace(400, 1000, 80))
