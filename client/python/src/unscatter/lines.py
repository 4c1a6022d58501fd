"""A camera's stream: its references, its requests and its answers."""

import contextlib
import itertools
import time
import warnings
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unscatter._arrays import Axes, arranged, axes_of, names_in, numbers, unmasked, vector
from unscatter._feeder import Resuming, exchange
from unscatter._link import Link
from unscatter._wire import Fields, Message, from_bytes, message
from unscatter.errors import InvalidInput
from unscatter.maps import NAMES, Line, Panel, map_fields
from unscatter.result import signature

_SAMPLE_TYPES = {"uint8": 1, "uint16": 2, "float32": 3}
_BIL, _BIP, _BSQ = 1, 2, 3


@dataclass(frozen=True)
class References:
    """Calibrates the lines that follow. Among a camera's lines, it replaces the earlier ones.

    Each is a line, several lines to average, or one spectrum or number for all pixels. Among
    frames, it is a frame or several.
    """

    white: ArrayLike | Literal["auto"]
    """"auto" looks for a panel in the lines themselves."""
    dark: ArrayLike | None = None
    panel_reflectance: ArrayLike | None = None
    """A fraction, or one for each band."""
    exposure_ratio: float | None = None
    """The lines' exposure time over the white's."""


class Camera:
    """What the first line and the arguments say of all lines."""

    def __init__(self, first: ArrayLike, setup: Fields, axes: Axes) -> None:
        frame = setup.get("frame")
        self.bands = 1 if frame and frame["mosaic"] else len(setup["wavelengths_nm"])
        self._scan_axes = names_in(axes)
        self._line_axes = self._scan_axes and [name for name in self._scan_axes if name != "line"]
        line = arranged("a line", first, self.bands, self._line_axes, "pixel band")
        self.pixels = len(line)
        self.holds_counts = line.dtype.kind != "f"
        as_stored = line.dtype.name in _SAMPLE_TYPES and not isinstance(line, np.ma.MaskedArray)
        self._type = line.dtype.name if as_stored else "float32"
        self._is_bil = line.T.flags.c_contiguous
        level = setup["saturation_level"]
        if level is None and self.holds_counts:
            level = np.iinfo(line.dtype).max
        self.setup = setup | {
            "pixels": setup["pixels"] if frame else self.pixels,
            "sample_type": _SAMPLE_TYPES[self._type],
            "layout": (_BSQ if frame else _BIL) if self._is_bil else _BIP,
            "saturation_level": level,
        }

    def line_fields(self, index: int, values: ArrayLike) -> Fields:
        taken = time.monotonic_ns()
        line = arranged(f"line {index}", values, self.bands, self._line_axes, "pixel band")
        fits = self._type == "float32" or np.can_cast(line.dtype, self._type)
        if len(line) != self.pixels or not fits or self.holds_counts != (line.dtype.kind != "f"):
            raise InvalidInput(
                f"line {index} has {len(line)} pixels of {line.dtype}; expected the first line's "
                f"{self.pixels} of {self._type}"
            )
        # The server leaves out a count of 0, as it does NaN.
        line = unmasked(line) if self._type == "float32" else np.ma.filled(line, 0)  # type: ignore[no-untyped-call,unused-ignore]
        line = line.astype(np.dtype(self._type).newbyteorder("<"), copy=False)
        data = line.tobytes("F" if self._is_bil else "C")
        return {"index": index, "capture_time_ns": taken, "data": data}

    def references_fields(self, references: References) -> Fields:
        white = references.white
        if isinstance(white, str) and white != "auto":
            raise InvalidInput(f"white is {white!r}; expected an array, or 'auto'")
        return {
            "white": None if isinstance(white, str) else self._mean("white", white),
            "find_panel": isinstance(white, str),
            "dark": None if references.dark is None else self._mean("dark", references.dark),
            "panel_reflectance": vector("panel_reflectance", references.panel_reflectance),
            "exposure_ratio": references.exposure_ratio,
        }

    def _mean(self, argument: str, values: ArrayLike) -> Fields:
        array = unmasked(numbers(argument, values))
        if array.squeeze().shape in [(), (self.bands,)]:
            lines = np.broadcast_to(array.squeeze(), (1, self.pixels, self.bands))
        elif array.ndim == 2:
            lines = arranged(argument, array, self.bands, self._line_axes, "pixel band")[np.newaxis]
        else:
            axes = self._scan_axes and (
                self._scan_axes if "line" in self._scan_axes else ("line", *self._scan_axes)
            )
            lines = arranged(argument, array, self.bands, axes, "line pixel band")
        if len(lines) == 0:
            raise InvalidInput(f"{argument} has no lines")
        mean = lines.mean(axis=0, dtype=np.float64)
        if (level := self.setup["saturation_level"]) is not None:
            mean[lines.max(axis=0) >= level] = np.inf  # Its mean would be too low.
        return {
            "pixels": len(mean),
            "bands": self.bands,
            "sample_type": _SAMPLE_TYPES["float32"],
            "layout": _BIP,
            "data": mean.astype("<f4").tobytes(),
        }


