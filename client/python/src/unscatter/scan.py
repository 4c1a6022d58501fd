"""A whole cube through the line stream."""

import dataclasses
import itertools
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unscatter._arrays import Axes, arranged, axes_of, names_in
from unscatter._link import Link
from unscatter._wire import Fields
from unscatter.errors import InvalidInput
from unscatter.lines import References, invert_lines
from unscatter.maps import Flag, Line, Maps, Panel, map_fields


def _with_room(lines: int, first: Line, panel: Panel | None) -> Maps:
    def room(row: NDArray[Any]) -> NDArray[Any]:
        return np.empty((lines, *row.shape), row.dtype)

    dermal = first.dermal_absorption_per_cm
    return Maps(
        dims=("line", "pixel"),
        wavelengths_nm=first.wavelengths_nm,
        dermal_absorption_per_cm=None if dermal is None else room(dermal),
        panel=panel,
        version=first.version,
        device=first.device,
        _used=first._used,
        **map_fields({name: room(row) for name, row in first.to_dict().items()}),
    )


def _put(line: Line, maps: Maps) -> None:
    for whole, row in zip(maps.to_dict().values(), line.to_dict().values(), strict=True):
        whole[line.index] = row
    if maps.dermal_absorption_per_cm is not None:
        maps.dermal_absorption_per_cm[line.index] = line.dermal_absorption_per_cm


def invert_cube(
    link: Link,
    cube: ArrayLike,
    references: References | None,
    setup: Fields,
    axes: Axes,
    mask: ArrayLike | None,
    report: Callable[[int, int], object],
) -> Maps:
    axes = axes_of(cube, axes)
    lines = arranged("cube", cube, len(setup["wavelengths_nm"]), axes, "line pixel band")
    if len(lines) == 0:
        raise InvalidInput("cube has no lines")
    if mask is not None and np.shape(mask) != lines.shape[:2]:
        raise InvalidInput(
            f"mask has the shape {np.shape(mask)}; expected the cube's lines and pixels, "
            f"{lines.shape[:2]}, or False for no mask"
        )
    # The lines go back into the order that the references share with them.
    names = names_in(axes)
    bands_first = names is not None and names.index("band") < names.index("pixel")
    panel = None
    while True:
        rows = (line.T if bands_first else line for line in lines)
        items = itertools.chain([] if references is None else [references], rows)
        maps = None
        with closing(invert_lines(link, items, setup, axes, panel is not None)) as answers:
            for line in answers:
                if line.panel is not None:
                    break
                if line.outcome == "inverted":
                    maps = maps or _with_room(len(lines), line, panel)
                    _put(line, maps)
                report(line.index + 1, len(lines))
        if line.panel is not None and references is not None:
            panel = line.panel
            white = panel.white.T if bands_first else panel.white
            references = dataclasses.replace(references, white=white)
        elif maps is None:
            raise InvalidInput(f"no white panel was found: {line.reason}")
        else:
            if mask is not None:
                maps.flags[np.nan_to_num(mask) == 0] |= np.uint32(Flag.NOT_SKIN)
            return dataclasses.replace(maps, notes=line.notes)
