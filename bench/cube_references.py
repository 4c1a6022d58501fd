"""What escapes from a glowing cube of 1 cm, by a Monte Carlo method that shares no code with ours.

python bench/cube_references.py
"""

import numpy as np
from numpy.typing import NDArray

MUA_PER_CM = 1
ANISOTROPY = 0.9


def unit(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def reflectance(cosine: NDArray[np.float64], n: float) -> NDArray[np.float64]:
    outside = np.sqrt(np.maximum(1 - n * n * (1 - cosine**2), 0))
    across = (n * cosine - outside) / (n * cosine + outside)
    along = (cosine - n * outside) / (cosine + n * outside)
    return np.asarray((across**2 + along**2) / 2)


def scattered(directions: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.float64]:
    g = ANISOTROPY
    ratio = (1 - g * g) / (1 - g + 2 * g * random.random((len(directions), 1)))
    cosine = (1 + g * g - ratio**2) / (2 * g)
    aside = unit(np.cross(directions, random.normal(size=directions.shape)))
    return np.asarray(cosine * directions + np.sqrt(np.maximum(1 - cosine**2, 0)) * aside)


def escaping(n: float, mus_per_cm: float, photons: int) -> float:
    random = np.random.default_rng(1)
    places = random.random((photons, 3)) - 0.5
    directions = unit(random.normal(size=(photons, 3)))
    weights = np.ones(photons)
    escaped = 0.0
    while count := len(weights):
        to_faces = (np.sign(directions) / 2 - places) / directions
        face = np.arange(count), to_faces.argmin(axis=1)
        free = random.exponential(1 / max(mus_per_cm, 1e-30), count)
        meets = to_faces[face] < free
        flight = np.minimum(to_faces[face], free)
        places += flight[:, np.newaxis] * directions
        weights *= np.exp(-MUA_PER_CM * flight)

        kept = np.where(meets, reflectance(np.abs(directions[face]), n), 1)
        escaped += float(weights @ (1 - kept))
        weights *= kept
        directions[face] *= np.where(meets, -1, 1)
        directions[~meets] = scattered(directions[~meets], random)

        is_light = weights < 0.05
        lives = ~is_light | (random.random(count) < 0.5)
        weights[is_light] *= 2
        places, directions, weights = places[lives], directions[lives], weights[lives]
    return escaped / photons


if __name__ == "__main__":
    print("n     mus = 100/cm  clear")
    for index in (1.3, 1.33, 1.37, 1.4, 1.45, 1.5):
        print(f"{index:<6}{escaping(index, 100, 300_000):<14.4f}{escaping(index, 0, 10**6):.4f}")
