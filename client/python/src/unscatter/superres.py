"""Multi-frame super-resolution, from frames that are shifted against each other."""

from __future__ import annotations  # Keeps help() short.

import contextlib
import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unscatter import _optional
from unscatter._arrays import Axes, names_in, numbers, unmasked
from unscatter._feeder import exchange
from unscatter._link import Link, Progress, reporter
from unscatter._wire import Fields, Message, choice, from_array, message, to_array, whole
from unscatter.errors import InvalidInput
from unscatter.result import Result, signature

_AXES = ("frame", "channel", "z", "y", "x")
_CHUNK_VALUES = 200_000  # Under the least limit that a server can have.


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Resolved(Result):
    images: NDArray[np.float32]
    """With the frames' axes in their order, but without "frame" if all of them made one image."""
    dims: tuple[str, ...]
    shifts_voxels: NDArray[np.float64]
    """x, y and z for each frame: its voxel i shows what the first frame would at i + shift."""
    redundant_frames: list[int]
    noise_sd: NDArray[np.float64]
    """For each channel."""
    prior_weight: NDArray[np.float64]
    objective: NDArray[np.float64]
    """At the start, and after each iteration."""

    def __repr__(self) -> str:
        return f"<Resolved {dict(zip(self.dims, self.images.shape, strict=True))}>"

    def to_xarray(self) -> Any:
        shifts = (("input_frame", "axis"), self.shifts_voxels)
        variables = {"images": (self.dims, self.images), "shifts_voxels": shifts}
        return self._dataset(variables, {"axis": list("xyz")})

    def plot(self) -> Any:
        """Draws the middle slice of the first image and channel, and returns the figure."""
        images = _in_wire_order(self.images, self.dims)
        figure, ax = _optional.pyplot().subplots(layout="constrained")
        figure.colorbar(ax.imshow(images[0, 0, images.shape[2] // 2], cmap="gray"))
        ax.set(xlabel="x", ylabel="y")
        return figure


class SuperResolutionMethods:
    _link: Link

    def super_resolve(
        self,
        frames: ArrayLike,
        scale: int = 2,
        *,
        axes: Axes = None,
        three_dimensions: bool = False,
        prior: str = "edge-preserving",
        blur: str = "box",
        fwhm_voxels: float | None = None,
        window: int | None = None,
        slides: bool | None = None,
        shifts_voxels: ArrayLike | None = None,
        noise_sd: float | None = None,
        prior_weight: float | None = None,
        iterations: int | None = None,
        progress: Progress = None,
        timeout: float | None = None,
    ) -> Resolved:
        """Super-resolves shifted frames of one scene. NaN has no weight. Notes become warnings.

        axes: "frame", "y" and "x", and any of "z" and "channel", in the array's order. Unless
            named they are "frame y x" or "frame z y x". nibabel's series are "x y z frame".
        three_dimensions: resolves along z too.
        window: the frames in each result, if not all. It slides, unless `slides` is false.
        shifts_voxels: x, y and in three dimensions z for each frame; estimated unless given.
        """
        if isinstance(frames, list | tuple) and len(shapes := {np.shape(x) for x in frames}) > 1:
            raise InvalidInput(f"the frames have different shapes: {sorted(shapes)[:4]}")
        array = numbers("frames", frames)
        names = _names_for(array, axes)
        ordered = _in_wire_order(array, names)
        settings = {
            "scale": whole("scale", scale),
            "three_dimensions": three_dimensions,
            "prior": choice("Prior", "prior", prior),
            "blur": choice("Blur", "blur", blur),
            "fwhm_voxels": fwhm_voxels,
            "window": whole("window", window),
            "slides": window is not None if slides is None else slides,
            "shifts": [] if shifts_voxels is None else _shift_fields(shifts_voxels),
            "noise_sd": noise_sd,
            "prior_weight": prior_weight,
            "iterations": whole("iterations", iterations),
        }
        if ordered.size <= _CHUNK_VALUES:
            request = message(
                "ResolveRequest", frames=to_array(unmasked(ordered)), settings=settings
            )
            reply = self._link.job("SuperResolutionService/Resolve", request, timeout, progress, "")
            images, report = from_array(reply.images), reply.report
        else:
            images, report = _resolve_series(self._link, ordered, settings, progress, timeout)
        for note in report.notes:
            warnings.warn(note, stacklevel=2)

        is_one = window is None and not slides
        dims = tuple(name for name in names if name != "frame" or not is_one)
        kept = [name for name in _AXES if name in dims]
        images = images[tuple(slice(None) if name in dims else 0 for name in _AXES)]
        return Resolved(
            images=images.transpose([kept.index(name) for name in dims]),
            dims=dims,
            shifts_voxels=np.array([[s.x_voxels, s.y_voxels, s.z_voxels] for s in report.shifts]),
            redundant_frames=list(report.redundant_frames),
            noise_sd=np.array([each.noise_sd for each in report.channels]),
            prior_weight=np.array([each.prior_weight for each in report.channels]),
            objective=np.array(report.objective),
            **signature(report, report.used),
        )


def _names_for(array: NDArray[Any], axes: Axes) -> tuple[str, ...]:
    usual = ("frame", "y", "x") if array.ndim < 4 else ("frame", "z", "y", "x")
    names = names_in(axes) or usual
    distinct = set(names)
    if not len(names) == len(distinct) == array.ndim or not {*"xy", "frame"} <= distinct <= {
        *_AXES
    }:
        raise InvalidInput(
            f"frames has the shape {array.shape} as {' '.join(names)}; expected another name for "
            "each axis: frame, y and x, and any of z and channel"
        )
    return names


def _in_wire_order(array: NDArray[Any], names: tuple[str, ...]) -> NDArray[Any]:
    """A view with all five axes."""
    ordered = array.transpose([names.index(name) for name in _AXES if name in names])
    return ordered[tuple(slice(None) if name in names else np.newaxis for name in _AXES)]


def _shift_fields(shifts_voxels: ArrayLike) -> list[Fields]:
    shifts = numbers("shifts_voxels", shifts_voxels)
    if shifts.shape[1:] not in [(2,), (3,)]:
        raise InvalidInput(f"shifts_voxels has the shape {shifts.shape}; expected (frames, 2 or 3)")
    names = ("x_voxels", "y_voxels", "z_voxels")
    return [dict(zip(names, row, strict=False)) for row in shifts.tolist()]


def _chunks(frames: NDArray[Any]) -> Iterator[bytes]:
    for frame in frames:
        values = unmasked(frame).astype("<f4").ravel()
        for start in range(0, values.size, _CHUNK_VALUES):
            yield values[start : start + _CHUNK_VALUES].tobytes()


def _resolve_series(
    link: Link, frames: NDArray[Any], settings: Fields, progress: Progress, timeout: float | None
) -> tuple[NDArray[np.float32], Message]:
    setup = message("ResolveSeriesRequest", setup={"shape": frames.shape, "settings": settings})
    answers = exchange(
        link,
        "SuperResolutionService/ResolveSeries",
        setup,
        _chunks(frames),
        lambda chunk: message("ResolveSeriesRequest", values=chunk),
        answers_each=False,
        timeout=timeout,
    )
    with contextlib.closing(answers) as responses, reporter(progress, "") as show:
        shape = tuple(next(responses).opened.shape)
        images = np.empty(math.prod(shape), "f4")
        filled = 0
        for response in responses:
            values = np.frombuffer(response.values, "<f4")
            images[filled : filled + values.size] = values
            filled += values.size
            if response.HasField("progress"):
                show(response.progress.done, response.progress.total)
    return images.reshape(shape), response.report
