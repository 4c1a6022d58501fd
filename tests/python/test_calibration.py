"""Whites that are clipped, exposed or scaled as cameras really do it, through `invert`."""

import numpy as np
import pytest
from conftest import run

NM = np.arange(450, 801, 10.0)
PIXELS = 40
LAMP = np.exp(-(((NM - 650) / 220) ** 2))[:, None] * (1 - 0.1 * np.linspace(-1, 1, PIXELS) ** 2)


def gains(factor=1):
    values = factor * np.linspace(0.02, 0.01, NM.size)
    return "data gain values = {" + ",".join(map(str, values)) + "}\n"


class Camera:
    def __init__(self, folder, skin):
        self.folder = folder
        self.skin = skin[:, None]
        self.draw = np.random.default_rng(1)

    def counts(self, light, lines=10, dark=100, top=65535):
        shape = (lines, *LAMP.shape)
        lit = light * LAMP * self.draw.normal(1, 0.003, shape)
        return np.minimum(lit + dark + self.draw.normal(0, 2, shape), top).round()

    def save(self, name, lines, header=""):
        lines.astype("<u2").tofile(self.folder / f"{name}.img")
        (self.folder / f"{name}.hdr").write_text(
            f"ENVI\nsamples = {PIXELS}\nlines = {len(lines)}\nbands = {NM.size}\ndata type = 12\n"
            f"interleave = bil\nbyte order = 0\nwavelength = {{{','.join(map(str, NM))}}}\n{header}"
        )

    def expect_the_truth(self):
        """From the plain fit, which has no gain to hide a wrong calibration in."""
        flags = ["--priors", "none", "--fwhm-nm", 1, "-o", self.folder / "maps"]
        result = run("invert", self.folder / "a.hdr", *flags)
        assert result["median"]["oxygen_saturation"] == pytest.approx(0.7, abs=0.03)
        assert result["median"]["blood_fraction"] == pytest.approx(0.01, rel=0.05)
        return " ".join(result["notes"])


@pytest.fixture
def camera(tmp_path, server):
    skin = server.spectrum(NM, melanin_per_cm=3, blood_fraction=0.01, oxygen_saturation=0.7)
    return Camera(tmp_path, skin.reflectance)


@pytest.mark.parametrize("kind", ["gains", "hot pixel", "flicker", "dark subtracted"])
def test_a_clipped_white_is_found(camera, kind):
    header = gains() if kind == "gains" else ""
    dark = camera.draw.normal(100, 5, LAMP.shape).round()
    subtracted = dark if kind == "dark subtracted" else 0
    light = 4000 * (1 + 0.08 * np.sin(np.arange(44)))[:, None, None] if kind == "flicker" else 4500
    white = camera.counts(light, 44, dark, top=4000) - subtracted
    if kind == "hot pixel":
        white[:, 3, 5] = 4095
    camera.save("WHITEREF_a", white, header)
    camera.save("a", camera.counts(np.mean(light) * camera.skin, dark=dark) - subtracted, header)
    if kind != "dark subtracted":
        camera.save("DARKREF_a", camera.counts(0, dark=dark), header)
    assert "the white is clipped" in camera.expect_the_truth()


@pytest.mark.parametrize(
    ("scan", "white"),
    [
        ("exposure time = 20 ms", "tint = 10000 us"),
        ("tint = 20 ms", "tint = 10"),
        ("exposure (ms) = 20", "exposure (ms) = 10"),
        ("shutter = 1/50", "shutter = 1/100"),
        (gains() + "tint = 20", gains(2) + "tint = 10"),
        (gains() + "tint = 20\nreflectance scale factor = 10000", gains() + "tint = 10"),
    ],
)
def test_a_white_at_half_the_exposure(camera, scan, white):
    camera.save("a", camera.counts(6000 * camera.skin, dark=0), scan)
    camera.save("WHITEREF_a", camera.counts(3000, dark=0), white)
    assert "clipped" not in camera.expect_the_truth()


def test_reflectance_beside_its_white_is_not_divided_again(camera):
    reflectance = np.broadcast_to(10000 * camera.skin, (4, *LAMP.shape))
    camera.save("a", reflectance, "reflectance scale factor = 10000")
    camera.save("WHITEREF_a", camera.counts(3000))
    assert "brighter than that white" in camera.expect_the_truth()


@pytest.mark.parametrize("light", [4500, 8500])
def test_the_server_warns_python_of_a_clipped_white_and_no_dark(camera, server, light):
    white = camera.counts(light, dark=0, top=4000).mean(axis=0)
    lines = camera.counts(light * camera.skin, dark=0, top=4000).astype(np.uint16)
    with pytest.warns(UserWarning) as told:
        server.invert(lines, NM, white=white)
    words = " ".join(str(each.message) for each in told)
    assert "clipped at 4000" in words
    assert "no dark reference" in words
