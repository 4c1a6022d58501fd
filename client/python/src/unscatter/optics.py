"""The objective and the camera that look at a droplet.

x runs along the axis from the trap's centre, y is level, and z is up.
"""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unscatter import _optional
from unscatter._arrays import vector
from unscatter._wire import Fields, Message, choice, expect, from_array, to_dict, whole
from unscatter.errors import InvalidInput
from unscatter.result import Result, signature

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


@dataclass(frozen=True)
class Surface:
    """A sphere or a plane, its opening, and what lies beyond it: a glass, an index, or air."""

    position_mm: float = 0
    radius_mm: float = 0
    """0 is flat. It is positive if the centre lies beyond the apex."""
    glass: str = "air"
    index: float | None = None
    diameter_mm: float | None = None
    width_mm: float | None = None
    height_mm: float | None = None


@dataclass(frozen=True)
class Sensor:
    """What is left out comes from the preset."""

    centre_mm: ArrayLike | None = None
    roll_deg: float = 0
    columns: int | None = None
    rows: int | None = None
    pixel_mm: float | None = None


@dataclass(frozen=True)
class Colour:
    """A laser, and the mosaic's channel that sees it."""

    channel: str
    wavelength_nm: float
    beam_azimuth_deg: float
    """Where its light is going. At 90, a ray at azimuth a has been scattered by 90 - a."""
    elevation_deg: ArrayLike | None = None
    """The lowest and the highest to use."""


@dataclass(frozen=True)
class Optics:
    """`Optics("pike")` is the preset, and any other field takes the place of the preset's."""

    preset: str | None = None
    surfaces: Sequence[Surface] = ()
    sensor: Sensor = Sensor()
    droplet_mm: ArrayLike | None = None
    colours: Sequence[Colour] = ()

    @staticmethod
    def from_toml(path: str | os.PathLike[str]) -> "Optics":
        """Reads a file as `unscatter droplet` does."""
        try:
            fields = tomllib.loads(Path(path).read_text("utf-8-sig"))
            fields["surfaces"] = fields.pop("surface", ())
            fields["colours"] = fields.pop("colour", ())
            return _optics_of(fields)
        except (OSError, TypeError, ValueError) as error:
            raise InvalidInput(f"{path}: {error}") from None


def _optics_of(fields: Fields) -> Optics:
    parts: Fields = {
        "surfaces": tuple(Surface(**each) for each in fields["surfaces"]),
        "sensor": Sensor(**fields.get("sensor", {})),
        "colours": tuple(Colour(**each) for each in fields["colours"]),
    }
    return Optics(**fields | parts)


def _surface_fields(surface: Surface) -> Fields:
    expect("one of surfaces", surface, Surface)
    return vars(surface) | {
        "glass": choice("Glass", "glass", str(surface.glass).lower()),
        "radius_mm": 0 if surface.radius_mm in (np.inf, -np.inf) else surface.radius_mm,
    }


def _colour_fields(colour: Colour) -> Fields:
    expect("one of colours", colour, Colour)
    return vars(colour) | {
        "channel": choice("Channel", "channel", str(colour.channel).lower()),
        "elevation_deg": vector("elevation_deg", colour.elevation_deg),
    }


def optics_fields(optics: Optics | str) -> Fields:
    """A name is the preset's, or a file's."""
    given = optics
    if not isinstance(given, Optics):
        given = Optics("pike") if given == "pike" else Optics.from_toml(given)
    sensor = expect("sensor", given.sensor, Sensor)
    return {
        "preset": given.preset and given.preset.lower(),
        "surfaces": [_surface_fields(each) for each in given.surfaces],
        "sensor": vars(sensor)
        | {name: whole(name, getattr(sensor, name)) for name in ("columns", "rows")}
        | {"centre_mm": vector("centre_mm", sensor.centre_mm)},
        "droplet_mm": vector("droplet_mm", given.droplet_mm),
        "colours": [_colour_fields(each) for each in given.colours],
    }


def optics_from(used: Message) -> Optics:
    fields = to_dict(used)
    for each in fields["surfaces"]:
        each["glass"] = each.get("glass", "air").removeprefix("GLASS_").lower()
    for each in fields["colours"]:
        each["channel"] = each["channel"].removeprefix("CHANNEL_").lower()
    return _optics_of(fields)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PixelMaps(Result):
    """What each pixel sees. Every array's first axis is the colour."""

    optics: Optics
    """Complete, and with the fitted positions if there was a summed frame."""
    azimuth_deg: NDArray[np.float32]
    """NaN where no ray comes."""
    elevation_deg: NDArray[np.float32]
    irradiance: NDArray[np.float32]
    """From an isotropic droplet, relative to the brightest pixel."""
    outline: NDArray[np.float64]
    """The light's edge, as columns and rows."""
    landings_mm: NDArray[np.float64]
    """y and z for each probe, or NaN if it is stopped."""
    edge_rms_px: float | None
    edge_share: float | None
    """The share of the outline along which the shadow's edge was found."""

    def __repr__(self) -> str:
        return f"<PixelMaps of shape {self.irradiance.shape}: droplet_mm={self.optics.droplet_mm}>"

    def to_xarray(self) -> Any:
        variables = {name: (("colour", "row", "column"), getattr(self, name)) for name in _MAPS}
        return self._dataset(variables, {"colour": [each.channel for each in self.optics.colours]})

    def plot(self, summed: ArrayLike | None = None) -> Any:
        """Draws the outlines over a summed frame or the irradiance, and returns the figure."""
        figure, ax = _optional.pyplot().subplots(layout="constrained")
        ax.imshow(self.irradiance[0] if summed is None else summed, cmap="gray")
        for colour, outline in zip(self.optics.colours, self.outline, strict=True):
            ax.plot(*outline.T, "--", color=colour.channel, linewidth=1)
        return figure


_MAPS = ("azimuth_deg", "elevation_deg", "irradiance")


def pixel_maps_from(response: Message) -> PixelMaps:
    aligned = response.HasField("alignment")
    arrays: Fields = {
        name: np.stack([from_array(getattr(colour, name)) for colour in response.colours])
        for name in (*_MAPS, "outline", "landings_mm")
    }
    return PixelMaps(
        optics=optics_from(response.used),
        edge_rms_px=response.alignment.edge_rms_px if aligned else None,
        edge_share=response.alignment.edge_share if aligned else None,
        **arrays,
        **signature(response, response.used),
    )
