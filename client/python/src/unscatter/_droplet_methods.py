"""The server's RPCs for droplets, as methods."""

from __future__ import annotations  # Keeps help() short.

import contextlib
import itertools
import os
import time
import warnings
from collections.abc import Generator, Iterable
from concurrent.futures import Future

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unscatter._arrays import numbers, vector
from unscatter._feeder import exchange
from unscatter._link import Link, Progress
from unscatter._wire import Fields, Message, choice, expect, from_array, message, to_array, whole
from unscatter.droplets import (
    Diagrams,
    Frame,
    Mie,
    Radii,
    Scatterer,
    diagrams_fields,
    grid_fields,
    index_fields,
    radii_fields,
    scatterer_fields,
    sizing_fields,
)
from unscatter.errors import InvalidInput
from unscatter.optics import Optics, PixelMaps, optics_fields, pixel_maps_from
from unscatter.result import signature


class DropletMethods:
    _link: Link

    def trace_optics(
        self,
        optics: Optics | str = "pike",
        *,
        summed: ArrayLike | None = None,
        channel: str | None = None,
        rays: float | None = None,
        probes: ArrayLike = (),
        progress: Progress = None,
        timeout: float | None = None,
    ) -> PixelMaps:
        """Traces what each pixel sees. The server's notes are issued as warnings.

        summed: a sum of frames. The positions are fitted to the port's shadow in it.
        channel: the channel of all pixels of `summed`, if it is not a mosaic.
        probes: single rays to follow, as rows of an azimuth and an elevation in degrees.
        """
        directions = np.atleast_2d(numbers("probes", probes))
        if directions.size and directions.shape[1:] != (2,):
            raise InvalidInput(f"probes has the shape {directions.shape}; expected (N, 2)")
        kind = None if channel is None else choice("Channel", "channel", channel)
        request = message(
            "TraceOpticsRequest",
            optics=optics_fields(optics),
            rays=whole("rays", rays),
            summed=None
            if summed is None
            else {"values": _picture("summed", summed), "channel": kind},
            probes=[{"azimuth_deg": a, "elevation_deg": e} for a, e in directions.reshape(-1, 2)],
        )
        response = self._link.job("DropletService/TraceOptics", request, timeout, progress, "")
        for note in response.notes:
            warnings.warn(note, stacklevel=2)
        return pixel_maps_from(response)

    def fit_diagrams(
        self,
        diagrams: Diagrams | Iterable[Diagrams],
        radius_nm: ArrayLike,
        *,
        track: bool = False,
        progress: Progress = None,
        timeout: float | None = None,
    ) -> Radii:
        """Finds the radii of diagrams in one colour or two, among (min, max, step).

        With `track` they are evenly spaced in time, and radii that change smoothly are preferred.
        """
        colours = [diagrams] if isinstance(diagrams, Diagrams) else diagrams
        fields = [diagrams_fields(each) for each in colours]
        if any(max(each["scattering_angles_deg"], default=180) < 3.2 for each in fields):
            warnings.warn("angles_deg ends below 3.2, as radians would", stacklevel=2)
        request = message(
            "FitDiagramsRequest",
            colours=fields,
            radii=grid_fields(radius_nm),
            track=track,
        )
        reply = self._link.job(
            "DropletService/FitDiagrams", request, timeout, progress, " diagrams"
        )
        return Radii(
            **radii_fields(reply.sizings, len(request.colours)), **signature(reply, reply.used)
        )

    def size_frames(
        self,
        frames: Iterable[ArrayLike | bytes],
        optics: Optics | str,
        scatterers: Scatterer | Iterable[Scatterer] = (),
        radius_nm: ArrayLike | None = None,
        *,
        packing: str = "uint16",
        track: bool = False,
        mask: ArrayLike | None = None,
        dark: ArrayLike | None = None,
        background: float | None = None,
        saturation_level: int | None = None,
        smoothing_deg: float | None = None,
        rays: float | None = None,
        skip_when_behind: bool = False,
    ) -> Generator[Frame, None, None]:
        """Yields the diagrams and radii of a camera's frames, while later ones are on their way.

        A frame is a GRBG mosaic by row and column, or its raw bytes. `frames` is read on another
        thread. There is a scatterer for each of the optics' colours, or none for diagrams alone.

        packing: "pike" for that camera's raw bytes.
        track: chooses each radius with regard to those before it.
        mask: false where pixels are to be left out.
        dark: a mean frame without a droplet, whose stray light is taken off.
        background: in counts; unless it is given, each frame's is measured in the shadow.
        """
        if isinstance(frames, str | os.PathLike):
            raise InvalidInput(
                "frames is a path; expected arrays. `unscatter droplet movie` reads files"
            )
        each_colour = [scatterers] if isinstance(scatterers, Scatterer) else scatterers
        setup = {
            "optics": optics_fields(optics),
            "packing": choice("Packing", "packing", packing),
            "rays": whole("rays", rays),
            "smoothing_deg": smoothing_deg,
            "saturation_level": whole("saturation_level", saturation_level),
            "background": background,
            "mask": None
            if mask is None
            else _picture("mask", (np.asarray(mask) != 0).astype("u1")),
            "dark": None if dark is None else _picture("dark", dark),
            "scatterers": [
                scatterer_fields(expect("a scatterer", x, Scatterer)) for x in each_colour
            ],
            "radii": None if radius_nm is None else grid_fields(radius_nm),
            "track": track,
            "skip_when_behind": skip_when_behind,
        }
        return _stream(self._link, message("SizeFramesRequest", setup=setup), frames)

    def mie(
        self, radius_nm: float, wavelength_nm: float, index: complex, angles_deg: ArrayLike = ()
    ) -> Mie:
        """Mie theory for one sphere. An index's imaginary part of either sign absorbs."""
        request = message(
            "ComputeMieRequest",
            radius_nm=radius_nm,
            wavelength_nm=wavelength_nm,
            scattering_angles_deg=vector("angles_deg", angles_deg),
            **index_fields(index),
        )
        response = self._link.call("DropletService/ComputeMie", request, None)
        return Mie(
            extinction_efficiency=response.extinction_efficiency,
            scattering_efficiency=response.scattering_efficiency,
            g=response.g,
            s1=from_array(response.s1) @ [1, 1j],
            s2=from_array(response.s2) @ [1, 1j],
            **signature(response, response.used),
        )


