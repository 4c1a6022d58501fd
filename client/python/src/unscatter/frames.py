"""Whole frames, which go through the line stream as one line of all their pixels."""

import dataclasses
import itertools
import re
from collections.abc import Generator, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unscatter._arrays import Axes, arranged, numbers
from unscatter._link import Link
from unscatter._wire import Fields, whole
from unscatter.errors import InvalidInput
from unscatter.lines import References, invert_lines
from unscatter.maps import Line


def mosaic_fields(mosaic: ArrayLike | None) -> Fields | None:
    if mosaic is None:
        return None
    size = re.fullmatch(r"(\d+)x(\d+)", mosaic) if isinstance(mosaic, str) else None
    tile = numbers("mosaic", [int(length) for length in size.groups()] if size else mosaic)
    if tile.shape == (2,):
        width, height = (whole("mosaic", length) for length in tile.tolist())
        return {"width": width, "height": height}
    if tile.ndim != 2:
        raise InvalidInput("mosaic is neither a width and a height, nor a tile of band numbers")
    bands = [whole("a band of the mosaic", band) for band in tile.ravel().tolist()]
    return {"width": tile.shape[1], "height": tile.shape[0], "bands": bands}


def invert_frames(
    link: Link, items: Iterable[ArrayLike | References], setup: Fields, axes: Axes
) -> Generator[Line, None, None]:
    def picture(argument: str, values: Any) -> NDArray[Any]:
        """By line, pixel and band."""
        if setup["frame"]["mosaic"] is None:
            return arranged(argument, values, len(setup["wavelengths_nm"]), axes, "line pixel band")
        if (raw := numbers(argument, values)).ndim != 2:
            raise InvalidInput(f"{argument} has the shape {raw.shape}; expected rows and columns")
        return raw[..., np.newaxis]

    rest = iter(items)
    start = []
    for first in rest:
        start.append(first)
        if not isinstance(first, References):
            break
    else:
        return
    rows, columns, bands = shape = picture("a frame", first).shape

    def flat(argument: str, values: Any) -> NDArray[Any]:
        frame = picture(argument, values)
        if frame.shape != shape:
            raise InvalidInput(
                f"{argument} has {frame.shape[1]} x {frame.shape[0]} pixels; expected the first "
                f"frame's {columns} x {rows}"
            )
        return frame.reshape(-1, bands)

    def flat_reference(argument: str, values: Any) -> Any:
        if values is None or isinstance(values, str) or numbers(argument, values).ndim < 2:
            return values
        stack = numbers(argument, values)
        frames = stack if stack.ndim > numbers("a frame", first).ndim else [stack]
        return np.stack([flat(argument, frame) for frame in frames])

    def as_line(item: ArrayLike | References) -> ArrayLike | References:
        if not isinstance(item, References):
            return flat("a frame", item)
        white, dark = flat_reference("white", item.white), flat_reference("dark", item.dark)
        return dataclasses.replace(item, white=white, dark=dark)

    sized = setup | {"pixels": columns, "frame": setup["frame"] | {"rows": rows}}
    yield from invert_lines(link, map(as_line, itertools.chain(start, rest)), sized, "pixel band")