def _spectra(samples: Message) -> NDArray[np.float32]:
    """By pixel and band, from the server's BIL."""
    return from_bytes(samples.data).reshape(samples.bands, samples.pixels).T


def _line_from(result: Message, opened: Message, shared: Fields) -> Line:
    latency = 1e-9 * (time.monotonic_ns() - result.capture_time_ns)
    outcome = result.WhichOneof("outcome")
    if outcome == "error":
        raise InvalidInput(f"line {result.index} was refused: {result.error}")
    maps = result.maps
    is_frame = opened.setup.HasField("frame")
    shape = (opened.map_rows, opened.map_columns) if is_frame else (opened.setup.pixels,)
    if outcome == "maps":
        fields = {name: getattr(maps, name) for name in NAMES}
        fields |= dict(zip(opened.other_maps, maps.others, strict=True))
        arrays = {k: from_bytes(v, "<u4" if k == "flags" else "<f4") for k, v in fields.items()}
    else:
        arrays = {k: np.full(shape, np.nan, "f4") for k in (*NAMES, *opened.other_maps)}
        arrays["flags"] = np.zeros(shape, "u4")
    dermal = None
    if maps.HasField("dermal_absorption_per_cm"):
        dermal = _spectra(maps.dermal_absorption_per_cm).reshape(*shape, -1)
    found = result.panel
    ends = (found.first_line, found.last_line, found.first_pixel, found.last_pixel)
    return Line(
        index=result.index,
        outcome="inverted" if outcome == "maps" else outcome,
        reason=result.uncalibrated.reason,
        latency_seconds=latency,
        dims=("line", "pixel") if is_frame else ("pixel",),
        dermal_absorption_per_cm=dermal,
        panel=Panel(_spectra(found.white), *ends) if result.HasField("panel") else None,
        **map_fields({name: values.reshape(shape) for name, values in arrays.items()}),
        **shared,
    )


def invert_lines(
    link: Link,
    items: Iterable[ArrayLike | References],
    setup: Fields,
    axes: Axes,
    keep_looking: bool = False,
) -> Generator[Line, None, None]:
    """With `keep_looking`, a white that is given may still give way to a panel in the lines."""
    rest = iter(items)
    start: list[ArrayLike | References] = []
    for item in rest:
        if not isinstance(item, References):
            camera = Camera(item, setup, axes_of(item, axes))
            start.append(numbers("a line", item).copy("K"))  # The stream takes a while to open.
            break
        start.append(item)
    else:
        return
    if camera.holds_counts and len(start) == 1:
        raise InvalidInput("the lines hold integers, which are raw counts; expected a white")

    indices = itertools.count()

    def request_of(item: ArrayLike | References) -> Message:
        if not isinstance(item, References):
            return message("InvertLinesRequest", line=camera.line_fields(next(indices), item))
        fields = camera.references_fields(item)
        fields["find_panel"] |= keep_looking
        return message("InvertLinesRequest", references=fields)

    in_use = None

    def restoring(request: Message, response: Message) -> Message | None:
        nonlocal in_use
        if request.HasField("references"):
            in_use = request
        elif response.line.HasField("panel") and in_use is not None:
            in_use.references.white.CopyFrom(response.line.panel.white)
        return in_use

    first = message("InvertLinesRequest", setup=camera.setup)
    answers = exchange(
        link,
        "LineService/InvertFrames" if "frame" in setup else "LineService/InvertLines",
        first,
        itertools.chain(start, rest),
        request_of,
        resuming=Resuming(link.reconnect_s, restoring),
    )
    with contextlib.closing(answers) as responses:
        opened = next(responses).opened
        shared = signature(opened, opened.setup)
        shared["wavelengths_nm"] = np.array(setup["wavelengths_nm"])
        warned: set[str] = set()
        advice: Iterable[str] = ()

        def warn(notes: Iterable[str]) -> None:
            for note in notes:
                if note not in warned:
                    warned.add(note)
                    warnings.warn(note, stacklevel=3)

        for response in responses:
            if response.references.error:
                raise InvalidInput(response.references.error)
            warn(response.references.notes)
            if response.HasField("line"):
                advice = response.line.notes
                shared["notes"] = (*opened.notes, *advice)
                yield _line_from(response.line, opened, shared)
        warn(advice)  # Only now, since a scan may well begin beside the skin.
