"""Users' arrays, in any order, type and byte order, with their axes told apart."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unscatter.errors import InvalidInput

Axes: TypeAlias = str | Sequence[str] | None
"""A name for each axis of an array, as a list or as words: "line band pixel"."""


def numbers(argument: str, values: Any) -> NDArray[Any]:
    """A view if possible. A mask is kept, for `unmasked` to apply to one part at a time."""
    if hasattr(values, "open_memmap"):  # Spectral Python's file.
        values = values.open_memmap()
    try:
        array = values if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
    except ValueError as error:
        raise InvalidInput(f"{argument} is not an array: {error}") from None
    if array.dtype.kind not in "uif":
        raise InvalidInput(f"{argument} holds {array.dtype}; expected NumPy's integers or floats")
    return array


def unmasked(array: NDArray[Any]) -> NDArray[Any]:
    """What is masked becomes NaN."""
    if isinstance(array, np.ma.MaskedArray):
        return np.where(array.mask, np.nan, array.data)
    return array


def axes_of(values: object, axes: Axes) -> Axes:
    """The given axes, or else xarray's own names, if they say which axis has the bands."""
    own = tuple(map(str, getattr(values, "dims", ())))
    return own if axes is None and "band" in (names_in(own) or ()) else axes


def vector(argument: str, values: ArrayLike | None) -> list[float]:
    """One number or many. A row or a column serves, as MATLAB has nothing else."""
    array = np.empty(0) if values is None else unmasked(numbers(argument, values))
    if array.squeeze().ndim > 1:
        raise InvalidInput(f"{argument} has the shape {array.shape}; expected a list")
    return [float(value) for value in array.ravel().tolist()]


def names_in(axes: Axes) -> tuple[str, ...] | None:
    if axes is None:
        return None
    names = axes.replace(",", " ").split() if isinstance(axes, str) else axes
    return tuple("band" if name in ("wavelength", "wavelength_nm") else name for name in names)


def bands_last(
    argument: str, array: NDArray[Any], bands: int, axes: Axes
) -> tuple[NDArray[Any], tuple[str, ...] | None]:
    """A view with the bands last, and the other axes' names if they were given."""
    if bands == 0:
        raise InvalidInput("wavelengths_nm is empty; expected one for each band")
    names = names_in(axes)
    if names is None:
        places = [axis for axis, length in enumerate(array.shape) if length == bands]
    elif len(names) == len(set(names)) == array.ndim and "band" in names:
        places = [axis for axis in [names.index("band")] if array.shape[axis] == bands]
    else:
        raise InvalidInput(
            f"axes is {axes!r}, and {argument} has the shape {array.shape}; expected another name "
            "for each axis, and 'band' among them"
        )
    if not places:
        named = "" if names is None else f" as {' '.join(names)}"
        raise InvalidInput(
            f"{argument} has the shape {array.shape}{named}; expected {bands} bands, one for each "
            "wavelength"
        )
    if len(places) > 1 and bands > 1:
        example = "line pixel band" if array.ndim > 2 else "pixel band"
        raise InvalidInput(
            f"{argument} has the shape {array.shape}, in which more than one axis could hold the "
            f"{bands} bands; expected their names, such as axes='{example}'"
        )
    others = None if names is None else tuple(name for name in names if name != "band")
    return np.moveaxis(array, places[-1], -1), others


def arranged(argument: str, values: ArrayLike, bands: int, axes: Axes, order: str) -> NDArray[Any]:
    """A view with the axes that `order` names. Unless named, the others keep their order."""
    wanted = order.split()
    array = numbers(argument, values)
    if array.ndim != len(wanted):
        raise InvalidInput(f"{argument} has the shape {array.shape}; expected the axes {order}")
    array, others = bands_last(argument, array, bands, axes)
    if others is None:
        return array
    if sorted(others) != sorted(wanted[:-1]):
        raise InvalidInput(f"axes is {axes!r}; expected the names {order}, in any order")
    return array.transpose([*map(others.index, wanted[:-1]), -1])
