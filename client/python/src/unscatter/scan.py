"""A whole cube through the line stream."""

import dataclasses
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unscatter._arrays import Axes, arranged, axes_of, names_in, numbers, unmasked
from unscatter._link import Link
from unscatter._map_files import stated_time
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


_BY_PIXEL = (
    "the white has the scan's shape and its lines differ, as a frame camera's do, so each pixel "
    "has its own white"
)
_AVERAGED = (
    "the white's lines differ, but are averaged. That is wrong for a frame camera, whose white "
    "must have the scan's lines"
)


def _lines_differ(white: NDArray[Any]) -> bool:
    """By more than noise, which is what neighbours' departures from their means do not share."""
    mean = unmasked(white).mean(axis=0, dtype=np.float64)
    departure = noise = signal = count = 0.0
    for line in white:
        own = unmasked(line) - mean
        before, after = (own[:-1], own[1:]) if len(own) > 1 else (own[:, :-1], own[:, 1:])
        departure += np.nansum(before**2 + after**2) / 2
        noise += np.nansum((before - after) ** 2) / 2
        signal += np.nansum(mean**2)
        count += before.size
    return bool(departure - noise > max(noise * max(0.1, 6 / (count or 1) ** 0.5), 1e-6 * signal))


def _with_own_white(
    lines: NDArray[Any], references: References | None, axes: Axes
) -> Callable[[int], References] | None:
    """The references of each line, if the white is a frame camera's."""

    def like_the_scan(argument: str, values: Any) -> NDArray[Any] | None:
        if values is None or isinstance(values, str) or numbers(argument, values).ndim != 3:
            return None
        cube = arranged(argument, values, lines.shape[2], axes, "line pixel band")
        return cube if 5 * abs(len(cube) - len(lines)) <= len(lines) else None

    if references is None or (white := like_the_scan("white", references.white)) is None:
        return None
    if not _lines_differ(white):
        return None
    if white.shape != lines.shape:
        warnings.warn(_AVERAGED, stacklevel=4)
        return None
    dark = like_the_scan("dark", references.dark)
    dark = dark if dark is not None and dark.shape == lines.shape else None

    def of_line(line: int) -> References:
        own_dark = references.dark if dark is None else _as_given(dark[line], axes)
        return dataclasses.replace(references, white=_as_given(white[line], axes), dark=own_dark)

    return of_line


def _as_given(line: NDArray[Any], axes: Axes) -> NDArray[Any]:
    """From pixel and band, back into the order that the user's axes name."""
    names = names_in(axes)
    return line.T if names is not None and names.index("band") < names.index("pixel") else line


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
    own_white = _with_own_white(lines, references, axes)
    if own_white is not None:
        warnings.warn(_BY_PIXEL, stacklevel=3)

    def requests(references: References | None) -> Iterator[ArrayLike | References]:
        for index, line in enumerate(lines):
            if own_white is not None:
                yield own_white(index)
            elif index == 0 and references is not None:
                yield references
            yield _as_given(line, axes)

    panel = None
    while True:
        items = requests(references)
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
            references = dataclasses.replace(references, white=_as_given(panel.white, axes))
        elif maps is None:
            raise InvalidInput(f"no white panel was found: {line.reason}")
        else:
            if mask is not None:
                maps.flags[np.nan_to_num(mask) == 0] |= np.uint32(Flag.NOT_SKIN)
            notes = line.notes + ((_BY_PIXEL,) if own_white else ())
            # Spectral Python keeps the ENVI header there.
            time = stated_time(getattr(cube, "metadata", {}).get("acquisition time"))
            return dataclasses.replace(maps, notes=notes, time=time)
