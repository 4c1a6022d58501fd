"""What super-resolution gains over cubic interpolation, with estimated shifts and default settings.

python bench/superres_gains.py
"""

import gzip
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib.image
import nibabel
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

import unscatter

Image: TypeAlias = NDArray[Any]
"""By z, y and x."""
Reduction: TypeAlias = Callable[[Image, Image, int], Image]
"""Makes a frame of an image, at a shift along its last axes in fine voxels, and at a scale."""

IRREGULAR = np.array([(0, 0), (0.3, 1.2), (1.4, 0.5), (0.8, -0.7)])
NIBABEL_DATA = Path(nibabel.__file__).parent / "tests/data"
MATPLOTLIB_DATA = Path(matplotlib.get_data_path()) / "sample_data"


def regular(scale: int = 2, axes: int = 2) -> Image:
    return np.array(list(itertools.product(range(scale), repeat=axes)), float)


def example4d() -> Image:
    series: Any = nibabel.load(NIBABEL_DATA / "example4d.nii.gz")
    return np.asarray(series.get_fdata()[..., 0].T)


def head() -> Image:
    """Matplotlib's MRI slice, on which no default was chosen."""
    values = gzip.decompress((MATPLOTLIB_DATA / "s1045.ima.gz").read_bytes())
    return np.frombuffer(values, ">u2").reshape(1, 256, 256).astype(float)


def portrait() -> Image:
    """Nor on its photograph."""
    colours = matplotlib.image.imread(MATPLOTLIB_DATA / "grace_hopper.jpg")
    return np.asarray(colours.mean(axis=2)[np.newaxis, 60:420, 70:430])


def moved(image: Image, shift: Image) -> Image:
    """By splines, which the server does not use."""
    whole = [0] * (3 - len(shift)) + list(-shift)
    return np.asarray(ndimage.shift(image, whole, order=3, mode="nearest"))


def means(image: Image, shift: Image, scale: int) -> Image:
    z, y, x = image.shape
    deep = scale if len(shift) == 3 else 1
    blocks = moved(image, shift).reshape(z // deep, deep, y // scale, scale, x // scale, scale)
    return np.asarray(blocks.mean(axis=(1, 3, 5)))


def gaussian(image: Image, shift: Image, scale: int) -> Image:
    sd = scale / np.sqrt(8 * np.log(2))
    centred = moved(
        ndimage.gaussian_filter(image, (0, sd, sd), mode="nearest"), shift + (scale - 1) / 2
    )
    return centred[:, ::scale, ::scale]


def truncated_k_space(image: Image, shift: Image, scale: int) -> Image:
    spectrum = ndimage.fourier_shift(np.fft.fft2(image), [0, *-(shift + (scale - 1) / 2)])
    for axis in (1, 2):
        kept = image.shape[axis] // scale
        spectrum = spectrum.take(np.fft.fftfreq(kept, 1 / kept).round().astype(int), axis)
    return np.asarray(np.fft.ifft2(spectrum).real / scale**2)


def decibels(image: Image, truth: Image) -> float:
    return float(10 * np.log10(truth.max() ** 2 / np.mean((image - truth) ** 2)))


@dataclass
class Trial:
    truth: Image
    shifts: Image
    reduce: Reduction = means
    scale: int = 2
    noise: float = 0.01

    def frames(self) -> Image:
        clean = np.array([self.reduce(self.truth, each, self.scale) for each in self.shifts])
        return clean + np.random.default_rng(0).normal(
            0, self.noise * self.truth.max(), clean.shape
        )

    def cubic(self) -> float:
        first = self.frames()[0]
        factors = np.divide(self.truth.shape, first.shape)
        return decibels(ndimage.zoom(first, factors, mode="nearest", grid_mode=True), self.truth)

    def run(self, server: unscatter.Server, **settings: Any) -> tuple[float, float]:
        """The gain in dB, and the worst shift's error in fine voxels."""
        axes = self.shifts.shape[1]
        blur = "gaussian" if self.reduce is gaussian else "box"
        result = server.super_resolve(
            self.frames(), self.scale, three_dimensions=axes == 3, blur=blur, **settings
        )
        found = self.scale * result.shifts_voxels[:, :axes][:, ::-1]
        return decibels(result.images, self.truth) - self.cubic(), float(
            abs(found - self.shifts).max()
        )


def main() -> None:
    volume = example4d()
    trials = {
        "example4d": Trial(volume, regular()),
        "irregular shifts": Trial(volume, IRREGULAR),
        "noise of 0.3%": Trial(volume, regular(), noise=0.003),
        "noise of 3%": Trial(volume, regular(), noise=0.03),
        "scale 3, 9 frames": Trial(volume[..., :126], regular(3), scale=3),
        "scale 4, 16 frames": Trial(volume, regular(4), scale=4),
        "three dimensions, 8 frames": Trial(volume, regular(2, 3)),
        "a Gaussian blur": Trial(volume, regular(), gaussian),
        "truncated k-space": Trial(volume, regular(), truncated_k_space),
        "another head": Trial(head(), regular()),
        "another head, irregular": Trial(head(), IRREGULAR),
        "a photograph": Trial(portrait(), regular()),
    }
    print(f"{'':28}{'cubic, dB':>10}{'quadratic':>11}{'edges':>8}{'shift error':>13}")
    with unscatter.local() as server:
        for name, trial in trials.items():
            quadratic, _ = trial.run(server, prior="quadratic")
            edges, error = trial.run(server)
            print(f"{name:28}{trial.cubic():10.2f}{quadratic:+11.2f}{edges:+8.2f}{error:13.3f}")


if __name__ == "__main__":
    main()
