"""The escaping fractions that `unscatter bench ordinates` is held to, by other methods.

python bench/sphere_references.py [--photons 1000000]
"""

import argparse

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
CORE_CM = 0.1
MUS_PER_CM = 50


def fresnel(cosine: Array, index: float) -> Array:
    outside = np.sqrt(np.maximum(1 - index**2 * (1 - cosine**2), 0))
    across = (index * cosine - outside) / (index * cosine + outside)
    along = (cosine - index * outside) / (cosine + index * outside)
    return np.asarray((across**2 + along**2) / 2)


def absorber(index: float) -> float:
    """With mua x R = 1. A ray keeps its angle at every bounce, so its chords sum as a series."""
    cosine = (np.arange(10**6) + 0.5) / 10**6
    kept, reflected = np.exp(-2 * cosine), fresnel(cosine, index)
    return float(1.5 * np.mean(cosine * (1 - reflected) * (1 - kept) / (1 - reflected * kept)))


def paths_cm(photons: int, g: float, index: float) -> Array:
    """How far each photon goes before it leaves. By symmetry it has only a radius and a cosine."""
    random = np.random.default_rng(1).random
    radius, cosine = CORE_CM * np.cbrt(random(photons)), 2 * random(photons) - 1
    path, ended = np.zeros(photons), []
    while count := len(path):
        to_surface = np.sqrt(1 - radius**2 * (1 - cosine**2)) - radius * cosine
        step = np.minimum(-np.log1p(-random(count)) / MUS_PER_CM, to_surface)
        outward = radius * cosine + step
        radius = np.sqrt(np.minimum(radius**2 * (1 - cosine**2) + outward**2, 1))
        cosine, path = np.clip(outward / radius, -1, 1), path + step

        turn = 2 * random(count) - 1
        if g != 0:
            turn = (1 + g**2 - ((1 - g**2) / (1 + g * turn)) ** 2) / (2 * g)
        sideways = np.sqrt(np.maximum((1 - cosine**2) * (1 - turn**2), 0))
        scattered = cosine * turn + sideways * np.cos(np.pi * random(count))
        at_surface = step == to_surface
        leaves = at_surface.copy()
        leaves[at_surface] = random(at_surface.sum()) >= fresnel(cosine[at_surface], index)
        cosine = np.where(at_surface, -cosine, scattered)
        ended.append(path[leaves])
        radius, cosine, path = radius[~leaves], cosine[~leaves], path[~leaves]
    return np.concatenate(ended)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photons", type=int, default=10**6)
    photons = parser.parse_args().photons
    for index in (1, 1.37):
        print(f"n {index}, the absorber: {absorber(index):.6f}")
        # Without a forward peak, a photon takes many more steps.
        for g, count, absorptions in ((0.9, photons, (0.25, 6)), (0, photons // 5, (0.25,))):
            paths = paths_cm(count, g, index)
            for mua in absorptions:
                kept = np.exp(-mua * paths)
                error = kept.std() / np.sqrt(count)
                print(f"n {index}, g {g}, mua {mua}: {kept.mean():.5g} ± {error:.1g}")


if __name__ == "__main__":
    main()