def _picture(argument: str, values: ArrayLike) -> Fields:
    return to_array(numbers(argument, values))


def _frame_bytes(index: int, frame: ArrayLike | bytes, shape: tuple[int, int]) -> bytes:
    if isinstance(frame, bytes | bytearray | memoryview):
        return bytes(frame)
    array = numbers(f"frame {index}", frame)
    if array.shape != shape or array.dtype.kind == "f":
        raise InvalidInput(
            f"frame {index} is {array.dtype} of shape {array.shape}; expected integers of the "
            f"sensor's shape {shape}"
        )
    if not np.can_cast(array.dtype, "u2") and not 0 <= array.min() <= array.max() < 2**16:
        raise InvalidInput(f"frame {index} has values outside 0 to 65535")
    return array.astype("<u2", copy=False).tobytes()


def _stream(
    link: Link, setup: Message, frames: Iterable[ArrayLike | bytes]
) -> Generator[Frame, None, None]:
    # The sensor's shape may be a preset's, so frames wait for the server's answer.
    opening: Future[Message] = Future()
    indices = itertools.count()

    def request_of(frame: ArrayLike | bytes) -> Message:
        index, taken = next(indices), time.monotonic_ns()
        sensor = opening.result().setup.optics.sensor
        data = _frame_bytes(index, frame, (sensor.rows, sensor.columns))
        return message(
            "SizeFramesRequest", frame={"index": index, "capture_time_ns": taken, "data": data}
        )

    answers = exchange(link, "DropletService/SizeFrames", setup, iter(frames), request_of)
    with contextlib.closing(answers) as responses:
        try:
            opening.set_result(opened := next(responses).opened)
        finally:
            opening.cancel()
        angles = from_array(opened.scattering_angles_deg)
        shared = signature(opened, opened.setup)
        for response in responses:
            yield _frame_from(response.frame, angles, shared)


def _frame_from(result: Message, angles: NDArray[np.float64], shared: Fields) -> Frame:
    if result.HasField("error"):
        raise InvalidInput(f"frame {result.index} was refused: {result.error}")
    skipped = result.HasField("skipped")
    return Frame(
        index=result.index,
        skipped=skipped,
        latency_seconds=1e-9 * (time.monotonic_ns() - result.capture_time_ns),
        angles_deg=angles,
        diagrams=np.full(angles.shape, np.nan, "f4")
        if skipped
        else from_array(result.sized.diagrams),
        **sizing_fields(result.sized.sizing, len(angles)),
        **shared,
    )
