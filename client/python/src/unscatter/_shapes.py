"""Regions in the forms that users give them, and the pixels that they cover."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unscatter.errors import InvalidInput

Size = tuple[int, ...]
Mask = NDArray[np.bool_]


class Misplaced(Exception):
    """A region covers no pixel of a picture."""


@dataclass(frozen=True)
class Label:
    image: NDArray[Any]
    value: int

    def cover(self, size: Size) -> tuple[Mask, bool]:
        if self.image.shape != size:
            own, wanted = (" x ".join(map(str, each[::-1])) for each in (self.image.shape, size))
            raise Misplaced(f"its label image is {own}; expected the size of the maps, {wanted}")
        return self.image == self.value, False


@dataclass(frozen=True)
class Outline:
    polygons: list[list[NDArray[np.float64]]]

    def cover(self, size: Size) -> tuple[Mask, bool]:
        """The pixels whose centres lie inside, and whether it goes on outside the picture."""
        mask = np.zeros(size, bool)
        is_clipped = False
        for polygon in self.polygons:
            # By the even-odd rule: each edge flips all that lies to its right.
            flips = np.zeros((size[0], size[1] + 1), bool)
            for ring in polygon:
                is_clipped |= bool(((ring < -0.5) | (ring > np.add(size[::-1], 0.5))).any())
                for edge in zip(ring, np.roll(ring, -1, axis=0), strict=True):
                    (x0, y0), (x1, y1) = sorted(edge, key=lambda vertex: vertex[1])
                    lines = np.arange(_first_centre(y0, size[0]), _first_centre(y1, size[0]))
                    x = x0 + (lines + 0.5 - y0) * (x1 - x0) / ((y1 - y0) or 1)
                    flips[lines, _first_centre(x, size[1])] ^= True
            mask |= np.logical_xor.accumulate(flips[:, :-1], axis=1)
        if not mask.any():
            raise Misplaced(
                f"it lies outside the picture of {size[1]} pixels x {size[0]} lines"
                if is_clipped
                else "it is too thin to hold the centre of any pixel"
            )
        return mask, is_clipped


Shape = Label | Outline


def _first_centre(coordinate: Any, count: int) -> Any:
    return np.clip(np.ceil(coordinate - 0.5), 0, count).astype(int)


def _polygons(geometry: Any) -> Iterator[Any]:
    kind = geometry and geometry["type"]
    if kind == "Polygon":
        yield geometry["coordinates"]
    elif kind == "MultiPolygon":
        yield from geometry["coordinates"]
    elif kind == "GeometryCollection":
        for part in geometry["geometries"]:
            yield from _polygons(part)


def _in_geojson(root: Any) -> dict[str, Shape]:
    named = []
    features = root if isinstance(root, list) else root.get("features", [root])
    for number, feature in enumerate(features, 1):
        own = feature.get("properties") or {}
        holders = [each for each in (own, own.get("classification")) if isinstance(each, dict)]
        names = [each["name"] for each in holders if each.get("name") not in (None, "")]
        names += [": ".join(each["names"]) for each in holders[1:] if each.get("names")]
        polygons = [
            [np.array(ring, float)[:, :2] for ring in rings if ring]
            for rings in _polygons(feature.get("geometry", feature))
        ]
        if polygons:
            named.append((str(names[0]) if names else f"region {number}", Outline(polygons)))
    given = {name for name, _ in named}
    shapes: dict[str, Shape] = {}
    for wanted, outline in named:
        name, number = wanted, 1
        while name in shapes or (name != wanted and name in given):
            number += 1
            name = f"{wanted} ({number})"
        shapes[name] = outline
    return shapes


def _shape(name: str, given: Any) -> Shape:
    array = np.asarray(given)
    if array.dtype == bool and array.ndim == 2:
        return Label(array, True)
    if array.dtype.kind in "iuf" and np.isfinite(array).all():
        if array.shape == (4,) and min(array[2:]) >= 1:
            x, y, width, height = array.astype(float)
            array = np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]])
        if array.shape[1:] == (2,):
            return Outline([[array.astype(float)]])
    raise InvalidInput(
        f"region {name!r} has the shape {array.shape} of {array.dtype}; expected (x, y, width, "
        "height) of at least one pixel, a list of (x, y), or a boolean mask"
    )


def shapes_of(regions: Any) -> dict[str, Shape]:
    if isinstance(regions, Mapping) and not isinstance(regions.get("type"), str):
        return {str(name): _shape(name, given) for name, given in regions.items()}
    if isinstance(regions, str | PathLike | Mapping):
        try:
            is_read = isinstance(regions, Mapping)
            return _in_geojson(regions if is_read else json.loads(Path(str(regions)).read_bytes()))
        except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            raise InvalidInput(
                f"the regions are not GeoJSON ({error}); give a label image as an array"
            ) from None
    image = np.asarray(regions)
    if image.ndim != 2 or image.dtype.kind not in "biu":
        raise InvalidInput(
            f"regions has the shape {image.shape} of {image.dtype}; expected a label image of "
            "integers, a dictionary, or a GeoJSON file"
        )
    return {str(int(value)): Label(image, int(value)) for value in np.unique(image) if value != 0}
